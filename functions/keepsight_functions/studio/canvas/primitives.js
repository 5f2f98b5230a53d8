// The shapes and colours that the server defines, and small drawings of them.
import primitives from "./primitives.json" with { type: "json" };

export const { shapes: SHAPES, colors: COLORS, triplets: DEFAULT_TRIPLETS } = primitives;
export const PATH_SIDE = 100;
export const PALETTE = Object.entries(COLORS).filter(([name]) => name !== "grey");
export const capitalize = (text) => text[0].toUpperCase() + text.slice(1);
export const getColorName = (color) => Object.keys(COLORS).find((name) => COLORS[name] === color);

function createSvgElement(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Draws shape elements on a square of `side` units.
export function createShapesImage(elements, side) {
  const paths = elements.map(({ type, x, y, width, height, rotation, color }) => createSvgElement("path", {
    d: SHAPES[type].path,
    fill: color,
    transform: `translate(${x} ${y}) rotate(${rotation}) scale(${width / PATH_SIDE} ${height / PATH_SIDE}) translate(-50 -50)`,
  }));
  return createSvgElement("svg", { viewBox: `0 0 ${side} ${side}`, "aria-hidden": true }, paths);
}

// Returns the size of a shape or image whose longer side is `side`.
export const fitAspect = (aspect, side) => ({ width: side * Math.min(aspect, 1), height: side / Math.max(aspect, 1) });

export function createShapeGlyph(type, color = "currentColor") {
  return createShapesImage([{ type, x: 12, y: 12, rotation: 0, color, ...fitAspect(SHAPES[type].aspect, 22) }], 24);
}
