// Design check: the canvas, set up to score boxes on one or two finished images.
import { createEditorView } from "./canvas.js";

let workspace; // outlives the view, so that leaving it loses nothing
let linkedKey;

export function createDesignView(query) {
  workspace ??= createEditorView({ mode: "design", isCheck: true });
  const key = query.get("key");
  if (key && key !== linkedKey) {
    linkedKey = key;
    workspace.ready.then((opened) => opened?.editor.openVersion(0, { key }));
  }
  const { element, ready, receiveFiles } = workspace;
  return { element, ready, receiveFiles };
}

addEventListener("beforeunload", (event) => {
  if (workspace?.hasUnsavedChanges()) event.preventDefault();
});
