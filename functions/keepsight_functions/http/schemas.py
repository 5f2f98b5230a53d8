"""Parameters and response bodies that several route modules share."""

from base64 import b64encode
from typing import Annotated, Literal, Self

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import BaseModel, Field

from keepsight.domain.kinds import Kind
from keepsight.domain.manifest import Appeal
from keepsight.domain.records import ImageRecord
from keepsight.services.public_manifest import (
    ManifestResponse,
    build_manifest_response,
    get_result_path,
)
from keepsight.services.results import ImageState, ImageStatus
from keepsight_functions.http.context import get_request_context
from keepsight_functions.http.responses import ErrorDetail

KeyParameter = Annotated[
    str, Query(description="The image's key in the uploads bucket.", min_length=1)
]
KindParameter = Annotated[Kind | None, Query(description="Overrides the classifier.")]
VersionParameter = Annotated[
    str | None,
    Query(description="As last read. The status is 409 if the source or choice has changed since."),
]


class ImageStateResponse(BaseModel):
    key: str
    status: ImageStatus
    version: str | None = None
    manifest: ManifestResponse | None = None
    error: ErrorDetail | None = None

    @classmethod
    def from_state(cls, state: ImageState) -> Self:
        origin = get_request_context().platform.results_origin
        return cls(
            key=state.key,
            status=state.status,
            version=state.version,
            manifest=state.manifest and build_manifest_response(state.manifest, origin),
            error=state.failure and ErrorDetail(**dict(state.failure)),
        )


class ImageSummary(BaseModel):
    key: str
    status: Literal["done", "failed"]
    kind: Kind | None = None
    width: int | None = None
    height: int | None = None
    preview_url: str | None = None
    main_colour: str | None = None
    appeal: Appeal | None = None
    confidence: float | None = Field(None, description="The lowest of its renditions', 0 to 1.")
    error: ErrorDetail | None = None

    @classmethod
    def from_record(cls, key: str, image: ImageRecord, **extra_fields: object) -> Self:
        origin = get_request_context().platform.results_origin
        return cls.model_validate(
            {
                **image.to_data(),
                **extra_fields,
                "key": key,
                "status": "failed" if image.error else "done",
                "preview_url": image.preview and origin + get_result_path(key, image.preview),
            }
        )


class IdResponse(BaseModel):
    id: str


def build_data_url(data: bytes, image_format: str) -> str:
    return f"data:image/{image_format};base64,{b64encode(data).decode()}"
