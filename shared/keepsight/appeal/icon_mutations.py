"""Random changes to an icon's shapes and colours that keep its layout recognizable."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from keepsight.domain.icon_document import (
    ICON_SIDE,
    MAX_SHAPE_COUNT,
    MIN_SHAPE_SIDE,
    PALETTE,
    SHAPE_TYPES,
    IconColor,
    IconDocument,
    IconShape,
    ShapeType,
)

CENTER = ICON_SIDE / 2
INSET_SCALE = 0.55  # of a shape that is added inside another


@dataclass(frozen=True)
class IconMutator:
    """`types` and `colors` are sampled uniformly, so a repeated value is more likely."""

    random: Random
    types: Sequence[ShapeType] = SHAPE_TYPES
    colors: Sequence[IconColor] = PALETTE

    def mutate_icon(self, icon: IconDocument) -> IconDocument:
        """Applies one to three changes. `icon` must have a shape."""
        weights = {
            self._change_type: 4,
            self._change_color: 4,
            self._replace_color: 2,
            self._add_inset: 1,
            self._add_reflection: 1,
            self._center_shape: 1,
            self._remove_shape: 1,
        }
        shapes = list(icon.shapes)
        change_count = self.random.randint(1, 3)
        for change in self.random.choices(list(weights), list(weights.values()), k=change_count):
            change(shapes, self.random.randrange(len(shapes)))
        return IconDocument(shapes=tuple(shapes))

    def _sample_color(self, excluded: set[IconColor]) -> IconColor:
        colors = [color for color in self.colors if color not in excluded]
        return self.random.choice(colors or [color for color in PALETTE if color not in excluded])

    def _change_type(self, shapes: list[IconShape], index: int) -> None:
        shapes[index] = shapes[index].model_copy(update={"type": self.random.choice(self.types)})

    def _change_color(self, shapes: list[IconShape], index: int) -> None:
        shape = shapes[index]
        backdrop: IconColor = next(
            (each.color for each in reversed(shapes[:index]) if _contains_center(each, shape)),
            "white",
        )
        color = self._sample_color({shape.color, backdrop})
        shapes[index] = shape.model_copy(update={"color": color})

    def _replace_color(self, shapes: list[IconShape], index: int) -> None:
        """Recolours every shape of one colour, so that matching parts still match."""
        old_color = shapes[index].color
        update = {"color": self._sample_color({"white", *(shape.color for shape in shapes[:8])})}
        shapes[:] = [
            shape.model_copy(update=update) if shape.color == old_color else shape
            for shape in shapes
        ]

    def _add_inset(self, shapes: list[IconShape], index: int) -> None:
        outer = shapes[index]
        width = round(outer.width * INSET_SCALE)
        height = round(outer.height * INSET_SCALE)
        if len(shapes) < MAX_SHAPE_COUNT and min(width, height) >= MIN_SHAPE_SIDE:
            update = {
                "type": self.random.choice(self.types),
                "color": self._sample_color({outer.color}),
                "width": width,
                "height": height,
            }
            shapes.insert(index + 1, outer.model_copy(update=update))

    def _add_reflection(self, shapes: list[IconShape], index: int) -> None:
        shape = shapes[index]
        # These two point sideways, so their mirror image is a half turn.
        turn = 180 if shape.type in ("arrow", "crescent") else 0
        update = {"x": ICON_SIDE - shape.x, "rotation": (turn - shape.rotation) % 360}
        if len(shapes) < MAX_SHAPE_COUNT and abs(shape.x - CENTER) > shape.width / 4:
            shapes.insert(index + 1, shape.model_copy(update=update))

    def _center_shape(self, shapes: list[IconShape], index: int) -> None:
        rotation = round(shapes[index].rotation / 90) * 90 % 360
        shapes[index] = shapes[index].model_copy(update={"x": CENTER, "rotation": rotation})

    def _remove_shape(self, shapes: list[IconShape], index: int) -> None:
        if len(shapes) > 3:
            del shapes[index]


def _contains_center(outer: IconShape, inner: IconShape) -> bool:
    return abs(inner.x - outer.x) < outer.width / 2 and abs(inner.y - outer.y) < outer.height / 2
