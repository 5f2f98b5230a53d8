// Builds elements. Strings always become text, never markup.

const TOAST_DURATION_MS = 5000;
let toastTimer;

// `selector` is a tag name and classes, such as "p.hint". A property with a hyphen is an attribute.
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  replaceContent(element, ...children);
  return element;
}

// Flattens arrays and skips falsy children.
export function replaceContent(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
}

// Leaves equal text alone, so that it is not laid out again.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const formatPercent = (fraction) => `${Math.round(fraction * 100)}%`;
export const createHeading = (title, ...actions) => h("div.heading", {}, h("h1", {}, title), h("div.actions", {}, ...actions));
export const createLoadingState = (text) => h("p.state.loading", { role: "status" }, text);
export const createEmptyState = (title, hint) => h("div.state", {}, h("h2", {}, title), h("p", {}, hint));
export const createNotice = (text, ...buttons) => h("div.notice", { role: "alert" }, h("p", {}, text), ...buttons);

export function createErrorState(error, retry) {
  const retryButton = retry && h("button", { onclick: () => retry() }, "Try again");
  return h("div.state", { role: "alert" }, h("p.error", {}, error.message), retryButton);
}

// `options` maps values to texts. The value "" is reported as undefined.
export function createSelect(label, options, value, onChange) {
  const children = Object.entries(options).map(([key, text]) => new Option(text, key, false, key === (value ?? "")));
  const select = h("select", { onchange: () => onChange(select.value || undefined) }, children);
  return h("label", {}, label, select);
}

export function createCheckbox(label, checked, onChange) {
  const input = h("input", { type: "checkbox", checked, onchange: () => onChange(input.checked) });
  return h("label.inline", {}, input, label);
}

export function createFilePicker(button, onFiles, { multiple = false } = {}) {
  const input = h("input", { type: "file", multiple, hidden: true });
  input.onchange = () => {
    if (input.files.length) onFiles([...input.files]);
    input.value = "";
  };
  button.onclick = () => input.click();
  return h("span", {}, button, input);
}

export function showToast(message) {
  const toast = document.getElementById("toast");
  toast.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), TOAST_DURATION_MS);
}
