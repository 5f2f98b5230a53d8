import csv
import io

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from keepsight.studies.ambiguity import select_leaderboard
from keepsight.studies.click_maps import compute_click_map, compute_correlation
from keepsight.studies.exclusions import find_exclusions
from keepsight.studies.records import Answer, Item, Tally
from keepsight.studies.spreadsheet import format_csv

FRACTIONS = st.floats(0, 1)
SIDES = st.integers(1, 20_000)


def create_answer(participant, item="a", click_count=10, seconds=10.0, description=None):
    return Answer(
        participant=participant,
        item=item,
        clicks=[(0.5, 0.5)] * click_count,
        seconds=seconds,
        description=description or f"{participant} {item}",
    )


@given(FRACTIONS, FRACTIONS, SIDES, SIDES)
def test_a_click_map_peaks_at_the_click(x, y, width, height):
    grid = compute_click_map([(x, y)], (width, height))
    assert grid[min(int(y * 72), 71), min(int(x * 72), 71)] == pytest.approx(1, abs=1e-3)


def test_a_click_is_round_in_pixels():
    grid = compute_click_map([(0.5, 0.5)], (400, 200), side=200)
    assert (grid[:, 100] > 0.5).sum() == pytest.approx(2 * (grid[100] > 0.5).sum(), abs=2)


def test_correlation_is_pearsons_and_0_for_a_constant_map():
    grid = compute_click_map([(0.2, 0.7)], (100, 100))
    assert compute_correlation(grid, 3 - 2 * grid) == pytest.approx(-1)
    assert compute_correlation(grid, np.ones_like(grid)) == 0


def test_ten_clicks_are_enough():
    answers = [create_answer(1, click_count=9), create_answer(2, click_count=10)]
    assert find_exclusions(answers) == ["few_clicks", None]


def test_duplicate_descriptions_are_excluded():
    answers = [
        create_answer(1, "a", description="A red boat"),
        create_answer(2, "a", description="a red  boat!"),
        create_answer(3, "b", description="A red boat"),
        create_answer(4, "a", description="Nice picture"),
        create_answer(4, "b", description="nice picture."),
        create_answer(4, "c", description="赤い船"),
    ]
    duplicate = "duplicate_description"
    assert find_exclusions(answers) == [None, duplicate, None, duplicate, duplicate, None]


@pytest.mark.parametrize(
    ("rate", "expected"),
    [(3.9, "click_rate"), (4.1, None), (17.9, None), (18.1, "click_rate")],
)
def test_click_rates_beyond_3_interquartile_ranges_are_excluded(rate, expected):
    rates = [rate, 10, 10, 10, 11, 12, 12, 12, 11]  # the quartiles are 10 and 12
    answers = [create_answer(index, seconds=10 / each) for index, each in enumerate(rates)]
    assert find_exclusions(answers) == [expected] + [None] * 8


def test_the_leaderboard_favours_balance_and_then_more_guesses():
    def rank_counts(counts):
        tallies = [Tally(right_count=right, wrong_count=wrong) for right, wrong in counts]
        items = [Item(id="", created_at=0, tally=tally) for tally in tallies]
        ranked = select_leaderboard(items)
        return [(item.tally.right_count, item.tally.wrong_count) for item in ranked]

    expected = [(50, 50), (10, 10), (12, 8), (1, 1), (90, 10)]
    assert rank_counts([(30, 0), (0, 30), (0, 0), *expected[::-1]]) == expected
    assert rank_counts([(n, n) for n in range(13)]) == [(n, n) for n in range(12, 2, -1)]


@given(st.text('=+-@\uff1d;,\t\r\n "a', max_size=8))
@example('a;"=cmd|calc')
def test_no_cell_starts_a_formula_whatever_the_list_separator(text):
    content = format_csv(["number", "text"], [[1, text]]).decode("utf-8-sig")
    for delimiter in ",;\t":
        rows = list(csv.reader(io.StringIO(content, newline=""), delimiter=delimiter))
        assert not any(cell.strip().startswith(tuple("=+-@\uff1d")) for row in rows for cell in row)
    (_, (_, cell)) = csv.reader(io.StringIO(content, newline=""))
    assert cell.replace("'", "") == text
