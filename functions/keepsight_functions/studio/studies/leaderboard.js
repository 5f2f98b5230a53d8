// The ten most ambiguous icons.
import { createEmptyState, formatPercent, h } from "../lib/dom.js";
import { formatTriplet } from "./format.js";

// An entry has the API's counts, an `image` element, a `triplet` and, if known, its `conceptIndex`.
export function createLeaderboard(entries) {
  if (!entries.length) return createEmptyState("No ambiguous icon yet", "An icon is ranked once it has been guessed both right and wrong.");
  return h("div.leaderboard", {},
    h("p.hint", {}, "An icon ranks high when right and wrong guesses are in balance, and higher the more guesses it has."),
    h("ol", { ariaLabel: "Most ambiguous icons" }, entries.map(createEntry)),
  );
}

function createEntry({ image, triplet, conceptIndex, right_count: rightCount, wrong_count: wrongCount, ambiguity }, index) {
  return h("li", {},
    h("b.rank", {}, `${index + 1}`),
    h("span.icon-frame", {}, image),
    h("span.label", {},
      h("b", {}, triplet[conceptIndex] ?? `${formatTriplet(triplet)}?`),
      h("span", {}, conceptIndex == null ? "Guess it in the gallery" : formatTriplet(triplet)),
    ),
    h("span.label.balance", {},
      h("span.split", {}, h("span", { style: { width: formatPercent(rightCount / (rightCount + wrongCount)) } })),
      h("span", {}, `${rightCount} right, ${wrongCount} wrong · ambiguity ${ambiguity.toFixed(2)}`),
    ),
  );
}
