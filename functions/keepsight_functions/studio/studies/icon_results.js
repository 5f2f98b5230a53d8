// An icon study, for editors: approval, the gallery, the leaderboard, and adding icons.
import { requestJson } from "../lib/api.js";
import { canWrite } from "../lib/capabilities.js";
import { createEmptyState, h, replaceContent, showToast } from "../lib/dom.js";
import { buildLink } from "../lib/router.js";
import { createActionButton } from "./action_button.js";
import { formatCount, formatTriplet } from "./format.js";
import { createImagePicker } from "./image_picker.js";
import { createLeaderboard } from "./leaderboard.js";

const createImage = (icon) => (icon.image_url ? h(icon.key ? "img.checkered" : "img", { src: icon.image_url, alt: "", loading: "lazy" }) : h("span.hint", {}, "Replaced or deleted"));

export async function loadIconResults(study) {
  const gallery = await requestJson("GET", "/study/icons", { id: study.id });
  // Listings are eventually consistent, so each change is applied from its own response.
  const icons = new Map(gallery.icons.map((icon) => [icon.id, icon]));
  const element = h("div.icon-results", { tabIndex: -1 });

  function updateIcon(icon) {
    icons.set(icon.id, icon);
    showIcons();
  }

  function createCard(icon) {
    const query = { id: study.id, item: icon.id };
    const triplet = study.triplets[icon.triplet_index];
    const concept = triplet[icon.concept_index];
    const author = icon.key ?? (icon.author ? `Participant ${icon.author}` : "Drawn by an editor");
    const rating = icon.mean_rating && `${icon.mean_rating.toFixed(1)} ★ from ${formatCount(icon.rating_count, "rating")}`;

    async function toggleApproval() {
      updateIcon(await requestJson(icon.is_approved ? "DELETE" : "PUT", "/study/icon/approval", query));
      showToast(icon.is_approved ? "Hidden from participants." : "Approved.");
      (element.querySelector(".pending button") ?? element).focus({ preventScroll: true });
    }

    async function deleteIcon() {
      if (!confirm(`Delete this icon for ${concept}? Its guesses and ratings leave the results.`)) return;
      await requestJson("DELETE", "/study/icon", query);
      icons.delete(icon.id);
      showIcons();
      element.focus({ preventScroll: true });
    }

    return h("article.card", { ariaLabel: `Icon for ${concept}` },
      h("div.icon-frame", {}, createImage(icon)),
      h("div.label", {}, h("b", {}, concept), [formatTriplet(triplet), author, `${icon.right_count} right, ${icon.wrong_count} wrong`, rating].map((text) => text && h("span", {}, text))),
      canWrite() && h("div.card-actions", {}, createActionButton(icon.is_approved ? "Hide" : "Approve", toggleApproval), createActionButton("Delete", deleteIcon)),
    );
  }

  function showIcons() {
    const { approved = [], pending = [] } = Object.groupBy(icons.values(), (icon) => (icon.is_approved ? "approved" : "pending"));
    const ranked = gallery.leaderboard.map((id) => icons.get(id)).filter((icon) => icon?.is_approved);
    replaceContent(element,
      pending.length > 0 && h("section.pending", {}, h("h2", {}, `Waiting for approval (${pending.length})`), h("div.grid", {}, pending.map(createCard))),
      h("section.approved", {},
        h("div.heading", {}, h("h2", {}, `Gallery (${approved.length})`), canWrite() && h("div.actions", {},
          h("a.button", { href: buildLink("study-drawing", { id: study.id }) }, "Draw an icon"),
          h("button", { onclick: () => showLibraryDialog(study, updateIcon) }, "Add from the library"),
        )),
        approved.length ? h("div.grid", {}, approved.map(createCard)) : createEmptyState("No icons yet", "Draw one, add some from the library, or wait for participants' drawings."),
      ),
      h("section", {}, h("h2", {}, "Most ambiguous"), createLeaderboard(ranked.map((icon) => ({ ...icon, image: createImage(icon), triplet: study.triplets[icon.triplet_index], conceptIndex: icon.concept_index })))),
    );
  }
  showIcons();
  return { element, itemCount: icons.size };
}

function showLibraryDialog(study, onAdded) {
  const picker = createImagePicker("icon");
  const concept = h("select", {}, study.triplets.map((triplet) => h("optgroup", { label: triplet.join(", ") }, triplet.map((name) => new Option(name)))));
  const errorMessage = h("p.error", { role: "alert" });

  async function addIcons() {
    const fields = { triplet_index: Math.floor(concept.selectedIndex / 3), concept_index: concept.selectedIndex % 3 };
    try {
      if (!picker.selectedKeys.size) throw new Error("Select an image.");
      for (const key of picker.selectedKeys) {
        onAdded(await requestJson("POST", "/study/icons", { id: study.id }, { key, ...fields }));
        picker.selectedKeys.delete(key); // a retry after an error adds only the rest
      }
      dialog.close();
    } catch (error) {
      errorMessage.textContent = error.message;
    }
  }

  const dialog = h("dialog.library-dialog", { ariaLabel: "Add from the library", onclose: () => dialog.remove() },
    h("h2", {}, "Add from the library"),
    picker.element,
    h("div", {}, errorMessage, h("div.controls", {},
      h("label", {}, "The selected icons mean", concept),
      createActionButton("Add", addIcons, "button.primary"),
      h("button", { onclick: () => dialog.close() }, "Cancel"),
    )),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}
