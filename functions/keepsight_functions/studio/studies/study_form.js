// The form that creates a study.
import { requestJson } from "../lib/api.js";
import { createCheckbox, createHeading, createSelect, h } from "../lib/dom.js";
import { buildLink } from "../lib/router.js";
import { createImagePicker } from "./image_picker.js";

const MAX_IMAGES = 100;
const LIFETIME_LABELS = { 1: "1 day", 7: "1 week", 14: "2 weeks", 30: "30 days", 90: "90 days" };
export const DEFAULT_LIFETIME_DAYS = 14;

export function createStudyForm(type) {
  const request = { type, lifetime_days: DEFAULT_LIFETIME_DAYS };
  const title = h("input", { required: true, maxLength: 100 });
  const instructions = h("textarea", { rows: 3, maxLength: 1000 });
  const errorMessage = h("p.error", { role: "alert", hidden: true });
  const submitButton = h("button.primary", {}, "Create the study");
  const content = type === "attention" ? createAttentionFields() : createIconFields();
  let isSubmitted = false;

  async function submitForm(event) {
    event.preventDefault();
    if (submitButton.matches(".loading")) return;
    submitButton.classList.add("loading");
    try {
      const study = await requestJson("POST", "/studies", {}, { ...request, ...content.readFields(), title: title.value, instructions: instructions.value });
      isSubmitted = true;
      location.replace(buildLink("study", { id: study.id }));
    } catch (error) {
      errorMessage.textContent = error.message;
      errorMessage.hidden = false;
      submitButton.classList.remove("loading");
    }
  }

  const element = h("section", {},
    createHeading(type === "attention" ? "New attention study" : "New icon study"),
    h("form.study-form", { onsubmit: submitForm },
      h("div.panel", {},
        h("label", {}, "Title", title),
        h("label", {}, "Instructions for participants (optional)", instructions),
        createSelect("The link expires after", LIFETIME_LABELS, `${DEFAULT_LIFETIME_DAYS}`, (days) => (request.lifetime_days = Number(days))),
      ),
      content.element,
      h("div.form-actions", {}, errorMessage, h("div.actions", {}, submitButton, h("a.button", { href: buildLink("studies") }, "Cancel"))),
    ),
  );
  return { element, hasUnsavedChanges: () => !isSubmitted && Boolean(title.value) };
}

function createAttentionFields() {
  const { element, selectedKeys } = createImagePicker();
  function readFields() {
    if (!selectedKeys.size || selectedKeys.size > MAX_IMAGES) throw new Error(`Select from 1 to ${MAX_IMAGES} images.`);
    return { keys: [...selectedKeys] };
  }
  return { element: h("div.panel", {}, h("h2", {}, "Images"), element), readFields };
}

function createIconFields() {
  const options = { accepts_drawings: true, has_timer: false };
  const triplets = h("textarea", { rows: 6, required: true, value: "Lead, Govern, Dominate\n" });
  const element = h("div.panel", {},
    h("label", {}, "Triplets: three concepts on each line, with commas between them", triplets),
    createCheckbox("Participants can draw icons", true, (isChecked) => (options.accepts_drawings = isChecked)),
    createCheckbox("Five-minute timer for each drawing", false, (isChecked) => (options.has_timer = isChecked)),
    h("p.hint", {}, "Next you can draw icons, or add them from the library. A participant's icon shows only after you approve it."),
  );
  return { element, readFields: () => ({ ...options, triplets: parseTriplets(triplets.value) }) };
}

// Tabs separate the cells of rows that are pasted from a spreadsheet.
function parseTriplets(text) {
  return text.split("\n").flatMap((line, index) => {
    const concepts = line.split(/[,;\t，、]/).map((concept) => concept.trim()).filter(Boolean);
    if (concepts.length && concepts.length !== 3) throw new Error(`Line ${index + 1} needs three concepts, and has ${concepts.length}.`);
    return concepts.length ? [concepts] : [];
  });
}
