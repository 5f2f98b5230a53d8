"""What differs on AWS: credentials, upload forms, the render queue and the response limit."""

import json
from base64 import b64decode, b64encode

import httpx
import numpy as np
import pytest
from PIL import Image

from keepsight.errors import InferenceError, NotFoundError, StorageFullError
from keepsight.services import results
from keepsight.services.credentials import Caller, Credentials
from keepsight.storage.aws import get_client
from keepsight.thumbor.signing import sign_path
from keepsight_functions.aws.environment import get_environment
from keepsight_functions.aws.platform import get_aws_platform
from keepsight_functions.handlers import api, image_urls
from keepsight_functions.http.resolver import Routes
from keepsight_functions.http.router import ApiRouter
from tests.support.aws import CONTEXT, create_unique_name
from tests.support.images import create_jpeg, encode_image, open_image

LAMBDA_RESPONSE_LIMIT = 6 * 2**20
# The POST routes that store nothing.
READ_ONLY_POSTS = {"analyse", "render", "appeal", "suggest", "image/previews", "image/urls"}
READ_ONLY_POSTS |= {"canvas/previews", "canvas/appeal", "canvas/proposals"}


@pytest.fixture
def services(function, monkeypatch):
    credentials = Credentials(signing_keys=["new", "old"])
    for access in ("read", "write"):
        credentials.add_api_key(Caller(name=access, access=access), f"{access}-key")
    secret = create_unique_name("keys")
    get_client("secretsmanager").create_secret(
        Name=secret, SecretString=credentials.model_dump_json()
    )
    queue = get_client("sqs").create_queue(QueueName=create_unique_name("queue"))
    monkeypatch.setenv("KEEPSIGHT_SECRET", secret)
    monkeypatch.setenv("KEEPSIGHT_UPLOAD_QUEUE", queue["QueueUrl"])
    get_environment.cache_clear()
    get_aws_platform.cache_clear()
    function.sources.write({"a.jpg": create_jpeg()})
    return function


def build_event(method, path, secret=None, body=None, editor=None, **query):
    return {
        "version": "2.0",
        "rawPath": path,
        "queryStringParameters": query or None,
        "headers": {"authorization": f"Bearer {secret}"} if secret else {},
        "requestContext": {
            "stage": "$default",
            "http": {"method": method},
            "authorizer": editor and {"jwt": {"claims": {"sub": editor}}},
        },
        "body": b64encode(b"" if body is None else json.dumps(body).encode()).decode(),
        "isBase64Encoded": True,
    }


def send_request(method, path, secret="write-key", handler=api.handler, **options):
    response = handler(build_event(method, path, secret, **options), CONTEXT)
    assert len(json.dumps(response)) < LAMBDA_RESPONSE_LIMIT
    body = response["body"]
    content = b64decode(body) if response["isBase64Encoded"] else body.encode()
    return httpx.Response(response["statusCode"], headers=response["headers"], content=content)


def iter_operations():
    for path, operations in send_request("GET", "/openapi.json", None).json()["paths"].items():
        for method, operation in operations.items():
            if operation["x-access"] != "public":
                yield method.upper(), path


def test_every_route_needs_a_key_unless_it_is_declared_public(services):
    statuses = [
        send_request(method, prefix + path, secret, key="a.jpg").status_code
        for method, path in iter_operations()
        for prefix in ("", "/editor")
        for secret in (None, "wrong")
    ]
    assert len(statuses) > 80 and set(statuses) == {401}


def test_a_read_only_key_is_refused_on_exactly_the_routes_that_store(services):
    for method, path in iter_operations():
        is_read_only = method == "GET" or path.removeprefix("/v1/") in READ_ONLY_POSTS
        status = send_request(method, path, "read-key", key="missing.jpg").status_code
        assert (status != 403) == is_read_only, (method, path)


def test_a_public_route_needs_no_key_and_an_undeclared_route_is_never_served(services):
    router = ApiRouter()

    @router.route("GET", "/v1/public", access="public", summary="Public", response=list[str])
    def get_public() -> list[str]:
        return ["public"]

    router.powertools_router.get("/v1/undeclared")(lambda: ["secret"])
    routes = Routes([router])
    response = routes.dispatch(get_aws_platform(), build_event("GET", "/v1/public"))
    assert json.loads(response["body"]) == ["public"]
    with pytest.raises(NotFoundError):
        routes.dispatch(get_aws_platform(), build_event("GET", "/v1/undeclared", "write-key"))


def test_each_editor_has_a_rating_of_their_own(services, samples):
    services.sources.write({"icon.png": (samples / "icon.png").read_bytes()})
    send_request("POST", "/v1/image/render", key="icon.png")
    ratings = {"17": 2, "18": 5}
    for editor, stars in ratings.items():
        options = {"editor": editor, "key": "icon.png", "body": {"stars": stars}}
        assert send_request("PUT", "/editor/v1/image/rating", "a.b.c", **options).is_success
    for editor, stars in ratings.items():
        (icon,) = send_request("GET", "/editor/v1/icons", "a.b.c", editor=editor).json()["icons"]
        assert icon["stars"] == stars


def test_s3_enforces_an_upload_forms_limit_and_keeps_its_caption(services):
    request = {"key": "b c.jpg", "max_bytes": 9000, "caption": "Café"}
    form = send_request("POST", "/v1/uploads", body=request).json()
    assert send_request("POST", "/v1/uploads", body=request).status_code == 409
    for data, status in ((bytes(9001), 400), (create_jpeg(), 204)):
        response = httpx.post(form["url"], data=form["fields"], files={"file": data})
        assert response.status_code == status
    assert send_request("GET", "/v1/image", key="b c.jpg").json()["status"] == "pending"
    manifest = send_request("POST", "/v1/image/render", key="b c.jpg").json()["manifest"]
    assert manifest["description"]["caption"] == "Café"
    assert send_request("DELETE", "/v1/image/source", key="b c.jpg").is_success
    assert send_request("POST", "/v1/uploads", body=request).is_success


def test_a_result_too_large_for_a_response_is_redirected_to(services):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (1300, 1300, 3), np.uint8))
    services.sources.write({"noise.png": encode_image(noise, compress_level=0)})
    response = send_request("POST", "/v1/render", key="noise.png", size="1300x", format="png")
    assert response.status_code == 303
    assert open_image(httpx.get(response.headers["location"]).content).size == (1300, 1300)
    signed_path = sign_path("1300x0/filters:format(png)/noise.png", "old")
    response = send_request("GET", signed_path, handler=image_urls.handler)
    assert response.status_code == 302
    assert services.results.stat(response.headers["location"].removeprefix("/results/")).size > 5e6


def test_a_choice_is_kept_and_queued_while_inference_is_down(services, monkeypatch):
    def raise_inference_error(*_):
        raise InferenceError("Triton at 10.0.0.1 failed")

    monkeypatch.setattr(services.runtime, "run", raise_inference_error)
    monkeypatch.setattr(results, "FALLBACK_DELAY_SECONDS", 0)
    response = send_request("PUT", "/v1/image/choice", body={"kind": "icon"}, key="a.jpg")
    assert response.json()["status"] == "pending"
    messages = get_client("sqs").receive_message(QueueUrl=get_environment().upload_queue)
    assert "a.jpg" in messages["Messages"][0]["Body"]
    response = send_request("POST", "/v1/analyse", key="a.jpg")
    assert response.status_code == 503 and "10.0.0.1" not in response.text


def test_a_full_disk_is_reported_as_such_without_its_path(services, monkeypatch):
    def raise_storage_full(_):
        raise StorageFullError("/srv/results: No space left on device")

    monkeypatch.setattr(services.results, "write", raise_storage_full)
    response = send_request("POST", "/v1/image/render", key="a.jpg")
    assert (response.status_code, response.json()["error"]["code"]) == (507, "storage_full")
    assert "disk is full" in response.text and "/srv" not in response.text
