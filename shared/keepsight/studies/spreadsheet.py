"""Writes CSV in which a spreadsheet evaluates nothing."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import cache, partial

type Cell = str | int | float | None

# Where the list separator is not a comma, quotes do not hold a cell together, so a cell can also
# start after a semicolon, a tab or a line break. Excel evaluates the full-width signs too.
_FORMULA_START = re.compile(r"""(^|[;\t\r\n])(?=[\s"\0]*[-=+@\uff0d\uff1d\uff0b\uff20])""")


def format_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """Puts an apostrophe before text that would start a formula.

    The result has a byte order mark, without which Excel does not read it as UTF-8.
    """
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(header)
    escape_text = cache(partial(_FORMULA_START.sub, r"\1'"))  # most text recurs in many rows
    writer.writerows(
        [escape_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return output.getvalue().encode("utf-8-sig")
