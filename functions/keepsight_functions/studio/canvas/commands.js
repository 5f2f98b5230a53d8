// The edits that buttons and keys make to a Store.
import { COLORS, SHAPES, fitAspect } from "./primitives.js";
import { clamp, normalizeElement } from "./store.js";

const STEP_FRACTION = 0.01; // of the canvas's longer side, for one key press
const ROTATION_STEP_DEGREES = 15;
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const getStep = ({ width, height }) => Math.max(1, Math.round(Math.max(width, height) * STEP_FRACTION));
export const getShorterSide = ({ width, height }) => Math.min(width, height);

// Returns `element` of version `source` at the same relative position and size in `target`.
export function scaleElement(element, source, target) {
  const scaleX = target.width / source.width;
  const scaleY = target.height / source.height;
  const { x, y, width, height } = element;
  return normalizeElement({ ...element, x: x * scaleX, y: y * scaleY, width: width * scaleX, height: height * scaleY }, target);
}

// Adds an element in front, by default at the centre. A box is added to both versions.
export function addElement(store, properties, mergeKey) {
  if (store.isFull) return;
  const source = store.version;
  const element = normalizeElement({ x: source.width / 2, y: source.height / 2, rotation: 0, ...properties, id: store.createId() }, source);
  const isBox = element.type === "box";
  const versions = store.versions.map((version) => {
    if (version !== source && (!isBox || version.elements.length >= store.maxElementCount)) return version;
    return { ...version, elements: [...version.elements, version === source ? element : scaleElement(element, source, version)] };
  });
  store.commit(versions, { mergeKey, selectedId: element.id, isBoxTool: store.isBoxTool && isBox });
}

export function addShape(store, type) {
  const { version } = store;
  const position = { x: version.width / 2, y: version.height / 2 };
  // A new shape is offset from an unmoved grey one, which it would otherwise merge with.
  const isOccupied = ({ x, y, color }) => x === position.x && y === position.y && color === COLORS.grey;
  while (version.elements.some(isOccupied)) {
    position.x += 4 * getStep(version);
    position.y += 4 * getStep(version);
  }
  addElement(store, { type, color: COLORS.grey, ...position, ...fitAspect(SHAPES[type].aspect, getShorterSide(version) * 0.375) });
}

export function duplicateSelected(store) {
  const element = store.selectedElement;
  const offset = 2 * getStep(store.version);
  if (element) addElement(store, { ...element, x: element.x + offset, y: element.y + offset });
}

// A box is deleted from both versions.
export function deleteSelected(store) {
  const selected = store.selectedElement;
  if (!selected) return;
  const isDeleted = (element) => element.id === selected.id && element.type === selected.type;
  store.commit(store.versions.map((version, index) => {
    if (index !== store.activeIndex && selected.type !== "box") return version;
    return { ...version, elements: version.elements.filter((element) => !isDeleted(element)) };
  }));
}

// A positive `offset` moves the element towards the front.
export function reorderSelected(store, offset) {
  const { elements } = store.version;
  const index = elements.indexOf(store.selectedElement);
  if (index < 0) return;
  const targetIndex = clamp(index + offset, 0, elements.length - 1);
  store.updateVersion({ elements: elements.toSpliced(index, 1).toSpliced(targetIndex, 0, elements[index]) });
}

// Keeps the top left corner of an unrotated element in place. Text and images keep their proportions.
function resizeSelected(store, dx, dy) {
  const { type, x, y, width, height, font_size: fontSize } = store.selectedElement;
  if (type === "text") {
    const fontChange = Math.sign(dy) * Math.max(1, Math.round(fontSize * 0.05));
    return store.updateSelected({ x: x + dx / 2, width: width + dx, font_size: fontSize + fontChange }, "key");
  }
  const isProportional = type === "image";
  const widthChange = dx || (isProportional ? (dy * width) / height : 0);
  const heightChange = dy || (isProportional ? (dx * height) / width : 0);
  if (Math.min(width + widthChange, height + heightChange) <= 0) return;
  store.updateSelected({ x: x + widthChange / 2, y: y + heightChange / 2, width: width + widthChange, height: height + heightChange }, "key");
}

function findCommand(store, root, { key, shiftKey, ctrlKey, metaKey }) {
  const element = store.selectedElement;
  if (ctrlKey || metaKey) {
    return { z: () => (shiftKey ? store.redo() : store.undo()), y: () => store.redo(), d: element && (() => duplicateSelected(store)) }[key.toLowerCase()];
  }
  if (!element) return undefined;
  if (key in ARROW_DIRECTIONS) {
    const [dx, dy] = ARROW_DIRECTIONS[key].map((sign) => sign * getStep(store.version));
    return () => (shiftKey ? resizeSelected(store, dx, dy) : store.updateSelected({ x: element.x + dx, y: element.y + dy }, "key"));
  }
  return {
    // Tab would select each later element on its way there.
    p: () => root.querySelector(".inspector :is(button, input, textarea)").focus(),
    r: () => store.updateSelected({ rotation: element.rotation + (shiftKey ? -1 : 1) * ROTATION_STEP_DEGREES }, "key"),
    pageup: () => reorderSelected(store, shiftKey ? Infinity : 1),
    pagedown: () => reorderSelected(store, shiftKey ? -Infinity : -1),
    delete: () => deleteSelected(store),
    backspace: () => deleteSelected(store),
    escape: () => store.setState({ selectedId: undefined }),
  }[key.toLowerCase()];
}

// Handles keys typed outside form fields while `root` is on the page, until `signal` aborts.
export function handleKeyboard(store, root, signal) {
  const isForEditor = ({ target, altKey }) => root.checkVisibility() && !altKey && !target.closest?.("dialog, textarea, select, input:not([type=checkbox], [type=color])");
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && event.target.closest?.(".inspector")) return root.querySelector(".target[aria-current]")?.focus();
    const runCommand = event.key && isForEditor(event) && findCommand(store, root, event);
    if (!runCommand) return;
    event.preventDefault();
    runCommand();
  }, { signal });
  addEventListener("keyup", (event) => isForEditor(event) && store.endMerge(), { signal });
}
