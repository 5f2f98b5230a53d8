// A dialog in which a participant guesses an icon's concept, sees the answer and rates the icon.
import { h, replaceContent, showToast } from "../../lib/dom.js";
import { loadImageUrl, requestJson } from "./client.js";

export const isOpenToGuess = (item) => !item.is_answered && !item.is_own;

export function createItemImage(item) {
  const image = h("img", { alt: "" });
  loadImageUrl(item).then((url) => (image.src = url), (error) => image.replaceWith(h("span.hint", {}, error.message)));
  return image;
}

// Updates the `items` that are answered. Resolves, when the dialog closes, to the last one shown.
export function showGuessDialog(study, items, firstItem) {
  const { promise, resolve } = Promise.withResolvers();
  const dialog = h("dialog.guess-dialog", { ariaLabel: "Guess the icon" });
  const errorMessage = h("p.error", { role: "alert" });
  let item = firstItem;
  let selectedStars;
  let pendingAction;

  // Ignores input while a request is in flight, and shows its error in the dialog.
  const runExclusively = (action) => () => {
    pendingAction ??= action()
      .catch((error) => (errorMessage.textContent = `Not saved. ${error.message}`))
      .finally(() => (pendingAction = undefined));
  };

  // If another tab has answered, or a response was lost, the stored answer replaces `getFields`'s.
  async function submitAnswer(path, body, getFields) {
    try {
      Object.assign(item, getFields(await requestJson("POST", path, item.id, body)));
    } catch (error) {
      if (error.code !== "already_answered") throw error;
      Object.assign(item, (await requestJson("GET", "progress")).items.find(({ id }) => id === item.id));
    }
  }

  async function submitGuess(guess) {
    await submitAnswer("guess", { concept_index: guess }, (result) => ({ is_answered: true, guess, concept_index: result.concept_index }));
    showItem();
  }

  async function saveRating() {
    const stars = selectedStars;
    if (stars && !item.stars) await submitAnswer("rating", { stars }, () => ({ stars }));
  }

  function findNextItem() {
    const index = items.indexOf(item);
    return [...items.slice(index + 1), ...items.slice(0, index)].find(isOpenToGuess);
  }

  async function showNextItem() {
    await saveRating();
    const nextItem = findNextItem();
    if (!nextItem) return dialog.close();
    item = nextItem;
    showItem();
  }

  function createConceptButton(concept, index) {
    const button = h("button", { disabled: !isOpenToGuess(item), onclick: runExclusively(() => submitGuess(index)) }, concept);
    button.classList.toggle("right", index === item.concept_index);
    button.classList.toggle("wrong", index === item.guess && index !== item.concept_index);
    return button;
  }

  function createStars() {
    const inputs = [1, 2, 3, 4, 5].map((count) => h("input", {
      type: "radio",
      name: "stars",
      ariaLabel: `${count} of 5`,
      checked: count === item.stars,
      disabled: Boolean(item.stars),
      onchange: () => (selectedStars = count),
    }));
    return h("div.rating", {}, h("span.hint", {}, item.stars ? "Your rating" : "How much do you like it?"), h("div.stars", { role: "radiogroup", ariaLabel: "Your rating" }, inputs));
  }

  function showItem() {
    const triplet = study.triplets[item.triplet_index];
    const concept = triplet[item.concept_index];
    const verdict = item.is_own ? "This is your icon." : item.guess === item.concept_index ? "Right!" : "Not this time.";
    const heading = h("h2", { tabIndex: -1 }, isOpenToGuess(item) ? "What does this icon mean?" : `${verdict} It means ${concept}.`);
    selectedStars = undefined;
    errorMessage.textContent = "";
    replaceContent(dialog,
      h("div.icon-frame", {}, createItemImage(item)),
      heading,
      h("div.concepts", {}, triplet.map(createConceptButton)),
      item.is_answered && createStars(),
      errorMessage,
      h("div.actions", {},
        !isOpenToGuess(item) && h("button.primary", { onclick: runExclusively(showNextItem) }, findNextItem() ? "Next icon" : "Done"),
        h("button", { onclick: () => dialog.close() }, "Close"),
      ),
    );
    heading.focus();
  }

  dialog.onclose = async () => {
    await pendingAction;
    await saveRating().catch((error) => showToast(`Your rating was not saved. ${error.message}`));
    dialog.remove();
    resolve(item);
  };
  document.body.append(dialog);
  dialog.showModal();
  showItem();
  return promise;
}
