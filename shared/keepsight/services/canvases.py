"""Stores the canvas's documents and their images as records, which are never public.

A DynamoDB item holds 400 kB and a Lambda request 6 MB, so each image is a request of its own, and
is split over several records.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from keepsight.domain.canvas_document import CanvasDocument, IconCanvas, list_image_ids
from keepsight.domain.icon_document import IconDocument
from keepsight.domain.records import RecordModel
from keepsight.errors import BadRequestError, ConflictError, NotFoundError, TooLargeError
from keepsight.storage.record_store import Record, RecordStore, iter_records

MAX_RECORD_BYTES = 350_000
MAX_IMAGE_URL_LENGTH = 4_000_000  # 3 MB in base64
MAX_GALLERY_SIZE = 200


class CanvasRecord(RecordModel):
    """Shelf `canvases`, by id, tagged with the document's mode."""

    document: CanvasDocument
    thumbnail_url: str | None = None
    saved_at: datetime


class ImageHeaderRecord(RecordModel):
    """Shelf `canvas_images`, by `CANVAS_ID/IMAGE_ID`, tagged with the canvas's id."""

    chunk_count: int


class ImageChunkRecord(RecordModel):
    """Shelf `canvas_images`, by `CANVAS_ID/IMAGE_ID/INDEX`: a part of the image's data URL."""

    text: str


@dataclass(frozen=True)
class SavedCanvas:
    id: str
    revision: str
    content: CanvasRecord


def list_canvases(records: RecordStore, limit: int, before: str | None) -> list[SavedCanvas]:
    """The most recently saved first. `before` is a revision."""
    return [_parse_canvas(each) for each in records.list_records("canvases", limit, before=before)]


def list_saved_icons(records: RecordStore) -> list[IconDocument]:
    newest = islice(iter_records(records, "canvases", "icon"), MAX_GALLERY_SIZE)
    documents = (record.parse(CanvasRecord).document for record in newest)
    return [document.icon for document in documents if isinstance(document, IconCanvas)]


def read_canvas(records: RecordStore, canvas_id: str) -> SavedCanvas:
    record = records.get("canvases", canvas_id)
    if record is None:
        raise NotFoundError(f"there is no canvas with the id {canvas_id}")
    return _parse_canvas(record)


def save_canvas(
    records: RecordStore,
    canvas_id: str,
    document: CanvasDocument,
    thumbnail_url: str | None,
    expected_revision: str,
) -> SavedCanvas:
    """`expected_revision` is "" for a new canvas. Images that it no longer uses are deleted."""
    content = CanvasRecord(
        document=document, thumbnail_url=thumbnail_url, saved_at=datetime.now(UTC)
    )
    data = content.to_data()
    if (byte_count := len(json.dumps(data))) > MAX_RECORD_BYTES:
        raise TooLargeError(
            f"canvas {document.title!r}: has {byte_count:,} bytes without its images, over the "
            f"limit of {MAX_RECORD_BYTES:,}; shorten its text"
        )
    previous = records.get("canvases", canvas_id)
    if (previous.revision if previous else "") != expected_revision:
        state = f"at revision {previous.revision}" if previous else "deleted"
        raise ConflictError(f"canvas {canvas_id} is {state}; expected {expected_revision!r}")
    image_ids = list_image_ids(document)
    for image_id in sorted(image_ids):
        if not records.get("canvas_images", f"{canvas_id}/{image_id}"):
            raise BadRequestError(f"canvas {canvas_id}: store its image {image_id} first")
    record = records.put("canvases", canvas_id, data, document.mode, expected_revision)
    if previous:
        for image_id in list_image_ids(previous.parse(CanvasRecord).document) - image_ids:
            _delete_image(records, f"{canvas_id}/{image_id}")
    return SavedCanvas(canvas_id, record.revision, content)


def delete_canvas(records: RecordStore, canvas_id: str) -> None:
    canvas = read_canvas(records, canvas_id)
    records.delete("canvases", canvas_id, canvas.revision)
    # The listing has the images of failed saves too, but is only eventually consistent.
    keys = {record.key for record in iter_records(records, "canvas_images", canvas_id)}
    keys.update(f"{canvas_id}/{each}" for each in list_image_ids(canvas.content.document))
    for key in keys:
        _delete_image(records, key)


def store_image(records: RecordStore, canvas_id: str, image_id: str, data_url: str) -> None:
    """An image is immutable: if `image_id` is stored already, nothing changes."""
    key = f"{canvas_id}/{image_id}"
    if records.get("canvas_images", key):
        return
    offsets = range(0, len(data_url), MAX_RECORD_BYTES)
    for index, offset in enumerate(offsets):
        chunk = ImageChunkRecord(text=data_url[offset : offset + MAX_RECORD_BYTES])
        records.put("canvas_images", f"{key}/{index}", chunk.to_data())
    header = ImageHeaderRecord(chunk_count=len(offsets))
    records.put("canvas_images", key, header.to_data(), canvas_id)


def read_image(records: RecordStore, canvas_id: str, image_id: str) -> str:
    """Returns the image's data URL."""
    chunk_keys = _list_chunk_keys(records, f"{canvas_id}/{image_id}")
    chunks = [chunk for key in chunk_keys if (chunk := records.get("canvas_images", key))]
    if not chunks or len(chunks) < len(chunk_keys):
        raise NotFoundError(f"canvas {canvas_id} has no image with the id {image_id}")
    return "".join(chunk.parse(ImageChunkRecord).text for chunk in chunks)


def _parse_canvas(record: Record) -> SavedCanvas:
    return SavedCanvas(record.key, record.revision, record.parse(CanvasRecord))


def _list_chunk_keys(records: RecordStore, key: str) -> list[str]:
    header = records.get("canvas_images", key)
    chunk_count = header.parse(ImageHeaderRecord).chunk_count if header else 0
    return [f"{key}/{index}" for index in range(chunk_count)]


def _delete_image(records: RecordStore, key: str) -> None:
    for each in (key, *_list_chunk_keys(records, key)):  # the header first, so no image is partial
        records.delete("canvas_images", each)
