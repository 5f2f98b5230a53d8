"""Ranks icons by how evenly people's guesses divide into right and wrong."""

from collections.abc import Iterable

from keepsight.studies.records import Item, Tally

LEADERBOARD_SIZE = 10
# The guess count at which an even split scores 0.5.
_HALF_SCORE_GUESS_COUNT = 4


def compute_ambiguity(tally: Tally) -> float:
    """From 0 to 1: the balance `1 - |right - wrong| / n`, times `n / (n + 4)`."""
    guess_count = tally.right_count + tally.wrong_count
    return 2 * min(tally.right_count, tally.wrong_count) / (guess_count + _HALF_SCORE_GUESS_COUNT)


def select_leaderboard(items: Iterable[Item]) -> list[Item]:
    """The most ambiguous approved icons. One that was only guessed right, or wrong, has no rank."""
    ranked = [item for item in items if item.is_approved and compute_ambiguity(item.tally)]
    ranked.sort(
        key=lambda item: (-compute_ambiguity(item.tally), -item.tally.wrong_count, item.created_at)
    )
    return ranked[:LEADERBOARD_SIZE]
