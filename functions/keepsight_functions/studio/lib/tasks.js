// Wrappers for asynchronous event handlers.
import { showToast } from "./dom.js";

export const withErrorToast = (action) => (...values) => action(...values).catch((error) => showToast(error.message));

// Shows progress on `button`, and ignores it meanwhile.
export const withProgress = (button, action) => withErrorToast(async (...values) => {
  if (button.matches(".loading")) return;
  button.classList.add("loading");
  await action(...values).finally(() => button.classList.remove("loading"));
});

// Calls made while `action` is running become one call after it, so a drag builds no queue.
// The returned promise settles when no call is left.
export function coalesceCalls(action) {
  let activeRun;
  let isRequested = false;
  async function runUntilIdle() {
    while (isRequested) {
      isRequested = false;
      await withErrorToast(action)();
    }
    activeRun = undefined;
  }
  return () => {
    isRequested = true;
    activeRun ??= Promise.resolve().then(runUntilIdle);
    return activeRun;
  };
}
