"""The deployed service. The tests share one deployment, and the last ones dismantle it."""

import csv
import io
import json
import os
import re
from zipfile import ZipFile

import httpx
import pytest
from libthumbor import CryptoURL
from PIL import Image
from playwright.sync_api import sync_playwright

from keepsight.storage.aws import get_client
from keepsight.storage.dynamodb import DynamoDbRecordStore
from keepsight.storage.record_store import iter_records
from tests.support.articles import OIL
from tests.support.aws import receive_bodies, subscribe_to_bus
from tests.support.deployment import run_deployment
from tests.support.images import create_jpeg, encode_image, open_image
from tests.support.studies import Study, build_drawing, create_wide_image, get_error, read_csv
from tests.support.tools import require_program, wait_until

# With one GPU there is no Application Auto Scaling, which the emulator lacks.
SETTINGS = """
inference.tier = "fast"
deploy = { batch_concurrency = 2, most_gpus = 1 }
rules = [
  { match = "products/*", presets = ["card", "hero"] },
  { match = "*", presets = "thumbnail" },
]

[presets]
thumbnail = "300x200"
card = { size = "80x60", densities = [1, 2], formats = ["webp", "jpeg"] }
hero = { size = "4000x2000", upscale = false, formats = "png", watermark = "brand/logo.png" }
"""
RED = (255, 0, 0)
BLUE = (0, 0, 255)


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    directory = tmp_path_factory.mktemp("deployment")
    (directory / "brand").mkdir()
    Image.new("RGB", (40, 40), RED).save(directory / "brand" / "logo.png")
    with run_deployment(directory, SETTINGS) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def signer(deployment):
    return CryptoURL(deployment.run_command("keys", "list", "--show").split()[-1])


@pytest.fixture(scope="module")
def api_keys(deployment):
    """By name. Created before the first request, since a function caches the keys for a minute."""
    options = {"site": ["--read-only"], "ada": [], "grace": []}
    return {
        name: deployment.run_command("keys", "add", name, *flags).strip()
        for name, flags in options.items()
    }


def test_deploying_states_the_cost_stores_no_key_and_leaves_nothing_to_plan(deployment, signer):
    assert re.search(r"Idle cost with triton-gpu: about \$4\d\d a month", deployment.deploy_output)
    assert "Waiting for Triton" in deployment.deploy_output
    text = "".join(
        path.read_text()
        for pattern in ("*.tfstate", "cdk.tf.json")
        for path in deployment.directory.rglob(pattern)
    )
    assert "aws_lambda_function" in text
    assert deployment.admin_key not in text
    assert signer.key.decode() not in text
    plan = deployment.plan_output
    assert plan.count("No changes.") == 2, plan[plan.find("will perform") :]


def test_a_read_only_key_cannot_write_and_editors_rate_separately(deployment, api_keys):
    key = "icons/star.png"
    parameters = {"key": key}
    deployment.uploads.write({key: encode_image(Image.new("RGB", (64, 64), BLUE))})
    deployment.wait_for_manifest(key)

    def call_api(name, method, path, **options):
        return deployment.call_api(method, path, api_keys[name], params=parameters, **options)

    assert call_api("site", "GET", "/v1/image").status_code == 200
    assert call_api("site", "PUT", "/v1/image/choice", json={"kind": "icon"}).status_code == 403
    assert call_api("site", "PUT", "/v1/image/rating", json={"stars": 1}).status_code == 403
    assert call_api("site", "DELETE", "/v1/image/source").status_code == 403
    call_api("ada", "PUT", "/v1/image/choice", json={"kind": "icon"}).raise_for_status()
    call_api("ada", "PUT", "/v1/image/rating", json={"stars": 5}).raise_for_status()
    call_api("grace", "PUT", "/v1/image/rating", json={"stars": 2}).raise_for_status()
    stars = {
        name: call_api(name, "GET", "/v1/icons").json()["icons"][0]["stars"] for name in api_keys
    }
    assert stars == {"site": None, "ada": 5, "grace": 2}
    rows = list(csv.reader(io.StringIO(call_api("site", "GET", "/v1/ratings.csv").text)))
    assert sorted(rows[1:]) == [[f"./{key}", "2"], [f"./{key}", "5"]]


def list_invalidated_paths():
    cloudfront = get_client("cloudfront")
    (distribution,) = cloudfront.list_distributions()["DistributionList"]["Items"]
    summaries = cloudfront.list_invalidations(DistributionId=distribution["Id"])["InvalidationList"]
    invalidations = [
        cloudfront.get_invalidation(DistributionId=distribution["Id"], Id=summary["Id"])
        for summary in summaries.get("Items", [])
    ]
    batches = [each["Invalidation"]["InvalidationBatch"] for each in invalidations]
    return [path for batch in batches for path in batch["Paths"]["Items"]]


def test_an_upload_is_rendered_published_edited_found_and_removed(deployment, signer, samples):
    subscriber = subscribe_to_bus("keepsight-events")
    key = "2027/oil.png"
    parameters = {"key": key}
    request = {"key": key, "title": "Crude oil prices"}
    form = deployment.call_api("POST", "/v1/uploads", json=request).json()
    assert deployment.call_api("POST", "/v1/uploads", json=request).status_code == 409
    files = {"file": (samples / "chart.png").read_bytes()}
    httpx.post(form["url"], data=form["fields"], files=files).raise_for_status()
    assert deployment.wait_for_manifest(key)["kind"] == "chart"

    event = wait_until(lambda: receive_bodies(subscriber))[0]
    assert event["detail-type"] == "Image Rendered"
    assert event["detail"]["manifest"]["renditions"][0]["url"].startswith("https://")
    listing = deployment.call_api("GET", "/v1/images?kind=chart").json()
    assert [image["key"] for image in listing["images"]] == [key]

    def suggest_charts():
        response = deployment.call_api("POST", "/v1/suggest", json={"article": OIL})
        return response.raise_for_status().json()

    (suggestion,) = wait_until(suggest_charts)
    assert suggestion["id"] == key
    assert "/thumbnail." in suggestion["thumbnail"]
    wait_until(lambda: deployment.wait_for_manifest(key).get("printed_text"))

    state = deployment.call_api(
        "PUT", "/v1/image/choice", params=parameters, json={"method": "crop"}
    ).json()
    assert state["manifest"]["renditions"][0]["method"] == "crop"
    path = signer.generate(image_url=key, width=70, height=30, smart=True)
    assert open_image(deployment.fetch_image_url(path).content).size == (70, 30)

    deployment.call_api("DELETE", "/v1/image/source", params=parameters).raise_for_status()
    wait_until(lambda: not deployment.results.list_object_sizes(key))
    wait_until(lambda: not DynamoDbRecordStore("keepsight-records").get("charts", key))
    assert set(wait_until(list_invalidated_paths)) == {f"/results/{key}/*", f"/{key}/*"}
    assert deployment.fetch_image_url(path).status_code == 404


def test_preset_options_and_rules_apply(deployment):
    key = "products/blue.png"
    deployment.uploads.write({key: encode_image(Image.new("RGB", (400, 300), BLUE))})
    renditions = deployment.wait_for_manifest(key)["renditions"]
    assert {(each["preset"], each["format"], each["width"]) for each in renditions} >= {
        ("card", image_format, width) for image_format in ("webp", "jpeg") for width in (80, 160)
    }
    assert {each["preset"] for each in renditions} == {"card", "hero"}
    (hero,) = (each for each in renditions if each["preset"] == "hero")
    image = open_image(deployment.results.read(f"{key}/{hero['path']}").data).convert("RGB")
    assert image.width == 2 * image.height <= 600
    _, max_red = image.getchannel("R").getextrema()
    assert max_red > 100  # the watermark, which exists only beside keepsight.toml


def test_thumbor_filters_apply(deployment, signer):
    colors = {"filters/a b.png": ((200, 200), BLUE), "filters/mark.png": ((20, 20), RED)}
    deployment.uploads.write(
        {key: encode_image(Image.new("RGB", *arguments)) for key, arguments in colors.items()}
    )
    filters = ["watermark(filters/mark.png,40,40,0)", "round_corner(20,0,255,0)", "format(png)"]
    path = signer.generate(image_url="filters/a%20b.png", width=100, height=100, filters=filters)
    image = open_image(deployment.fetch_image_url(path).content).convert("RGB")
    pixels = [image.getpixel(point) for point in ((0, 0), (50, 50), (50, 80))]
    assert pixels == [(0, 255, 0), RED, BLUE]


def answer_in_chromium(deployment, link):
    """The emulator's gateway has no host name that resolves, so each request is relayed to it."""

    def relay_request(route):
        request = route.request
        path = httpx.URL(request.url).raw_path.decode()
        options = {"headers": request.headers, "content": request.post_data_buffer}
        response = deployment.call_api(request.method, path, "", **options)
        route.fulfill(
            status=response.status_code, headers=dict(response.headers), body=response.content
        )

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=require_program("chromium")).new_page()
        page.set_default_timeout(180_000)
        page.route("**", relay_request)
        page.goto(deployment.emulator_url + link)
        page.get_by_role("button", name="Start").click()
        box = page.get_by_role("application").bounding_box()
        for _ in range(10):
            page.mouse.click(box["x"] + 0.95 * box["width"], box["y"] + box["height"] / 2)
        page.get_by_label("What does the image show?").fill("=Coloured noise")
        page.get_by_role("button", name="Finish").click()
        page.get_by_role("heading", name="Thank you").wait_for()


def test_studies_run_without_a_key_and_change_a_crop(deployment, signer):
    def send(method, path, is_editor, **options):
        return deployment.call_api(method, path, None if is_editor else "", **options)

    key = "studies/noise.png"
    deployment.uploads.write({key: create_wide_image()})
    deployment.wait_for_manifest(key)
    study = Study(send, keys=[key])
    answer_in_chromium(deployment, study.info["link"])
    (row,) = read_csv(study.call("GET", "/answers.csv").content)
    assert (row["description"], row["excluded"]) == ("'=Coloured noise", "")
    assert study.call("GET", "/maps").json()["images"][0]["correlation"] is not None
    parameters = {"key": key, "study": study.id}
    send("PUT", "/v1/image/importance", True, params=parameters).raise_for_status()
    path = signer.generate(image_url=key, width=50, height=50, smart=True, meta=True)
    assert deployment.fetch_image_url(path).json()["thumbor"]["operations"][0]["left"] > 190

    study = Study(send)
    author = study.join()
    assert 0 <= author.call("POST", "appeal", body=build_drawing()).json()["score"] <= 1
    author.submit_drawing(concept_index=2).raise_for_status()
    (icon,) = study.call("GET", "/icons").json()["icons"]
    study.call("PUT", "/icon/approval", item=icon["id"])
    participant = study.join()
    assert participant.guess(icon["id"], 2).json()["is_right"]
    assert get_error(participant.guess(icon["id"], 2)) == (409, "already_answered")
    participant.rate(icon["id"], 4).raise_for_status()
    with ZipFile(io.BytesIO(study.call("GET", "/dataset.zip").content)) as archive:
        assert read_csv(archive.read("ratings.csv"))[0]["rating"] == "4"
    request = {"icon": {"shapes": []}, "assistant": "random"}  # counted, and then quickly refused
    wait_until(lambda: author.call("POST", "proposals", body=request).status_code == 429, 180)
    study.call("PUT", "/lifetime", {"lifetime_days": 0})
    assert get_error(participant.call("GET", "progress")) == (410, "study_closed")
    study.call("DELETE")
    assert not list(iter_records(DynamoDbRecordStore("keepsight-records"), "study_items", study.id))


def test_a_batch_is_rendered_once(deployment):
    s3 = get_client("s3")
    bucket = deployment.uploads.name
    notifications = s3.get_bucket_notification_configuration(Bucket=bucket)["QueueConfigurations"]
    s3.put_bucket_notification_configuration(Bucket=bucket, NotificationConfiguration={})
    deployment.uploads.write(
        {f"old/{index}.jpg": create_jpeg(index) for index in range(60)}
        | {"old/bad.jpg": b"no", "old/notes.txt": b"no"}
    )
    s3.put_bucket_notification_configuration(
        Bucket=bucket, NotificationConfiguration={"QueueConfigurations": notifications}
    )
    uri = f"s3://{bucket}/old/"
    assert "61 of 62 files would be rendered" in deployment.run_command("batch", uri, "--dry-run")
    report = deployment.run_command("batch", uri, fails=True)
    assert "1 failed, 60 rendered, 1 skipped" in report
    assert "old/bad.jpg: is not a JPEG" in report
    assert "\n1 of 62 files" in deployment.run_command("batch", uri, "--dry-run")
    assert "11 current" in deployment.run_command("batch", f"{uri}1")


def test_failed_messages_are_listed_and_sent_again(deployment):
    deployment.uploads.write({"retried.jpg": create_jpeg()})
    deployment.wait_for_manifest("retried.jpg")
    deployment.call_api("DELETE", "/v1/image?key=retried.jpg").raise_for_status()
    queue_url = get_client("sqs").get_queue_url(QueueName="keepsight-backfill-failed")["QueueUrl"]
    get_client("sqs").send_message(
        QueueUrl=queue_url, MessageBody='{"run": "earlier", "key": "retried.jpg"}'
    )
    assert "retried.jpg: kept failing" in deployment.run_command("failures")
    assert "sent again" in deployment.run_command("failures", "--retry")
    deployment.wait_for_manifest("retried.jpg")
    assert "retried.jpg" not in deployment.run_command("failures")


@pytest.mark.usefixtures("api_keys")
def test_keys_can_be_listed_rotated_and_removed(deployment):
    signing_key = deployment.run_command("keys", "rotate").strip()
    deployment.run_command("keys", "remove", "ada")
    assert deployment.run_command("keys", "list", "--show").splitlines() == [
        "admin: write",
        "site: read",
        "grace: write",
        f"URL signing key: {signing_key}",
    ]


def test_the_emulator_enforces_the_roles(deployment):
    """Otherwise the tests above would not check them."""
    get_client("iam").delete_role_policy(
        RoleName="keepsight-api-us-east-1", PolicyName="keepsight-api-us-east-1"
    )
    assert deployment.call_api("GET", "/v1/images").status_code == 503


def test_destroying_keeps_images_and_choices(deployment):
    records = DynamoDbRecordStore("keepsight-records")
    deployment.uploads.write({"kept.jpg": create_jpeg()})
    records.put("choices", "kept.jpg#0", {"kind": "photo"})
    # The emulator sometimes refuses to delete an empty VPC, and Terraform then waits for it.
    (state_path,) = deployment.directory.rglob("service.tfstate")
    state = json.loads(state_path.read_bytes())
    state["resources"] = [each for each in state["resources"] if each["type"] != "aws_vpc"]
    state_path.write_text(json.dumps(state))
    deployment.run_command("destroy")
    assert not get_client("lambda").list_functions()["Functions"]
    assert deployment.uploads.stat("kept.jpg")
    assert "kept.jpg#0" in {record.key for record in iter_records(records, "choices")}


def test_a_missing_tool_is_named_before_anything_happens(run):
    process = run("deploy", env={**os.environ, "PATH": ""}, fails=True)
    assert "needs Terraform or OpenTofu on the PATH and Node.js" in process.stderr
