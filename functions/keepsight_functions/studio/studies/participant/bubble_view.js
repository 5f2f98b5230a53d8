// A blurred image in which a click, a tap or the keyboard reveals one sharp bubble.
import { h } from "../../lib/dom.js";
import { getPointStyle, movePoint } from "../../lib/geometry.js";
import { handleArrowKeys, handleGestures } from "../../lib/surface.js";

const KEY_STEP_FACTOR = 2.5; // an arrow key moves by about a bubble's radius; with Shift, by less

// `image` has been decoded. `onClick` gets a point in fractions of it.
export function createBubbleView(image, onClick) {
  const ratio = image.naturalWidth / image.naturalHeight;
  const sharpImage = h("img.sharp", { src: image.src, alt: "", hidden: true });
  const ring = h("div.ring", { hidden: true });
  const cursor = h("div.cursor");
  const element = h("div.bubble-view", {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Blurred image. Arrow keys move the cursor, and Space or Enter makes that part sharp.",
    style: { aspectRatio: ratio, width: `min(100%, var(--view-height) * ${ratio})` },
  }, image, h("div.blur"), sharpImage, ring, cursor);
  let position;

  function moveCursor(point) {
    position = point;
    Object.assign(cursor.style, getPointStyle(point));
  }

  function revealPoint(point) {
    moveCursor(point);
    const style = getPointStyle(point);
    sharpImage.style.clipPath = `circle(var(--bubble-radius) at ${style.left} ${style.top})`;
    Object.assign(ring.style, style);
    sharpImage.hidden = false;
    ring.hidden = false;
    onClick(point);
  }

  handleGestures(element, (start) => ({ onTap: () => revealPoint(start) }));
  handleArrowKeys(element, (dx, dy, isShiftDown) => {
    const factor = isShiftDown ? 1 : KEY_STEP_FACTOR;
    element.classList.add("has-cursor");
    moveCursor(movePoint(position, dx * factor, dy * factor));
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    if (!event.repeat) revealPoint(position);
  });
  element.addEventListener("pointerdown", () => element.classList.remove("has-cursor"));
  moveCursor({ x: 0.5, y: 0.5 });
  return element;
}
