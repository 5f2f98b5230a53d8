"""The API function: the routes, their OpenAPI description, and the studio's static files."""

import json
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from mimetypes import guess_file_type

from aws_lambda_powertools.event_handler.openapi.models import HTTPBearer, Server

from keepsight.domain.endpoints import STUDY_PAGE_PATH
from keepsight.errors import NotFoundError
from keepsight.imaging.fonts import get_default_font_path
from keepsight_functions.http.platform import Platform
from keepsight_functions.http.resolver import Routes
from keepsight_functions.http.responses import Event, HttpResponse, build_response
from keepsight_functions.http.routes import (
    canvas,
    capabilities,
    charts,
    choices,
    icons,
    images,
    participation,
    processing,
    reviews,
    signed_urls,
    studies,
    study_results,
    uploads,
)

_ROUTE_MODULES = (
    capabilities,
    uploads,
    images,
    choices,
    reviews,
    signed_urls,
    processing,
    icons,
    canvas,
    studies,
    study_results,
    participation,
    charts,
)
routes = Routes([module.router for module in _ROUTE_MODULES])
_PAGES = {"/": "index.html", "/docs": "docs.html", STUDY_PAGE_PATH: "study.html"}
_STATIC_PREFIX = "/studio/"


def handle_api_request(platform: Platform, event: Event) -> HttpResponse:
    """Static files and the OpenAPI description contain no user data, and need no credentials."""
    path = event["rawPath"]
    if event["requestContext"]["http"]["method"] == "GET":
        if path == "/openapi.json":
            return build_response(200, build_openapi_description(), "application/json")
        if path in _PAGES or path.startswith(_STATIC_PREFIX):
            name = _PAGES.get(path) or path.removeprefix(_STATIC_PREFIX)
            return _serve_static_file(platform, name)
    return routes.dispatch(platform, event)


@cache
def build_openapi_description() -> bytes:
    schema = routes.resolver.get_openapi_json_schema(
        title="Keepsight",
        version="1",
        servers=[Server(url="/")],
        security_schemes={"key": HTTPBearer()},
        security=[{"key": []}],
    )
    description = json.loads(schema)
    for path in processing.BINARY_BODY_PATHS:  # Powertools can describe only a JSON body
        description["paths"][path]["post"]["requestBody"] = processing.BINARY_BODY_SCHEMA
    return json.dumps(description).encode()


@cache
def _index_static_files() -> dict[str, Traversable]:
    """Maps each URL path below `/studio/` to its file, so that no request names a file path."""
    swagger_directory = files("aws_lambda_powertools.event_handler.openapi.swagger_ui")
    index = {file.name: file for file in swagger_directory.iterdir() if "swagger-ui" in file.name}
    # The canvas draws with the shapes and fonts that the server renders with.
    index["canvas/primitives.json"] = files("keepsight.domain") / "primitives.json"
    index["canvas/regular.ttf"] = get_default_font_path()
    index["canvas/bold.ttf"] = get_default_font_path(is_bold=True)
    directories = [("", files("keepsight_functions") / "studio")]
    for prefix, directory in directories:
        for entry in directory.iterdir():
            if entry.is_dir():
                directories.append((f"{prefix}{entry.name}/", entry))
            else:
                index[prefix + entry.name] = entry
    return index


def _serve_static_file(platform: Platform, name: str) -> HttpResponse:
    file = _index_static_files().get(name)
    if not file:
        raise NotFoundError("there is no such file")
    policy = (
        f"default-src 'self'; img-src 'self' data: blob: {platform.results_origin}; "
        f"connect-src 'self' {platform.uploads_origin}; "
        "frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    )
    if name == "docs.html":
        policy += "; style-src 'self' 'unsafe-inline'"
    media_type = "text/javascript" if name.endswith(".js") else guess_file_type(name)[0]
    return build_response(
        200,
        file.read_bytes(),
        f"{media_type}; charset=utf-8",
        Content_Security_Policy=policy,
        Cache_Control="no-cache",
    )
