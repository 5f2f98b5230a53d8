// The image with its heat map and detected elements, on which the focal point or box is placed.
import { requestJson } from "../lib/api.js";
import { createCheckbox, formatPercent, h, replaceContent } from "../lib/dom.js";
import { createBoxBetween, getBoxCenter, getBoxStyle, getPointStyle, movePoint } from "../lib/geometry.js";
import { createBoxElement, createSurface, dragBox, handleArrowKeys, handleGestures } from "../lib/surface.js";
import { coalesceCalls } from "../lib/tasks.js";
import { createKeptRegions } from "./rendition_card.js";

const DEFAULT_BOX = { left: 0.3, top: 0.3, right: 0.7, bottom: 0.7 };
const visibleLayers = { heat: true, elements: true }; // shared by all images

export function createStage(draft) {
  const { manifest } = draft;
  const surface = createSurface(manifest.preview_url, manifest.importance_map_url, manifest.source);
  const elementsLayer = h("div.overlay.elements");
  const keptLayer = h("div.overlay");
  const marker = h("button.marker", { ariaLabel: "Focal point. Arrow keys move it." });
  const boxElement = createBoxElement("Box to keep. Arrow keys move it, and with Shift resize it.", () => draft.position.box, (box) => draft.setBox(box));
  boxElement.classList.add("draggable");
  surface.append(elementsLayer, keptLayer, marker, boxElement);
  let modelPoint = manifest.focal_point;
  let modelMapUrl = manifest.importance_map_url;
  let lastBox = DEFAULT_BOX;
  let analysedKind = null; // undefined stands for the automatic kind

  const getPoint = () => draft.position.point ?? (draft.choice.importance ? draft.manifest.focal_point : modelPoint);
  const focusPosition = () => (draft.position.box ? boxElement : marker).focus({ preventScroll: true });

  // A manifest's focal point and heat map include the saved choice, so the model's own are fetched.
  const loadAnalysis = coalesceCalls(async () => {
    const { kind } = draft.choice;
    if (kind === analysedKind) return;
    // On failure the previews report the cause, and the next change tries again.
    const analysis = await requestJson("GET", "/image/analysis", { key: draft.key, kind }).catch(() => undefined);
    if (!analysis) return;
    analysedKind = kind;
    modelPoint = analysis.focal_point;
    modelMapUrl = analysis.importance_map_url;
    replaceContent(elementsLayer, analysis.elements.map(createElementOutline));
    showPosition();
  });

  function showPosition() {
    const { box } = draft.position;
    const mapUrl = draft.choice.importance ? draft.manifest.importance_map_url : modelMapUrl;
    const heatMap = surface.querySelector(".heat");
    if (heatMap.src !== mapUrl) heatMap.src = mapUrl;
    lastBox = box ?? lastBox;
    Object.assign(marker.style, getPointStyle(getPoint()));
    Object.assign(boxElement.style, getBoxStyle(lastBox));
    marker.hidden = Boolean(box);
    boxElement.hidden = !box;
  }

  function useBox(isBox) {
    const { box } = draft.position;
    if (isBox) draft.setBox(lastBox);
    else if (box) draft.setPoint(getBoxCenter(box));
  }

  handleArrowKeys(marker, (dx, dy) => draft.setPoint(movePoint(getPoint(), dx, dy)));
  handleGestures(surface, (start, target) => {
    const { box } = draft.position;
    const withFocus = (action) => (point) => {
      action(point);
      focusPosition();
    };
    if (!box) {
      const setPoint = withFocus((point) => draft.setPoint(point));
      return { onDrag: setPoint, onTap: target === marker ? focusPosition : setPoint };
    }
    const getDraggedBox = boxElement.contains(target) ? (end) => dragBox(box, target, start, end) : (end) => createBoxBetween(start, end) ?? box;
    return { onDrag: withFocus((end) => draft.setBox(getDraggedBox(end))), onTap: focusPosition };
  });

  function createLayerToggle(label, layer) {
    const setVisible = (isVisible) => {
      visibleLayers[layer] = isVisible;
      surface.classList.toggle(`no-${layer}`, !isVisible);
    };
    setVisible(visibleLayers[layer]);
    return createCheckbox(label, visibleLayers[layer], setVisible);
  }

  draft.addEventListener("change", showPosition);
  draft.addEventListener("change", loadAnalysis);
  showPosition();
  loadAnalysis();
  return {
    element: surface,
    layerToggles: [createLayerToggle("Heat map", "heat"), createLayerToggle("Elements", "elements")],
    focusPosition,
    useBox,
    highlightRendition: (rendition) => replaceContent(keptLayer, rendition && createKeptRegions(rendition, manifest.source)),
  };
}

function createElementOutline({ type, box, importance }) {
  const ariaLabel = `Detected ${type}, importance ${formatPercent(importance)}`;
  return h("div.element", { role: "img", ariaLabel, style: getBoxStyle(box) }, h("span", {}, type));
}
