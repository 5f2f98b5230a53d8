// Shows one version of a Store on a Fabric canvas, and turns pointer gestures into edits.
import { h } from "../lib/dom.js";
import { addElement } from "./commands.js";
import { Canvas } from "./fabric.js";
import { applyElement, createObject, fitHandles, getScoredBox, readObject, renderDataUrl, renderSvg } from "./objects.js";
import { createTargetLayer } from "./targets.js";
import { clamp } from "./store.js";

const MARGIN_PX = 26; // around the artboard, where handles stay reachable; canvas.css has it too
const BOX_EDGE_PX = 12;
const SNAP_DISTANCE_PX = 5;
const MIN_DRAG_PX = 6;

class StageCanvas extends Canvas {
  // Erases the margin before the handles are drawn. `clipPath` would cost an offscreen canvas.
  drawControls(context) {
    for (const x of [0, this.width - MARGIN_PX]) context.clearRect(x, 0, MARGIN_PX, this.height);
    for (const y of [0, this.height - MARGIN_PX]) context.clearRect(0, y, this.width, MARGIN_PX);
    super.drawControls(context);
  }

  // A box is hit only near its edges, so that what lies inside it stays reachable.
  isTargetTransparent(target, x, y) {
    if (target.element.type !== "box") return super.isTargetTransparent(target, x, y);
    const [topLeft, , bottomRight] = target.getCoords().map((point) => point.transform(this.viewportTransform));
    return Math.min(x - topLeft.x, bottomRight.x - x, y - topLeft.y, bottomRight.y - y) > BOX_EDGE_PX;
  }
}

export function createStage(store, versionIndex, images = new Map()) {
  const getVersion = () => store.versions[versionIndex];
  const select = (selectedId) => store.setState({ activeIndex: versionIndex, selectedId });
  const objects = new Map(); // by element id
  const targets = createTargetLayer(store, versionIndex, editText);
  const artboard = h("div.artboard", {}, targets.element);
  const canvasElement = h("canvas");
  const element = h("div.stage", { tabIndex: -1 }, canvasElement, artboard);
  const canvas = new StageCanvas(canvasElement, {
    selection: false,
    preserveObjectStacking: true,
    skipOffscreen: false,
    altActionKey: null, // which would skew
    targetFindTolerance: 4,
    stopContextMenu: false,
    fireRightClick: false,
    fireMiddleClick: false,
  });
  const abortController = new AbortController();
  let background = { objects: [] };
  let transformedObject; // Fabric is ahead of the store for this one
  let boxGesture;
  let isSynchronizing = false;

  function updateBackground({ width, height, background: color, background_image: image }) {
    const key = [width, height, color, image].join();
    if (key === background.key) return;
    const geometry = { x: width / 2, y: height / 2, width, height, rotation: 0 };
    const layers = [{ type: "square", color }, image && { type: "image", image }].filter(Boolean);
    background = { key, objects: layers.map((layer) => createObject(layer, images).set({ evented: false, selectable: false })) };
    background.objects.forEach((object, index) => applyElement(object, { ...layers[index], ...geometry }));
    element.style.setProperty("--aspect", width / height);
    resizeCanvas();
  }

  function updateObject(item) {
    let object = objects.get(item.id);
    if (object?.element.type !== item.type || object.element.image !== item.image) {
      object = createObject(item, images);
      objects.set(item.id, object);
    }
    if (object.element !== item && object !== transformedObject) applyElement(object, item);
    const isBox = item.type === "box";
    const isSelected = item === store.selectedElement && store.activeIndex === versionIndex;
    // A selected element is hit anywhere in its frame, except while boxes are drawn inside it.
    object.perPixelTargetFind = isBox ? store.isBoxTool || !isSelected : !isSelected && item.type !== "text";
    object.evented = isBox || isSelected || !store.isBoxTool;
    return object;
  }

  function synchronize() {
    const version = getVersion();
    if (!version || abortController.signal.aborted) return;
    isSynchronizing = true;
    updateBackground(version);
    const stack = [...background.objects, ...version.elements.map(updateObject)];
    canvas.remove(...canvas.getObjects().filter((object) => !stack.includes(object)));
    for (const [id, object] of objects) if (!stack.includes(object)) objects.delete(id);
    stack.forEach((object, index) => (object.canvas ? canvas.moveObjectTo(object, index) : canvas.insertAt(index, object)));
    const selected = store.activeIndex === versionIndex ? objects.get(store.selectedId) : undefined;
    if (selected && !transformedObject) fitHandles(selected, canvas.getZoom());
    if (selected !== canvas.getActiveObject()) selected ? canvas.setActiveObject(selected) : canvas.discardActiveObject();
    canvas.defaultCursor = store.isBoxTool ? "crosshair" : "default";
    canvas.requestRenderAll();
    isSynchronizing = false;
    targets.update(getBoxes());
  }

  function resizeCanvas() {
    const { width, height } = element.getBoundingClientRect();
    if (!width || !getVersion()) return;
    const zoom = (width - 2 * MARGIN_PX) / getVersion().width;
    canvas.setDimensions({ width, height });
    canvas.setViewportTransform([zoom, 0, 0, zoom, MARGIN_PX, MARGIN_PX]);
    if (canvas.getActiveObject()) fitHandles(canvas.getActiveObject(), zoom);
    canvas.renderAll();
  }

  const getBoxes = () => new Map(getVersion().elements.map(({ id }) => [id, getScoredBox(objects.get(id), getVersion())]));
  const getDrawnObjects = () => canvas.getObjects().filter((object) => object.element.type !== "box");

  function editText(id) {
    const object = objects.get(id);
    object.enterEditing?.();
    object.selectAll?.();
  }

  function commitTransform({ target }) {
    transformedObject = target;
    store.updateSelected(readObject(target), "gesture");
  }

  // Snaps to the canvas's centre lines, and keeps the centre of the object on the canvas.
  function constrainPosition(object) {
    const { width, height } = getVersion();
    for (const [property, side, guide] of [["left", width, "guide-x"], ["top", height, "guide-y"]]) {
      const isSnapped = Math.abs(object[property] - side / 2) * canvas.getZoom() < SNAP_DISTANCE_PX;
      object.set(property, isSnapped ? side / 2 : clamp(object[property], 0, side));
      artboard.classList.toggle(guide, isSnapped);
    }
  }

  function drawBox(point) {
    const { width, height } = getVersion();
    const [start, end] = [boxGesture.start, point].map(({ x, y }) => ({ x: clamp(x, 0, width), y: clamp(y, 0, height) }));
    const box = { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2, width: Math.abs(end.x - start.x), height: Math.abs(end.y - start.y) };
    if (boxGesture.hasBox) return store.updateSelected(box, "gesture");
    if (Math.min(box.width, box.height) * canvas.getZoom() < MIN_DRAG_PX) return;
    boxGesture.hasBox = true;
    addElement(store, { type: "box", ...box }, "gesture");
  }

  canvas.on({
    "mouse:down": ({ target, scenePoint }) => {
      store.endMerge();
      select(target?.element.id);
      if (!target && store.isBoxTool) boxGesture = { start: scenePoint };
    },
    "mouse:move": ({ scenePoint }) => boxGesture && drawBox(scenePoint),
    "mouse:up": () => {
      transformedObject = undefined;
      boxGesture = undefined;
      artboard.classList.remove("guide-x", "guide-y");
      store.endMerge();
      const object = canvas.getActiveObject();
      if (object?.isEditing) return;
      if (object) applyElement(object, store.selectedElement);
      synchronize();
      targets.focusSelected();
    },
    "object:moving": (event) => {
      constrainPosition(event.target);
      commitTransform(event);
    },
    "object:scaling": commitTransform,
    "object:resizing": commitTransform,
    "object:rotating": commitTransform,
    "text:changed": ({ target }) => store.updateSelected(readObject(target), "typing"),
    "text:editing:exited": () => {
      store.endMerge();
      if (!isSynchronizing) targets.focusSelected();
    },
  });
  addEventListener("pointerdown", ({ target }) => {
    const object = canvas.getActiveObject();
    if (!element.contains(target)) return object?.isEditing && object.exitEditing();
    // Commits a field's pending value before the selection changes.
    if (document.activeElement.matches("input")) document.activeElement.blur();
  }, { signal: abortController.signal });
  const resizeObserver = new ResizeObserver(resizeCanvas);
  resizeObserver.observe(element);
  store.subscribe(synchronize);

  return {
    element,
    artboard,
    getBoxes,
    editText,
    focusSelected: targets.focusSelected,
    showScores: targets.showScores,
    renderDataUrl: (...options) => renderDataUrl(getDrawnObjects(), getVersion(), ...options),
    renderSvg: (title) => renderSvg(getDrawnObjects(), getVersion(), title),
    destroy() {
      abortController.abort();
      resizeObserver.disconnect();
      canvas.dispose();
    },
  };
}
