// An icon's live appeal score, and the assistants' proposals.
import { createLoadingState, h, replaceContent } from "../lib/dom.js";
import { coalesceCalls } from "../lib/tasks.js";
import { ICON_SIDE, parseIcon, serializeIcon } from "./icon_document.js";
import { createShapesImage } from "./primitives.js";

const MIN_SCORE_INTERVAL_MS = 250; // between requests during a drag
const ASSISTANTS = {
  random: ["Random", "Changes by chance"],
  novelty: ["Novelty", "Unlike yours and the gallery's"],
  typical: ["Typical", "Towards the gallery's typical icon"],
  appeal: ["Appeal", "Raises the score"],
};

export function createAppealMeter(store, scoreIcon) {
  const value = h("output", { ariaLabel: "Appeal score" }, "–");
  const bar = h("span");
  const note = h("p.hint");
  const element = h("div.panel.appeal", {}, h("h2", {}, "Appeal", value), h("div.bar", {}, bar), note);
  let requestedVersion;

  function showScore(score, ...content) {
    value.textContent = score?.toFixed(2) ?? "–";
    bar.style.width = `${(score ?? 0) * 100}%`;
    replaceContent(note, content);
  }

  const updateScore = coalesceCalls(async () => {
    const { version } = store;
    const interval = new Promise((resolve) => setTimeout(resolve, MIN_SCORE_INTERVAL_MS));
    try {
      const appeal = version.elements.length ? await scoreIcon(serializeIcon(version)) : undefined;
      showScore(appeal?.score, appeal ? "A model's estimate, from 0 to 1." : "Add a shape to see its score.");
      element.title = appeal ? `The model learned from ${appeal.learned_from}.` : "";
    } catch (error) {
      showScore(undefined, h("span.error", {}, error.message));
    }
    element.ariaBusy = version !== requestedVersion;
    await interval;
  });

  store.subscribe(() => {
    if (store.version === requestedVersion) return;
    requestedVersion = store.version;
    element.ariaBusy = true;
    updateScore();
  });
  return element;
}

export function createAssistants(store, proposeIcons) {
  const results = h("div.proposals", { "aria-live": "polite" });
  let latestRequest;

  function dismissProposals() {
    latestRequest = undefined;
    replaceContent(results);
  }

  function createProposalButton({ icon, score }, index) {
    const elements = parseIcon(icon);
    const onclick = () => store.updateVersion({ elements }, { selectedId: undefined });
    const ariaLabel = `Take proposal ${index + 1}, appeal ${score.toFixed(2)}`;
    return h("button.proposal", { ariaLabel, onclick }, createShapesImage(elements, ICON_SIDE), h("span", {}, score.toFixed(2)));
  }

  async function askAssistant(assistant) {
    const request = { icon: serializeIcon(store.version), assistant };
    latestRequest = request;
    replaceContent(results, createLoadingState("Looking for alternatives"));
    let content;
    try {
      const { proposals, min_score: minScore } = await proposeIcons(request);
      content = proposals.length
        ? [...proposals.map(createProposalButton), h("button.small", { onclick: dismissProposals }, "Ignore")]
        : h("p.hint", {}, `This assistant found no change in its direction with an appeal of ${minScore} or more. Ask again, or rearrange the shapes.`);
    } catch (error) {
      content = h("p.error", {}, error.message);
    }
    if (request === latestRequest) replaceContent(results, content);
  }

  const buttons = h("fieldset.assistant-buttons", { ariaLabel: "Assistants" }, Object.entries(ASSISTANTS).map(([assistant, [name, description]]) =>
    h("button", { onclick: () => askAssistant(assistant) }, h("b", {}, name), " ", h("small", {}, description))));
  store.subscribe(() => {
    buttons.disabled = !store.version.elements.length;
    if (buttons.disabled) dismissProposals();
  });
  return h("div.panel.assistants", {}, h("h2", {}, "Ask an assistant"), buttons, results);
}
