// Loads the images of a design, which are held as data URLs so that an SVG export embeds them.
import { requestJson, sendRequest } from "../lib/api.js";
import { h } from "../lib/dom.js";

const MAX_IMAGE_SIDE = 2048;
const MIN_CONVERTED_SIDE = 1000; // so that a small vector image stays sharp
const MAX_IMAGE_URL_LENGTH = 4_000_000;

export const createRandomId = () => crypto.getRandomValues(new Uint8Array(8)).toHex();
export const parseDataUrl = (url) => new Blob([Uint8Array.fromBase64(url.split(",")[1])]);

export async function loadImage(url) {
  const image = h("img", { src: url });
  await image.decode();
  return image;
}

// The service converts library images, and the formats that a browser cannot decode.
async function convertImage({ key, file }) {
  const { width, height } = await requestJson("POST", "/analyse", { key }, file);
  const side = Math.min(Math.max(width, height, MIN_CONVERTED_SIDE), MAX_IMAGE_SIDE);
  const size = width > height ? `${side}x` : `x${side}`;
  const response = await sendRequest("POST", "/render", { key, size, format: "webp", quality: 90 }, file);
  return createImageBitmap(await response.blob());
}

// `source` has a library `key` or a `file`. Adds the image to the map `images`, and returns its id.
export async function importImage(source, images) {
  const { key, file } = source;
  const name = key ?? file.name;
  const bitmap = await (file ? createImageBitmap(file).catch(() => convertImage(source)) : convertImage(source)).catch((error) => {
    throw new Error(error.message.replace("the posted image", () => name));
  });
  const scale = Math.min(1, MAX_IMAGE_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = h("canvas", { width: Math.ceil(bitmap.width * scale), height: Math.ceil(bitmap.height * scale) });
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();
  const isJpeg = file ? file.type === "image/jpeg" : /\.jpe?g$/i.test(key);
  for (const [mediaType, quality] of [[isJpeg ? "image/jpeg" : "image/png", 0.92], ["image/webp", 0.9], ["image/webp", 0.5]]) {
    const url = canvas.toDataURL(mediaType, quality);
    if (url.length > MAX_IMAGE_URL_LENGTH) continue;
    const id = createRandomId();
    images.set(id, await loadImage(url));
    return id;
  }
  throw new Error(`${name}: is over the canvas's limit of 3 MB, even when compressed`);
}
