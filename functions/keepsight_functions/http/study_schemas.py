"""Parameters and response bodies that editors' and participants' study routes share."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import BaseModel, Field

from keepsight.domain.icon_document import render_icon_svg
from keepsight.studies.records import Item, StudyType
from keepsight_functions.http.schemas import build_data_url

ID_PATTERN = "^[0-9a-f]{12}$"
StudyIdParameter = Annotated[str, Query(alias="id", pattern=ID_PATTERN, description="A study's.")]
ItemIdParameter = Annotated[
    str, Query(alias="item", pattern=ID_PATTERN, description="The id of an image or icon.")
]


class StudyIntroduction(BaseModel):
    """What a participant learns of a study."""

    id: str
    type: StudyType
    title: str
    instructions: str
    triplets: list[list[str]]
    has_timer: bool
    accepts_drawings: bool


class GuessCounts(BaseModel):
    right_count: int
    wrong_count: int
    ambiguity: float = Field(description="From 0 to 1.")


def build_drawing_url(item: Item) -> str | None:
    if not item.drawing:
        return None
    return build_data_url(render_icon_svg(item.drawing).encode(), "svg+xml")
