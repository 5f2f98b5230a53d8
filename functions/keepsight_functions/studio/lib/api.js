// A client for the public API.
import { getSecret, promptForSecret } from "./credentials.js";
import { fetchOrThrow, readResponseError } from "./http.js";

const MAX_POLL_INTERVAL_MS = 8000;

// An error from the API has its `status` and `code`; a network error has neither.
export async function sendRequest(method, path, query = {}, body = undefined) {
  const secret = getSecret();
  const isToken = secret?.split(".").length === 3;
  const isFile = body instanceof Blob;
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (secret) headers.Authorization = `Bearer ${secret}`;
  const url = `${isToken ? "/editor" : ""}/v1${path}?${parameters}`;
  const response = await fetchOrThrow(url, { method, headers, body: isFile ? body : JSON.stringify(body) });
  if (response.status === 401) {
    if (secret === getSecret()) await promptForSecret(Boolean(secret));
    return sendRequest(method, path, query, body);
  }
  if (response.ok) return response;
  throw await readResponseError(response);
}

export const requestJson = async (...request) => (await sendRequest(...request)).json();

// Returns the key under which the file was stored.
export async function uploadFile(file, key, ifTaken) {
  if (!file.size) throw new Error("The file is empty.");
  const form = await requestJson("POST", "/uploads", {}, { key, if_taken: ifTaken });
  if (file.size > form.max_bytes) throw new Error(`The file is over the limit of ${form.max_bytes / 1e6} MB.`);
  const body = new FormData();
  for (const [name, value] of Object.entries(form.fields)) body.append(name, value);
  body.append("file", file);
  const response = await fetchOrThrow(form.url, { method: "POST", body });
  if (response.ok) return form.key;
  const content = await response.json().catch(() => ({}));
  throw new Error(content.error?.message ?? `The upload was refused with status ${response.status}.`);
}

export async function waitUntilRendered(key) {
  for (let intervalMs = 150; intervalMs < MAX_POLL_INTERVAL_MS; intervalMs *= 1.1) {
    const state = await requestJson("GET", "/image", { key });
    if (state.status !== "pending") return state;
    await new Promise((resolve) => setTimeout(resolve, intervalMs));
  }
  throw new Error("The image is still queued for rendering. Look again in a while.");
}
