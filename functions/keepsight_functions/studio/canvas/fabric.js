// Fabric.js: its `dist/index.min.mjs`, without the source map's comment.
export * from "./vendor/fabric-7.4.0.js";
