"""Serves image URLs in two steps: a cheap lookup, and on a miss, rendering and storing.

Results are stored among the source's other results, so a takedown removes them too.
"""

import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from keepsight.domain.manifest import Choice, Description, Manifest
from keepsight.domain.naming import build_result_name
from keepsight.domain.sizes import Format
from keepsight.errors import BadRequestError, ConflictError
from keepsight.rendering.fingerprint import compute_render_fingerprint
from keepsight.services.container import Services
from keepsight.services.manifest_state import read_manifest_state
from keepsight.storage.choices import read_choice
from keepsight.storage.object_store import ObjectMetadata
from keepsight.thumbor.grammar import ImageRequest

if TYPE_CHECKING:
    from keepsight.thumbor.transform import Transform

MAX_CACHED_DIGESTS = 4096


@dataclass(frozen=True)
class UrlJob:
    """Everything that determines a URL's response. It can be pickled."""

    request: ImageRequest
    format: Format | None
    metadata: ObjectMetadata
    manifest: Manifest | None  # only if its analysis is of the current bytes, and is needed
    choice: Choice | None
    description: Description
    name_prefix: str  # of the stored result, up to the extension; also the ETag

    @property
    def cache_key(self) -> str:
        return f"{self.request.key}/{self.name_prefix}"


@dataclass(frozen=True)
class UrlResult:
    name: str
    size: int
    data: bytes | None  # None if it is stored, and larger than the caller can return


def prepare_url_job(services: Services, request: ImageRequest, format_: Format | None) -> UrlJob:
    """Reads the source only if it has no manifest, and then once for each version."""
    key = request.key
    settings = services.settings
    request = replace(request, filters=replace(request.filters, expires=None, max_age=None))
    preset_name = request.filters.preset
    if preset_name and preset_name not in settings.presets:
        raise BadRequestError(f"the filter 'preset({preset_name})': there is no such preset")
    preset = settings.presets[preset_name] if preset_name else None
    state = read_manifest_state(services, key)
    manifest = state.manifest
    sha256 = manifest.source.sha256 if manifest else _compute_sha256(services, key, state.metadata)
    choice = read_choice(services.records, key, sha256)[0] if request.needs_analysis else None
    manifest = manifest if request.needs_analysis else None
    description = services.source_repository.read_description(key, state.metadata, sha256)
    fingerprint = compute_render_fingerprint(
        settings.apply_rules(key),
        request=request,
        format=format_,
        preset=preset,
        choice=choice and choice.model_dump(exclude={"title", "caption", "alt"}, exclude_none=True),
        analysis=manifest and [manifest.model_maps, manifest.kinds],
        credits=[description.creator, description.credit, description.copyright],
        watermarks=_list_watermark_digests(services, request, preset.watermark if preset else None),
    )
    name_prefix = build_result_name("url", sha256, fingerprint.encode(), "")
    return UrlJob(request, format_, state.metadata, manifest, choice, description, name_prefix)


def find_url_result(
    services: Services, job: UrlJob, max_bytes: float = float("inf")
) -> UrlResult | None:
    """Returns the stored result, without its data if that is larger than `max_bytes`."""
    key = job.request.key
    for name, size in services.results.list_object_sizes(key, job.name_prefix).items():
        if size > max_bytes:
            return UrlResult(name, size, None)
        if stored := services.results.read(f"{key}/{name}"):
            return UrlResult(name, size, stored.data)
    return None


def render_url_result(services: Services, job: UrlJob) -> UrlResult:
    key = job.request.key
    rendered = _create_transform(services, job).render(job.format, services.watermarks)
    name = job.name_prefix + rendered.format.replace("jpeg", "jpg")
    services.results.write({f"{key}/{name}": rendered.data})
    if services.sources.stat(key) != job.metadata:
        # The clean-up for that change may have run before this file was written.
        services.results.delete([f"{key}/{name}"])
        raise ConflictError(f"{key}: changed while it was being rendered")
    return UrlResult(name, len(rendered.data), rendered.data)


def describe_url_result(services: Services, job: UrlJob) -> dict[str, Any]:
    """Returns thumbor's `meta` response."""
    return _create_transform(services, job).describe()


def _create_transform(services: Services, job: UrlJob) -> Transform:
    # Imported here, so that a process that only serves stored results loads no imaging code.
    from keepsight.analysis.importance import Analysis, analyse_image, read_stored_analysis
    from keepsight.imaging.decoded_image import DecodedImage
    from keepsight.rendering.budget import REQUEST_TIME_LIMIT_SECONDS
    from keepsight.rendering.renderer import Renderer
    from keepsight.thumbor.transform import Transform

    key = job.request.key
    settings = services.settings
    kind = (job.choice and job.choice.kind) or settings.apply_rules(key).kind

    def load_analysis(image: DecodedImage) -> Analysis:
        stored = (
            read_stored_analysis(services.results, job.manifest, kind) if job.manifest else None
        )
        return (stored or analyse_image(image, services.runtime, kind)).apply_choice(job.choice)

    source = services.engine.open(services.source_repository.read(key, job.metadata), key)
    description = source.description.merge(job.description)
    renderer = Renderer(source, settings, load_analysis, description, REQUEST_TIME_LIMIT_SECONDS)
    return Transform(job.request, source, renderer, job.choice, settings)


def _list_watermark_digests(
    services: Services, request: ImageRequest, preset_watermark: str | None
) -> list[str]:
    preset_watermarks = {preset.watermark for preset in services.settings.presets.values()}
    for key in request.overlay_keys:
        if key not in preset_watermarks:
            services.source_repository.find(key)  # a missing or excluded source is a 404
    names = filter(None, [*request.overlay_keys, preset_watermark])
    return [services.watermarks.read(name).sha256 for name in names]


@dataclass
class _CachedDigest:
    lock: threading.Lock = field(default_factory=threading.Lock)
    sha256: str | None = None


@lru_cache(MAX_CACHED_DIGESTS)
def _get_cached_digest(key: str, stamp: str) -> _CachedDigest:
    return _CachedDigest()


def _compute_sha256(services: Services, key: str, metadata: ObjectMetadata) -> str:
    """Concurrent requests for one source share a single read."""
    cached = _get_cached_digest(key, metadata.stamp)
    with cached.lock:
        if cached.sha256 is None:
            services.settings.limits.check_file_size(key, metadata.size)
            sha256 = services.sources.compute_sha256(key)
            if sha256 is None or services.sources.stat(key) != metadata:
                raise ConflictError(f"{key}: changed while it was being read")
            cached.sha256 = sha256
        return cached.sha256
