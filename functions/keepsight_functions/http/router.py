"""Declares routes: their access level and their entry in the OpenAPI description."""

from collections.abc import Callable
from typing import Any, Literal

from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from keepsight_functions.http.auth import RouteAccess
from keepsight_functions.http.responses import ErrorResponse

type HttpMethod = Literal["GET", "POST", "PUT", "DELETE"]

_ERROR_CODES = {
    400: "bad_request, bad_key, bad_settings",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    409: "conflict, already_answered, study_full",
    410: "study_closed",
    413: "too_large",
    415: "unsupported_image",
    422: "broken_image",
    429: "rate_limited",
    502: "wiki_failed",
    503: "inference_failed, storage_failed, overloaded",
    507: "storage_full",
}
_ERROR_RESPONSES: dict[int, Any] = {
    status: {"description": codes, "content": {"application/json": {"model": ErrorResponse}}}
    for status, codes in _ERROR_CODES.items()
}


class ApiRouter:
    def __init__(self) -> None:
        self.powertools_router = APIGatewayHttpRouter()
        self.access_by_route: dict[tuple[str, str], RouteAccess] = {}  # by method and path

    def route[Handler: Callable[..., Any]](
        self,
        method: HttpMethod,
        path: str,
        *,
        access: RouteAccess,
        summary: str,
        response: Any,
        description: str | None = None,
        redirect: str | None = None,
    ) -> Callable[[Handler], Handler]:
        """Registers a handler for a literal `path`; parameters go in the query or the body.

        `response` is the type of a JSON body, or the media type of any other body. `redirect`
        describes a 303 response.
        """
        is_json = not isinstance(response, str)
        content = (
            {"application/json": {"model": response}}
            if is_json
            else {response: {"schema": {"type": "string"}}}
        )
        responses: dict[int, Any] = {200: {"description": "OK", "content": content}}
        if redirect:
            responses[303] = {"description": redirect}

        def register(handler: Handler) -> Handler:
            if not is_json:
                # Powertools serializes the body as JSON if the handler declares a return type.
                del handler.__annotations__["return"]
            self.access_by_route[method, path] = access
            self.powertools_router.route(
                path,
                method,
                summary=summary,
                description=description,
                responses=responses | _ERROR_RESPONSES,
                security=[{}] if access == "public" else None,
                openapi_extensions={"x-access": access},
            )(handler)
            return handler

        return register
