"""Editors' routes for an attention study's maps and an icon study's gallery."""

from collections import Counter
from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from PIL import Image
from pydantic import BaseModel, Field

from keepsight.analysis.elements import Grid
from keepsight.imaging.encode import encode_grayscale_png
from keepsight.services.public_manifest import get_result_path
from keepsight.services.studies import attention, gallery
from keepsight.services.studies.attention import ImageResult
from keepsight.services.studies.gallery import EditorIconRequest
from keepsight.services.studies.images import find_image_record
from keepsight.studies.ambiguity import compute_ambiguity, select_leaderboard
from keepsight.studies.exclusions import Exclusion
from keepsight.studies.records import Item
from keepsight.studies.repository import map_concurrently
from keepsight_functions.http.context import get_request_context
from keepsight_functions.http.platform import Platform
from keepsight_functions.http.router import ApiRouter
from keepsight_functions.http.schemas import (
    IdResponse,
    ImageStateResponse,
    KeyParameter,
    build_data_url,
)
from keepsight_functions.http.study_schemas import (
    ID_PATTERN,
    GuessCounts,
    ItemIdParameter,
    StudyIdParameter,
    build_drawing_url,
)

router = ApiRouter()

_DESCRIPTION_COUNT = 10


class AttentionResult(BaseModel):
    key: str
    width: int
    height: int
    preview_url: str | None = Field(description="Null if the source was replaced or deleted.")
    people_map_url: str | None = Field(description="A square, to be stretched over the image.")
    model_map_url: str | None
    correlation: float | None = Field(description="Pearson's r between the two maps.")
    included_count: int = Field(description="The participants in the people's map.")
    exclusions: dict[Exclusion, int]
    descriptions: list[str] = Field(description="The latest ten that are included.")
    applied_count: int | None = Field(
        description="The participants in this study's map, if the image uses it as its importance."
    )
    has_focus: bool = Field(description="Whether an editor's point or box overrides any map.")


class AttentionResults(BaseModel):
    images: list[AttentionResult]


class GalleryIcon(GuessCounts):
    id: str
    key: str | None
    image_url: str | None = Field(description="Null if the source was replaced or deleted.")
    triplet_index: int
    concept_index: int
    author: int | None = Field(description="A participant's number; null for an editor.")
    is_approved: bool
    rating_count: int
    mean_rating: float | None


class GalleryResponse(BaseModel):
    icons: list[GalleryIcon]
    leaderboard: list[str] = Field(description="The ids of the ten most ambiguous icons.")


@router.route(
    "GET",
    "/v1/study/maps",
    access="read",
    summary="Compare people's attention with the model's",
    response=AttentionResults,
)
def list_maps(study_id: StudyIdParameter) -> AttentionResults:
    platform = get_request_context().platform
    results = attention.compute_results(platform.services, study_id)
    return AttentionResults(images=[_describe_result(platform, study_id, each) for each in results])


@router.route(
    "PUT",
    "/v1/image/importance",
    access="write",
    summary="Use a study's map as an image's importance",
    response=ImageStateResponse,
)
def use_study_importance(
    key: KeyParameter, study: Annotated[str, Query(pattern=ID_PATTERN, description="Its id.")]
) -> ImageStateResponse:
    platform = get_request_context().platform
    state = attention.use_study_importance(platform.services, key, study, platform.enqueue_render)
    return ImageStateResponse.from_state(state)


@router.route(
    "DELETE",
    "/v1/image/importance",
    access="write",
    summary="Return to the model's importance",
    response=ImageStateResponse,
)
def clear_importance(key: KeyParameter) -> ImageStateResponse:
    platform = get_request_context().platform
    state = attention.clear_importance(platform.services, key, platform.enqueue_render)
    return ImageStateResponse.from_state(state)


@router.route(
    "GET",
    "/v1/study/icons",
    access="read",
    summary="List a study's icons, approved or not",
    response=GalleryResponse,
)
def list_study_icons(study_id: StudyIdParameter) -> GalleryResponse:
    platform = get_request_context().platform
    items = gallery.list_icons(platform.services, study_id)
    icons = map_concurrently(lambda item: _describe_icon(platform, item), items)
    current_items = (item for item, icon in zip(items, icons, strict=True) if icon.image_url)
    return GalleryResponse(
        icons=icons, leaderboard=[item.id for item in select_leaderboard(current_items)]
    )


@router.route(
    "POST",
    "/v1/study/icons",
    access="write",
    summary="Add a drawing or a library image to a study's gallery",
    response=GalleryIcon,
)
def add_study_icon(study_id: StudyIdParameter, request: EditorIconRequest) -> GalleryIcon:
    platform = get_request_context().platform
    item = gallery.add_editor_icon(platform.services, study_id, request, platform.enqueue_render)
    return _describe_icon(platform, item)


@router.route(
    "DELETE",
    "/v1/study/icon",
    access="write",
    summary="Delete an icon from a study",
    response=IdResponse,
)
def delete_study_icon(study_id: StudyIdParameter, item_id: ItemIdParameter) -> IdResponse:
    gallery.delete_icon(get_request_context().services, study_id, item_id)
    return IdResponse(id=item_id)


@router.route(
    "PUT",
    "/v1/study/icon/approval",
    access="write",
    summary="Show an icon to participants",
    response=GalleryIcon,
)
def approve_study_icon(study_id: StudyIdParameter, item_id: ItemIdParameter) -> GalleryIcon:
    platform = get_request_context().platform
    item = gallery.set_approval(platform.services, study_id, item_id, is_approved=True)
    return _describe_icon(platform, item)


@router.route(
    "DELETE",
    "/v1/study/icon/approval",
    access="write",
    summary="Hide an icon from participants",
    response=GalleryIcon,
)
def hide_study_icon(study_id: StudyIdParameter, item_id: ItemIdParameter) -> GalleryIcon:
    platform = get_request_context().platform
    item = gallery.set_approval(platform.services, study_id, item_id, is_approved=False)
    return _describe_icon(platform, item)


def _describe_result(platform: Platform, study_id: str, result: ImageResult) -> AttentionResult:
    source = result.answers.source
    included = result.answers.included
    choice = result.choice
    applied = choice.importance if choice else None
    return AttentionResult(
        key=source.key,
        width=source.width,
        height=source.height,
        preview_url=_get_preview_url(platform, source.key, result.preview),
        people_map_url=_build_map_url(result.people_map),
        model_map_url=_build_map_url(result.model_map),
        correlation=result.correlation,
        included_count=len(included),
        exclusions=Counter(exclusion for _, exclusion in result.answers.answers if exclusion),
        descriptions=[answer.description for answer in included[::-1][:_DESCRIPTION_COUNT]],
        applied_count=applied.participant_count if applied and applied.study == study_id else None,
        has_focus=bool(choice and choice.focus),
    )


def _describe_icon(platform: Platform, item: Item) -> GalleryIcon:
    image_url = build_drawing_url(item)
    if item.source and (image := find_image_record(platform.services, item.source)):
        image_url = _get_preview_url(platform, item.source.key, image.preview)
    tally = item.tally
    return GalleryIcon(
        **item.model_dump(include=set(GalleryIcon.model_fields)),
        **tally.model_dump(exclude={"star_total"}),
        key=item.source.key if item.source else None,
        image_url=image_url,
        ambiguity=compute_ambiguity(tally),
        mean_rating=tally.star_total / tally.rating_count if tally.rating_count else None,
    )


def _get_preview_url(platform: Platform, key: str, name: str | None) -> str | None:
    return name and platform.results_origin + get_result_path(key, name)


def _build_map_url(grid: Grid | None) -> str | None:
    if grid is None:
        return None
    png = encode_grayscale_png(Image.fromarray(attention.quantize_map(grid)))
    return build_data_url(png, "png")
