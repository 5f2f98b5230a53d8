"""Editors' routes for a study of either type: its link, its lifetime and its exports."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Self

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import BaseModel, Field

from keepsight.domain.endpoints import STUDY_PAGE_PATH
from keepsight.services.container import Services
from keepsight.services.studies import exports, management
from keepsight.services.studies.management import MAX_LIFETIME_DAYS, StudyRequest
from keepsight.studies import repository
from keepsight.studies.records import Study
from keepsight.studies.repository import StudyRepository
from keepsight_functions.http.context import get_request_context
from keepsight_functions.http.router import ApiRouter
from keepsight_functions.http.schemas import IdResponse
from keepsight_functions.http.study_schemas import StudyIdParameter, StudyIntroduction

router = ApiRouter()

_TOO_LARGE = "Too large for one response; follow `Location`."
_MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "zip": "application/zip"}
RedirectParameter = Annotated[
    bool, Query(description='If false, a 200 with `{"url": ...}` replaces the 303.')
]


class StudyResponse(StudyIntroduction):
    is_open: bool
    created_at: datetime
    expires_at: datetime
    item_count: int
    participant_count: int
    answer_count: int
    link: str | None = Field(
        description="The participants' page, relative to this API's origin. "
        "Null if the study is closed, or for a read-only key."
    )

    @classmethod
    def from_study(cls, study: Study) -> Self:
        has_link = study.is_open and get_request_context().caller.access == "write"
        fields = {
            "is_open": study.is_open,
            "created_at": datetime.fromtimestamp(int(study.created_at), UTC),
            "expires_at": datetime.fromtimestamp(int(study.expires_at), UTC),
            # A browser does not send the fragment, so the token reaches no log.
            "link": f"{STUDY_PAGE_PATH}#{study.link_token}" if has_link else None,
        }
        return cls.model_validate(dict(study) | fields)


class StudyListResponse(BaseModel):
    studies: list[StudyResponse]


class LifetimeRequest(BaseModel):
    lifetime_days: float = Field(ge=0, le=MAX_LIFETIME_DAYS, description="From now. 0 closes it.")


@router.route(
    "GET",
    "/v1/studies",
    access="read",
    summary="List studies, the newest first",
    response=StudyListResponse,
)
def list_studies() -> StudyListResponse:
    studies = repository.list_studies(get_request_context().services.records)
    return StudyListResponse(studies=[StudyResponse.from_study(study) for study in studies])


@router.route(
    "POST", "/v1/studies", access="write", summary="Create a study", response=StudyResponse
)
def create_study(request: StudyRequest) -> StudyResponse:
    platform = get_request_context().platform
    study = management.create_study(platform.services, request, platform.enqueue_render)
    return StudyResponse.from_study(study)


@router.route("GET", "/v1/study", access="read", summary="Read a study", response=StudyResponse)
def read_study(study_id: StudyIdParameter) -> StudyResponse:
    records = get_request_context().services.records
    return StudyResponse.from_study(StudyRepository(records, study_id).read_study())


@router.route(
    "PUT",
    "/v1/study/lifetime",
    access="write",
    summary="Close, extend or reopen a study",
    description="A study that is reopened gets a new link.",
    response=StudyResponse,
)
def set_lifetime(study_id: StudyIdParameter, request: LifetimeRequest) -> StudyResponse:
    services = get_request_context().services
    study = management.set_lifetime(services, study_id, request.lifetime_days)
    return StudyResponse.from_study(study)


@router.route(
    "DELETE",
    "/v1/study",
    access="write",
    summary="Delete a study with its answers and drawings",
    response=IdResponse,
)
def delete_study(study_id: StudyIdParameter) -> IdResponse:
    StudyRepository(get_request_context().services.records, study_id).delete_study()
    return IdResponse(id=study_id)


@router.route(
    "GET",
    "/v1/study/answers.csv",
    access="read",
    summary="Export a study's answers",
    response="text/csv",
    redirect=_TOO_LARGE,
)
def export_answers(
    study_id: StudyIdParameter, redirect: RedirectParameter = True
) -> Response[object]:
    return _build_download(exports.export_answers, study_id, "answers.csv", redirect=redirect)


@router.route(
    "GET",
    "/v1/study/clicks.csv",
    access="read",
    summary="Export an attention study's clicks",
    response="text/csv",
    redirect=_TOO_LARGE,
)
def export_clicks(
    study_id: StudyIdParameter, redirect: RedirectParameter = True
) -> Response[object]:
    return _build_download(exports.export_clicks, study_id, "clicks.csv", redirect=redirect)


@router.route(
    "GET",
    "/v1/study/dataset.zip",
    access="read",
    summary="Export clicks or ratings with their images, for training",
    response="application/zip",
    redirect=_TOO_LARGE,
)
def export_dataset(
    study_id: StudyIdParameter, redirect: RedirectParameter = True
) -> Response[object]:
    return _build_download(exports.export_dataset, study_id, "dataset.zip", redirect=redirect)


def _build_download(
    export: Callable[[Services, str], bytes], study_id: str, name: str, *, redirect: bool
) -> Response[object]:
    platform = get_request_context().platform
    data = export(platform.services, study_id)
    extension = name.rpartition(".")[2]
    if len(data) <= platform.max_response_bytes:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(200, _MEDIA_TYPES[extension], data, headers)
    url = platform.store_temporary_response(data, extension)
    if redirect:
        return Response(303, "text/plain", b"", {"Location": url})
    return Response(200, "application/json", {"url": url})
