"""Analyses, renders or scores one image on request, and stores nothing."""

from dataclasses import dataclass

from keepsight.analysis.importance import Analysis
from keepsight.domain.kinds import Kind
from keepsight.domain.manifest import Choice, Point, Rendition
from keepsight.imaging.source import Source
from keepsight.rendering.budget import REQUEST_TIME_LIMIT_SECONDS
from keepsight.rendering.engine import Keepsight
from keepsight.services.container import Services
from keepsight.storage.choices import read_choice


@dataclass(frozen=True)
class InputImage:
    source: Source
    choice: Choice


def open_input_image(
    services: Services, key: str | None, data: bytes, kind: Kind | None = None
) -> InputImage:
    """Opens the stored image `key` with its choice, or else `data`. `kind` overrides the choice."""
    choice = None
    if key is None:
        source = services.engine.open(data, "the posted image")
    else:
        repository = services.source_repository
        source = services.engine.open(repository.read(key, repository.find(key)), key)
        choice, _ = read_choice(services.records, key, source.sha256)
    return InputImage(
        source, (choice or Choice()).model_copy(update={"kind": kind} if kind else {})
    )


def analyse_input_image(services: Services, image: InputImage) -> tuple[Analysis, Point]:
    """Returns the analysis and the focal point, in which the editor's choice wins."""
    analysis = services.engine.analyse(image.source, image.choice.kind).apply_choice(image.choice)
    return analysis, image.choice.focus or analysis.focal_point


def render_input_image(
    services: Services, image: InputImage, size: str, image_format: str | None, quality: int | None
) -> tuple[Rendition, bytes]:
    """`size` is `WxH[:METHOD]` or a preset's name."""
    formats = [image_format] if image_format else None
    settings = services.settings.with_sizes([size]).with_encoding(formats, quality)
    single_density_presets = {
        name: preset.model_copy(update={"densities": None, "widths": None})
        for name, preset in settings.presets.items()
    }
    settings = settings.with_overrides(presets=single_density_presets)
    engine = Keepsight(settings, services.runtime, services.sources)
    result = engine.render(
        image.source, choice=image.choice, time_limit_seconds=REQUEST_TIME_LIMIT_SECONDS
    )
    rendition = max(result.manifest.renditions, key=lambda each: each.is_primary)
    return rendition, result.files[rendition.path]
