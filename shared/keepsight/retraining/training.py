"""Adapts both tiers of the importance model to a clicks file, and writes a model repository."""

import os
import random
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from keepsight.analysis.importance import analyse_image
from keepsight.errors import BadRequestError
from keepsight.imaging.resample import resample
from keepsight.inference.contract import IMPORTANCE_MODELS, IMPORTANCE_SIDE
from keepsight.inference.model_repository import (
    BUILT_IN_REPOSITORY,
    get_weights_path,
    read_model_info,
    validate_output_repository,
    write_model,
    write_trained_model,
)
from keepsight.inference.onnx_runtime import OnnxRuntime
from keepsight.rendering.engine import Keepsight
from keepsight.retraining.adapter import append_adapter, create_feature_model
from keepsight.retraining.clicks import ClickedImage, read_clicks
from keepsight.retraining.fitting import (
    ClickSample,
    Validation,
    cross_validate_adapter,
    fit_adapter,
)
from keepsight.settings import Settings
from keepsight.settings.inference import Tier
from keepsight.studies.click_maps import compute_click_map

MIN_IMAGE_COUNT = 10
# The adapter has too few weights to gain from more, and each image costs time and 2 MB.
MAX_IMAGE_COUNT = 300
# In fractions of the long side: about one cell. With the studio's wider Gaussians, the adapter
# would learn their blur, and score higher while it predicts attention worse.
CLICK_SIGMA = 0.015
_FEATURE_MODEL = "adapter-features"


@dataclass(frozen=True)
class TierReport:
    validation: Validation
    adapted_channels: tuple[str, ...]  # empty if the tier's model was not written


def select_training_images(
    clicks_file: Path, image_directory: Path | None, settings: Settings
) -> tuple[list[ClickedImage], int]:
    """Returns at most MAX_IMAGE_COUNT images, those with the most clicks, and the count of all."""
    keepsight = Keepsight(settings, OnnxRuntime())
    images = read_clicks(
        clicks_file, image_directory or clicks_file.parent, lambda path: keepsight.open(path).size
    )
    if len(images) < MIN_IMAGE_COUNT:
        raise BadRequestError(
            f"{clicks_file}: too few images with clicks: {len(images)}, where at least "
            f"{MIN_IMAGE_COUNT} are needed"
        )
    random.Random(0).shuffle(images)  # breaks ties, and assigns the folds
    images.sort(key=lambda image: -len(image.points))
    return images[:MAX_IMAGE_COUNT], len(images)


def train_importance_models(
    images: list[ClickedImage],
    repository: Path,
    settings: Settings,
    report_progress: Callable[[int], None] = lambda _: None,
) -> dict[Tier, TierReport]:
    """Writes the model of each tier that cross-validates better than the built-in one.

    `report_progress` receives the count of analysed images.
    """
    validate_output_repository(repository)
    description = f"{sum(len(each.points) for each in images)} clicks on {len(images)} images"
    reports = {}
    for tier, samples in collect_samples(images, settings, report_progress).items():
        validation = cross_validate_adapter(samples)
        weights = fit_adapter(samples) if validation.is_improvement else {}
        reports[tier] = TierReport(validation, tuple(weights))
        if weights:
            source = BUILT_IN_REPOSITORY / IMPORTANCE_MODELS[tier]
            model = onnx.load(get_weights_path(source))
            append_adapter(model, weights)
            learned_from = f"{read_model_info(source).learned_from}; adapted to {description}"
            write_trained_model(repository, source.name, model, learned_from)
    return reports


def collect_samples(
    images: list[ClickedImage], settings: Settings, report_progress: Callable[[int], None]
) -> dict[Tier, list[ClickSample]]:
    """Analyses each image with the built-in model of each tier, on all cores."""
    samples: dict[Tier, list[ClickSample]] = {tier: [] for tier in IMPORTANCE_MODELS}
    with tempfile.TemporaryDirectory() as directory:
        # This repository has no other model, so the runtimes fall back to the built-in ones.
        write_model(Path(directory, _FEATURE_MODEL), create_feature_model(), "nothing")
        engines = [Keepsight(settings, OnnxRuntime(Path(directory), tier)) for tier in samples]
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            results = pool.map(lambda image: _analyse_clicked_image(image, engines), images)
            for count, image_samples in enumerate(results, 1):
                for tier, sample in zip(samples, image_samples, strict=True):
                    samples[tier].append(sample)
                report_progress(count)
    return samples


def _analyse_clicked_image(image: ClickedImage, engines: list[Keepsight]) -> list[ClickSample]:
    decoded = engines[0].open(image.path).decode()
    picture = np.asarray(resample(decoded.analysis_image, (IMPORTANCE_SIDE, IMPORTANCE_SIDE)))
    click_map = compute_click_map(image.points, image.size, CLICK_SIGMA)
    samples = []
    for engine in engines:
        analysis = analyse_image(decoded, engine.runtime)
        inputs = {"picture": picture[None], "maps": analysis.maps[None] / np.float32(255)}
        outputs = engine.runtime.run(_FEATURE_MODEL, inputs)
        features = {name: values[0].astype(np.float16) for name, values in outputs.items()}
        samples.append(ClickSample(analysis, features, image.points, click_map))
    return samples
