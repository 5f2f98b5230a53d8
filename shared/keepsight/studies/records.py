"""The stored form of a study. All of a study's records are tagged with its id.

No record holds an address, a user agent or anything else that a participant did not enter.
"""

import time
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from keepsight.domain.icon_document import IconDocument
from keepsight.domain.manifest import Fraction
from keepsight.domain.records import RecordModel

# With the field limits below, these bound a study's storage and the time to read its results.
MAX_IMAGES = 100
MAX_ICONS = 200
MAX_ICONS_PER_PARTICIPANT = 5
MAX_PARTICIPANTS = 2000
MAX_ANSWERS = 5000
MAX_CLICKS = 200
MIN_DESCRIPTION_LENGTH = 10
MAX_DESCRIPTION_LENGTH = 500

StudyType = Literal["attention", "icons"]
Concept = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]
Triplet = Annotated[list[Concept], Field(min_length=3, max_length=3)]
ConceptIndex = Annotated[int, Field(ge=0, le=2)]
Stars = Annotated[int, Field(ge=1, le=5)]
Counter = Literal["item_count", "participant_count", "answer_count"]


class Study(RecordModel):
    """Shelf `studies`, by `id`."""

    id: str
    type: StudyType
    title: str
    instructions: str
    triplets: list[Triplet]
    has_timer: bool
    accepts_drawings: bool
    link_secret: str
    created_at: float  # Unix time
    expires_at: float
    item_count: int = 0
    participant_count: int = 0
    answer_count: int = 0

    @property
    def is_open(self) -> bool:
        return time.time() < self.expires_at

    @property
    def link_token(self) -> str:
        return f"{self.id}.{self.link_secret}"


class SourceVersion(RecordModel):
    """The bytes of a library image that a study shows."""

    key: str
    sha256: str
    width: int
    height: int


class Tally(RecordModel):
    right_count: int = 0
    wrong_count: int = 0
    rating_count: int = 0
    star_total: int = 0

    def __add__(self, other: Tally) -> Tally:
        return Tally(**{name: value + getattr(other, name) for name, value in self})


class Item(RecordModel):
    """Shelf `study_items`, by `STUDY/id`. It has either `source` or `drawing`."""

    id: str  # random, so that it tells a participant nothing
    created_at: float
    source: SourceVersion | None = None
    drawing: IconDocument | None = None
    is_approved: bool = True
    # The rest is for icons.
    author: int | None = None  # a participant's number; None for an editor
    triplet_index: int = 0
    concept_index: int = 0
    tally: Tally = Tally()


class Answer(RecordModel):
    """Shelf `study_answers`, by `STUDY/participant/item`."""

    participant: int
    item: str
    # For an image.
    clicks: list[tuple[Fraction, Fraction]] = Field(default_factory=list)
    seconds: float = 0
    description: str = ""
    # For an icon.
    guess: int | None = None
    stars: int | None = None


class AnswerSummary(RecordModel):
    guess: int | None = None
    stars: int | None = None


class Participant(RecordModel):
    """Shelf `study_participants`, by `STUDY/number`."""

    number: int  # in the order of joining, from 1
    secret: str
    # By item id; an index of the `Answer` records.
    answers: dict[str, AnswerSummary] = Field(default_factory=dict)
    icon_count: int = 0
