"""The interface to SQLite and DynamoDB: small JSON documents, grouped in shelves."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from keepsight.domain.naming import compute_digest

# The names are stored: add to them, and never rename one.
Shelf = Literal[
    "approvals",
    "batches",
    "canvas_images",
    "canvases",
    "charts",
    "checks",
    "choices",
    "descriptions",
    "events",
    "images",
    "leases",
    "origins",
    "rate_limits",
    "ratings",
    "removals",
    "studies",
    "study_answers",
    "study_items",
    "study_participants",
    "uploads",
]
NO_TAG = "-"
MAX_REVISION = "~"  # sorts after every revision
_FIRST_PAGE_SIZE = 50
_PAGE_SIZE = 2000


@dataclass(frozen=True)
class Record:
    key: str
    data: dict[str, Any]
    tag: str
    revision: str  # changes at every write, and sorts by the time of the write

    def parse[Model: BaseModel](self, model: type[Model]) -> Model:
        return model.model_validate(self.data)


class RecordStore(Protocol):
    """A write raises ConflictError unless the stored revision is `expected_revision`, where ""
    requires that there is no record and None makes the write unconditional."""

    def get(self, shelf: Shelf, key: str) -> Record | None:
        """Strongly consistent."""

    def put(
        self,
        shelf: Shelf,
        key: str,
        data: dict[str, Any],
        tag: str = NO_TAG,
        expected_revision: str | None = None,
    ) -> Record: ...

    def delete(self, shelf: Shelf, key: str, expected_revision: str | None = None) -> None: ...

    def list_records(
        self,
        shelf: Shelf,
        limit: int,
        tag: str | None = None,
        before: str | None = None,
        after: str | None = None,
    ) -> list[Record]:
        """The `limit` records adjacent to one revision, `before` or `after`, sorted newest first.

        Fewer than `limit` means that there are no more. Eventually consistent.
        """


def create_revision(key: str) -> str:
    return f"{time.time_ns():020d}{compute_digest(key)[:8]}"


def get_revision(record: Record | None) -> str:
    """The `expected_revision` for a write that must follow the read of `record`."""
    return record.revision if record else ""


def iter_records(
    records: RecordStore, shelf: Shelf, tag: str | None = None, after: str = ""
) -> Iterator[Record]:
    """Every record whose revision is greater than `after`, newest first."""
    before = None
    limit = _FIRST_PAGE_SIZE
    while True:
        page = records.list_records(shelf, limit, tag, before)
        yield from (record for record in page if record.revision > after)
        if len(page) < limit or page[-1].revision <= after:
            return
        before = page[-1].revision
        limit = _PAGE_SIZE
