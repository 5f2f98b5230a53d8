"""What the planners know of an image, computed on demand and shared by all of its sizes."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any, Concatenate, cast

import numpy as np
from PIL import Image

from keepsight.analysis.importance import Analysis
from keepsight.domain.geometry import AXES, Rect
from keepsight.domain.kinds import KINDS, Kind
from keepsight.domain.manifest import Box, ElementType
from keepsight.planning.arrays import compute_coverage
from keepsight.planning.edges import EdgeMap
from keepsight.planning.foreground import Foreground
from keepsight.planning.parameters import PARAMETERS


class PlanningContext:
    """Rectangles of floats are in fractions of the source, and those of integers in its pixels."""

    def __init__(
        self, analysis: Analysis, analysis_image: Image.Image, box: Box | None = None
    ) -> None:
        self.analysis = analysis
        self.image = analysis_image
        self.size = analysis.size
        self.bounds = Rect(0, 0, *analysis.size)
        self.box = self._to_pixels(box) if box else None  # the editor's
        self.cache: dict[tuple[Any, ...], Any] = {}

    @cached_property
    def kind(self) -> Kind:
        """The kind that is least harmful to assume, given the classifier's doubt."""
        text_share = (self.analysis.get_channel("text") > 0.5).mean()
        excess = max(text_share - PARAMETERS.credit_text_share, 0)
        risks = {
            "chart": PARAMETERS.chart_risk,
            "photo": np.exp(-excess / PARAMETERS.photo_text_decay),
        }
        return max(KINDS, key=lambda kind: self.analysis.get_probability(kind) * risks.get(kind, 1))

    @cached_property
    def foreground(self) -> Foreground:
        return Foreground(self.image, self.size, self.box)

    @cached_property
    def edges(self) -> EdgeMap:
        return EdgeMap(self.foreground.image)

    @cached_property
    def main_faces(self) -> list[Rect[float]]:
        """The faces that the image is of, without those that only happen to be in it."""
        faces = [each for each in self.analysis.elements if each.type == "face"]
        threshold = PARAMETERS.framing.main_face_attention * max(
            [0.8, *(face.importance for face in faces)]
        )
        return [_to_rect(face.box) for face in faces if face.importance > threshold]

    def get_elements(self, element_type: ElementType) -> list[Rect[float]]:
        return [_to_rect(each.box) for each in self.analysis.elements if each.type == element_type]

    def compute_importance(self, rects: Iterable[Rect[int]]) -> float:
        """Returns the share of the importance inside `rects`, which must not overlap."""
        grid = self.analysis.importance
        total = 0.0
        for rect in map(self.to_fractions, rects):
            columns, rows = (compute_coverage(*rect.get_span(axis), len(grid)) for axis in AXES)
            total += rows @ grid @ columns
        return min(float(total / grid.sum(dtype=np.float64)), 1.0)

    def to_fractions(self, rect: Rect[int]) -> Rect[float]:
        return rect.scale(1 / self.size[0], 1 / self.size[1])

    def _to_pixels(self, box: Box) -> Rect[int]:
        rect = _to_rect(box).scale(*self.size).round()
        left, top = min(rect.left, self.size[0] - 1), min(rect.top, self.size[1] - 1)
        return Rect(left, top, max(rect.right, left + 1), max(rect.bottom, top + 1))


def cache_in_context[**P, R](
    function: Callable[Concatenate[PlanningContext, P], R],
) -> Callable[Concatenate[PlanningContext, P], R]:
    """Keeps each result for as long as the context lives. Arguments must be hashable."""

    @wraps(function)
    def get_cached(context: PlanningContext, /, *args: P.args, **kwargs: P.kwargs) -> R:
        key = (function, args, *kwargs.items())
        if key not in context.cache:
            context.cache[key] = function(context, *args, **kwargs)
        return cast(R, context.cache[key])

    return get_cached


def _to_rect(box: Box) -> Rect[float]:
    return Rect(box.left, box.top, box.right, box.bottom)
