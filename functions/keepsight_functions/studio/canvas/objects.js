// Converts between a document's elements and Fabric's objects, and exports those.
import { FabricImage, Path, Point, Rect, Textbox, config, util } from "./fabric.js";
import { PATH_SIDE, SHAPES } from "./primitives.js";
import { clamp } from "./store.js";

export const FONT_FAMILY = "Roboto";
const SELECTION_COLOR = "#1683d8";
const ROTATION_HANDLE_OFFSET_PX = 20;
const TOUCH_HANDLE_RANGE_PX = [14, 32];
const MIN_SIDE_WITH_HANDLE_PX = 40;
const MIN_BOX_FRACTION = 0.001;
const OBJECT_OPTIONS = {
  strokeWidth: 0,
  objectCaching: false,
  lockScalingFlip: true,
  snapAngle: 15,
  snapThreshold: 4,
  borderColor: SELECTION_COLOR,
  borderScaleFactor: 2,
  borderOpacityWhenMoving: 1,
  cornerStyle: "circle",
  cornerColor: "#fff",
  cornerStrokeColor: SELECTION_COLOR,
  cornerSize: 12,
  transparentCorners: false,
};

config.configure({ disableStyleCopyPaste: true }); // a text element has one style

// `images` maps ids to loaded image elements.
export function createObject(element, images) {
  if (element.type === "text") {
    return new Textbox("", { ...OBJECT_OPTIONS, fontFamily: `${FONT_FAMILY}, sans-serif`, lineHeight: 1.05, editingBorderColor: SELECTION_COLOR });
  }
  if (element.type === "box") return new Rect({ ...OBJECT_OPTIONS, width: PATH_SIDE, height: PATH_SIDE, fill: "", hasBorders: false, padding: 4 });
  if (element.type === "image") return new FabricImage(images.get(element.image), OBJECT_OPTIONS);
  return new Path(SHAPES[element.type].path, OBJECT_OPTIONS);
}

export function applyElement(object, element) {
  const { x, y, width, height, rotation, color } = element;
  if (element.type === "text") {
    object.set({ width, scaleX: 1, scaleY: 1, text: element.text, fontSize: element.font_size, fontWeight: element.bold ? "bold" : "normal", textAlign: element.align });
    object.initDimensions();
  } else {
    object.set({ scaleX: width / object.width, scaleY: height / object.height });
  }
  object.set({ left: x, top: y, angle: rotation, element, ...(color && { fill: color }) });
  object.setCoords();
}

// Leaves a small object room to be dragged between its handles.
export function fitHandles(object, zoom) {
  const { type } = object.element;
  const width = object.getScaledWidth() * zoom;
  const height = object.getScaledHeight() * zoom;
  const hasHeightHandles = type !== "text" && width > MIN_SIDE_WITH_HANDLE_PX;
  const hasWidthHandles = height > MIN_SIDE_WITH_HANDLE_PX || width > 2 * MIN_SIDE_WITH_HANDLE_PX;
  object.setControlsVisibility({ mt: hasHeightHandles, mb: hasHeightHandles, ml: hasWidthHandles, mr: hasWidthHandles, mtr: type !== "box" });
  object.controls.mtr.offsetY = -ROTATION_HANDLE_OFFSET_PX;
  object.touchCornerSize = clamp(Math.max(width, height) / 2, ...TOUCH_HANDLE_RANGE_PX);
  object.setCoords();
}

// Returns the properties that a gesture or typing can have changed.
export function readObject(object) {
  const geometry = { x: object.left, y: object.top, width: object.width * object.scaleX, rotation: object.angle };
  if (object.element.type === "text") return { ...geometry, text: object.text, font_size: object.fontSize * object.scaleX };
  return { ...geometry, height: object.height * object.scaleY };
}

// Returns the upright box around what an object draws, in fractions of `version` and within it.
export function getScoredBox(object, version) {
  let { width } = object;
  let left = -width / 2;
  if (object.element.type === "text") {
    width = object.calcTextWidth();
    left += (object.width - width) * { left: 0, center: 0.5, right: 1 }[object.textAlign];
  }
  const corners = [left, left + width].flatMap((x) => [-1, 1].map((sign) => new Point(x, (sign * object.height) / 2)));
  const bounds = util.makeBoundingBoxFromPoints(corners.map((corner) => corner.transform(object.calcTransformMatrix())));
  const clampRange = (start, length, side) => {
    const minimum = clamp(start / side, 0, 1 - MIN_BOX_FRACTION);
    return [minimum, clamp((start + length) / side, minimum + MIN_BOX_FRACTION, 1)];
  };
  const [boxLeft, right] = clampRange(bounds.left, bounds.width, version.width);
  const [top, bottom] = clampRange(bounds.top, bounds.height, version.height);
  return { left: boxLeft, top, right, bottom };
}

// Returns a data URL. `maxSide` scales the image down, and `objects` include the background.
export function renderDataUrl(objects, version, mediaType, maxSide = Infinity, quality = 0.92) {
  const scale = Math.min(1, maxSide / Math.max(version.width, version.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.round(version.width * scale));
  canvas.height = Math.max(1, Math.round(version.height * scale));
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.scale(canvas.width / version.width, canvas.height / version.height);
  for (const object of objects) object.render(context);
  return canvas.toDataURL(mediaType, quality);
}

export function renderSvg(objects, { width, height }, title) {
  const namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"';
  return [
    `<svg ${namespaces} width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">\n`,
    `<title>${util.string.escapeXml(title)}</title>\n`,
    ...objects.map((object) => object.toSVG()),
    "</svg>\n",
  ].join("");
}
