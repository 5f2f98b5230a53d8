// An attention study: each unanswered image in turn, with a description.
import { createEmptyState, createLoadingState, h, replaceContent } from "../../lib/dom.js";
import { formatCount } from "../format.js";
import { createBubbleView } from "./bubble_view.js";
import { loadImageUrl, requestJson } from "./client.js";

// These match the service's rules and limits.
const MIN_CLICKS = 10;
const MAX_CLICKS = 200;
const MIN_DESCRIPTION_LENGTH = 10;
const MAX_DESCRIPTION_LENGTH = 500;
const MAX_SECONDS = 86_400;

export async function runAttentionStudy(main, study, { items }) {
  const remaining = items.filter((item) => !item.is_answered);
  for (const [index, item] of remaining.entries()) {
    replaceContent(main, createLoadingState("Loading the image"));
    const image = h("img", { alt: "" });
    try {
      image.src = await loadImageUrl(item);
    } catch (error) {
      if (error.status === 404) continue; // withdrawn
      throw error;
    }
    await image.decode();
    if (remaining[index + 1]) loadImageUrl(remaining[index + 1]); // a failure is retried in its turn
    const number = items.length - remaining.length + index + 1;
    await askForAnswer(main, study, item, image, number, items.length);
    URL.revokeObjectURL(image.src);
  }
  replaceContent(main, createEmptyState("Thank you", "You have answered every image, and your answers are saved. You can close this page."));
  main.focus();
}

// Resolves when the answer is stored.
function askForAnswer(main, study, item, image, number, itemCount) {
  const { promise, resolve } = Promise.withResolvers();
  const clicks = [];
  const shownAt = performance.now();
  const clickStatus = h("p.hint.click-count", { role: "status" });
  const errorMessage = h("p.error", { role: "alert", hidden: true });
  const description = h("textarea", { rows: 4, required: true, minLength: MIN_DESCRIPTION_LENGTH, maxLength: MAX_DESCRIPTION_LENGTH, autocomplete: "off" });
  const submitButton = h("button.primary", {}, number < itemCount ? "Next image" : "Finish");

  function showClickCount() {
    const advice = clicks.length < MIN_CLICKS ? `. Please make at least ${MIN_CLICKS}.` : "";
    clickStatus.textContent = formatCount(clicks.length, "click") + advice;
  }
  const view = createBubbleView(image, (point) => {
    if (clicks.length < MAX_CLICKS) clicks.push(point);
    showClickCount();
  });

  async function submitAnswer(event) {
    event.preventDefault();
    if (submitButton.matches(".loading")) return;
    submitButton.classList.add("loading");
    const seconds = Math.min((performance.now() - shownAt) / 1000, MAX_SECONDS);
    try {
      await requestJson("POST", "clicks", item.id, { clicks, seconds, description: description.value.toWellFormed() });
      resolve();
    } catch (error) {
      if (error.code === "already_answered") return resolve();
      errorMessage.textContent = `Not saved. ${error.message}`;
      errorMessage.hidden = false;
      submitButton.classList.remove("loading");
    }
  }

  replaceContent(main, h("section.attention-task", {},
    h("div.task-progress", {}, h("h1", {}, `Image ${number} of ${itemCount}`), h("progress", { max: itemCount, value: number - 1, ariaLabel: "Images answered" })),
    h("div", {}, view),
    h("form.panel", { onsubmit: submitAnswer },
      h("div", {},
        h("p", {}, "Click or tap the image to see a part of it."),
        h("p.hint.keyboard-only", {}, "Or move with the arrow keys, and press Space."),
        study.instructions && h("p.instructions", {}, study.instructions),
        clickStatus,
      ),
      h("label", {}, "What does the image show?", description),
      errorMessage,
      submitButton,
    ),
  ));
  showClickCount();
  view.focus({ preventScroll: true });
  scrollTo(0, 0);
  return promise;
}
