// Shows the view that the URL's fragment names, and restores scroll position and focus on Back.
import { h, replaceContent } from "./dom.js";

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {Promise} [ready] Settles when the element has its full height.
 * @property {() => boolean} [hasUnsavedChanges] If true, leaving needs a confirmation.
 * @property {() => void} [destroy] Called when another view replaces it.
 * @property {(files: File[]) => void} [receiveFiles] By default, files go to the library.
 * @property {(event: KeyboardEvent) => void} [handleShortcut] Gets keys typed outside form fields.
 */

let currentView;
export const getCurrentView = () => currentView;

export function buildLink(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `#/${path}?${query}` : `#/${path}`;
}

// Changes the current history entry's URL, and keeps the view.
export const replaceLink = (link) => history.replaceState(history.state, "", link);

export function startRouter(routes, main, navigation) {
  const positions = new Map(); // by history entry
  let entryId;

  async function showView() {
    const [path, query] = location.hash.slice(2).split("?");
    const route = routes.find((each) => each.path === path) ?? routes[0];
    for (const link of navigation.children) {
      link.ariaCurrent = link.hash === buildLink(route.parentPath ?? route.path) ? "page" : null;
    }
    entryId = history.state?.entryId ?? `${Date.now()}-${performance.now()}`;
    history.replaceState({ entryId }, "");
    const position = positions.get(entryId);
    currentView?.destroy?.();
    const view = route.createView(new URLSearchParams(query));
    currentView = view;
    main.replaceChildren(view.element);
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
    await view.ready;
    if (!position || currentView !== view) return;
    [...main.querySelectorAll("a")].find((link) => link.href === position.focusedHref)?.focus({ preventScroll: true });
    scrollTo(0, position.top);
  }

  history.scrollRestoration = "manual";
  addEventListener("hashchange", (event) => {
    if (currentView.hasUnsavedChanges?.() && !confirm("Leave without saving your changes?")) {
      return history.pushState({ entryId }, "", event.oldURL);
    }
    positions.set(entryId, { top: scrollY, focusedHref: document.activeElement.href });
    showView();
  });
  addEventListener("beforeunload", (event) => {
    if (currentView.hasUnsavedChanges?.()) event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches?.("textarea, select, input:not([type=checkbox], [type=radio])");
    if (!isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) currentView.handleShortcut?.(event);
  });
  replaceContent(navigation, routes.map(({ path, label }) => label && h("a", { href: buildLink(path) }, label)));
  showView();
}
