// The choice of one concept of a triplet, and the timer.
import { h } from "../lib/dom.js";

const MAX_CONCEPT_LENGTH = 60;
const WARNING_SECONDS = 30;

// `onChoose` gets `{ triplet, tripletIndex, conceptIndex }`. A typed triplet has the index -1.
export function createConceptChooser(triplets, allowsOwnTriplet, onChoose, ...options) {
  const createRow = (triplet, tripletIndex) => h("div.triplet", { role: "group", ariaLabel: triplet.join(", ") },
    triplet.map((concept, conceptIndex) => h("button", { onclick: () => onChoose({ triplet, tripletIndex, conceptIndex }) }, concept)));
  const fields = ["Your concept", "A second", "A third"].map((label) =>
    h("input", { placeholder: label, ariaLabel: label, required: true, pattern: ".*\\S.*", maxLength: MAX_CONCEPT_LENGTH }));

  function onsubmit(event) {
    event.preventDefault();
    onChoose({ triplet: fields.map((field) => field.value.trim()), tripletIndex: -1, conceptIndex: 0 });
  }

  return h("div.panel.concept-chooser", {},
    h("div", {}, h("h2", {}, "Pick one concept"), h("p.hint", {}, "Draw it so that it could also mean the other two in its row.")),
    options,
    triplets.map(createRow),
    allowsOwnTriplet && h("form.triplet", { onsubmit }, fields, h("button.small", {}, "Use my own triplet")),
  );
}

// Counts against a deadline, since a background tab's intervals are throttled.
export function createTimer(onExpire) {
  const element = h("span.timer", { role: "timer", ariaLabel: "Time left", hidden: true });
  let interval;
  const stop = () => clearInterval(interval);

  function start(seconds) {
    const deadline = Date.now() + seconds * 1000;
    function showTime() {
      const remainingSeconds = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
      element.textContent = `${Math.floor(remainingSeconds / 60)}:${String(remainingSeconds % 60).padStart(2, "0")}`;
      element.classList.toggle("error", remainingSeconds <= WARNING_SECONDS);
      if (remainingSeconds) return;
      stop();
      onExpire();
    }
    stop();
    element.hidden = !seconds;
    if (!seconds) return;
    interval = setInterval(showTime, 250);
    showTime();
  }
  return { element, start, stop };
}
