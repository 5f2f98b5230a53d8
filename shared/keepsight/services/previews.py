"""Previews the presets of an unsaved choice or design, from a small copy of the image."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from keepsight.analysis.importance import Analysis, analyse_image, read_stored_analysis
from keepsight.domain.geometry import PixelSize
from keepsight.domain.manifest import Choice, Description, Manifest, Rendition
from keepsight.domain.sizes import Format, Method, Size
from keepsight.errors import ConflictError
from keepsight.imaging.decoded_image import DecodedImage
from keepsight.imaging.source import Source
from keepsight.rendering.jobs import RenderJob, create_preset_job
from keepsight.rendering.renderer import FailedVariant, Renderer
from keepsight.rendering.result import describe_rendition
from keepsight.rendering.watermark import add_preset_watermark
from keepsight.rendering.watermark_files import BadWatermarkError, WatermarkFiles
from keepsight.settings import Settings
from keepsight.settings.limits import Limits
from keepsight.storage.object_store import ObjectStore

if TYPE_CHECKING:
    from keepsight.rendering.engine import Keepsight

MAX_PREVIEW_SIDE = 480


@dataclass(frozen=True)
class _PreviewSource:
    """Presents a small image as the full-size source."""

    name: str
    size: PixelSize
    format: str
    sha256: str
    image: DecodedImage
    frame_count: int = 1
    decoding_seconds: float = 0

    def decode(self, scale: float) -> DecodedImage:
        return self.image


def preview_choice(
    results: ObjectStore,
    manifest: Manifest,
    settings: Settings,
    choice: Choice,
    extra_sizes: Iterable[str | Size] = (),
    *,
    watermarks: WatermarkFiles | None = None,
) -> list[tuple[Rendition, Method, bytes]]:
    """Returns each preset's primary rendition, its requested method, and a small copy of it.

    A preset that cannot be made is omitted; one of `extra_sizes` raises its error.
    """
    key = manifest.source.key
    extra_presets = dict(map(settings.resolve_preset, extra_sizes))
    settings = settings.apply_rules(key)
    settings = settings.with_overrides(presets=settings.presets | extra_presets)
    analysis = read_stored_analysis(results, manifest, choice.kind or settings.kind)
    stored = results.read(f"{key}/{manifest.preview}")
    if not analysis or not stored:
        raise ConflictError(f"{key}: was replaced while it was being previewed")
    analysis = analysis.apply_choice(choice)
    image = replace(Source(stored.data, key, Limits()).decode(1), size=analysis.size)
    source = _PreviewSource(
        key, analysis.size, manifest.source.format, manifest.source.sha256, image
    )
    watermarks = watermarks or WatermarkFiles(None, settings)
    return _render_previews(source, analysis, settings, choice, watermarks, extra_presets)


def preview_design(
    engine: Keepsight, data: bytes, size: PixelSize
) -> list[tuple[Rendition, Method, bytes]]:
    """As `preview_choice`, for a design of `size` of which `data` is a small image."""
    posted = engine.open(data, "the posted image")
    decoded = posted.decode()
    analysis = replace(analyse_image(decoded, engine.runtime, engine.settings.kind), size=size)
    source = _PreviewSource(posted.name, size, "png", posted.sha256, replace(decoded, size=size))
    return _render_previews(source, analysis, engine.settings, Choice(), engine.watermarks)


def _render_previews(
    source: _PreviewSource,
    analysis: Analysis,
    settings: Settings,
    choice: Choice,
    watermarks: WatermarkFiles,
    required_names: Collection[str] = (),
) -> list[tuple[Rendition, Method, bytes]]:
    jobs = [_create_preview_job(name, settings, source, choice) for name in settings.presets]
    for index, job in enumerate(jobs):
        with suppress(BadWatermarkError):  # the manifest already reports it
            jobs[index] = add_preset_watermark(job, watermarks, settings)
    previews = []
    for result in Renderer(source, settings, lambda _: analysis, Description()).render(jobs):
        if not isinstance(result, FailedVariant):
            rendition = describe_rendition(result, source.sha256, is_animation=False)
            previews.append((rendition, result.job.preset.size.method, result.data))
        elif result.job.name in required_names:
            raise result.error
    return previews


def _create_preview_job(
    name: str, settings: Settings, source: _PreviewSource, choice: Choice
) -> RenderJob:
    job = create_preset_job(name, settings, source.size, choice)
    format_: Format = "webp" if source.image.has_alpha else "jpeg"
    (primary,) = (variant for variant in job.variants if variant.name == name)
    return replace(
        job,
        preset=job.preset.model_copy(update={"max_bytes": None}),
        variants=(replace(primary, format=format_),),
        max_drawn_side=MAX_PREVIEW_SIDE,
    )
