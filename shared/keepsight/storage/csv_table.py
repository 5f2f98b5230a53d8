"""Reads a CSV file as a spreadsheet saves it. Errors name the file and the line."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from keepsight.errors import BadRequestError

_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")


@dataclass(frozen=True, slots=True)
class CsvRow:
    file: Path
    line_number: int
    cells: dict[str, str]  # by column name, in lower case

    def get_cell(self, column: str) -> str:
        return self.cells.get(column, "")

    def create_error(self, cause: str) -> BadRequestError:
        return BadRequestError(f"{self.file}, line {self.line_number}: {cause}")

    def parse_number(self, column: str, *, suffix: str = "") -> float:
        """A comma is a decimal mark. The cell may end in `suffix`."""
        text = self.get_cell(column)
        plain = text.removesuffix(suffix).strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(plain):
            raise self.create_error(f"the {column} {text!r} is not a number")
        return float(plain)

    def resolve_image_path(self, column: str, directory: Path) -> Path:
        name = self.get_cell(column)
        # File systems differ in their Unicode normalization.
        for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
            path = directory / spelling.replace("\\", "/")
            if path.is_file():
                return path
        hint = "; save the file as UTF-8" if "\N{REPLACEMENT CHARACTER}" in name else ""
        raise self.create_error(f"there is no image {name!r} in {directory.absolute()}{hint}")


def read_csv_rows(file: Path, required_columns: Sequence[str]) -> list[CsvRow]:
    """Leaves out repeated headers, and rows in which all of `required_columns` are empty."""
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise BadRequestError(f"{file}: {error.strerror}") from error
    for separator in _SEPARATORS:
        rows = _parse_rows(text, separator, file, required_columns)
        if rows is not None:
            return [row for row in rows if any(map(row.get_cell, required_columns))]
    names = ", ".join(f"`{name}`" for name in required_columns)
    raise BadRequestError(f"{file}: needs the columns {names}, saved as UTF-8 CSV")


def _parse_rows(
    text: str, separator: str, file: Path, required_columns: Sequence[str]
) -> list[CsvRow] | None:
    """Returns None if `separator` yields no header. The header may stand below a title."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    header: list[str] = []
    rows = []
    line_number = 1
    try:
        for raw_cells in reader:
            # Concatenated files have a byte order mark before each header.
            cells = [cell.strip().removeprefix("\ufeff") for cell in raw_cells]
            names = [cell.lower() for cell in cells]
            row = CsvRow(file, line_number, dict(zip(header, cells, strict=False)))
            line_number = reader.line_num + 1
            if set(required_columns) <= set(names):
                header = names
                for name in required_columns:
                    if header.count(name) > 1:
                        raise row.create_error(f"has more than one `{name}` column")
            elif header and any(cells[len(header) :]):
                raise row.create_error("has more cells than the header; is a comma unquoted?")
            elif header:
                rows.append(row)
    except csv.Error as error:
        if header:
            raise BadRequestError(f"{file}, line {line_number}: {error}") from error
    return rows if header else None
