"""The ASGI application. It does for the routes what API Gateway, CloudFront and S3 do on AWS."""

import asyncio
import logging
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from urllib.parse import unquote

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from keepsight.domain.endpoints import PARTICIPATION_PREFIX
from keepsight.domain.naming import IMMUTABLE_CACHE_CONTROL, get_content_type, is_result
from keepsight.errors import BadRequestError, MethodNotAllowedError, NotFoundError, TooLargeError
from keepsight.services.public_manifest import RESULTS_PATH
from keepsight_cli.server import metrics
from keepsight_cli.server.access import check_api_key, check_host, check_origin
from keepsight_cli.server.admission import RenderLimiter
from keepsight_cli.server.config import ServerConfig
from keepsight_cli.server.image_urls import ImageUrlHandler
from keepsight_cli.server.platform import UPLOAD_PATH, LocalPlatform
from keepsight_cli.server.render_queue import RenderQueue
from keepsight_cli.server.responses import EncodedResponse, encode_lambda_response, encode_response
from keepsight_cli.server.webhook import parse_changed_keys
from keepsight_functions.http.app import handle_api_request
from keepsight_functions.http.responses import Event, build_error_response

_API_ROOTS = ("", "v1", "docs", "studio", "study", "openapi.json", "favicon.ico")
# The API routes that decode an image, and so need a render slot.
_RENDERING_PATHS = {
    f"/v1/{name}"
    for name in ("analyse", "appeal", "render", "image/choice", "image/previews", "image/render")
} | {"/v1/canvas/previews", "/v1/canvas/proposals", "/v1/image/importance", "/v1/study/dataset.zip"}
# These need a slot too, and authorize a request by a study's link instead of an API key.
_PUBLIC_RENDERING_PATHS = {f"{PARTICIPATION_PREFIX}/{name}" for name in ("image", "proposals")}
_READ_ONLY_POST_PATHS = {"/v1/image/previews", "/v1/image/urls"}
_FORM_OVERHEAD_BYTES = 100_000
_SMALL_BODY_BYTES = 1_000_000
_SPARE_THREAD_COUNT = 16

logger = logging.getLogger(__name__)
type _Handler = Callable[[Request], Awaitable[EncodedResponse]]


class Application:
    def __init__(
        self,
        config: ServerConfig,
        platform: LocalPlatform,
        queue: RenderQueue,
        limiter: RenderLimiter,
        image_urls: ImageUrlHandler,
    ) -> None:
        self._config = config
        self._platform = platform
        self._queue = queue
        self._limiter = limiter
        self._image_urls = image_urls
        self._executor = ThreadPoolExecutor(limiter.capacity + _SPARE_THREAD_COUNT, "request")
        self._max_body_bytes = config.settings.limits.file_megabytes * 1e6 + _FORM_OVERHEAD_BYTES
        self._large_bodies = asyncio.Semaphore(2 * config.worker_count)  # held in memory at once
        self._routes: dict[str, tuple[str, _Handler]] = {  # by the path's first segment
            **dict.fromkeys(_API_ROOTS, ("api", self._handle_api)),
            RESULTS_PATH[1:]: ("result", self._handle_result_file),
            UPLOAD_PATH[1:]: ("upload", self._handle_upload),
            "webhook": ("webhook", self._handle_webhook),
            "healthz": ("healthz", self._handle_health_check),
            "metrics": ("metrics", self._handle_metrics),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started_at = time.perf_counter()
        headers = dict(scope["headers"])
        root = scope["path"][1:].partition("/")[0]
        route, handler = self._routes.get(root, ("image_url", None))
        try:
            check_host(self._config, headers.get(b"host", b"").decode("latin-1"))
            if handler:
                response = await handler(Request(scope, receive))
            else:
                method = scope["method"]
                response = await self._image_urls.handle_request(method, scope["raw_path"], headers)
        except ClientDisconnect:
            return
        except Exception as error:
            response = encode_lambda_response(build_error_response(error))
        await response.send_to(send)
        seconds = time.perf_counter() - started_at
        metrics.get_request_timer(route, response.status).observe(seconds)
        if self._config.settings.server.access_log:
            fields = {"status": response.status, "milliseconds": round(seconds * 1000, 1)}
            logger.info(f"{scope['method']} {scope['path']} {response.status}", extra=fields)

    async def _handle_api(self, request: Request) -> EncodedResponse:
        check_origin(self._config, request)
        path = request.scope["path"]
        is_write = request.method != "GET" and path not in _READ_ONLY_POST_PATHS
        is_large = self._check_body_size(request) > _SMALL_BODY_BYTES
        if is_large or path in _RENDERING_PATHS:
            check_api_key(self._config, request)

        def call_route(event: Event) -> EncodedResponse:
            needs_slot = path in _RENDERING_PATHS or path in _PUBLIC_RENDERING_PATHS
            with self._limiter.acquire_slot() if needs_slot else nullcontext():
                return encode_lambda_response(handle_api_request(self._platform, event))

        async with self._large_bodies if is_large else nullcontext():
            event = _build_event(request, await _read_body(request, self._max_body_bytes))
            response = await self._run_in_thread(lambda: call_route(event))
        if is_write and path.startswith("/v1/image") and response.status != 401:
            self._image_urls.clear_cache()
        return response

    async def _handle_upload(self, request: Request) -> EncodedResponse:
        check_origin(self._config, request)
        if "transfer-encoding" in request.headers:
            raise BadRequestError("send a Content-Length header")
        self._check_body_size(request)
        try:
            async with request.form(max_files=1, max_fields=10) as form:  # spooled to disk
                file = form.get("file")
                if not isinstance(file, UploadFile):
                    raise BadRequestError("the form has no `file` field")
                grant = self._platform.verify_upload_policy(str(form.get("policy")))
                async with self._large_bodies:
                    data = await file.read()
                    await self._run_in_thread(lambda: self._platform.store_upload(grant, data))
        except (MultiPartException, HTTPException) as error:
            raise BadRequestError("the body is not a valid multipart form") from error
        self._image_urls.clear_cache()
        return encode_response(204, {})

    async def _handle_result_file(self, request: Request) -> EncodedResponse:
        """Serves images, whose names cannot be guessed, and never a manifest."""
        path = request.scope["raw_path"].decode(errors="replace")
        key = unquote(path.removeprefix(f"{RESULTS_PATH}/"))
        stored = None
        if is_result(key.rpartition("/")[2]):
            stored = await self._run_in_thread(lambda: self._platform.services.results.read(key))
        if not stored:
            raise NotFoundError("there is no such file")
        headers = {"Content-Type": get_content_type(key), "Cache-Control": IMMUTABLE_CACHE_CONTROL}
        return encode_response(200, headers, stored.data)

    async def _handle_webhook(self, request: Request) -> EncodedResponse:
        check_origin(self._config, request)
        check_api_key(self._config, request)
        if self._config.source.is_directory:
            raise NotFoundError("the source is a directory, which needs no webhook")
        if request.method != "POST":
            raise MethodNotAllowedError("/webhook takes only POST")
        body = await _read_body(request, _SMALL_BODY_BYTES)
        keys = parse_changed_keys(self._config.source, bytes(body))
        for key in keys:
            self._queue.enqueue_key(key, allow_removal=True)
        if keys:
            self._image_urls.clear_cache()
        return encode_response(204, {})

    async def _handle_health_check(self, _: Request) -> EncodedResponse:
        await self._run_in_thread(self._platform.check_health)
        return encode_response(200, {"Content-Type": "application/json"}, b'{"status": "ok"}')

    async def _handle_metrics(self, _: Request) -> EncodedResponse:
        body = generate_latest(metrics.REGISTRY)
        return encode_response(200, {"Content-Type": CONTENT_TYPE_LATEST}, body)

    def _check_body_size(self, request: Request) -> float:
        """Returns the declared size, which for a chunked body is the limit."""
        if "transfer-encoding" in request.headers:
            return self._max_body_bytes
        size = int(request.headers.get("content-length", 0))
        if size > self._max_body_bytes:
            raise TooLargeError("the request body is over the limit (limits.file_megabytes)")
        return size

    async def _run_in_thread[Result](self, function: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._executor, function)


async def _read_body(request: Request, max_bytes: float) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise TooLargeError(f"the request body is over the limit of {max_bytes:.0f} bytes")
    return body


def _build_event(request: Request, body: bytearray) -> Event:
    """API Gateway's payload version 2."""
    path = request.scope["raw_path"].decode(errors="replace")
    parameters = request.query_params
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": request.scope["query_string"].decode(errors="replace"),
        "queryStringParameters": {name: ",".join(parameters.getlist(name)) for name in parameters},
        "headers": dict(request.headers),
        "requestContext": {"stage": "$default", "http": {"method": request.method, "path": path}},
        "body": b64encode(body).decode() if body else None,
        "isBase64Encoded": bool(body),
    }
