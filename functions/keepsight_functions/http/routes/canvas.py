"""Routes of the studio's canvas: saved documents, live previews and the icon assistants."""

from base64 import b64decode
from datetime import datetime
from typing import Annotated, Literal, Self

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import BaseModel, Field

from keepsight.domain.canvas_document import (
    ID_PATTERN,
    MAX_DESIGN_SIDE,
    CanvasDocument,
    list_image_ids,
)
from keepsight.domain.icon_document import DocumentModel, IconDocument
from keepsight.domain.manifest import Appeal
from keepsight.services import canvases, icon_authoring
from keepsight.services.icon_authoring import ProposalList, ProposalRequest
from keepsight.services.previews import preview_design
from keepsight.services.studies.gallery import list_approved_icons
from keepsight_functions.http.context import get_request_context
from keepsight_functions.http.router import ApiRouter
from keepsight_functions.http.routes.choices import PreviewResponse
from keepsight_functions.http.schemas import IdResponse, build_data_url

router = ApiRouter()
PAGE_SIZE = 24
MAX_THUMBNAIL_URL_LENGTH = 60_000
_DIGIT = "[A-Za-z0-9+/]"
_DATA_URL_PATTERN = (
    f"^data:image/(png|jpeg|webp);base64,({_DIGIT}{{4}})*({_DIGIT}{{3}}=|{_DIGIT}{{2}}==)?$"
)

CanvasIdParameter = Annotated[
    str, Query(alias="id", pattern=ID_PATTERN, description="16 hexadecimal digits of your choice.")
]
ImageIdParameter = Annotated[str, Query(alias="image", pattern=ID_PATTERN)]


class CanvasImage(DocumentModel):
    url: str = Field(
        max_length=canvases.MAX_IMAGE_URL_LENGTH,
        pattern=_DATA_URL_PATTERN,
        description="A data URL of a PNG, JPEG or WebP image of up to 3 MB.",
    )

    def decode_bytes(self) -> bytes:
        return b64decode(self.url.partition(",")[2])


class DesignPreviewRequest(CanvasImage):
    width: int = Field(ge=1, le=MAX_DESIGN_SIDE, description="Of the design, not of its image.")
    height: int = Field(ge=1, le=MAX_DESIGN_SIDE)


class SaveCanvasRequest(DocumentModel):
    document: CanvasDocument
    thumbnail_url: str | None = Field(
        None, max_length=MAX_THUMBNAIL_URL_LENGTH, pattern=_DATA_URL_PATTERN
    )
    revision: str = Field(
        "",
        max_length=64,
        description="As last read; empty for a new canvas. The status is 409 if it has changed.",
    )


class CanvasSummary(BaseModel):
    id: str
    revision: str
    mode: Literal["design", "icon"]
    title: str
    saved_at: datetime
    thumbnail_url: str | None

    @classmethod
    def from_canvas(cls, canvas: canvases.SavedCanvas, **extra_fields: object) -> Self:
        return cls.model_validate(
            {
                "id": canvas.id,
                "revision": canvas.revision,
                "mode": canvas.content.document.mode,
                "title": canvas.content.document.title,
                "saved_at": canvas.content.saved_at,
                "thumbnail_url": canvas.content.thumbnail_url,
                **extra_fields,
            }
        )


class CanvasResponse(CanvasSummary):
    document: CanvasDocument
    image_ids: list[str]


class CanvasListResponse(BaseModel):
    canvases: list[CanvasSummary]
    next: str | None = Field(description="Pass it as `before` for the next page.")


@router.route(
    "GET",
    "/v1/canvases",
    access="read",
    summary="List canvases, the most recently saved first",
    response=CanvasListResponse,
)
def list_canvases(
    before: Annotated[str | None, Query(pattern="^[0-9a-f]{1,64}$")] = None,
) -> CanvasListResponse:
    found = canvases.list_canvases(get_request_context().services.records, PAGE_SIZE + 1, before)
    return CanvasListResponse(
        canvases=[CanvasSummary.from_canvas(each) for each in found[:PAGE_SIZE]],
        next=found[PAGE_SIZE - 1].revision if len(found) > PAGE_SIZE else None,
    )


@router.route("GET", "/v1/canvas", access="read", summary="Read a canvas", response=CanvasResponse)
def read_canvas(canvas_id: CanvasIdParameter) -> CanvasResponse:
    canvas = canvases.read_canvas(get_request_context().services.records, canvas_id)
    document = canvas.content.document
    image_ids = sorted(list_image_ids(document))
    return CanvasResponse.from_canvas(canvas, document=document, image_ids=image_ids)


@router.route("PUT", "/v1/canvas", access="write", summary="Save a canvas", response=CanvasSummary)
def save_canvas(canvas_id: CanvasIdParameter, request: SaveCanvasRequest) -> CanvasSummary:
    records = get_request_context().services.records
    canvas = canvases.save_canvas(
        records, canvas_id, request.document, request.thumbnail_url, request.revision
    )
    return CanvasSummary.from_canvas(canvas)


@router.route(
    "DELETE",
    "/v1/canvas",
    access="write",
    summary="Delete a canvas and its images",
    response=IdResponse,
)
def delete_canvas(canvas_id: CanvasIdParameter) -> IdResponse:
    canvases.delete_canvas(get_request_context().services.records, canvas_id)
    return IdResponse(id=canvas_id)


@router.route(
    "GET", "/v1/canvas/image", access="read", summary="Read a canvas's image", response=CanvasImage
)
def read_canvas_image(canvas_id: CanvasIdParameter, image_id: ImageIdParameter) -> CanvasImage:
    records = get_request_context().services.records
    return CanvasImage(url=canvases.read_image(records, canvas_id, image_id))


@router.route(
    "PUT",
    "/v1/canvas/image",
    access="write",
    summary="Store an image, before saving the canvas that uses it",
    response=IdResponse,
)
def store_canvas_image(
    canvas_id: CanvasIdParameter, image_id: ImageIdParameter, request: CanvasImage
) -> IdResponse:
    services = get_request_context().services
    services.engine.open(request.decode_bytes(), f"image {image_id}")  # raises for a broken file
    canvases.store_image(services.records, canvas_id, image_id, request.url)
    return IdResponse(id=image_id)


@router.route(
    "POST",
    "/v1/canvas/previews",
    access="read",
    summary="Preview the presets of a design, from a small image of it",
    response=list[PreviewResponse],
)
def create_design_previews(request: DesignPreviewRequest) -> list[PreviewResponse]:
    engine = get_request_context().services.engine
    return [
        PreviewResponse(
            **dict(rendition), asked=requested_method, url=build_data_url(image, rendition.format)
        )
        for rendition, requested_method, image in preview_design(
            engine, request.decode_bytes(), (request.width, request.height)
        )
    ]


@router.route(
    "POST", "/v1/canvas/appeal", access="read", summary="Score a drawn icon", response=Appeal
)
def score_drawn_icon(icon: IconDocument) -> Appeal:
    return icon_authoring.score_icon_document(get_request_context().services, icon)


@router.route(
    "POST",
    "/v1/canvas/proposals",
    access="read",
    summary="Ask an assistant for alternatives to a drawn icon",
    description="The gallery is the studies' approved icons or, without any, the saved icons.",
    response=ProposalList,
)
def create_proposals(request: ProposalRequest) -> ProposalList:
    services = get_request_context().services
    gallery = list_approved_icons(services) or canvases.list_saved_icons(services.records)
    return icon_authoring.propose_icons(services, request, gallery)
