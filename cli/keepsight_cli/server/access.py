"""Checks which hosts, pages and callers may use the server."""

from urllib.parse import urlsplit

from starlette.requests import Request

from keepsight.domain.endpoints import STUDY_PAGE_PATH, SUGGEST_PATH
from keepsight.errors import ForbiddenError, UnauthorizedError
from keepsight_cli.server.config import ServerConfig, is_loopback_host

_EXTENSION_SCHEMES = ("chrome-extension://", "moz-extension://")
_LINKED_PATHS = ("/", STUDY_PAGE_PATH)  # other sites may link to these pages


def check_host(config: ServerConfig, host: str) -> None:
    """Without an API key, a page could otherwise reach the server by DNS rebinding."""
    if config.credentials.api_keys:
        return
    try:
        hostname = urlsplit(f"//{host}").hostname
    except ValueError:
        hostname = None
    if not is_loopback_host(hostname):
        raise ForbiddenError("without an API key, the Host must be 127.0.0.1 or localhost")


def check_origin(config: ServerConfig, request: Request) -> None:
    """Refuses requests from other sites' pages. A browser extension may ask for suggestions."""
    origin = request.headers.get("origin")
    if origin and origin.startswith(_EXTENSION_SCHEMES) and request.scope["path"] == SUGGEST_PATH:
        return
    host = request.headers.get("host")
    is_foreign = origin not in (None, f"http://{host}", f"https://{host}", config.public_url)
    is_embedded = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if is_foreign or (is_embedded and request.scope["path"] not in _LINKED_PATHS):
        raise ForbiddenError("this server does not accept requests from other sites' pages")


def check_api_key(config: ServerConfig, request: Request) -> None:
    """For work that the server does before, or without, a route's own check."""
    headers = request.headers
    key = headers.get("x-api-key") or headers.get("authorization", "").rpartition(" ")[2]
    if config.credentials.api_keys and not config.credentials.find_caller(key.strip()):
        raise UnauthorizedError("send a valid API key as `Authorization: Bearer KEY`")
