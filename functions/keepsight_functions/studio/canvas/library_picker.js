// A dialog that picks an image from the library or from a file.
import { requestJson } from "../lib/api.js";
import { createErrorState, createFilePicker, createLoadingState, h, replaceContent } from "../lib/dom.js";
import { coalesceCalls } from "../lib/tasks.js";

const PAGE_SIZE = 24;

// `onPick` gets `{ key }` or `{ file }`.
export function showImagePicker(onPick) {
  const results = h("div.results", {}, createLoadingState("Loading the library"));

  function pickSource(source) {
    dialog.close();
    onPick(source);
  }

  const createCard = ({ key, preview_url: src }) => h("button.card", { onclick: () => pickSource({ key }) },
    h("span.thumb", {}, h("img.checkered", { src, alt: "" })),
    h("span.label", {}, key),
  );

  const loadImages = coalesceCalls(async () => {
    try {
      const { images } = await requestJson("GET", "/images", { q: searchField.value || undefined, limit: PAGE_SIZE });
      const cards = images.filter((image) => image.preview_url).map(createCard);
      replaceContent(results, cards.length ? h("div.grid", {}, cards) : h("p.state", {}, "No images in the library match."));
    } catch (error) {
      replaceContent(results, createErrorState(error, loadImages));
    }
  });

  const searchField = h("input", { type: "search", placeholder: "Search the library", ariaLabel: "Search the library", oninput: loadImages });
  const dialog = h("dialog.image-picker", { ariaLabel: "Add an image", closedBy: "any", onclose: () => dialog.remove() },
    h("div.actions", {},
      searchField,
      createFilePicker(h("button.primary", {}, "Choose a file"), ([file]) => pickSource({ file })),
      h("button", { onclick: () => dialog.close() }, "Cancel"),
    ),
    results,
  );
  document.body.append(dialog);
  dialog.showModal();
  loadImages();
}
