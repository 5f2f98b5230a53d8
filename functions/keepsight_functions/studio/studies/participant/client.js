// A client for the participants' routes. The link's token is the URL's fragment.
import { fetchOrThrow, readResponseError } from "../../lib/http.js";

const MAX_READ_ATTEMPTS = 4;
// Mail programs can append punctuation to a link.
const linkToken = /[0-9a-f]+\.[0-9a-f]+/.exec(location.hash)?.[0] ?? "invalid";
const storageKey = `keepsight-participant-${linkToken.split(".")[0]}`;
let unstoredToken; // for a browser that blocks storage

function getParticipantToken() {
  try {
    return localStorage.getItem(storageKey) ?? unstoredToken;
  } catch {
    return unstoredToken;
  }
}

export const hasJoined = () => Boolean(getParticipantToken());

export async function joinStudy() {
  if (hasJoined()) return; // in another tab
  unstoredToken = (await requestJson("POST", "participants")).token;
  try {
    localStorage.setItem(storageKey, unstoredToken);
  } catch {
    // The participant can answer, but cannot resume after a reload.
  }
}

// For a token that the service does not know, as after a restore from a backup.
export function forgetParticipant() {
  unstoredToken = undefined;
  localStorage.removeItem(storageKey);
}

// A GET is repeated while the service is busy.
async function sendRequest(method, path, itemId, body) {
  const headers = { "Content-Type": "application/json", "Study-Token": linkToken, "Participant-Token": getParticipantToken() ?? "none" };
  const url = `/v1/participation/${path}${itemId ? `?item=${itemId}` : ""}`;
  for (let attempt = 1; ; attempt++) {
    const response = await fetchOrThrow(url, { method, headers, body: JSON.stringify(body) });
    if (response.ok) return response;
    if (method !== "GET" || ![429, 503].includes(response.status) || attempt === MAX_READ_ATTEMPTS) {
      const error = await readResponseError(response);
      throw Object.assign(error, { message: error.message.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".") });
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 * (response.headers.get("Retry-After") ?? attempt)));
  }
}

export const requestJson = async (...request) => (await sendRequest(...request)).json();

const imageUrls = new Map(); // promises, by item id
let lastImageRequest = Promise.resolve();

// Requests are sent one at a time, so that a gallery does not fill the server's render queue.
export function loadImageUrl({ id, drawing_url: drawingUrl }) {
  if (drawingUrl) return Promise.resolve(drawingUrl);
  if (!imageUrls.has(id)) {
    const request = lastImageRequest.then(async () => URL.createObjectURL(await (await sendRequest("GET", "image", id)).blob()));
    lastImageRequest = request.catch(() => imageUrls.delete(id));
    imageUrls.set(id, request);
  }
  return imageUrls.get(id);
}
