// A button for an asynchronous action.
import { h } from "../lib/dom.js";
import { withProgress } from "../lib/tasks.js";

export function createActionButton(label, action, selector = "button") {
  const button = h(selector, { type: "button" }, label);
  button.onclick = withProgress(button, action);
  return button;
}
