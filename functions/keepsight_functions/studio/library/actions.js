// Buttons that change a stored image. Each calls `onDone` when it has, and needs write access.
import { requestJson, uploadFile, waitUntilRendered } from "../lib/api.js";
import { canWrite } from "../lib/capabilities.js";
import { createFilePicker, h, showToast } from "../lib/dom.js";
import { withProgress } from "../lib/tasks.js";

const MAX_POSTED_BYTES = 4e6; // API Gateway's limit for a request body

const createButton = (label, key) => h("button", { ariaLabel: `${label} ${key}` }, label);

function createActionButton(label, key, action) {
  const button = createButton(label, key);
  button.onclick = withProgress(button, action);
  return canWrite() && button;
}

export const createDeleteButton = (key, onDone) => createActionButton("Delete", key, async () => {
  if (!confirm(`Delete ${key}? The original file and every size of it are deleted for good.`)) return;
  await requestJson("DELETE", "/image/source", { key });
  showToast(`Deleted ${key}.`);
  onDone();
});

export const createClearButton = (key, onDone) => createActionButton("Clear", key, async () => {
  await requestJson("DELETE", "/image", { key });
  showToast(`Cleared the failure of ${key}. The file itself stays.`);
  onDone();
});

export const createRenderButton = (label, key, onDone) => createActionButton(label, key, async () => {
  await requestJson("POST", "/image/render", { key });
  const { error } = await waitUntilRendered(key);
  showToast(error ? `It failed again. ${error.message}` : `Rendered ${key}.`);
  onDone();
});

export function createReplaceButton(key, onDone) {
  const button = createButton("Replace", key);
  const replaceSource = withProgress(button, async ([file]) => {
    if (!confirm(`Replace ${key} with ${file.name}? The present file and its choice are discarded.`)) return;
    // Throws for an invalid file, before it can replace a valid one.
    if (file.size <= MAX_POSTED_BYTES) await requestJson("POST", "/analyse", {}, file);
    await uploadFile(file, key, "replace");
    const { error } = await waitUntilRendered(key);
    showToast(error?.message ?? `Replaced ${key}.`);
    onDone();
  });
  return canWrite() && createFilePicker(button, replaceSource);
}
