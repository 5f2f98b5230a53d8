// The icon editor. It makes no requests itself, so the studio and participants' pages both mount it.
import { createCheckbox, createNotice, h, replaceContent } from "../lib/dom.js";
import { handleKeyboard } from "./commands.js";
import { createConceptChooser, createTimer } from "./concepts.js";
import { ICON_SIDE, MAX_SHAPE_COUNT, parseIcon, serializeIcon } from "./icon_document.js";
import { createAppealMeter, createAssistants } from "./icon_feedback.js";
import { createInspector } from "./inspector.js";
import { DEFAULT_TRIPLETS } from "./primitives.js";
import { createStage } from "./stage.js";
import { Store } from "./store.js";
import { createKeyList, createLayerStrip, createToolbar } from "./toolbar.js";

const OPTIONAL_TIME_LIMIT_SECONDS = 300;

/**
 * The message of an error that a callback throws is shown, and the drawing is kept.
 * @param {HTMLElement} container
 * @param {object} options
 * @param {string[][]} [options.triplets] Without them, the author may type one and switch on a timer.
 * @param {number} [options.timeLimitSeconds] Counted from the choice of a concept.
 * @param {object} [options.savedDocument] Its `icon`, `triplet` and `concept_index` are opened.
 * @param {(icon: object) => Promise<{score: number}>} options.scoreIcon
 * @param {(request: {icon: object, assistant: string}) => Promise<object>} options.proposeIcons
 * @param {(entry: {icon, triplet, tripletIndex, concept, conceptIndex}) => Promise} [options.submitIcon]
 */
export function mountIconEditor(container, { triplets, timeLimitSeconds, savedDocument, scoreIcon, proposeIcons, submitIcon }) {
  const elements = savedDocument ? parseIcon(savedDocument.icon) : [];
  const store = new Store([{ width: ICON_SIDE, height: ICON_SIDE, background: "#ffffff", elements }], MAX_SHAPE_COUNT);
  const stage = createStage(store, 0);
  const timer = createTimer(lockDrawing);
  const messages = h("div.canvas-messages");
  const conceptButtons = h("div.triplet", { role: "group", ariaLabel: "Your concept" });
  const submitButton = submitIcon && h("button.primary", { onclick: submitDrawing }, "Submit");
  let choice;
  let isSubmitting = false;
  let submittedVersion;

  function setChoice(nextChoice) {
    choice = nextChoice;
    chooser.hidden = Boolean(choice);
    workspace.hidden = !choice;
    replaceContent(conceptButtons, choice?.triplet.map((concept, conceptIndex) => {
      const onclick = () => {
        setChoice({ ...choice, conceptIndex });
        conceptButtons.children[conceptIndex].focus();
      };
      return h("button", { ariaPressed: conceptIndex === choice.conceptIndex, onclick }, concept);
    }));
    store.setState({});
  }

  function startDrawing(nextChoice) {
    setChoice(nextChoice);
    timer.start(timeLimitSeconds);
    stage.focusSelected();
  }

  function lockDrawing() {
    store.setState({ isLocked: true, selectedId: undefined });
    replaceContent(messages, createNotice("Time is up. The icon stays as it is.", h("button.small", { onclick: restartDrawing }, "Start again")));
  }

  function restartDrawing() {
    store.setState({ isLocked: false });
    store.updateVersion({ elements: [] });
    store.clearHistory(); // Undo would give the old icon more time
    replaceContent(messages);
    setChoice(undefined);
  }

  async function submitDrawing() {
    const { version } = store;
    isSubmitting = true;
    store.setState({});
    submitError.textContent = "";
    try {
      submittedVersion = version;
      await submitIcon({ ...choice, icon: serializeIcon(version), concept: choice.triplet[choice.conceptIndex] });
    } catch (error) {
      submittedVersion = undefined;
      submitError.textContent = error.message;
    }
    isSubmitting = false;
    store.setState({});
  }

  const timerOption = !triplets && createCheckbox("Five-minute timer", false, (isOn) => (timeLimitSeconds = isOn ? OPTIONAL_TIME_LIMIT_SECONDS : undefined));
  const chooser = createConceptChooser(triplets ?? DEFAULT_TRIPLETS, !triplets, startDrawing, timerOption);
  const submitError = h("p.error", { role: "alert" });
  const toolbar = createToolbar(store);
  const layerStrip = createLayerStrip(store);
  const inspector = createInspector(store, { isIcon: true });
  const assistants = createAssistants(store, proposeIcons);
  const workspace = h("div.canvas-editor.icon-editor", {},
    h("div.workbench", {},
      h("div.canvas-toolbar.concept-bar", {}, conceptButtons, h("div.tools", {}, timer.element, submitButton), submitError),
      messages,
      toolbar,
      h("div.panes", {}, h("div.pane", {}, stage.element, layerStrip)),
    ),
    h("div.sidebar", {}, inspector, createAppealMeter(store, scoreIcon), assistants, createKeyList()),
  );
  store.subscribe(() => {
    for (const part of [toolbar, stage.element, layerStrip, inspector, assistants]) part.inert = store.isLocked;
    if (submitButton) submitButton.disabled = isSubmitting || !store.version.elements.length;
  });
  const abortController = new AbortController();
  handleKeyboard(store, workspace, abortController.signal);
  container.append(chooser, workspace);
  setChoice(savedDocument && { triplet: savedDocument.triplet, tripletIndex: -1, conceptIndex: savedDocument.concept_index });

  return {
    store,
    getStage: () => stage,
    // Undefined until a concept is chosen.
    getContent: () => choice && { mode: "icon", icon: serializeIcon(store.version), triplet: choice.triplet, concept_index: choice.conceptIndex },
    hasUnsavedChanges: () => store.version.elements.length > 0 && store.version !== submittedVersion,
    destroy() {
      abortController.abort();
      timer.stop();
      stage.destroy();
      chooser.remove();
      workspace.remove();
    },
  };
}
