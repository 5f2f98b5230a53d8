// An editor's unsaved choice for one image, beside the saved state. Dispatches "change".
import { requestJson, waitUntilRendered } from "../lib/api.js";

// Drops null fields and empty objects and sorts the keys, so that equal choices have equal JSON.
function normalizeChoice(value) {
  if (value == null) return undefined;
  if (typeof value !== "object") return value;
  const entries = Object.keys(value).sort().map((name) => [name, normalizeChoice(value[name])]).filter(([, field]) => field !== undefined);
  return entries.length ? Object.fromEntries(entries) : undefined;
}

const isSameChoice = (a, b) => JSON.stringify(normalizeChoice(a)) === JSON.stringify(normalizeChoice(b));
const omitDescription = (choice) => ({ ...choice, title: undefined, caption: undefined, alt: undefined });

export class ChoiceDraft extends EventTarget {
  preset; // the preset whose own choice is being edited; undefined for the image's

  constructor(state) {
    super();
    this.state = state;
    this.choice = normalizeChoice(state.manifest.choice) ?? {};
  }

  get key() { return this.state.key; }
  get manifest() { return this.state.manifest; }
  get isSaved() { return isSameChoice(this.choice, this.manifest.choice); }

  // The fields that affect the renditions.
  get layoutChoice() { return normalizeChoice(omitDescription(this.choice)) ?? {}; }

  // True if the stored renditions show this draft.
  get isRendered() { return this.state.status === "done" && isSameChoice(this.layoutChoice, omitDescription(this.manifest.choice)); }

  // The point, box and method that are set for the current scope.
  get scopedChoice() { return this.preset ? this.choice.presets?.[this.preset] ?? {} : this.choice; }

  // The point or box that applies to the current scope. A preset without one inherits the image's.
  get position() {
    const { focal_point: point, box } = this.scopedChoice.focal_point || this.scopedChoice.box ? this.scopedChoice : this.choice;
    return { point, box };
  }

  selectPreset(preset) {
    this.preset = preset;
    this.#notify();
  }

  update(changes) {
    this.choice = normalizeChoice({ ...this.choice, ...changes }) ?? {};
    this.#notify();
  }

  updateScope(changes) {
    this.update(this.preset ? { presets: { ...this.choice.presets, [this.preset]: { ...this.scopedChoice, ...changes } } } : changes);
  }

  setPoint(point) { this.updateScope({ focal_point: point, box: undefined }); }
  setBox(box) { this.updateScope({ focal_point: undefined, box }); }

  resetScope() {
    const cleared = { focal_point: undefined, box: undefined, method: undefined };
    this.updateScope(this.preset ? cleared : { ...cleared, kind: undefined, presets: undefined, importance: undefined });
  }

  // Saves the draft as it is now; edits made meanwhile stay in it. Throws an error with status 409
  // if someone else has saved since `version`.
  async save(version = this.state.version) {
    const submitted = this.choice;
    this.#acceptState(await requestJson("PUT", "/image/choice", { key: this.key, version }, submitted), submitted);
    if (this.state.status === "pending") this.#acceptState(await waitUntilRendered(this.key), submitted);
  }

  #acceptState(state, submitted) {
    if (state.manifest?.source.sha256 !== this.manifest.source.sha256 || !isSameChoice(state.manifest.choice, submitted)) {
      throw Object.assign(new Error("Someone else changed this image."), { status: 409 });
    }
    this.state = state;
    this.#notify();
  }

  #notify() {
    this.dispatchEvent(new Event("change"));
  }
}
