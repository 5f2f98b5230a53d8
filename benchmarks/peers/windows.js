// Reads [{path, width, height}] and prints where sharp and smartcrop.js would put each window.
import { readFileSync } from "node:fs";
import sharp from "sharp";
import smartcrop from "smartcrop";

const imageOperations = {
  open: async (path) => ({ path, ...(await sharp(path).metadata()) }),
  resample: async ({ path }, width, height) => ({ path, width: ~~width, height: ~~height }),
  getData: async ({ path, width, height }) => {
    const resized = sharp(path).resize(width, height, { fit: "fill" });
    const pixels = await resized.toColourspace("srgb").ensureAlpha().raw().toBuffer();
    return new smartcrop.ImgData(width, height, pixels);
  },
};

const corners = { sharp: [], "smartcrop.js": [] };
for (const { path, width, height } of JSON.parse(readFileSync(0))) {
  const cropped = sharp(path).resize(width, height, { position: sharp.strategy.attention });
  const { info } = await cropped.raw().toBuffer({ resolveWithObject: true });
  corners.sharp.push([Math.abs(info.cropOffsetLeft), Math.abs(info.cropOffsetTop)]);
  const { topCrop } = await smartcrop.crop(path, { width, height, minScale: 1, imageOperations });
  corners["smartcrop.js"].push([topCrop.x, topCrop.y]);
}
console.log(JSON.stringify(corners));
