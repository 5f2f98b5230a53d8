// The canvas: the saved documents, or the editor of one.
import { requestJson } from "../lib/api.js";
import { canWrite } from "../lib/capabilities.js";
import { createEmptyState, createErrorState, createHeading, createLoadingState, h, replaceContent } from "../lib/dom.js";
import { buildLink, replaceLink } from "../lib/router.js";
import { withErrorToast } from "../lib/tasks.js";

export function createCanvasView(query) {
  const id = query.get("id");
  const mode = query.get("new");
  if (!id && !mode) return createListView(query.get("before") ?? undefined);
  return createEditorView({ id, mode, onSave: (savedId) => replaceLink(buildLink("canvas", { id: savedId })) });
}

// `options` are those of `openDocument`. The editor's code is loaded only when it is needed.
export function createEditorView(options) {
  const element = h("section", {}, createLoadingState("Opening the canvas"));
  let opened;
  const ready = import("../canvas/document_view.js").then(({ openDocument }) => openDocument(options)).then(
    (result) => {
      opened = result;
      replaceContent(element, opened.element);
      return opened;
    },
    (error) => replaceContent(element, createErrorState(error, () => location.reload())),
  );
  return {
    element,
    ready,
    hasUnsavedChanges: () => opened?.hasUnsavedChanges(),
    receiveFiles: async (files) => (await ready)?.editor.receiveFiles(files),
    destroy: async () => (await ready)?.destroy(),
  };
}

function createListView(before) {
  const results = h("div", {}, createLoadingState("Loading canvases"));
  const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

  function createCard({ id, mode, title, saved_at: savedAt, thumbnail_url: thumbnailUrl }) {
    const deleteCanvas = withErrorToast(async () => {
      if (!confirm(`Delete the canvas “${title}”? Its exports stay in the library.`)) return;
      await requestJson("DELETE", "/canvas", { id });
      card.remove();
    });
    const card = h("article.card", {},
      h("a", { href: buildLink("canvas", { id }) },
        h("div.thumb", {}, thumbnailUrl && h("img", { src: thumbnailUrl, alt: "" })),
        h("div.label", {}, h("b", {}, title), h("span", {}, `${mode === "icon" ? "Icon" : "Design"} · ${dateFormat.format(new Date(savedAt))}`)),
      ),
      canWrite() && h("div.card-actions", {}, h("button", { ariaLabel: `Delete ${title}`, onclick: deleteCanvas }, "Delete")),
    );
    return card;
  }

  async function loadCanvases() {
    try {
      const { canvases, next } = await requestJson("GET", "/canvases", { before });
      if (!canvases.length) return replaceContent(results, createEmptyState("No saved canvases", "Draw a design against its importance map, or an icon against its appeal score."));
      replaceContent(results,
        h("div.grid", {}, canvases.map(createCard)),
        h("div.pager", {},
          before && h("a.button", { href: buildLink("canvas") }, "Newest"),
          next && h("a.button", { href: buildLink("canvas", { before: next }) }, "Older"),
        ),
      );
    } catch (error) {
      replaceContent(results, createErrorState(error, loadCanvases));
    }
  }

  const heading = createHeading("Canvas",
    h("a.button", { href: buildLink("canvas", { new: "icon" }) }, "New icon"),
    h("a.button.primary", { href: buildLink("canvas", { new: "design" }) }, "New design"),
  );
  return { element: h("section", {}, heading, results), ready: loadCanvases() };
}
