"""The analysis of an image: its kind, where people will look, and its elements."""

import io
import math
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from keepsight.analysis.elements import Grid as Grid
from keepsight.analysis.elements import detect_elements
from keepsight.analysis.kind import predict_kinds
from keepsight.domain.geometry import Rect
from keepsight.domain.kinds import KINDS, Kind
from keepsight.domain.manifest import MEASURED_MAP_SIDE, Box, Choice, Element, Manifest, Point
from keepsight.imaging.decoded_image import DecodedImage
from keepsight.imaging.encode import encode_grayscale_png
from keepsight.imaging.resample import fit_within, resample
from keepsight.inference.contract import (
    ATTENTION_CHANNELS,
    CHANNELS,
    IMPORTANCE_MODELS,
    IMPORTANCE_SIDE,
    MAP_SIDE,
)
from keepsight.inference.runtime import Runtime
from keepsight.storage.object_store import ObjectStore

MAP_LONG_SIDE = 192
MAX_SAMPLED_FRAMES = 4
SCORING_SIDE = 4 * MAP_SIDE
# The weight of each of ATTENTION_CHANNELS for each kind.
_ATTENTION_WEIGHTS: dict[Kind, tuple[float, float, float]] = {
    "photo": (1, 0, 0),
    "design": (0, 1, 0),
    "chart": (0, 0, 1),
    "icon": (0.3, 0.7, 0),
    "other": (0, 0.6, 0.4),
}
# Training crops its photos at random, which removes the photographers' bias to the centre.
_CENTRE_BIAS = np.exp(
    -0.45 * np.square(np.mgrid[-1 : 1 : MAP_SIDE * 1j, -1 : 1 : MAP_SIDE * 1j]).sum(axis=0)
)


@dataclass(frozen=True)
class ElementScore:
    importance: float
    rank: int  # 1 is the most important


@dataclass(frozen=True, eq=False)
class Analysis:
    size: tuple[int, int]
    kinds: dict[Kind, float]
    maps: NDArray[np.uint8]  # a square grid for each of CHANNELS, stretched over the image
    chosen_kind: Kind | None = None
    tier: str | None = None  # None in results that were stored before there were tiers
    measured_map: NDArray[np.uint8] | None = None  # a study's; a grid like those of `maps`

    def apply_choice(self, choice: Choice | None) -> Analysis:
        """Return the analysis with `choice.importance`, if set, in place of the model's."""
        if not (choice and choice.importance):
            return self
        size = (MEASURED_MAP_SIDE, MEASURED_MAP_SIDE)
        grid = Image.frombytes("L", size, b64decode(choice.importance.map))
        return replace(self, measured_map=np.asarray(resample(grid, (MAP_SIDE, MAP_SIDE))))

    @property
    def kind(self) -> Kind:
        return self.chosen_kind or max(KINDS, key=self.kinds.__getitem__)

    @property
    def dataviz_probability(self) -> float:
        return self.kinds["chart"]

    def get_probability(self, kind: Kind) -> float:
        """`chosen_kind` overrides the models' probabilities."""
        return float(kind == self.chosen_kind) if self.chosen_kind else self.kinds[kind]

    def get_channel(self, name: str) -> Grid:
        """From 0 to 1. A channel that the model did not output is all 0."""
        index = CHANNELS.index(name)
        if index >= len(self.maps):
            return np.zeros((MAP_SIDE, MAP_SIDE), np.float32)
        grid: Grid = self.maps[index] / np.float32(255)
        return grid

    @cached_property
    def importance(self) -> Grid:
        """From 0 to 1: the attention channels, blended by the probability of each kind."""
        if self.measured_map is not None:
            measured = self.measured_map + np.float32(0.01)
            return np.asarray(measured / measured.max(), np.float32)
        weights = sum(self.get_probability(k) * np.array(_ATTENTION_WEIGHTS[k]) for k in KINDS)
        attention = self.maps[: len(ATTENTION_CHANNELS)] + np.float32(0.01)
        attention[0] *= _CENTRE_BIAS
        blend = np.tensordot(weights / attention.max(axis=(1, 2)), attention, 1)
        return np.asarray(blend / blend.max(), np.float32)

    @cached_property
    def elements(self) -> list[Element]:
        """Typed boxes, from the top of the image to the bottom."""
        found = sorted(detect_elements(self.get_channel, self.kind), key=lambda each: each[1].top)
        boxes = [Box(**rect._asdict()) for _, rect in found]
        return [
            Element(type=element_type, box=box, importance=self._get_peak_importance(box))
            for (element_type, _), box in zip(found, boxes, strict=True)
        ]

    @cached_property
    def focal_point(self) -> Point:
        """The centre of the strongest cluster. A plain mean could fall between two faces."""
        squared = Image.fromarray((self.importance**2 * 255).astype(np.uint8))
        smoothed = np.asarray(squared.filter(ImageFilter.GaussianBlur(3)))
        row, column = np.unravel_index(smoothed.argmax(), smoothed.shape)
        rows, columns = np.ogrid[:MAP_SIDE, :MAP_SIDE]
        kernel = np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / (2 * (MAP_SIDE / 8) ** 2))
        mass = kernel * self.importance**3
        x, y = (((mass * axis).sum() / mass.sum() + 0.5) / MAP_SIDE for axis in (columns, rows))
        return Point(x=round(x, 3), y=round(y, 3))

    def crop_to(self, region: tuple[int, int, int, int]) -> Analysis:
        """Return the analysis of `region`, which is in pixels of the source."""
        size = (region[2] - region[0], region[3] - region[1])
        if size == self.size:
            return self
        cells = Rect(*(np.divide(region, self.size * 2) * MAP_SIDE).tolist())

        def crop_grid(grid: NDArray[np.uint8]) -> NDArray[np.uint8]:
            return np.asarray(resample(Image.fromarray(grid), (MAP_SIDE, MAP_SIDE), cells))

        maps = np.array([crop_grid(grid) for grid in self.maps])
        measured_map = None if self.measured_map is None else crop_grid(self.measured_map)
        return replace(self, size=size, maps=maps, measured_map=measured_map)

    def importance_map(self) -> Image.Image:
        """8-bit greyscale, with the image's aspect ratio."""
        square = Image.fromarray(np.rint(self.importance * 255).astype(np.uint8))
        size = fit_within(self.size, (MAP_LONG_SIDE, MAP_LONG_SIDE))
        return square.resize(size, Image.Resampling.BILINEAR)

    def score_elements(self, boxes: Sequence[Box]) -> list[ElementScore]:
        """An element's importance is the map's highest value inside its box."""
        scores = [self._get_peak_importance(box) for box in boxes]
        ranks = np.argsort(np.argsort(np.negative(scores), kind="stable")) + 1
        return [ElementScore(score, int(rank)) for score, rank in zip(scores, ranks, strict=True)]

    @cached_property
    def _upsampled_importance(self) -> Grid:
        size = (SCORING_SIDE, SCORING_SIDE)
        return np.asarray(Image.fromarray(self.importance).resize(size, Image.Resampling.BILINEAR))

    def _get_peak_importance(self, box: Box) -> float:
        top, left = (
            min(int(edge * SCORING_SIDE), SCORING_SIDE - 1) for edge in (box.top, box.left)
        )
        bottom, right = (math.ceil(edge * SCORING_SIDE) for edge in (box.bottom, box.right))
        values = self._upsampled_importance[top : max(bottom, top + 1), left : max(right, left + 1)]
        return round(float(values.max()), 4)


def encode_maps(maps: NDArray[np.uint8]) -> bytes:
    return encode_grayscale_png(Image.fromarray(maps.reshape(-1, MAP_SIDE)))


def read_stored_analysis(
    results: ObjectStore, manifest: Manifest, kind: Kind | None
) -> Analysis | None:
    source = manifest.source
    stored = results.read(f"{source.key}/{manifest.model_maps}")
    if stored is None:
        return None
    maps = np.asarray(Image.open(io.BytesIO(stored.data))).reshape(-1, MAP_SIDE, MAP_SIDE)
    return Analysis((source.width, source.height), manifest.kinds, maps, kind, manifest.tier)


def _run_models(frame: Image.Image, model: str, runtime: Runtime) -> tuple[Grid, Grid]:
    """Return the maps and the kinds. Every request holds one image, so its shape never changes."""
    square = resample(frame, (IMPORTANCE_SIDE, IMPORTANCE_SIDE))
    outputs = runtime.run(model, {"picture": np.asarray(square)[None]})
    estimate = outputs["kinds"][0] if "kinds" in outputs else None
    return outputs["maps"][0], predict_kinds(square, estimate, runtime)


def analyse_image(image: DecodedImage, runtime: Runtime, kind: Kind | None = None) -> Analysis:
    """An animation gets one analysis, averaged over a few frames, so that its crop is constant."""
    frame_count = len(image.frames)
    later_indices = range(0, frame_count, math.ceil(frame_count / MAX_SAMPLED_FRAMES))[1:]
    frames = [image.analysis_image, *map(image.get_analysis_image, later_indices)]
    tier = runtime.get_tier()
    outputs = [_run_models(frame, IMPORTANCE_MODELS[tier], runtime) for frame in frames]
    maps, kinds = (np.mean(values, axis=0) for values in zip(*outputs, strict=True))
    return Analysis(
        image.size,
        {name: round(float(value), 4) for name, value in zip(KINDS, kinds, strict=True)},
        np.rint(maps * 255).astype(np.uint8),
        kind,
        tier,
    )
