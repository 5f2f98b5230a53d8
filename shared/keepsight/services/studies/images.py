"""The library images in a study. An item is withdrawn when its source is replaced or deleted."""

from collections.abc import Sequence

from keepsight.domain.manifest import Description
from keepsight.domain.naming import build_result_name
from keepsight.domain.records import ImageRecord
from keepsight.errors import BadImageError, ConflictError, NotFoundError
from keepsight.imaging.color import flatten
from keepsight.imaging.encode import encode_frames, select_encoding
from keepsight.imaging.resample import fit_within
from keepsight.services.container import Services
from keepsight.services.manifest_state import read_manifest_state
from keepsight.services.results import EnqueueRender, get_source_sha256, require_manifest
from keepsight.studies.records import Item, SourceVersion, StudyType
from keepsight.studies.repository import map_concurrently

_LONG_SIDES: dict[StudyType, int] = {"attention": 1280, "icons": 512}
_QUALITY = 85


def read_source_version(
    services: Services, key: str, enqueue_render: EnqueueRender
) -> SourceVersion:
    source = require_manifest(services, key, enqueue_render).source
    return SourceVersion(key=key, sha256=source.sha256, width=source.width, height=source.height)


def find_image_record(services: Services, source: SourceVersion) -> ImageRecord | None:
    """None unless the library has results of `source.sha256` under `source.key`."""
    record = services.records.get("images", source.key)
    image = record.parse(ImageRecord) if record else None
    return image if image and image.sha256 == source.sha256 else None


def select_current_items(services: Services, items: Sequence[Item]) -> list[Item]:
    """Leaves out the items that are withdrawn."""
    flags = map_concurrently(
        lambda item: not item.source or find_image_record(services, item.source), items
    )
    return [item for item, is_current in zip(items, flags, strict=True) if is_current]


def read_study_image(services: Services, source: SourceVersion, study_type: StudyType) -> bytes:
    """Returns what participants see: the first frame as WebP, without metadata.

    It is stored among the source's results, so a takedown deletes it. No error names the key,
    since that could tell a participant the answer.
    """
    key = source.key
    withdrawn_error = NotFoundError("this image has been withdrawn from the study")
    try:
        metadata = read_manifest_state(services, key).metadata
        is_current = get_source_sha256(services, key) == source.sha256
    except NotFoundError, BadImageError, ConflictError:
        raise withdrawn_error from None
    if not is_current:
        raise withdrawn_error
    long_side = _LONG_SIDES[study_type]
    path = f"{key}/{build_result_name('study', source.sha256, b'%d' % long_side, 'webp')}"
    if stored := services.results.read(path):
        return stored.data
    try:
        data = _render_image(services, services.source_repository.read(key, metadata), long_side)
    except BadImageError, ConflictError:
        raise withdrawn_error from None
    services.results.write({path: data})
    if services.sources.stat(key) != metadata:
        # The clean-up for that change may have run before this file was written.
        services.results.delete([path])
        raise withdrawn_error
    return data


def _render_image(services: Services, data: bytes, long_side: int) -> bytes:
    source = services.engine.open(data)
    size = fit_within(source.size, (long_side, long_side))
    image = source.decode(long_side / max(source.size))
    # On the background that the models see, so that white artwork is visible too.
    frame = flatten(image.resample_frame(size), image.default_background)
    encoding = select_encoding("webp", image, "design", quality=_QUALITY)
    return encode_frames([frame], encoding, image, Description())
