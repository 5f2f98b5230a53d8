"""Token buckets in the record store, so that a limit holds across processes and instances."""

import math
import time
from dataclasses import dataclass

from keepsight.domain.records import RecordModel
from keepsight.errors import RateLimitedError
from keepsight.storage.record_store import Record, RecordStore
from keepsight.storage.updates import update_record


@dataclass(frozen=True)
class RateLimit:
    name: str  # part of the record's key
    burst: int  # the bucket's capacity
    per_second: float  # its refill rate


class BucketRecord(RecordModel):
    """Shelf `rate_limits`, by `SUBJECT/NAME`."""

    full_at: float  # Unix time at which the bucket will have refilled


def acquire_token(records: RecordStore, limit: RateLimit, subject: str, tag: str) -> None:
    """Raises RateLimitedError, without a write, if the bucket of `subject` is empty."""

    def take_token(record: Record | None) -> BucketRecord:
        now = time.time()
        full_at = max(record.parse(BucketRecord).full_at, now) if record else now
        wait_seconds = full_at - now - (limit.burst - 1) / limit.per_second
        if wait_seconds > 0:
            error = RateLimitedError(f"too many requests; try again in {math.ceil(wait_seconds)} s")
            error.retry_after_seconds = math.ceil(wait_seconds)
            raise error
        return BucketRecord(full_at=full_at + 1 / limit.per_second)

    update_record(records, "rate_limits", f"{subject}/{limit.name}", tag, take_token)
