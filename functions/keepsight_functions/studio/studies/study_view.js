// One study, for editors: its link, its exports and its results. Also the view that draws an icon for it.
import { requestJson, sendRequest } from "../lib/api.js";
import { canWrite } from "../lib/capabilities.js";
import { createErrorState, createHeading, createLoadingState, h, replaceContent, showToast } from "../lib/dom.js";
import { buildLink } from "../lib/router.js";
import { createActionButton } from "./action_button.js";
import { loadAttentionResults } from "./attention_results.js";
import { formatCount, formatExpiry, formatStudyType } from "./format.js";
import { mountStudyIconEditor } from "./icon_drawing.js";
import { loadIconResults } from "./icon_results.js";
import { DEFAULT_LIFETIME_DAYS } from "./study_form.js";

const CONSISTENCY_DELAY_MS = 1000;
const LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"];
const MS_PER_DAY = 86_400_000;
const TRAINING_COMMANDS = {
  attention: "keepsight importance train clicks.csv --out models",
  icons: "keepsight icons train ratings.csv --out models",
};

export function createStudyView(query) {
  const id = query.get("id");
  const element = h("section.study", {}, createLoadingState("Loading the study"));

  async function loadStudy() {
    try {
      const study = await requestJson("GET", "/study", { id });
      const loadResults = study.type === "attention" ? loadAttentionResults : loadIconResults;
      let results = await loadResults(study);
      if (results.itemCount < study.item_count) { // the listing is eventually consistent
        await new Promise((resolve) => setTimeout(resolve, CONSISTENCY_DELAY_MS));
        results = await loadResults(study);
      }
      replaceContent(element,
        createHeading(study.title, createActionButton("Refresh", refreshStudy), canWrite() && createActionButton("Delete study", () => deleteStudy(study))),
        h("div.columns.study-summary", {}, createLinkPanel(study), createExportPanel(study)),
        results.element,
      );
    } catch (error) {
      replaceContent(element, createErrorState(error, loadStudy));
    }
  }

  async function refreshStudy() {
    await loadStudy();
    element.querySelector("button").focus();
  }
  return { element, ready: loadStudy() };
}

async function deleteStudy(study) {
  if (!confirm(`Delete ${study.title}? Its link, answers and drawings are deleted for good. Library images stay.`)) return;
  await requestJson("DELETE", "/study", { id: study.id });
  showToast(`Deleted ${study.title}.`);
  location.replace(buildLink("studies"));
}

function createLinkPanel(study) {
  async function setLifetime(days) {
    const updated = createLinkPanel(await requestJson("PUT", "/study/lifetime", { id: study.id }, { lifetime_days: days }));
    panel.replaceWith(updated);
    updated.querySelector("button").focus();
  }

  async function copyLink() {
    linkInput.select(); // without HTTPS there is no clipboard API, and the user copies the selection
    await navigator.clipboard?.writeText(linkInput.value);
    showToast(navigator.clipboard ? "Copied." : "The link is selected. Copy it with your keyboard.");
  }

  const linkInput = study.link && h("input", { readOnly: true, ariaLabel: "Link for participants", value: location.origin + study.link });
  const remainingDays = (new Date(study.expires_at) - Date.now()) / MS_PER_DAY;
  const panel = h("div.panel", {},
    h("h2", {}, "Link for participants"),
    linkInput && h("div.study-link", {}, linkInput, createActionButton("Copy", copyLink, "button.primary")),
    linkInput && LOOPBACK_HOSTS.includes(location.hostname) && h("p.hint", {}, "This address works only on this computer."),
    h("div.actions", {},
      h("span.hint", {}, formatExpiry(study)),
      canWrite() && study.is_open && createActionButton("Close now", () => setLifetime(0), "button.small"),
      canWrite() && study.is_open && remainingDays < DEFAULT_LIFETIME_DAYS - 1 && createActionButton("Extend to two weeks", () => setLifetime(DEFAULT_LIFETIME_DAYS), "button.small"),
      canWrite() && !study.is_open && createActionButton("Reopen with a new link", () => setLifetime(DEFAULT_LIFETIME_DAYS), "button.small"),
    ),
  );
  return panel;
}

function createExportPanel(study) {
  const createDownloadButton = (label, name) => createActionButton(label, async () => {
    // A file that is too large for one response is downloaded from the URL in a JSON response.
    const response = await sendRequest("GET", `/study/${name}`, { id: study.id, redirect: false });
    const isStored = response.headers.get("Content-Type").startsWith("application/json");
    h("a", { href: isStored ? (await response.json()).url : URL.createObjectURL(await response.blob()), download: name }).click();
  });
  return h("div.panel", {},
    h("h2", {}, `${formatStudyType(study)}: ${formatCount(study.participant_count, "participant")}, ${formatCount(study.answer_count, "answer")}`),
    h("div.actions", {},
      createDownloadButton("Export answers", "answers.csv"),
      study.type === "attention" && createDownloadButton("Export clicks", "clicks.csv"),
      createDownloadButton("Download training data", "dataset.zip"),
    ),
    h("p.hint", {}, "Unzip the training data, and run ", h("code", {}, TRAINING_COMMANDS[study.type])),
  );
}

export function createStudyDrawingView(query) {
  const id = query.get("id");
  const studyLink = buildLink("study", { id });
  const container = h("div", {}, createLoadingState("Loading the editor"));
  let editor;

  async function loadEditor() {
    try {
      const study = await requestJson("GET", "/study", { id });
      replaceContent(container);
      editor = await mountStudyIconEditor(container, study, {
        scoreIcon: (icon) => requestJson("POST", "/canvas/appeal", {}, icon),
        proposeIcons: (request) => requestJson("POST", "/canvas/proposals", {}, request),
        submitDrawing: (drawing) => requestJson("POST", "/study/icons", { id }, drawing),
        onSubmitted() {
          editor = undefined;
          showToast("Added to the gallery.");
          location.replace(studyLink);
        },
      });
    } catch (error) {
      replaceContent(container, createErrorState(error, loadEditor));
    }
  }
  return {
    element: h("section", {}, createHeading("Draw an icon", h("a.button", { href: studyLink }, "Back to the study")), container),
    ready: loadEditor(),
    hasUnsavedChanges: () => Boolean(editor?.hasUnsavedChanges()),
    destroy: () => editor?.destroy(),
  };
}
