// The elements from front to back, with their scores in each version.
import { formatPercent, h, replaceContent, setText } from "../lib/dom.js";
import { SHAPES, createShapeGlyph } from "./primitives.js";
import { VERSION_NAMES, getElementName } from "./targets.js";

const GLYPHS = { text: "T", image: "▣", box: "⬚" };

// `getScores(versionIndex)` returns a map from element ids to their importance and rank.
// The rows are rebuilt only when the list changes, since scores change many times a second.
export function createElementTable(store, getScores) {
  const element = h("div.panel.element-table");
  let rows = [];
  let listKey;

  function createRow({ id, type, color, name, versionIndex }, cellCount) {
    const glyph = type in SHAPES ? createShapeGlyph(type, color) : GLYPHS[type];
    const onclick = () => store.setState({ activeIndex: versionIndex, selectedId: id, isBoxTool: store.isBoxTool && type === "box" });
    const button = h("button", { onclick }, h("span.glyph", { ariaHidden: true }, glyph), h("span.name", {}, name));
    const cells = Array.from({ length: cellCount }, () => h("td", {}, h("b"), " ", h("small")));
    return { id, button, cells, element: h("tr", {}, h("th", { scope: "row" }, button), cells) };
  }

  function rebuildRows(entries) {
    const isComparison = store.versions.length > 1;
    const headings = isComparison ? [...VERSION_NAMES, "Change"] : ["Importance"];
    const focusedId = rows.find((row) => row.button === document.activeElement)?.id;
    rows = entries.map((entry) => createRow(entry, headings.length));
    element.classList.toggle("comparison", isComparison);
    replaceContent(element, rows.length
      ? h("table", {}, h("thead", {}, h("tr", {}, ["Element", ...headings].map((text) => h("th", {}, text)))), h("tbody", {}, rows.map((row) => row.element)))
      : h("p.hint", {}, "Each element's importance and rank appear here."));
    rows.find((row) => row.id === focusedId)?.button.focus({ preventScroll: true });
  }

  function updateRow(row) {
    const scores = store.versions.map((_, index) => getScores(index).get(row.id));
    const [before, after] = scores.map((score) => score && Math.round(score.importance * 100));
    const change = after - before;
    const texts = scores.map((score) => score && [formatPercent(score.importance), `rank ${score.rank}`]);
    if (!Number.isNaN(change)) texts.push([`${change > 0 ? "+" : ""}${change}`, "points"]);
    for (const [index, cell] of row.cells.entries()) {
      const [value, detail] = texts[index] ?? ["–", ""];
      setText(cell.firstChild, value);
      setText(cell.lastChild, detail);
    }
    row.element.classList.toggle("selected", row.id === store.selectedId);
  }

  function refresh() {
    const entries = new Map(); // those of the active version first
    for (const versionIndex of new Set([store.activeIndex, ...store.versions.keys()])) {
      for (const item of store.versions[versionIndex].elements.toReversed()) {
        const { id, type, color } = item;
        if (!entries.has(id)) entries.set(id, { id, type, color, name: getElementName(item), versionIndex });
      }
    }
    const key = JSON.stringify([store.versions.length, ...entries.values()]);
    if (key !== listKey) rebuildRows([...entries.values()]);
    listKey = key;
    rows.forEach(updateRow);
  }

  return { element, refresh };
}
