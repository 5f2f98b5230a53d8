// The list of studies or, with `new` in the query, the form that creates one.
import { requestJson } from "../lib/api.js";
import { canWrite } from "../lib/capabilities.js";
import { createEmptyState, createErrorState, createHeading, createLoadingState, h, replaceContent } from "../lib/dom.js";
import { buildLink } from "../lib/router.js";
import { formatCount, formatExpiry, formatStudyType } from "../studies/format.js";
import { createStudyForm } from "../studies/study_form.js";

export function createStudiesView(query) {
  if (canWrite() && ["attention", "icons"].includes(query.get("new"))) return createStudyForm(query.get("new"));
  const results = h("div", {}, createLoadingState("Loading studies"));

  async function loadStudies() {
    try {
      const { studies } = await requestJson("GET", "/studies");
      replaceContent(results, studies.length
        ? h("div.study-list", {}, studies.map(createCard))
        : createEmptyState("No studies yet", "A study asks people where they look in your images, or what your icons mean. They need only a link."));
    } catch (error) {
      replaceContent(results, createErrorState(error, loadStudies));
    }
  }
  const createNewLink = (text, type) => canWrite() && h("a.button.primary", { href: buildLink("studies", { new: type }) }, text);
  const heading = createHeading("Studies", createNewLink("New attention study", "attention"), createNewLink("New icon study", "icons"));
  return { element: h("section", {}, heading, results), ready: loadStudies() };
}

function createCard(study) {
  const counts = [
    formatCount(study.item_count, study.type === "attention" ? "image" : "icon"),
    formatCount(study.participant_count, "participant"),
    formatCount(study.answer_count, "answer"),
  ];
  return h("article.card", {}, h("a", { href: buildLink("study", { id: study.id }) },
    h("div.actions", {}, h("span.badge", {}, formatStudyType(study)), h(study.is_open ? "span.badge.success" : "span.badge", {}, study.is_open ? "Open" : "Closed")),
    h("h2", {}, study.title),
    h("p", {}, counts.join(" · ")),
    h("p.hint", {}, formatExpiry(study)),
  ));
}
