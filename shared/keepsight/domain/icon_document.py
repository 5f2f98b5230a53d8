"""An icon as a list of primitive shapes, and its SVG.

The studio reads `primitives.json` too. Stored icons refer to its shapes and colours by name, and
each path there fills a box of 100 by 100 units.
"""

import json
from importlib.resources import files
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

ICON_SIDE = 512
MAX_SHAPE_COUNT = 40
MIN_SHAPE_SIDE = 4
MAX_SHAPE_SIDE = 2 * ICON_SIDE

ShapeType = Literal[
    "square", "circle", "triangle", "diamond", "hexagon",
    "semicircle", "crescent", "star", "heart", "arrow",
]  # fmt: skip
PaletteColor = Literal[
    "red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink", "black", "white"
]
IconColor = Literal[PaletteColor, "grey"]  # grey is the colour of a new shape
SHAPE_TYPES: tuple[ShapeType, ...] = get_args(ShapeType)
PALETTE: tuple[PaletteColor, ...] = get_args(PaletteColor)

_PRIMITIVES = json.loads((files("keepsight.domain") / "primitives.json").read_text())
DEFAULT_TRIPLETS: tuple[tuple[str, str, str], ...] = tuple(map(tuple, _PRIMITIVES["triplets"]))


class DocumentModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class IconShape(DocumentModel):
    """`x` and `y` are the centre, and `rotation` is clockwise, in degrees."""

    type: ShapeType
    x: float = Field(ge=0, le=ICON_SIDE)
    y: float = Field(ge=0, le=ICON_SIDE)
    width: float = Field(ge=MIN_SHAPE_SIDE, le=MAX_SHAPE_SIDE)
    height: float = Field(ge=MIN_SHAPE_SIDE, le=MAX_SHAPE_SIDE)
    rotation: float = Field(0, ge=0, le=360)
    color: IconColor = "grey"


class IconDocument(DocumentModel):
    """Shapes from back to front, on a white square of 512 units."""

    shapes: tuple[IconShape, ...] = Field(max_length=MAX_SHAPE_COUNT)


def render_icon_svg(icon: IconDocument) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {ICON_SIDE} {ICON_SIDE}">'
        f'<rect width="{ICON_SIDE}" height="{ICON_SIDE}" fill="#ffffff"/>'
        f"{''.join(map(_render_shape, icon.shapes))}</svg>"
    )


def _render_shape(shape: IconShape) -> str:
    transform = (
        f"translate({shape.x:g} {shape.y:g}) rotate({shape.rotation:g}) "
        f"scale({shape.width / 100:g} {shape.height / 100:g}) translate(-50 -50)"
    )
    path = _PRIMITIVES["shapes"][shape.type]["path"]
    return f'<path d="{path}" fill="{_PRIMITIVES["colors"][shape.color]}" transform="{transform}"/>'
