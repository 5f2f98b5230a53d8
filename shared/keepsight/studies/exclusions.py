"""BubbleView's rules for leaving a participant out of an image's attention map."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from keepsight.studies.records import Answer

MIN_CLICKS = 10
MAX_INTERQUARTILE_RANGES = 3

Exclusion = Literal["few_clicks", "duplicate_description", "click_rate"]


def find_exclusions(answers: Sequence[Answer]) -> list[Exclusion | None]:
    """Returns the first rule that each of `answers` breaks. They are a whole study's, oldest first.

    A participant who repeats a description loses every answer that has it. Of several participants
    who describe one image identically, the first is kept.
    """
    descriptions = [_normalize_description(answer.description) for answer in answers]
    own_counts = Counter(zip((each.participant for each in answers), descriptions, strict=True))
    seen = set()
    exclusions: list[Exclusion | None] = []
    for answer, description in zip(answers, descriptions, strict=True):
        if len(answer.clicks) < MIN_CLICKS:
            exclusions.append("few_clicks")
        elif own_counts[answer.participant, description] > 1 or (answer.item, description) in seen:
            exclusions.append("duplicate_description")
        else:
            exclusions.append(None)
        seen.add((answer.item, description))
    rates = {
        index: len(answer.clicks) / answer.seconds
        for index, answer in enumerate(answers)
        if not exclusions[index]
    }
    if rates:
        first_quartile, third_quartile = np.percentile(list(rates.values()), [25, 75])
        margin = MAX_INTERQUARTILE_RANGES * (third_quartile - first_quartile)
        for index, rate in rates.items():
            if not first_quartile - margin <= rate <= third_quartile + margin:
                exclusions[index] = "click_rate"
    return exclusions


def _normalize_description(text: str) -> str:
    """Ignores case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(each for each in folded if unicodedata.category(each)[0] not in "CPZ")
