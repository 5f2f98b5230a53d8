// An icon study: the gallery, the leaderboard and the icon editor.
import { createEmptyState, createErrorState, createLoadingState, h, replaceContent, showToast } from "../../lib/dom.js";
import { formatCount, formatTriplet } from "../format.js";
import { mountStudyIconEditor } from "../icon_drawing.js";
import { createLeaderboard } from "../leaderboard.js";
import { requestJson } from "./client.js";
import { createItemImage, isOpenToGuess, showGuessDialog } from "./guess_dialog.js";

export function runIconStudy(main, study, firstProgress) {
  const content = h("div");
  const views = { Gallery: showGallery, "Most ambiguous": showLeaderboard, ...(study.accepts_drawings && { "Draw an icon": showEditor }) };
  const tabs = Object.keys(views).map((name) => h("button", { onclick: () => selectTab(name) }, name));
  let editor;
  let currentSelection;

  async function selectTab(name, knownProgress) {
    if (editor?.hasUnsavedChanges() && !confirm("Leave without submitting your icon?")) return;
    editor?.destroy();
    editor = undefined;
    for (const tab of tabs) tab.ariaPressed = tab.textContent === name;
    const selection = Symbol(name);
    currentSelection = selection;
    replaceContent(content, createLoadingState("Loading"));
    try {
      const progress = knownProgress ?? (await requestJson("GET", "progress"));
      if (selection === currentSelection) await views[name](progress);
    } catch (error) {
      replaceContent(content, createErrorState(error, () => selectTab(name)));
    }
  }

  function showGallery(progress) {
    const { items } = progress;
    if (!items.length) return replaceContent(content, createEmptyState("No icons yet", "Icons appear here once an editor has approved them."));
    const openCount = items.filter(isOpenToGuess).length;
    const guessed = items.filter((item) => item.is_answered);
    const rightCount = guessed.filter((item) => item.guess === item.concept_index).length;
    const cards = items.map((item, index) => h("button.card.icon-card", { onclick: () => openItem(item) },
      h("span.icon-frame", {}, createItemImage(item)),
      h("span.label", {}, h("b", {}, `Icon ${index + 1}`), createItemStatus(study, item)),
    ));

    async function openItem(item) {
      const lastItem = await showGuessDialog(study, items, item);
      showGallery(progress);
      content.querySelectorAll(".icon-card")[items.indexOf(lastItem)].focus();
    }

    replaceContent(content,
      h("p.hint", { role: "status" },
        openCount ? `${formatCount(openCount, "icon")} left to guess. ` : "You have guessed every icon. Thank you! ",
        guessed.length > 0 && `You got ${rightCount} of ${guessed.length} right.`,
      ),
      h("div.grid", {}, cards),
    );
  }

  function showLeaderboard({ items, leaderboard }) {
    replaceContent(content, createLeaderboard(leaderboard.map((entry) => {
      const item = items.find(({ id }) => id === entry.id);
      return { ...entry, image: createItemImage(item), triplet: study.triplets[item.triplet_index], conceptIndex: item.concept_index };
    })));
  }

  async function showEditor({ remaining_drawing_count: remainingCount }) {
    if (remainingCount < 1) return replaceContent(content, createEmptyState("You have submitted all your icons", "They appear in the gallery once an editor has approved them."));
    const container = h("div");
    replaceContent(content, container);
    const mounted = await mountStudyIconEditor(container, study, {
      scoreIcon: (icon) => requestJson("POST", "appeal", undefined, icon),
      proposeIcons: (request) => requestJson("POST", "proposals", undefined, request),
      submitDrawing: (drawing) => requestJson("POST", "drawings", undefined, drawing),
      onSubmitted() {
        editor = undefined;
        showToast("Thank you. Your icon appears once an editor has approved it.");
        tabs[0].focus();
        selectTab("Gallery");
      },
    });
    if (container.isConnected) editor = mounted;
    else mounted.destroy();
  }

  addEventListener("beforeunload", (event) => {
    if (editor?.hasUnsavedChanges()) event.preventDefault();
  });
  replaceContent(main, h("section", {}, h("div.actions.tabs", { role: "group", ariaLabel: "View" }, tabs), content));
  main.focus();
  return selectTab("Gallery", firstProgress);
}

function createItemStatus(study, item) {
  const triplet = study.triplets[item.triplet_index];
  if (item.is_own) return h("span", {}, `Yours: ${triplet[item.concept_index]}`);
  if (!item.is_answered) return h("span", {}, `${formatTriplet(triplet)}?`);
  const isRight = item.guess === item.concept_index;
  return h(isRight ? "span.right" : "span.wrong", {}, `${isRight ? "Right" : "Wrong"}: it means ${triplet[item.concept_index]}`, item.stars && ` (${item.stars}\u00a0★)`);
}
