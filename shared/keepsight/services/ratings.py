"""Ranks icons, and stores one rating per caller and source version."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from keepsight.domain.naming import compute_digest
from keepsight.domain.records import ImageRecord, RatingRecord
from keepsight.services.container import Services
from keepsight.services.results import get_source_sha256
from keepsight.services.studies.exports import iter_library_ratings
from keepsight.storage.record_store import RecordStore, iter_records


@dataclass(frozen=True)
class RankedIcon:
    key: str
    image: ImageRecord
    stars: int | None  # the caller's own rating


def rank_icons(
    records: RecordStore, caller_name: str, offset: int, limit: int
) -> tuple[list[RankedIcon], int]:
    """Returns one page of the icons, the most appealing first, and the count of all."""
    icons = [
        (each.key, each.parse(ImageRecord)) for each in iter_records(records, "images", "icon")
    ]
    icons.sort(key=lambda icon: (-icon[1].appeal.score if icon[1].appeal else 0, icon[0]))
    page = []
    for key, image in icons[offset : offset + limit]:
        record = records.get("ratings", compute_digest(key, image.sha256, caller_name))
        page.append(RankedIcon(key, image, record.parse(RatingRecord).stars if record else None))
    return page, len(icons)


def set_rating(services: Services, key: str, caller_name: str, stars: int | None) -> None:
    """With `stars` None, deletes the caller's rating."""
    sha256 = get_source_sha256(services, key)
    record_key = compute_digest(key, sha256, caller_name)
    if stars is None:
        services.records.delete("ratings", record_key)
    else:
        rating = RatingRecord(key=key, sha256=sha256, stars=stars)
        services.records.put("ratings", record_key, rating.to_data())


def export_ratings_csv(services: Services) -> str:
    """Editors' and participants' ratings, without those of replaced or deleted sources."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(["path", "rating"])
    for key, stars in chain(_iter_editor_ratings(services.records), iter_library_ratings(services)):
        # The prefix `./` keeps a spreadsheet from evaluating a file name as a formula.
        writer.writerow([f"./{key}", stars])
    return output.getvalue()


def _iter_editor_ratings(records: RecordStore) -> Iterator[tuple[str, int]]:
    for record in iter_records(records, "ratings"):
        rating = record.parse(RatingRecord)
        image = records.get("images", rating.key)
        if image and image.parse(ImageRecord).sha256 == rating.sha256:
            yield rating.key, rating.stars
