// Opens an editor in the studio, under a bar that names, saves and exports its document.
import { requestJson, uploadFile, waitUntilRendered } from "../lib/api.js";
import { canWrite } from "../lib/capabilities.js";
import { createNotice, h, replaceContent, showToast } from "../lib/dom.js";
import { buildLink } from "../lib/router.js";
import { createRandomId, loadImage, parseDataUrl } from "./images.js";
import { sanitizeText } from "./store.js";

const THUMBNAIL_SIDE = 280;
const MAX_TITLE_LENGTH = 100;

async function createEditor(mode, saved, isCheck) {
  if (mode === "icon") {
    const { mountIconEditor } = await import("./icon_editor.js");
    const element = h("div");
    const editor = mountIconEditor(element, {
      savedDocument: saved?.document,
      scoreIcon: (icon) => requestJson("POST", "/canvas/appeal", {}, icon),
      proposeIcons: (request) => requestJson("POST", "/canvas/proposals", {}, request),
    });
    return { ...editor, element, receiveFiles: () => showToast("An icon is made of shapes only.") };
  }
  const { createDesignEditor } = await import("./design_editor.js");
  const loadStoredImage = async (image) => [image, await loadImage((await requestJson("GET", "/canvas/image", { id: saved.id, image })).url)];
  const images = new Map(await Promise.all(saved?.image_ids.map(loadStoredImage) ?? []));
  return createDesignEditor({ versions: saved?.document.versions, images, isCheck });
}

function listImageIds({ versions = [] }) {
  return new Set(versions.flatMap((version) => [version.background_image, ...version.elements.map(({ image }) => image)]).filter(Boolean));
}

// Opens the saved canvas `id`, or a new one of `mode`. `onSave` gets the id after each save.
export async function openDocument({ id, mode, isCheck = false, onSave }) {
  const saved = id ? await requestJson("GET", "/canvas", { id }) : undefined;
  const editor = await createEditor(saved?.mode ?? mode, saved, isCheck);
  const isIcon = (saved?.mode ?? mode) === "icon";
  const titleField = h("input.canvas-title", { ariaLabel: "Title", value: saved?.title ?? "", maxLength: MAX_TITLE_LENGTH, oninput: refreshBar });
  const status = h("span.canvas-status", { role: "status" });
  const messages = h("div.canvas-messages");
  const abortController = new AbortController();
  let stored = saved ? { id, revision: saved.revision, imageIds: new Set(saved.image_ids) } : createStorageState();
  let isBusy = false;

  function createStorageState() {
    return { id: createRandomId(), revision: "", imageIds: new Set() };
  }

  function getDefaultTitle() {
    const content = editor.getContent();
    return isIcon ? content?.triplet[content.concept_index] ?? "Untitled icon" : "Untitled design";
  }

  const getTitle = () => sanitizeText(titleField.value).trim() || getDefaultTitle();
  const getDocument = () => ({ ...editor.getContent(), title: getTitle() });
  let savedJson = JSON.stringify(getDocument());
  // A new icon has nothing to lose before its first shape.
  const hasUnsavedChanges = () => JSON.stringify(getDocument()) !== savedJson && (!isIcon || Boolean(stored.revision) || editor.hasUnsavedChanges());

  function refreshBar() {
    titleField.placeholder = getDefaultTitle();
    status.textContent = isBusy ? "Working…" : hasUnsavedChanges() ? "Unsaved changes" : stored.revision ? "Saved" : "";
    for (const button of buttons) button.ariaDisabled = isBusy || !editor.getContent();
  }

  const showMessage = (...content) => replaceContent(messages, content);
  const createDismissButton = () => h("button.small", { onclick: () => showMessage() }, "Dismiss");

  async function runAction(action) {
    if (isBusy || !editor.getContent()) return;
    isBusy = true;
    showMessage();
    refreshBar();
    try {
      await action();
    } catch (error) {
      showMessage(createNotice(error.message, createDismissButton()));
    }
    isBusy = false;
    refreshBar();
  }

  async function saveDocument() {
    const content = getDocument();
    const imageIds = listImageIds(content);
    const body = { document: content, revision: stored.revision, thumbnail_url: editor.getStage().renderDataUrl("image/jpeg", THUMBNAIL_SIDE, 0.75) };
    for (const image of imageIds.difference(stored.imageIds)) {
      await requestJson("PUT", "/canvas/image", { id: stored.id, image }, { url: editor.images.get(image).src });
    }
    try {
      const { revision } = await requestJson("PUT", "/canvas", { id: stored.id }, body);
      stored = { id: stored.id, revision, imageIds };
    } catch (error) {
      if (error.code !== "conflict") throw error;
      const copyButton = h("button.small", { onclick: () => runAction(saveCopy) }, "Save mine as a copy");
      return showMessage(createNotice("Someone else has saved or deleted this canvas since you opened it.", copyButton));
    }
    savedJson = JSON.stringify(content);
    if (!abortController.signal.aborted) onSave?.(stored.id);
  }

  function saveCopy() {
    stored = createStorageState();
    titleField.value = `${getTitle().slice(0, MAX_TITLE_LENGTH - 7)} (copy)`;
    return saveDocument();
  }

  async function exportDocument(extension) {
    const stage = editor.getStage();
    const file = extension === "svg" ? new Blob([stage.renderSvg(getTitle())]) : parseDataUrl(stage.renderDataUrl("image/png"));
    const stem = getTitle().toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("-").slice(0, 60).toWellFormed() ?? "canvas";
    // "rename", because an export must never replace a published image.
    const key = await uploadFile(file, `${stem}.${extension}`, "rename");
    const { error } = await waitUntilRendered(key);
    if (error) throw new Error(`${key} is in the library, but could not be rendered: ${error.message}`);
    showMessage(h("p.export-result", { role: "status" }, "Added to the library as ", h("a", { href: buildLink("image", { key }) }, key), ". ", createDismissButton()));
  }

  const buttons = !canWrite() ? [] : [
    ...["svg", "png"].map((extension) => h("button", { onclick: () => runAction(() => exportDocument(extension)) }, `Export ${extension.toUpperCase()}`)),
    h("button.primary", { onclick: () => runAction(saveDocument) }, "Save"),
  ];
  const element = h("div", {},
    h("div.heading.canvas-heading", {}, h("h1", {}, isCheck ? "Design check" : isIcon ? "Icon" : "Design"), titleField, h("div.actions", {}, status, buttons)),
    messages,
    editor.element,
  );
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || !element.isConnected || !canWrite()) return;
    event.preventDefault();
    runAction(saveDocument);
  }, { signal: abortController.signal });
  editor.store.subscribe(refreshBar);

  function destroy() {
    abortController.abort();
    editor.destroy();
  }
  return { element, editor, hasUnsavedChanges, destroy };
}
