"""The JSON that is stored beside an image's results. Later releases must read all of it."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from keepsight.domain.kinds import Kind
from keepsight.domain.sizes import Format, Method

MANIFEST_FILE = "manifest.json"
FAILURE_FILE = "error.json"
MAX_TEXT_LENGTH = 2000
MEASURED_MAP_SIDE = 36  # a multiple of 3, so that the map's base64 has no padding

Fraction = Annotated[float, Field(ge=0, le=1)]
Span = tuple[int, int]
ElementType = Literal["face", "subject", "title", "text", "plot", "legend", "notes"]


class Document(BaseModel):
    model_config = ConfigDict(
        frozen=True, serialize_by_alias=True, use_attribute_docstrings=True, defer_build=True
    )

    def to_json(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()


class Point(Document):
    """In fractions of the upright image, from its top left corner."""

    x: Fraction
    y: Fraction


class Box(Document):
    """In fractions of the upright image."""

    left: Fraction
    top: Fraction
    right: Fraction
    bottom: Fraction

    @model_validator(mode="after")
    def _check_area(self) -> Self:
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")
        return self

    @property
    def centre(self) -> Point:
        return Point(x=(self.left + self.right) / 2, y=(self.top + self.bottom) / 2)


class Element(Document):
    """A typed region that the analysis found."""

    type: ElementType
    box: Box
    importance: float


class Block(Document):
    """`source`, in pixels of the upright source, is drawn into `target`, in the result's."""

    source: tuple[int, int, int, int]
    target: tuple[int, int, int, int]


class PresetChoice(Document):
    """The part of an editor's choice that positions a rendition."""

    model_config = ConfigDict(extra="forbid")

    focal_point: Point | None = None
    box: Box | None = None
    """Every method keeps it whole, or the rendition has `keeps_box: false`."""
    method: Method | None = None
    """Replaces `auto`. Under `presets`, it replaces any method."""

    @property
    def focus(self) -> Point | None:
        return self.focal_point or (self.box.centre if self.box else None)


class MeasuredImportance(Document):
    """Where the participants of an attention study looked."""

    model_config = ConfigDict(extra="forbid")

    study: str = Field(max_length=40)
    participant_count: int = Field(ge=1)
    map: str = Field(pattern=f"^[A-Za-z0-9+/]{{{MEASURED_MAP_SIDE**2 * 4 // 3}}}$")
    """36 rows of 36 bytes in base64, stretched over the upright image."""


class Choice(PresetChoice):
    """An editor's settings for one image. They override the models."""

    kind: Kind | None = None
    title: str | None = Field(default=None, max_length=MAX_TEXT_LENGTH)
    caption: str | None = Field(default=None, max_length=MAX_TEXT_LENGTH)
    """Chart search indexes it with the title."""
    alt: str | None = Field(default=None, max_length=MAX_TEXT_LENGTH)
    """The alternative text. An empty string marks the image as decorative."""
    presets: dict[Annotated[str, Field(max_length=40)], PresetChoice] | None = Field(
        default=None, max_length=100
    )
    """Overrides for single presets, by name."""
    # Not serialized when unset, so that the fingerprints of earlier choices stay valid.
    importance: MeasuredImportance | None = Field(
        default=None, exclude_if=lambda value: value is None
    )
    """Replaces the model's importance map."""

    def select_for_preset(self, name: str | None) -> Choice:
        """Returns the focal point, box and method that apply to preset `name`."""
        override = (self.presets or {}).get(name or "", PresetChoice())
        position = override if override.focus else self
        method = override.method or self.method
        return Choice(focal_point=position.focal_point, box=position.box, method=method)


class Description(Document):
    """Text from the image's metadata, its upload and its editor."""

    title: str | None = None
    caption: str | None = None
    alt: str | None = None
    creator: str | None = None
    credit: str | None = None
    copyright: str | None = None

    def merge(self, *others: Description | Choice | None) -> Description:
        """Fields that are set in later arguments override earlier ones."""
        fields = self.model_dump()
        for other in filter(None, others):
            fields.update(other.model_dump(include=set(fields), exclude_none=True))
        return Description(**fields)

    @property
    def alt_text(self) -> str:
        return self.alt if self.alt is not None else self.title or self.caption or ""


class PrintedText(Document):
    """Text that OCR read from the pixels of a chart or design, when it was indexed."""

    title: str | None = None
    subtitle: str | None = None
    labels: list[str] = []
    """The other lines, in reading order."""
    version: int
    """Of the OCR pipeline; an index run reads the image again when it changes."""


class SourceInfo(Document):
    key: str
    width: int
    height: int
    format: str
    frames: int = 1
    sha256: str
    stamp: str | None = None
    """The ETag, or a file's size and times: while it stays the same, the bytes are not read."""


class Dataviz(Document):
    probability: float


class Appeal(Document):
    score: float
    """0 to 1, where 0.5 is the mean of the ratings that the model learned from."""
    learned_from: str


class Rendition(Document):
    name: str
    """The preset's name for its primary variant; others are named like `card@2x.webp`."""
    preset: str | None = None
    density: int | float | None = None
    """The variant's nominal size divided by the preset's."""
    descriptor: Literal["x", "w"] | None = None
    """The `srcset` descriptor: `w` if the preset lists `widths`."""
    path: str
    width: int
    height: int
    format: Format
    bytes: int
    has_alpha: bool | None = None
    method: Method
    blocks: list[Block] | None = None
    columns: list[Span]
    rows: list[Span]
    importance_kept: float
    confidence: float | None = None
    """The planner's confidence, from 0 to 1. Below 0.5 the rendition deserves a review."""
    keeps_box: bool | None = None
    """Whether the editor's box is whole, if there is one."""
    placed: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom of the kept pixels in the result, when the rest is padding."""
    faded_columns: list[int] | None = None
    faded_rows: list[int] | None = None
    """The ends of spans at which content was dropped, and the result fades."""
    animation: Literal["kept", "first_frame"] | None = None

    @property
    def preset_name(self) -> str:
        """Manifests from before variants have no `preset`."""
        return self.preset or self.name

    @property
    def is_primary(self) -> bool:
        return self.name == self.preset_name


class FailedRendition(Document):
    """A variant that could not be rendered. The image's other renditions are unaffected."""

    name: str
    preset: str
    code: str
    message: str


class Manifest(Document):
    schema_: Literal[1] = Field(default=1, alias="schema")
    source: SourceInfo
    kind: Kind
    kinds: dict[Kind, float]
    """The classifier's probabilities, even where the kind was overridden."""
    tier: str | None = None
    """The model tier that made the analysis."""
    dataviz: Dataviz
    focal_point: Point
    elements: list[Element] | None = None
    main_colour: str
    blurhash: str
    description: Description
    printed_text: PrintedText | None = None
    appeal: Appeal | None = None
    choice: Choice | None = None
    importance_map: str
    model_maps: str
    """Every channel of the importance model, so that a later size needs no inference."""
    preview: str
    renditions: list[Rendition]
    failed_renditions: list[FailedRendition] | None = None
    recipe: str
    """A hash of the settings, models and choice that made these results."""

    @property
    def paths(self) -> list[str]:
        shared = [self.importance_map, self.model_maps, self.preview]
        return shared + [rendition.path for rendition in self.renditions]

    def with_printed_text(self, text: PrintedText | None) -> Self:
        """Stores `text`, and uses it for the title and caption that `description` lacks."""
        previous = self.printed_text
        fallbacks = {}
        for field, printed_field in (("title", "title"), ("caption", "subtitle")):
            if getattr(self.description, field) in (None, getattr(previous, printed_field, None)):
                fallbacks[field] = getattr(text, printed_field, None)
        description = self.description.model_copy(update=fallbacks)
        return self.model_copy(update={"printed_text": text, "description": description})


class Failure(Document):
    """The content of `error.json`: why a file cannot be rendered."""

    schema_: Literal[1] = Field(default=1, alias="schema")
    key: str
    code: str
    message: str
    stamp: str | None = None
