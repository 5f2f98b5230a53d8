// Converts between the API's icon documents and a Store's elements.
import { COLORS, getColorName } from "./primitives.js";

export const ICON_SIDE = 512;
export const MAX_SHAPE_COUNT = 40;

export const parseIcon = ({ shapes }) => shapes.map((shape, index) => ({ ...shape, id: index + 1, color: COLORS[shape.color] }));
export const serializeIcon = ({ elements }) => ({ shapes: elements.map(({ id, color, ...shape }) => ({ ...shape, color: getColorName(color) })) });
