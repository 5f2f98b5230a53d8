"""Atomic read-modify-write of one record, for records that many requests change at once."""

import random
import time
from collections.abc import Callable
from contextlib import suppress

from keepsight.domain.records import RecordModel
from keepsight.errors import ConflictError, OverloadedError
from keepsight.storage.record_store import Record, RecordStore, Shelf, get_revision

TIMEOUT_SECONDS = 10.0
_MIN_BACKOFF_SECONDS = 0.01
_MAX_BACKOFF_SECONDS = 0.5


def update_record[Model: RecordModel](
    records: RecordStore, shelf: Shelf, key: str, tag: str, update: Callable[[Record | None], Model]
) -> Model:
    """Stores what `update` returns for the current record, and calls it again after a conflict.

    Raises OverloadedError if every write for TIMEOUT_SECONDS conflicts.
    """
    deadline = time.monotonic() + TIMEOUT_SECONDS
    backoff_seconds = _MIN_BACKOFF_SECONDS
    while time.monotonic() < deadline:
        record = records.get(shelf, key)
        updated = update(record)
        with suppress(ConflictError):
            records.put(shelf, key, updated.to_data(), tag, get_revision(record))
            return updated
        time.sleep(random.uniform(0, backoff_seconds))
        backoff_seconds = min(2 * backoff_seconds, _MAX_BACKOFF_SECONDS)
    raise OverloadedError("too many concurrent requests; try again")
