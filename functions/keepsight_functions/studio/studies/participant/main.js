// The page that a study's link opens: an introduction, and then the study.
import { createEmptyState, createErrorState, createLoadingState, h, replaceContent } from "../../lib/dom.js";
import { createActionButton } from "../action_button.js";
import { runAttentionStudy } from "./attention.js";
import { forgetParticipant, hasJoined, joinStudy, requestJson } from "./client.js";
import { runIconStudy } from "./icons.js";

const STEPS = {
  attention: [
    "You will see blurred images, one at a time.",
    "Click or tap to make a small part sharp. Explore until you know what the image shows.",
    "Describe it in a sentence or two, in your own words.",
  ],
  icons: [
    "Each icon stands for one of three concepts.",
    "Guess which, and see whether you were right.",
    "Rate the icon, from 1 to 5 stars.",
  ],
};
const DRAWING_STEP = "Draw an icon of your own, if you like. The best ones keep people guessing.";
const main = document.querySelector("main");

function createIntroduction(study) {
  return h("section.panel.introduction", {},
    h("h1", {}, study.title),
    study.instructions && h("p.instructions", {}, study.instructions),
    h("ol", {}, [...STEPS[study.type], study.accepts_drawings && DRAWING_STEP].map((step) => step && h("li", {}, step))),
    h("p.hint", {}, "You need no account. Your answers are stored under a number, without your name or address, so please enter nothing personal. You can stop, and continue later in this browser."),
    createActionButton("Start", () => joinStudy().then(showStudy), "button.primary"),
  );
}

async function showStudy() {
  replaceContent(main, createLoadingState("Loading the study"));
  try {
    const study = await requestJson("GET", "study");
    document.title = study.title;
    if (!hasJoined()) return replaceContent(main, createIntroduction(study));
    document.getElementById("study-title").textContent = study.title;
    const progress = await requestJson("GET", "progress");
    await (study.type === "attention" ? runAttentionStudy : runIconStudy)(main, study, progress);
  } catch (error) {
    if (error.code === "forbidden" && hasJoined()) {
      forgetParticipant();
      return showStudy();
    }
    if (error.code === "study_closed") replaceContent(main, createEmptyState("This study has ended", "It takes no more answers. Thank you for your interest."));
    else if (error.code === "not_found") replaceContent(main, createEmptyState("This link is not valid", "Check that you have all of it, or ask its sender for a new one."));
    else replaceContent(main, createErrorState(error, showStudy));
  }
}

addEventListener("hashchange", () => location.reload());
showStudy();
