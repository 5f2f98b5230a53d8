// The state of an editor: one or two versions of a drawing, the selection, and the undo history.
// A version is `{ width, height, background, background_image, elements }`, and is never mutated.

const MAX_UNDO_COUNT = 200;
const MIN_ELEMENT_SIDE = 4;
const MAX_FONT_SIZE = 2000;
export const MAX_TEXT_LENGTH = 2000;

export const clamp = (value, minimum, maximum) => Math.min(Math.max(value, minimum), maximum);
const round = (value) => Math.round(value * 10) / 10;

// Removes the characters that XML cannot hold.
export const sanitizeText = (text) => text.toWellFormed().replaceAll("\t", " ").replace(/(?!\n)[\p{Cc}\ufffe\uffff]/gu, "");

// Brings an element within the limits that the API validates. Its centre stays on the canvas.
export function normalizeElement(element, version) {
  const maxSide = 2 * Math.max(version.width, version.height, MIN_ELEMENT_SIDE);
  const ranges = {
    x: [0, version.width],
    y: [0, version.height],
    width: [MIN_ELEMENT_SIDE, maxSide],
    height: [MIN_ELEMENT_SIDE, maxSide],
    font_size: [MIN_ELEMENT_SIDE, MAX_FONT_SIZE],
  };
  const normalized = { ...element, rotation: element.type === "box" ? 0 : round(((element.rotation % 360) + 360) % 360) };
  for (const [name, range] of Object.entries(ranges)) {
    if (name in element) normalized[name] = round(clamp(element[name], ...range));
  }
  if ("text" in element) normalized.text = sanitizeText(element.text.slice(0, MAX_TEXT_LENGTH));
  return normalized;
}

export class Store {
  activeIndex = 0; // of the version that the tools change
  selectedId;
  isBoxTool = false;
  isLocked = false;
  #undoStack = [];
  #redoStack = [];
  #mergeKey;
  #listeners = [];
  #lastId = 0;

  constructor(versions, maxElementCount) {
    this.versions = versions;
    this.maxElementCount = maxElementCount;
  }

  get version() { return this.versions[this.activeIndex]; }
  get selectedElement() { return this.version.elements.find(({ id }) => id === this.selectedId); }
  get canUndo() { return this.#undoStack.length > 0 && !this.isLocked; }
  get canRedo() { return this.#redoStack.length > 0 && !this.isLocked; }
  get isFull() { return this.version.elements.length >= this.maxElementCount; }

  // Calls `listener` now, and after every change.
  subscribe(listener) {
    this.#listeners.push(listener);
    listener();
  }

  // Changes properties that are not part of the history.
  setState(properties) {
    Object.assign(this, properties);
    this.activeIndex = Math.min(this.activeIndex, this.versions.length - 1);
    this.selectedId = this.selectedElement?.id;
    for (const listener of this.#listeners) listener();
  }

  createId() {
    const ids = this.versions.flatMap((version) => version.elements.map(({ id }) => id));
    this.#lastId = Math.max(this.#lastId, ...ids) + 1;
    return this.#lastId;
  }

  // Consecutive commits with one `mergeKey` are one undo step, until `endMerge` is called.
  commit(versions, { mergeKey, ...properties } = {}) {
    if (this.isLocked || JSON.stringify(versions) === JSON.stringify(this.versions)) return;
    if (!mergeKey || mergeKey !== this.#mergeKey) this.#undoStack = [...this.#undoStack.slice(1 - MAX_UNDO_COUNT), this.#getSnapshot()];
    this.#mergeKey = mergeKey;
    this.#redoStack = [];
    this.setState({ ...properties, versions });
  }

  endMerge() {
    this.#mergeKey = undefined;
  }

  updateVersion(changes, options) {
    this.commit(this.versions.with(this.activeIndex, { ...this.version, ...changes }), options);
  }

  updateSelected(changes, mergeKey) {
    const update = (element) => (element.id === this.selectedId ? normalizeElement({ ...element, ...changes }, this.version) : element);
    this.updateVersion({ elements: this.version.elements.map(update) }, { mergeKey });
  }

  clearHistory() {
    this.#undoStack = [];
    this.#redoStack = [];
  }

  undo() {
    if (this.canUndo) this.#restoreSnapshot(this.#undoStack, this.#redoStack);
  }

  redo() {
    if (this.canRedo) this.#restoreSnapshot(this.#redoStack, this.#undoStack);
  }

  #getSnapshot() {
    return { versions: this.versions, activeIndex: this.activeIndex, selectedId: this.selectedId };
  }

  #restoreSnapshot(source, target) {
    target.push(this.#getSnapshot());
    this.endMerge();
    this.setState(source.pop());
  }
}
