"""Routes that rank and rate stored icons."""

from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import BaseModel, Field

from keepsight.services import ratings
from keepsight_functions.http.context import get_request_context
from keepsight_functions.http.router import ApiRouter
from keepsight_functions.http.schemas import ImageSummary, KeyParameter

router = ApiRouter()


class RatingRequest(BaseModel):
    stars: int = Field(ge=1, le=5)


class RatingResponse(BaseModel):
    stars: int | None


class IconSummary(ImageSummary):
    stars: int | None = Field(description="The caller's own rating.")


class IconListResponse(BaseModel):
    icons: list[IconSummary]
    total: int


@router.route(
    "GET",
    "/v1/icons",
    access="read",
    summary="List icons, the most appealing first",
    response=IconListResponse,
)
def list_icons(
    offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=1, le=500)] = 60
) -> IconListResponse:
    context = get_request_context()
    icons, total = ratings.rank_icons(context.services.records, context.caller.name, offset, limit)
    return IconListResponse(
        icons=[IconSummary.from_record(icon.key, icon.image, stars=icon.stars) for icon in icons],
        total=total,
    )


@router.route(
    "PUT", "/v1/image/rating", access="write", summary="Rate an icon", response=RatingResponse
)
def set_rating(key: KeyParameter, rating: RatingRequest) -> RatingResponse:
    context = get_request_context()
    ratings.set_rating(context.services, key, context.caller.name, rating.stars)
    return RatingResponse(stars=rating.stars)


@router.route(
    "DELETE",
    "/v1/image/rating",
    access="write",
    summary="Delete the caller's rating of an icon",
    response=RatingResponse,
)
def delete_rating(key: KeyParameter) -> RatingResponse:
    context = get_request_context()
    ratings.set_rating(context.services, key, context.caller.name, None)
    return RatingResponse(stars=None)


@router.route(
    "GET",
    "/v1/ratings.csv",
    access="read",
    summary="Export ratings for `keepsight icons train`",
    response="text/csv",
)
def export_ratings() -> Response[str]:
    text = ratings.export_ratings_csv(get_request_context().services)
    headers = {"Content-Disposition": 'attachment; filename="ratings.csv"'}
    # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
    return Response(200, "text/csv; charset=utf-8", "\ufeff" + text, headers)
