// The buttons that add and select elements, undo and redo, and the list of keys.
import { h, replaceContent } from "../lib/dom.js";
import { addShape } from "./commands.js";
import { SHAPES, createShapeGlyph } from "./primitives.js";

const KEYS = {
  Tab: "Select the next element",
  Arrows: "Move",
  "Shift+Arrows": "Resize",
  "R, Shift+R": "Rotate",
  "Page Up, Page Down": "Bring forward, send backward",
  "P, Escape": "To the colours and properties, and back",
  "Ctrl+D": "Duplicate",
  Delete: "Delete",
  "Ctrl+Z, Ctrl+Y": "Undo, redo",
};

// `addButtons` add other elements than shapes, and `options` come before Undo.
export function createToolbar(store, addButtons = [], options = []) {
  const shapeButtons = Object.keys(SHAPES).map((type) => {
    const label = `Add ${type}`;
    return h("button.shape", { ariaLabel: label, title: label, onclick: () => addShape(store, type) }, createShapeGlyph(type));
  });
  const addTools = h("fieldset.tools", { ariaLabel: "Add" }, shapeButtons, addButtons);
  const undoButton = h("button", { onclick: () => store.undo() }, "Undo");
  const redoButton = h("button", { onclick: () => store.redo() }, "Redo");
  store.subscribe(() => {
    addTools.disabled = store.isFull;
    addTools.title = store.isFull ? `The limit is ${store.maxElementCount} elements.` : "";
    undoButton.ariaDisabled = !store.canUndo;
    redoButton.ariaDisabled = !store.canRedo;
  });
  return h("div.canvas-toolbar", {}, addTools, h("div.tools", {}, options, undoButton, redoButton));
}

// An icon's shapes from back to front, so that a pointer can select a hidden one. Tab skips them.
export function createLayerStrip(store) {
  const element = h("div.pane-actions.layer-strip", { role: "group", ariaLabel: "Shapes" });
  const createButton = ({ id, type, color }) => {
    const onclick = () => store.setState({ selectedId: id });
    return h("button", { ariaLabel: `Select ${type} ${id}`, ariaPressed: id === store.selectedId, tabIndex: -1, onclick }, createShapeGlyph(type, color));
  };
  store.subscribe(() => replaceContent(element, store.version.elements.map(createButton)));
  return element;
}

export function createKeyList(extraKeys = {}) {
  const rows = Object.entries({ ...KEYS, ...extraKeys }).flatMap(([keys, action]) => [h("dt", {}, keys), h("dd", {}, action)]);
  return h("details.keys.keyboard-only", {}, h("summary", {}, "Keyboard"), h("dl", {}, rows));
}
