"""The documents of the studio's canvas. They are stored, so a new field needs a default."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from keepsight.domain.icon_document import DocumentModel, IconDocument, ShapeType

MAX_DESIGN_SIDE = 4096
MAX_ELEMENT_COUNT = 100
ID_PATTERN = r"^[0-9a-f]{16}$"

Identifier = Annotated[str, Field(pattern=ID_PATTERN)]
Color = Annotated[str, Field(pattern=r"^#[0-9a-f]{6}$")]
Title = Annotated[str, Field(min_length=1, max_length=100)]
Concept = Annotated[str, Field(min_length=1, max_length=60)]


class DesignElement(DocumentModel):
    """`x` and `y` are the centre in pixels, and `rotation` is clockwise, in degrees."""

    id: int = Field(ge=1, le=1_000_000, description="The same in both versions of an element.")
    x: float = Field(ge=0, le=MAX_DESIGN_SIDE)
    y: float = Field(ge=0, le=MAX_DESIGN_SIDE)
    width: float = Field(ge=1, le=2 * MAX_DESIGN_SIDE)
    rotation: float = Field(0, ge=0, le=360)


class SizedElement(DesignElement):
    height: float = Field(ge=1, le=2 * MAX_DESIGN_SIDE)


class ShapeElement(SizedElement):
    type: ShapeType
    color: Color


class ImageElement(SizedElement):
    type: Literal["image"]
    image: Identifier


class BoxElement(SizedElement):
    """A region that is scored and not drawn."""

    type: Literal["box"]


class TextElement(DesignElement):
    """The text wraps at `width`, which determines its height."""

    type: Literal["text"]
    text: str = Field(max_length=2000)
    color: Color
    font_size: float = Field(ge=4, le=2000)
    bold: bool = False
    align: Literal["left", "center", "right"] = "left"


class DesignVersion(DocumentModel):
    width: int = Field(ge=1, le=MAX_DESIGN_SIDE)
    height: int = Field(ge=1, le=MAX_DESIGN_SIDE)
    background: Color = "#ffffff"
    background_image: Identifier | None = None
    elements: tuple[ShapeElement | TextElement | ImageElement | BoxElement, ...] = Field(
        max_length=MAX_ELEMENT_COUNT, description="From back to front."
    )

    @model_validator(mode="after")
    def _check_ids(self) -> Self:
        if len({element.id for element in self.elements}) < len(self.elements):
            raise ValueError("two elements have the same id")
        return self


class DesignCanvas(DocumentModel):
    mode: Literal["design"]
    title: Title
    versions: tuple[DesignVersion, ...] = Field(min_length=1, max_length=2)


class IconCanvas(DocumentModel):
    mode: Literal["icon"]
    title: Title
    icon: IconDocument
    triplet: tuple[Concept, ...] = Field(min_length=3, max_length=3)
    concept_index: int = Field(ge=0, le=2)


CanvasDocument = Annotated[DesignCanvas | IconCanvas, Field(discriminator="mode")]


def list_image_ids(document: CanvasDocument) -> set[str]:
    image_ids: set[str] = set()
    for version in document.versions if isinstance(document, DesignCanvas) else ():
        image_ids.update(each.image for each in version.elements if isinstance(each, ImageElement))
        if version.background_image:
            image_ids.add(version.background_image)
    return image_ids
