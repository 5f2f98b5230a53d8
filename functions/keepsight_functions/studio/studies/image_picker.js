// Selects images from the library. The selection is kept across searches.
import { requestJson } from "../lib/api.js";
import { createEmptyState, createErrorState, createLoadingState, createSelect, h, replaceContent } from "../lib/dom.js";
import { coalesceCalls } from "../lib/tasks.js";

const PAGE_SIZE = 24;
const SEARCH_DEBOUNCE_MS = 250;
const KIND_LABELS = { "": "All", photo: "Photos", design: "Designs", chart: "Charts", icon: "Icons", other: "Other" };

export function createImagePicker(initialKind) {
  const selectedKeys = new Set();
  const query = { kind: initialKind, limit: PAGE_SIZE };
  const results = h("div", {}, createLoadingState("Loading images"));
  const status = h("span.badge", { role: "status" }, "0 selected");

  function createCard({ key, preview_url: previewUrl }) {
    const input = h("input", { type: "checkbox", checked: selectedKeys.has(key) });
    input.onchange = () => {
      selectedKeys[input.checked ? "add" : "delete"](key);
      status.textContent = `${selectedKeys.size} selected`;
    };
    return h("label.card", {}, h("span.thumb", {}, h("img.checkered", { src: previewUrl, alt: "", loading: "lazy" })), h("span.label", {}, key), input);
  }

  const loadPage = coalesceCalls(async () => {
    try {
      const page = await requestJson("GET", "/images", query);
      const images = page.images.filter((image) => !image.error);
      const createPageButton = (text, cursor) => cursor && h("button", { type: "button", onclick: () => changeQuery({ cursor }).then(focusFirstCard) }, text);
      replaceContent(results,
        images.length ? h("div.grid", {}, images.map(createCard)) : createEmptyState("No images here", "Change the search, or add images to the library."),
        h("div.pager", {}, createPageButton("Previous", page.previous_cursor), createPageButton("Next", page.cursor)),
      );
    } catch (error) {
      replaceContent(results, createErrorState(error));
    }
  });
  const focusFirstCard = () => results.querySelector("input")?.focus();

  function changeQuery(changes) {
    Object.assign(query, { cursor: undefined }, changes);
    return loadPage();
  }

  let searchTimer;
  const searchInput = h("input", { type: "search", maxLength: 200, placeholder: "Name or text" });
  searchInput.oninput = () => {
    clearTimeout(searchTimer);
    searchTimer = setTimeout(changeQuery, SEARCH_DEBOUNCE_MS, { q: searchInput.value || undefined });
  };
  searchInput.onkeydown = (event) => event.key !== "Enter"; // Enter would submit the enclosing form
  loadPage();
  return {
    element: h("div.image-selector", {},
      h("div.controls.toolbar", {}, h("label.search", {}, "Search", searchInput), createSelect("Kind", KIND_LABELS, initialKind, (kind) => changeQuery({ kind })), status),
      results,
    ),
    selectedKeys,
  };
}
