// The editor of a design: one or two versions under their importance maps, beside their scores.
import { createCheckbox, createFilePicker, createLoadingState, createNotice, h, replaceContent } from "../lib/dom.js";
import { addElement, getShorterSide, handleKeyboard, scaleElement } from "./commands.js";
import { createPreviewStrip, isBlank, isDrawn, trackImportance } from "./design_feedback.js";
import { createElementTable } from "./element_table.js";
import { importImage } from "./images.js";
import { createInspector } from "./inspector.js";
import { showImagePicker } from "./library_picker.js";
import { FONT_FAMILY } from "./objects.js";
import { COLORS, fitAspect } from "./primitives.js";
import { createStage } from "./stage.js";
import { Store } from "./store.js";
import { VERSION_NAMES } from "./targets.js";
import { createKeyList, createToolbar } from "./toolbar.js";

const MAX_ELEMENT_COUNT = 100;
const BLANK_VERSION = { width: 1200, height: 800, background: "#ffffff", elements: [] };

// Text is measured when it is laid out, so the fonts must be loaded before the first editor.
await Promise.all(Object.entries({ normal: "regular", bold: "bold" }).map(async ([weight, name]) => {
  document.fonts.add(await new FontFace(FONT_FAMILY, `url(/studio/canvas/${name}.ttf)`, { weight }).load());
}));

// With `isCheck`, dropped files open as versions rather than as elements, and dragging draws boxes.
export function createDesignEditor({ versions = [BLANK_VERSION], images = new Map(), isCheck = false }) {
  const store = new Store(versions, MAX_ELEMENT_COUNT);
  store.isBoxTool = isCheck;
  const messages = h("div.canvas-messages");
  const table = createElementTable(store, (index) => panes[index].importance.scores);
  const panes = VERSION_NAMES.map((_, index) => createPane(index));
  const getStage = () => panes[store.activeIndex].stage;
  const previews = createPreviewStrip(store, getStage, () => panes.some((pane) => pane.importance.isPending));

  function refreshFeedback() {
    table.refresh();
    previews.refresh();
  }

  async function withImage(source, useImage) {
    const status = createLoadingState("Opening the image");
    replaceContent(messages, status);
    try {
      const id = await importImage(source, images);
      useImage(id, images.get(id));
      status.remove();
    } catch (error) {
      replaceContent(messages, createNotice(error.message, h("button.small", { onclick: () => replaceContent(messages) }, "Dismiss")));
    }
  }

  const addImage = (source) => withImage(source, (image, { width, height }) => {
    addElement(store, { type: "image", image, ...fitAspect(width / height, getShorterSide(store.version) * 0.6) });
  });

  // The image replaces the version's content. Each element that it had becomes a box.
  const openVersion = (index, source) => withImage(source, (id, { width, height }) => {
    const templateIndex = Math.min(index, store.versions.length - 1);
    const version = { width, height, background: "#ffffff", background_image: id };
    const elements = [...panes[templateIndex].stage.getBoxes()].map(([elementId, { left, top, right, bottom }]) => {
      const box = { id: elementId, type: "box", x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top, rotation: 0 };
      return scaleElement(box, { width: 1, height: 1 }, version);
    });
    store.commit(store.versions.toSpliced(index, 1, { ...version, elements }), { activeIndex: index, isBoxTool: true });
  });

  function addText() {
    const { width, background, background_image: backgroundImage } = store.version;
    const brightness = Uint8Array.fromHex(background.slice(1)).reduce((sum, value) => sum + value) / 3;
    const color = brightness < 128 && !backgroundImage ? COLORS.white : COLORS.black;
    addElement(store, { type: "text", text: "Text", color, width: width * 0.6, font_size: Math.round(getShorterSide(store.version) * 0.09), bold: true, align: "center" });
    getStage().editText(store.selectedId);
  }

  function addBox() {
    addElement(store, { type: "box", width: store.version.width * 0.3, height: store.version.height * 0.2 });
    getStage().focusSelected();
  }

  function createPane(index) {
    const name = VERSION_NAMES[index];
    const stage = createStage(store, index, images);
    const importance = trackImportance(store, index, stage, refreshFeedback);
    const createOpenButton = (versionIndex) => createFilePicker(h("button.small", {}, `Open version ${VERSION_NAMES[versionIndex]}`), ([file]) => openVersion(versionIndex, { file }));
    const label = h("button.version-name", { onclick: () => store.setState({ activeIndex: index }) }, `Version ${name}`);
    const openButton = createOpenButton(index);
    const compareButtons = index ? [] : [
      h("button.small", { onclick: () => store.commit([store.version, { ...store.version }], { activeIndex: 1 }) }, "Compare with a copy"),
      createOpenButton(1),
    ];
    const removeButton = h("button.small", { ariaLabel: `Remove version ${name}`, onclick: () => store.commit(store.versions.toSpliced(index, 1)) }, "Remove");
    const hint = h("p.artboard-hint", {}, isCheck ? "Open, drop or paste a poster, banner or chart." : "Add shapes, text and images.");
    stage.artboard.append(hint);

    function ondrop(event) {
      const [file] = event.dataTransfer.files;
      if (!isCheck || !file || store.versions.length < 2) return;
      event.preventDefault();
      openVersion(index, { file });
    }
    const element = h("div.pane", { ondrop }, stage.element, h("div.pane-actions", {}, label, openButton, compareButtons, removeButton));
    store.subscribe(() => {
      const version = store.versions[index];
      const isComparison = store.versions.length > 1;
      element.hidden = !version;
      if (!version) return;
      hint.hidden = !isBlank(version);
      label.ariaPressed = store.activeIndex === index;
      label.hidden = !isComparison;
      removeButton.hidden = !isComparison;
      openButton.hidden = version.elements.some(isDrawn);
      for (const button of compareButtons) button.hidden = isComparison || isBlank(version);
    });
    return { element, stage, importance };
  }

  const paneRow = h("div.panes", {}, panes.map((pane) => pane.element));
  const boxToolButton = h("button", { title: "Drag to score a region", onclick: () => store.setState({ isBoxTool: !store.isBoxTool }) }, "Draw boxes");
  const toolbar = createToolbar(store, [
    h("button", { ariaLabel: "Add text", onclick: addText }, "Text"),
    h("button", { ariaLabel: "Add image", onclick: () => showImagePicker(addImage) }, "Image"),
    h("button", { ariaLabel: "Add a box", title: "A region that is scored and not drawn", onclick: addBox }, "Box"),
    boxToolButton,
  ], [createCheckbox("Heat map", true, (isVisible) => paneRow.classList.toggle("no-heat", !isVisible))]);
  const element = h("div.canvas-editor.design-editor", {},
    h("div.workbench", {}, toolbar, messages, paneRow, previews.element),
    h("div.sidebar", {}, createInspector(store, { isIcon: false }), table.element, createKeyList({ Enter: "Edit text; Escape ends" })),
  );
  store.subscribe(() => {
    boxToolButton.ariaPressed = store.isBoxTool;
    refreshFeedback();
  });
  const abortController = new AbortController();
  handleKeyboard(store, element, abortController.signal);

  return {
    element,
    store,
    images,
    getStage,
    openVersion,
    getContent: () => ({ mode: "design", versions: store.versions }),
    async receiveFiles(files) {
      for (const file of files) await (isCheck ? openVersion(isBlank(store.versions[0]) ? 0 : 1, { file }) : addImage({ file }));
    },
    destroy() {
      abortController.abort();
      for (const pane of panes) pane.stage.destroy();
    },
  };
}
