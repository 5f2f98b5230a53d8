"""The library's entry point: renders an image's presets and describes them in a manifest."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from keepsight.analysis.icon_appeal import score_icon
from keepsight.analysis.importance import Analysis, analyse_image, encode_maps
from keepsight.domain.kinds import Kind
from keepsight.domain.manifest import Appeal, Choice, Dataviz, Description, Manifest, SourceInfo
from keepsight.domain.naming import build_result_name
from keepsight.domain.sizes import Format, Size
from keepsight.errors import BadImageError
from keepsight.imaging.decoded_image import ANALYSIS_IMAGE_SIDE, DecodedImage
from keepsight.imaging.encode import encode_frames, encode_grayscale_png, select_encoding
from keepsight.imaging.placeholder import compute_blurhash, compute_main_color
from keepsight.imaging.resample import fit_within, resample
from keepsight.imaging.source import Source
from keepsight.inference.runtime import Runtime, open_runtime
from keepsight.rendering.fingerprint import compute_recipe
from keepsight.rendering.jobs import create_preset_job
from keepsight.rendering.renderer import FailedVariant, RenderedVariant, Renderer
from keepsight.rendering.result import Result, describe_failure, describe_rendition
from keepsight.rendering.watermark import add_preset_watermark
from keepsight.rendering.watermark_files import BadWatermarkError, WatermarkFiles
from keepsight.settings import Settings
from keepsight.storage.object_store import ObjectStore

PREVIEW_QUALITY = 75
ImageFile = bytes | str | PathLike[str] | Source


class Keepsight:
    """Reuse an instance, so that its models stay loaded. Threads may share it."""

    def __init__(
        self,
        settings: Settings | None = None,
        runtime: Runtime | None = None,
        sources: ObjectStore | None = None,
    ) -> None:
        """`sources` is searched first for the presets' watermarks."""
        self.settings = settings or Settings()
        self.runtime = runtime or open_runtime(self.settings.inference)
        self.watermarks = WatermarkFiles(sources, self.settings)

    def open(self, image: ImageFile, name: str = "image") -> Source:
        """Checks the format and the limits. Errors name a path, or `name` for bytes."""
        if isinstance(image, Source):
            return image
        limits = self.settings.limits
        if isinstance(image, bytes):
            return Source(image, name, limits, self.settings.fonts)
        path = Path(image)
        try:
            limits.check_file_size(str(path), path.stat().st_size)
            return Source(path.read_bytes(), str(path), limits, self.settings.fonts)
        except OSError as error:
            raise BadImageError(f"{path}: {error.strerror}") from error

    def analyse(self, image: ImageFile, kind: Kind | None = None) -> Analysis:
        source = self.open(image)
        kind = kind or self.settings.apply_rules(source.name).kind
        return analyse_image(source.decode(), self.runtime, kind)

    def score_icon(self, image: ImageFile) -> Appeal:
        return score_icon(self.open(image).decode(), self.runtime)

    def render(
        self,
        image: ImageFile,
        sizes: Iterable[str | Size] | None = None,
        choice: Choice | None = None,
        description: Description | None = None,
        *,
        time_limit_seconds: float | None = None,
    ) -> Result:
        """Renders every preset, or `sizes`, which are then named like `800x600-pad`.

        A size that cannot be made is listed in `manifest.failed_renditions`. If none can be made,
        or the estimated time exceeds `time_limit_seconds`, BadImageError is raised.
        """
        source = self.open(image)
        settings = self.settings if sizes is None else self.settings.with_sizes(sizes)
        settings = settings.apply_rules(source.name)
        description = description or Description()
        # Computed first, so that a watermark that changes meanwhile outdates this result.
        recipe = compute_recipe(settings, self.runtime, choice, description, self.watermarks)
        description = source.description.merge(description, choice)
        kind = (choice and choice.kind) or settings.kind
        renderer = Renderer(
            source,
            settings,
            lambda decoded: analyse_image(decoded, self.runtime, kind).apply_choice(choice),
            description,
            time_limit_seconds,
        )
        rendered, failed = self._render_presets(renderer, source, settings, choice)
        decoded = renderer.decode()
        analysis = renderer.context.analysis
        renditions = [
            describe_rendition(r, source.sha256, source.frame_count > 1) for r in rendered
        ]
        files = {each.path: r.data for each, r in zip(renditions, rendered, strict=True)}

        def add_file(label: str, data: bytes, format_: Format) -> str:
            path = build_result_name(label, source.sha256, data, format_)
            files[path] = data
            return path

        importance_map = encode_grayscale_png(analysis.importance_map())
        manifest = Manifest(
            source=_describe_source(source),
            kind=analysis.kind,
            kinds=analysis.kinds,
            tier=analysis.tier,
            dataviz=Dataviz(probability=analysis.dataviz_probability),
            focal_point=(choice and choice.focus) or analysis.focal_point,
            elements=list(analysis.elements),
            main_colour=compute_main_color(decoded.analysis_image),
            blurhash=compute_blurhash(decoded.analysis_image),
            description=description,
            appeal=score_icon(decoded, self.runtime) if analysis.kind == "icon" else None,
            choice=choice,
            importance_map=add_file("importance", importance_map, "png"),
            model_maps=add_file("maps", encode_maps(analysis.maps), "png"),
            preview=add_file("preview", *_encode_preview(decoded, description)),
            renditions=renditions,
            failed_renditions=[describe_failure(each) for each in failed] or None,
            recipe=recipe,
        )
        preset_names = {each.size: name for name, each in reversed(settings.presets.items())}
        errors = {each.variant.name: each.error for each in failed}
        return Result(manifest, files, preset_names, errors)

    def _render_presets(
        self, renderer: Renderer, source: Source, settings: Settings, choice: Choice | None
    ) -> tuple[list[RenderedVariant], list[FailedVariant]]:
        jobs = []
        failed = []
        for name in settings.presets:
            job = create_preset_job(name, settings, source.size, choice)
            try:
                jobs.append(add_preset_watermark(job, self.watermarks, settings))
            except BadWatermarkError as cause:
                error = BadWatermarkError(f"{source.name}: size {name}: {cause}")
                failed += [FailedVariant(job, variant, error) for variant in job.variants]
        results = renderer.render(jobs)
        failed += [each for each in results if isinstance(each, FailedVariant)]
        rendered = [each for each in results if isinstance(each, RenderedVariant)]
        if not rendered:
            raise failed[0].error
        return rendered, failed


def _describe_source(source: Source) -> SourceInfo:
    return SourceInfo(
        key=source.name,
        width=source.size[0],
        height=source.size[1],
        format=source.format,
        frames=source.frame_count,
        sha256=source.sha256,
    )


def _encode_preview(image: DecodedImage, description: Description) -> tuple[bytes, Format]:
    """Encodes a small copy of the whole image, for pages that cannot load the original."""
    size = fit_within(image.size, (ANALYSIS_IMAGE_SIDE,) * 2)
    frame = image.resample_frame(size) if image.has_alpha else image.analysis_image
    frame = frame if frame.size == size else resample(frame, size)
    format_: Format = "webp" if image.has_alpha else "jpeg"
    encoding = select_encoding(format_, image, "photo", quality=PREVIEW_QUALITY)
    return encode_frames([frame], encoding, image, description), format_
