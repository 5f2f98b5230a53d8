// Keeps each version's importance map and scores, and the presets' previews, in step with a Store.
import { requestJson } from "../lib/api.js";
import { h, replaceContent } from "../lib/dom.js";
import { coalesceCalls } from "../lib/tasks.js";
import { parseDataUrl } from "./images.js";

const ANALYSIS_SIDE = 576; // the service reduces every image to this side for its models
const PREVIEW_DELAY_MS = 200; // after the last analysis, since previews would delay the next one

export const isDrawn = (element) => element.type !== "box";
export const isBlank = (version) => !version.background_image && !version.elements.some(isDrawn);
const renderAnalysisImage = (stage) => stage.renderDataUrl("image/jpeg", ANALYSIS_SIDE);

// Returns a live `{ scores, isPending }`. `scores` maps element ids to their importance and rank.
export function trackImportance(store, versionIndex, stage, onScores) {
  const heatMap = h("img.heat", { alt: "", hidden: true });
  const state = { scores: new Map(), isPending: false };
  let requestedVersion;
  stage.artboard.prepend(heatMap);

  function setPending(isPending) {
    state.isPending = isPending;
    stage.element.ariaBusy = isPending;
  }

  async function analyseVersion(version) {
    // From front to back, since the first of two equal scores gets the higher rank.
    const entries = [...stage.getBoxes()].reverse();
    const boxes = entries.map(([, box]) => [box.left, box.top, box.right, box.bottom].map((edge) => edge.toFixed(4)).join()).join(":");
    // An opened image may be a chart or a photo. A drawing keeps one kind, so that edits compare.
    const kind = version.background_image ? undefined : "design";
    const analysis = await requestJson("POST", "/analyse", { boxes, kind }, parseDataUrl(renderAnalysisImage(stage)));
    return { mapUrl: analysis.importance_map_url, scores: new Map(entries.map(([id], index) => [id, analysis.elements[index]])) };
  }

  const updateScores = coalesceCalls(async () => {
    const version = store.versions[versionIndex];
    let result;
    try {
      result = version && !isBlank(version) ? await analyseVersion(version) : undefined;
    } finally {
      if (result) heatMap.src = result.mapUrl;
      heatMap.hidden = !result;
      state.scores = result?.scores ?? new Map();
      stage.showScores(state.scores);
      setPending(version !== requestedVersion);
      onScores();
    }
  });

  store.subscribe(() => {
    if (store.versions[versionIndex] === requestedVersion) return;
    requestedVersion = store.versions[versionIndex];
    setPending(true);
    updateScores();
  });
  return state;
}

// Shows the presets of the active version. Call `refresh` after each change and each analysis.
export function createPreviewStrip(store, getStage, isAnalysisPending) {
  const element = h("div.canvas-previews", { role: "group", ariaLabel: "Previews of the presets" });
  const getKey = () => JSON.stringify({ ...store.version, elements: store.version.elements.filter(isDrawn) });
  let shownKey;
  let timer;

  const createFigure = ({ name, url, width, height, method }) => h("figure", { title: `${width}×${height}, by ${method}` },
    h("img", { src: url, alt: "", style: { aspectRatio: `${width} / ${height}` } }),
    h("figcaption", {}, name),
  );

  const updatePreviews = coalesceCalls(async () => {
    const { version } = store;
    const key = getKey();
    if (key === shownKey) return;
    try {
      const body = { url: renderAnalysisImage(getStage()), width: version.width, height: version.height };
      const figures = isBlank(version) ? [] : (await requestJson("POST", "/canvas/previews", {}, body)).map(createFigure);
      replaceContent(element, figures.length ? figures : h("p.hint", {}, "Previews of the presets appear here."));
    } catch (error) {
      replaceContent(element, h("p.error", {}, `No previews: ${error.message}`));
    }
    shownKey = key;
    refresh();
  });

  function refresh() {
    const isOutdated = getKey() !== shownKey;
    element.ariaBusy = isOutdated;
    clearTimeout(timer);
    if (isOutdated && !isAnalysisPending()) timer = setTimeout(updatePreviews, PREVIEW_DELAY_MS);
  }
  return { element, refresh };
}
