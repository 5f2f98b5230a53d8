// Turns network failures and the API's error responses into errors whose message can be shown.

export const fetchOrThrow = (url, options) =>
  fetch(url, options).catch(() => {
    throw new Error("The service cannot be reached.");
  });

// The error has the response's `status` and `code`.
export async function readResponseError(response) {
  const content = await response.json().catch(() => ({}));
  const message = content.error?.message ?? content.message ?? `The service responded with status ${response.status}.`;
  return Object.assign(new Error(formatErrorMessage(message)), { status: response.status, code: content.error?.code });
}

// Replaces the API's field paths, such as `body.choice.title: `, by the field's name.
function formatErrorMessage(message) {
  const validationError = /^(?:body|query)((?:\.[\w-]+)*): (.*)/.exec(message);
  if (!validationError) return message.replace(/^options: /, "");
  const field = validationError[1].split(".").findLast((part) => /\D/.test(part)) ?? "request";
  return `Check the ${field.replaceAll("_", " ")}: ${validationError[2].split("; ")[0]}.`;
}
