"""The canvas's routes on both record stores, through the Lambda event format."""

import json
from base64 import b64decode
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from keepsight import Settings
from keepsight.services.container import Services
from keepsight.storage.dynamodb import DynamoDbRecordStore
from keepsight.storage.filesystem import FileSystemStore
from keepsight.storage.record_store import iter_records
from keepsight.storage.sqlite import SqliteRecordStore
from keepsight_functions.http.app import handle_api_request
from keepsight_functions.http.responses import handle_errors
from tests.integration.test_api_function import LAMBDA_RESPONSE_LIMIT, build_event
from tests.support.aws import create_table
from tests.support.canvas import (
    build_design,
    build_icon_canvas,
    build_png_url,
    build_shape,
    build_text,
)

DYNAMODB_ITEM_LIMIT = 400_000
CANVAS_ID = "a" * 16
IMAGE_ID = "b" * 16
IMAGE = {"type": "image", "image": IMAGE_ID, "x": 50, "y": 50, "width": 100, "height": 100}
SMALL_IMAGE_URL = build_png_url(Image.new("RGB", (9, 6), "teal"))
STAR = build_shape("star", 256, 256, 300, 300, "red")
on_both_stores = pytest.mark.parametrize("services", ["sqlite", "dynamodb"], indirect=True)


@pytest.fixture
def services(request, tmp_path, keepsight):
    store = FileSystemStore(tmp_path)
    records = SqliteRecordStore(tmp_path / "records.sqlite")
    services = Services(store, store, records, Settings(), keepsight.runtime)
    if getattr(request, "param", None) != "dynamodb":
        return services
    request.getfixturevalue("aws")
    return replace(services, records=DynamoDbRecordStore(create_table()))


@pytest.fixture
def send(services):
    """Returns the status and the JSON body."""
    platform = SimpleNamespace(services=services, needs_credentials=False)

    def send_request(method, path, body=None, **query):
        event = build_event(method, f"/v1/{path}", body=body, **{"id": CANVAS_ID, **query})
        response = handle_errors(lambda: handle_api_request(platform, event))
        assert max(len(json.dumps(each)) for each in (event, response)) < LAMBDA_RESPONSE_LIMIT
        content = b64decode(response["body"]) if response["isBase64Encoded"] else response["body"]
        return response["statusCode"], json.loads(content)

    return send_request


@on_both_stores
def test_the_largest_image_is_stored_whole_and_deleted_with_its_last_use(send, services):
    noise = np.random.default_rng(0).integers(0, 256, (998, 998, 3), np.uint8)
    image = {"url": build_png_url(Image.fromarray(noise))}
    assert len(image["url"]) > 3_980_000
    body = {"document": build_design(IMAGE, build_text("東京 <b>", 9, 9, 20))}
    assert send("PUT", "canvas", body)[0] == 400
    assert send("PUT", "canvas/image", image, image=IMAGE_ID)[0] == 200
    revision = send("PUT", "canvas", body)[1]["revision"]
    _, canvas = send("GET", "canvas")
    assert canvas["document"]["versions"][0]["elements"][1]["text"] == "東京 <b>"
    assert canvas["image_ids"] == [IMAGE_ID]
    assert send("GET", "canvas/image", image=IMAGE_ID) == (200, image)
    sizes = [len(json.dumps(each.data)) for each in iter_records(services.records, "canvas_images")]
    assert max(sizes) < DYNAMODB_ITEM_LIMIT - 1000
    assert send("PUT", "canvas", {"document": build_design(), "revision": revision})[0] == 200
    assert list(iter_records(services.records, "canvas_images")) == []


@on_both_stores
def test_an_outdated_save_changes_nothing_and_a_deletion_leaves_nothing(send, services):
    for image_id in (IMAGE_ID, "c" * 16):  # the second is of a save that never finished
        send("PUT", "canvas/image", {"url": SMALL_IMAGE_URL}, image=image_id)
    first = send("PUT", "canvas", {"document": build_design(IMAGE)})[1]["revision"]
    body = {"document": build_design(IMAGE, title="Second"), "revision": first}
    second = send("PUT", "canvas", body)[1]["revision"]
    for revision in ("", first):
        assert send("PUT", "canvas", {"document": build_design(), "revision": revision})[0] == 409
    assert send("GET", "canvas")[1]["title"] == "Second"
    assert send("GET", "canvas/image", image=IMAGE_ID)[0] == 200
    assert send("DELETE", "canvas")[0] == 200
    assert send("GET", "canvas")[0] == 404
    assert list(iter_records(services.records, "canvas_images")) == []
    assert send("PUT", "canvas", {"document": build_design(), "revision": second})[0] == 409


@on_both_stores
def test_the_list_is_paged_newest_first(send):
    for index in range(26):
        send("PUT", "canvas", {"document": build_design(title=f"{index}")}, id=f"{index:016x}")
    _, first = send("GET", "canvases")
    _, second = send("GET", "canvases", before=first["next"])
    titles = [each["title"] for page in (first, second) for each in page["canvases"]]
    assert (titles, second["next"]) == ([f"{index}" for index in reversed(range(26))], None)


@pytest.mark.parametrize(
    ("document", "status", "cause"),
    [
        (build_design(*[build_text("東" * 2000, 9, 9, 20)] * 40), 413, "shorten its text"),
        (build_design(STAR | {"color": '#000" onload="'}), 400, "color"),
        (build_design(*[STAR | {"id": 1, "color": "#000000"}] * 2), 400, "the same id"),
        (build_icon_canvas(STAR | {"color": "#123456"}), 400, "color"),
        (build_icon_canvas(STAR | {"x": float("nan")}), 400, "x"),
        (build_icon_canvas(*[STAR] * 41), 400, "at most 40"),
    ],
)
def test_an_invalid_document_is_refused_with_its_cause(send, document, status, cause):
    actual_status, content = send("PUT", "canvas", {"document": document})
    assert actual_status == status
    assert cause in content["error"]["message"]


@pytest.mark.parametrize(
    "url",
    [
        "/v1/images",
        "data:image/svg+xml;base64,AAAA",
        "data:image/png;base64,AAAA",
        SMALL_IMAGE_URL[:-1],
    ],
)
def test_only_a_raster_image_is_stored(send, url):
    assert send("PUT", "canvas/image", {"url": url}, image=IMAGE_ID)[0] in (400, 415)
    assert send("GET", "canvas/image", image=IMAGE_ID)[0] == 404


def test_previews_are_planned_at_the_size_of_the_design(send, samples):
    url = build_png_url(Image.open(samples / "poster.png").resize((432, 576)))
    _, previews = send("POST", "canvas/previews", {"url": url, "width": 3000, "height": 4000})
    assert [each["name"] for each in previews] == list(Settings().presets)
    for preview in previews:
        assert 576 < max(block["source"][3] for block in preview["blocks"]) <= 4000


def test_typical_needs_a_gallery_and_uses_the_saved_icons(send):
    request = {"icon": {"shapes": [STAR]}, "assistant": "typical"}
    status, content = send("POST", "canvas/proposals", request)
    assert (status, "no icons yet" in content["error"]["message"]) == (400, True)
    assert send("POST", "canvas/appeal", {"shapes": []})[0] == 400
    circle = build_shape("circle", 256, 256, 400, 400, "blue")
    send("PUT", "canvas", {"document": build_icon_canvas(circle, STAR | {"color": "yellow"})})
    _, content = send("POST", "canvas/proposals", request)
    assert content["proposals"]
    for proposal in content["proposals"]:
        score = send("POST", "canvas/appeal", proposal["icon"])[1]["score"]
        assert score == proposal["score"] >= content["min_score"]
