// Edits one image's choice. The image view and the review queue both show it.
import { requestJson } from "../lib/api.js";
import { canWrite, capabilities } from "../lib/capabilities.js";
import { createNotice, createSelect, h, replaceContent, showToast } from "../lib/dom.js";
import { coalesceCalls } from "../lib/tasks.js";
import { createDescriptionForm } from "./description_form.js";
import { ChoiceDraft } from "./draft.js";
import { createRenditionList, isPrimaryRendition } from "./rendition_list.js";
import { createStage } from "./stage.js";

const capitalize = (text) => text[0].toUpperCase() + text.slice(1);
const toOptions = (values) => Object.fromEntries(values.map((value) => [value, capitalize(value)]));

// `reload` replaces this editor by one for the current state. `isCompact` omits the description.
export function createEditor(state, { reload, isCompact = false }) {
  const draft = new ChoiceDraft(state);
  const stage = createStage(draft);
  const renditions = createRenditionList(draft, stage.highlightRendition);
  const controls = createControls(draft, stage);
  const notice = h("div", {}, state.error && createNotice(`The last render failed. ${state.error.message}`));
  let versionToOverwrite;

  const saveDraft = coalesceCalls(async () => {
    if (draft.isSaved) return;
    const version = versionToOverwrite;
    versionToOverwrite = undefined;
    saveButton.classList.add("loading");
    try {
      await draft.save(version);
      if (notice.contains(document.activeElement)) saveButton.focus();
      replaceContent(notice, draft.state.error && createNotice(`Saved, but it cannot be rendered. ${draft.state.error.message}`));
      showToast(draft.isSaved ? "Saved." : "Your latest changes are not saved yet.");
    } catch (error) {
      if (error.status === 409) await showConflict();
      else replaceContent(notice, createNotice(draft.isSaved ? `Saved. ${error.message}` : `Not saved. ${error.message}`));
    } finally {
      saveButton.classList.remove("loading");
    }
  });

  async function showConflict() {
    const theirs = await requestJson("GET", "/image", { key: draft.key });
    const isSameSource = theirs.manifest?.source.sha256 === draft.manifest.source.sha256;
    const overwrite = () => {
      versionToOverwrite = theirs.version;
      saveDraft();
    };
    replaceContent(notice, createNotice(
      isSameSource ? "Someone else changed this image while you were editing." : "This image was replaced while you were editing.",
      h("button", { onclick: () => reload() }, "Show theirs"),
      isSameSource && h("button", { onclick: overwrite }, "Save mine instead"),
    ));
  }

  // These use `aria-disabled`, because `disabled` would drop the focus.
  const saveButton = h(isCompact ? "button" : "button.primary", { onclick: saveDraft }, "Save");
  const resetButton = h("button", { onclick: () => draft.resetScope() });
  const unsavedBadge = h("span.badge", {}, "Unsaved");
  const studyBadge = h("span.badge.success", {}, "Importance from a study");
  function showButtons() {
    saveButton.ariaDisabled = draft.isSaved;
    unsavedBadge.hidden = draft.isSaved;
    studyBadge.hidden = !draft.choice.importance;
    resetButton.textContent = draft.preset ? "Same as all sizes" : "Let the model choose";
    resetButton.ariaDisabled = !Object.keys(draft.preset ? draft.scopedChoice : draft.layoutChoice).length;
  }
  draft.addEventListener("change", showButtons);
  showButtons();

  const element = h(isCompact ? "div.editor.compact" : "div.editor", {},
    h("div.panel.sticky", {},
      stage.element,
      renditions.strip,
      h("div.actions.layers", {}, stage.layerToggles),
      controls.element,
      !isCompact && createDescriptionForm(draft),
      notice,
      h("div.actions", {}, canWrite() && saveButton, resetButton, studyBadge, unsavedBadge),
    ),
    renditions.element,
  );
  return {
    element,
    hasUnsavedChanges: () => canWrite() && !draft.isSaved,
    getVersion: () => draft.state.version,
    focusPosition: stage.focusPosition,
    cycleMethod: controls.cycleMethod,
    toggleBox() {
      stage.useBox(!draft.position.box);
      stage.focusPosition();
    },
    // Resolves to whether the draft is saved and rendered.
    async saveChanges() {
      await saveDraft();
      return draft.isSaved && draft.isRendered;
    },
  };
}

function createControls(draft, stage) {
  const { kinds, renditions } = draft.manifest;
  const likeliestKind = Object.keys(kinds).reduce((a, b) => (kinds[b] > kinds[a] ? b : a));
  const presets = renditions.filter(isPrimaryRendition).map(({ name }) => [name, `Only ${name}`]);
  const methods = { "": "Automatic", ...toOptions(capabilities.methods.filter((method) => method !== "auto")) };
  const scope = createSelect("Apply to", { "": "All sizes", ...Object.fromEntries(presets) }, "", (preset) => draft.selectPreset(preset));
  const tool = createSelect("Drag to set", { point: "Focal point", box: "Box to keep" }, "", (value) => stage.useBox(value === "box"));
  const method = createSelect("Method", methods, "", (value) => draft.updateScope({ method: value }));
  const kind = createSelect("Kind", { "": `Auto (${likeliestKind})`, ...toOptions(Object.keys(kinds)) }, "", (value) => draft.update({ kind: value }));

  function showValues() {
    scope.control.value = draft.preset ?? "";
    tool.control.value = draft.position.box ? "box" : "point";
    method.control.value = draft.scopedChoice.method?.replace("auto", "") ?? "";
    method.control.options[0].text = draft.preset ? "As all sizes" : "Automatic";
    kind.control.value = draft.choice.kind ?? "";
  }
  draft.addEventListener("change", showValues);
  showValues();

  function cycleMethod() {
    const values = Object.keys(methods);
    draft.updateScope({ method: values[(method.control.selectedIndex + 1) % values.length] || undefined });
  }
  return { element: h("div.choice-controls", {}, scope, tool, method, kind), cycleMethod };
}
