// An attention study's results: people's map beside the model's, for each image.
import { requestJson, waitUntilRendered } from "../lib/api.js";
import { canWrite } from "../lib/capabilities.js";
import { h, replaceContent, showToast } from "../lib/dom.js";
import { buildLink } from "../lib/router.js";
import { createSurface } from "../lib/surface.js";
import { createActionButton } from "./action_button.js";
import { formatCount } from "./format.js";

const EXCLUSION_LABELS = { few_clicks: "under 10 clicks", duplicate_description: "a duplicate description", click_rate: "an outlying click rate" };

export async function loadAttentionResults(study) {
  const { images } = await requestJson("GET", "/study/maps", { id: study.id });
  return { element: h("div.attention-results", {}, images.map((image) => createResult(study, image))), itemCount: images.length };
}

function createResult(study, image) {
  const { key, correlation, descriptions } = image;
  const exclusions = Object.entries(image.exclusions).map(([reason, count]) => `${count} with ${EXCLUSION_LABELS[reason]}`);
  const createFigure = (caption, mapUrl) => {
    const surface = createSurface(image.preview_url, mapUrl ?? image.preview_url, image);
    surface.querySelector(".heat").hidden = !mapUrl;
    return h("figure", {}, surface, h("figcaption", {}, caption));
  };
  return h("article.panel.attention-result", { ariaLabel: key },
    image.preview_url
      ? h("div.map-pair", {}, createFigure(image.people_map_url ? "People" : "People: no answers yet", image.people_map_url), createFigure("Model", image.model_map_url))
      : h("p.state", {}, "This image was replaced or deleted, so it has left the study. Its answers stay in the export."),
    h("div.result-details", {},
      h("h2", {}, h("a", { href: buildLink("image", { key }) }, key)),
      correlation != null && h("p.statistic", {}, h("b", {}, correlation.toFixed(2)), " correlation with the model"),
      h("p", {}, formatCount(image.included_count, "participant")),
      exclusions.length > 0 && h("p.hint", {}, `Left out: ${exclusions.join(", ")}.`),
      descriptions.length > 0 && h("details", {}, h("summary", {}, "Latest descriptions"), h("ul", {}, descriptions.map((text) => h("li", {}, text)))),
      image.preview_url && createImportanceControls(study, image),
    ),
  );
}

function createImportanceControls(study, { key, included_count: includedCount, applied_count: appliedCount, has_focus: hasFocus }) {
  const element = h("div.importance-controls");

  async function changeImportance(method, query) {
    let state = await requestJson(method, "/image/importance", { key, ...query });
    if (state.status === "pending") state = await waitUntilRendered(key);
    showControls(state.manifest?.choice?.importance?.participant_count);
    element.querySelector("button")?.focus();
    showToast(state.error ? `Saved, but it cannot be rendered. ${state.error.message}` : `Rendered ${key} again.`);
  }

  function showControls(count) {
    const canApply = includedCount > 0 && count !== includedCount;
    replaceContent(element,
      count && h("p", {}, h("span.badge.success", {}, "In use"), ` The image's sizes follow the map of ${formatCount(count, "participant")}.`),
      count && hasFocus && h("p.hint", {}, "Its focal point or box comes before any map."),
      canWrite() && h("div.actions", {},
        canApply && createActionButton(count ? "Use the current map" : "Use as this image's importance", () => changeImportance("PUT", { study: study.id })),
        count && createActionButton("Return to the model", () => changeImportance("DELETE")),
      ),
    );
  }
  showControls(appliedCount);
  return element;
}
