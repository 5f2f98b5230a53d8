// An invisible button over each element, since a canvas offers nothing to Tab or a screen reader.
import { formatPercent, h, setText } from "../lib/dom.js";
import { getBoxStyle } from "../lib/geometry.js";
import { capitalize } from "./primitives.js";

const MAX_NAME_LENGTH = 40;
export const VERSION_NAMES = ["A", "B"];

export function getElementName({ id, type, text }) {
  return text?.trim().replace(/\s+/g, " ").slice(0, MAX_NAME_LENGTH) || `${capitalize(type)} ${id}`;
}

// `onActivate` gets the id of an element on which Enter is pressed.
export function createTargetLayer(store, versionIndex, onActivate) {
  const element = h("div.targets");
  const buttons = new Map(); // by element id; they are never reordered, which would drop the focus

  function createButton(id) {
    const select = () => store.setState({ activeIndex: versionIndex, selectedId: id });
    const onclick = () => {
      select();
      onActivate(id);
    };
    buttons.set(id, element.appendChild(h("button.target", { onfocus: select, onclick }, h("span.score", { hidden: true }, h("b"), h("span")))));
    return buttons.get(id);
  }

  // `boxes` maps element ids to boxes in fractions.
  function update(boxes) {
    for (const [id, button] of buttons) {
      if (boxes.has(id)) continue;
      if (button === document.activeElement) element.closest(".stage").focus({ preventScroll: true });
      button.remove();
      buttons.delete(id);
    }
    const suffix = store.versions.length > 1 ? ` in version ${VERSION_NAMES[versionIndex]}` : "";
    for (const item of store.versions[versionIndex].elements) {
      const button = buttons.get(item.id) ?? createButton(item.id);
      Object.assign(button.style, getBoxStyle(boxes.get(item.id)));
      button.ariaLabel = getElementName(item) + suffix;
      button.ariaCurrent = store.activeIndex === versionIndex && item.id === store.selectedId ? "true" : null;
      button.dataset.type = item.type;
    }
  }

  // `scores` maps element ids to their importance and rank.
  function showScores(scores) {
    for (const [id, button] of buttons) {
      const score = scores.get(id);
      const badge = button.firstChild;
      badge.hidden = !score;
      if (!score) continue;
      setText(badge.firstChild, `#${score.rank}`);
      // Boxes look alike, so only their names tie them to the table.
      setText(badge.lastChild, formatPercent(score.importance) + (button.dataset.type === "box" ? ` · Box ${id}` : ""));
    }
  }

  const focusSelected = () => (buttons.get(store.selectedId) ?? element.closest(".stage")).focus({ preventScroll: true });
  return { element, update, showScores, focusSelected };
}
