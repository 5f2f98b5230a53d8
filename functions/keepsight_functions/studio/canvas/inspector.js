// The form that edits the selected element or, without one, the canvas.
import { h, replaceContent } from "../lib/dom.js";
import { deleteSelected, duplicateSelected, reorderSelected } from "./commands.js";
import { PALETTE, capitalize } from "./primitives.js";
import { MAX_TEXT_LENGTH, clamp, normalizeElement } from "./store.js";

const MAX_CANVAS_SIDE = 4096;
const MIN_CANVAS_SIDE = 16;

// An icon has the palette's colours only, and a fixed canvas.
export function createInspector(store, { isIcon }) {
  const element = h("div.panel.inspector");
  let refreshers;
  let formKey;

  // `target` reads and writes the properties of the selected element, or of the canvas.
  const selection = { read: (name) => store.selectedElement?.[name], write: (changes, mergeKey) => store.updateSelected(changes, mergeKey) };
  const canvas = { read: (name) => store.version[name], write: (changes, mergeKey) => store.updateVersion(changes, { mergeKey }) };
  const canvasSize = {
    read: canvas.read,
    write(changes) {
      const [[name, value]] = Object.entries(changes);
      const version = { ...store.version, [name]: clamp(Math.round(value), MIN_CANVAS_SIDE, MAX_CANVAS_SIDE) };
      store.updateVersion({ ...version, elements: version.elements.map((item) => normalizeElement(item, version)) });
    },
  };

  function createNumberField(label, name, target = selection) {
    const refresh = () => (input.value = Math.round(target.read(name)));
    const input = h("input", { type: "number" });
    input.onchange = () => {
      if (input.value) target.write({ [name]: input.valueAsNumber });
      if (input.isConnected) refresh();
    };
    refreshers.push(() => input === document.activeElement || refresh());
    return h("label", {}, label, input);
  }

  function bindInput(input, name, target) {
    input.oninput = () => target.write({ [name]: input.value }, name);
    input.onchange = () => store.endMerge();
    refreshers.push(() => input.value === target.read(name) || (input.value = target.read(name)));
    return input;
  }

  function createToggle(selector, properties, content, isPressed, onclick) {
    const button = h(selector, { ...properties, onclick }, content);
    refreshers.push(() => (button.ariaPressed = isPressed()));
    return button;
  }

  function createPalette(name, target) {
    const swatches = PALETTE.map(([colorName, color]) => {
      const properties = { ariaLabel: capitalize(colorName), title: capitalize(colorName), style: { background: color } };
      return createToggle("button.swatch", properties, "", () => target.read(name) === color, () => target.write({ [name]: color }));
    });
    const picker = !isIcon && bindInput(h("input", { type: "color", ariaLabel: "Other colour", title: "Other colour" }), name, target);
    return h("fieldset.palette", { ariaLabel: "Colour", disabled: !target.read(name) }, swatches, picker);
  }

  function createTextFields() {
    const read = selection.read;
    return [
      bindInput(h("textarea", { rows: 2, ariaLabel: "Text", maxLength: MAX_TEXT_LENGTH }), "text", selection),
      h("div.button-row", {},
        createToggle("button.small", {}, "Bold", () => read("bold"), () => selection.write({ bold: !read("bold") })),
        Object.entries({ left: "Left", center: "Centre", right: "Right" }).map(([align, label]) =>
          createToggle("button.small", {}, label, () => read("align") === align, () => selection.write({ align }))),
      ),
    ];
  }

  function createElementForm({ type, color }) {
    const createOrderButton = (label, offset, endIndex) => {
      const button = h("button.small", { onclick: () => reorderSelected(store, offset) }, label);
      refreshers.push(() => (button.ariaDisabled = store.version.elements.at(endIndex) === store.selectedElement));
      return button;
    };
    return [
      h("h2", {}, capitalize(type)),
      ...(type === "text" ? createTextFields() : []),
      color && createPalette("color", selection),
      h("div.fields", {},
        createNumberField("X", "x"),
        createNumberField("Y", "y"),
        createNumberField("Width", "width"),
        type === "text" ? createNumberField("Size", "font_size") : createNumberField("Height", "height"),
        type !== "box" && createNumberField("Angle", "rotation"),
      ),
      h("div.button-row", {},
        createOrderButton("Forward", 1, -1),
        createOrderButton("Backward", -1, 0),
        h("button.small", { onclick: () => duplicateSelected(store) }, "Duplicate"),
        h("button.small", { onclick: () => deleteSelected(store) }, "Delete"),
      ),
    ];
  }

  function createCanvasForm() {
    if (isIcon) return [h("h2", {}, "Shape"), createPalette("color", selection), h("p.hint", {}, "Add or select a shape to colour it. Drag it to move it, and drag its handles to resize or rotate it.")];
    const hasImage = Boolean(store.version.background_image); // which sets the size
    return [
      h("h2", {}, "Canvas"),
      createPalette("background", canvas),
      !hasImage && h("div.fields", {}, createNumberField("Width", "width", canvasSize), createNumberField("Height", "height", canvasSize)),
      h("p.hint", {}, hasImage ? "Drag a box round each element to see how much attention it draws. Move a box by its edge." : "Select an element to change it."),
    ];
  }

  store.subscribe(() => {
    const selected = store.selectedElement;
    const key = [store.activeIndex, selected?.id, selected?.type, store.version.background_image].join();
    if (key !== formKey) {
      formKey = key;
      refreshers = [];
      // Removing a focused field would commit its pending value to the new selection.
      for (const input of element.querySelectorAll("input")) input.onchange = null;
      replaceContent(element, selected ? createElementForm(selected) : createCanvasForm());
    }
    for (const refresh of refreshers) refresh();
  });
  return element;
}
