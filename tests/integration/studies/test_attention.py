import io
from base64 import b64decode
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

from keepsight.services.image_urls import describe_url_result, prepare_url_job
from keepsight.thumbor.grammar import parse_request
from tests.support.images import encode_image, open_image
from tests.support.studies import Study, get_error, read_csv

KEY = "secret name.png"


@pytest.fixture
def study(send, add_image):
    return Study(send, keys=[add_image(KEY)])


def add_answer(study, **fields):
    participant = study.join()
    participant.click(participant.list_item_ids()[0], **fields).raise_for_status()
    return participant


def get_result(study):
    return study.call("GET", "/maps").json()["images"][0]


def decode_map(url):
    return np.asarray(open_image(b64decode(url.partition(",")[2])).convert("L"), float)


def get_crop_start(services, key=KEY):
    return services.reconciler.reconcile(key).manifest.renditions[0].columns[0][0]


def use_importance(study):
    return study.send("PUT", "/v1/image/importance", params={"key": KEY, "study": study.id})


def test_a_participant_answers_once_and_never_learns_the_key(study):
    participant = study.join()
    (item,) = participant.list_item_ids()
    image = participant.call("GET", "image", item)
    assert open_image(image.content).size == (1280, 427)
    for response in (image, participant.call("GET", "study"), participant.call("GET", "progress")):
        assert b"secret" not in response.content
        assert response.headers["Cache-Control"] == "no-store"
    for invalid in ({"x": 1.1}, {"click_count": 201}, {"seconds": 0}, {"description": " " * 20}):
        assert get_error(participant.click(item, **invalid)) == (400, "bad_request")
    assert get_error(participant.guess(item, 0)) == (400, "bad_request")
    assert participant.click(item).is_success
    assert get_error(participant.click(item, x=0.1)) == (409, "already_answered")
    assert participant.get_progress()["items"][0]["is_answered"]


def test_a_participant_sees_the_upright_first_frame_without_metadata(send, services):
    frames = [Image.new("RGB", (200, 100), color) for color in ("red", "blue")]
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "The answer", 0x013B: "The answer"})
    files = {
        "turned.jpg": encode_image(frames[0], "jpeg", exif=exif),
        "moving.gif": encode_image(frames[0], "gif", save_all=True, append_images=frames[1:]),
    }
    services.sources.write(files)
    participant = Study(send, keys=list(files)).join()
    bodies = [participant.call("GET", "image", id_).content for id_ in participant.list_item_ids()]
    images = list(map(open_image, bodies))
    assert {image.size for image in images} == {(640, 1280), (1280, 640)}
    assert all(image.n_frames == 1 and image.getpixel((9, 9))[0] > 240 for image in images)
    assert b"answer" not in b"".join(bodies)


def test_the_map_and_the_exports_leave_out_excluded_participants(study):
    assert get_result(study)["people_map_url"] is get_result(study)["correlation"] is None
    for seconds in range(18, 24):
        add_answer(study, seconds=seconds, description=f"=1+{seconds} is the sum")
    add_answer(study, x=0.1, click_count=9)
    add_answer(study, x=0.1, description="=1+18  IS the sum!")
    add_answer(study, x=0.1, click_count=200, seconds=5)
    result = get_result(study)
    assert result["included_count"] == 6
    assert result["exclusions"] == {"few_clicks": 1, "duplicate_description": 1, "click_rate": 1}
    people, model = (decode_map(result[f"{name}_map_url"]) for name in ("people", "model"))
    assert (people[:, :36].max(), people[36].argmax()) == (0, 64)
    expected_correlation = np.corrcoef(people.ravel(), model.ravel())[0, 1]
    assert result["correlation"] == pytest.approx(expected_correlation, abs=0.01)

    answers = read_csv(study.call("GET", "/answers.csv").content)
    assert answers[0]["description"] == "'=1+18 is the sum"
    assert [row["excluded"] for row in answers] == [""] * 6 + list(result["exclusions"])
    clicks = read_csv(study.call("GET", "/clicks.csv").content)
    assert {(row["image"], row["x"]) for row in clicks if not row["excluded"]} == {
        (f"./{KEY}", "0.9")
    }
    with ZipFile(io.BytesIO(study.call("GET", "/dataset.zip").content)) as archive:
        rows = read_csv(archive.read("clicks.csv"))
        assert [row["x"] for row in rows] == ["0.9"] * 72
        assert open_image(archive.read(rows[0]["image"])).size == (1280, 427)


@pytest.mark.parametrize(("x", "expected_start"), [(0.05, 0), (0.95, 200)])
def test_a_map_used_as_importance_moves_crops_until_it_is_undone(
    study, send, services, x, expected_start
):
    def get_url_start(options=""):
        request = parse_request(f"{options}40x40/smart/{KEY}", {})
        job = prepare_url_job(services, request, None)
        return describe_url_result(services, job)["thumbor"]["operations"][0]["left"], job.cache_key

    parameters = {"key": KEY}
    send("PUT", "/v1/image/choice", params=parameters, json={"alt": "Noise"})
    model_start = get_crop_start(services)
    model_url = get_url_start()
    model_map = get_result(study)["model_map_url"]
    assert get_error(use_importance(study)) == (400, "bad_request")
    add_answer(study, x=x)
    choice = use_importance(study).json()["manifest"]["choice"]
    assert choice["alt"] == "Noise"
    assert get_crop_start(services) == pytest.approx(expected_start, abs=3)
    assert get_url_start()[0] == pytest.approx(expected_start, abs=3)
    assert get_url_start("6x0:294x100/")[0] == pytest.approx(expected_start, abs=9)
    assert get_url_start()[1] != model_url[1]
    (preview,) = send(
        "POST", "/v1/image/previews", params=parameters, json={"choice": choice}
    ).json()
    assert preview["columns"][0][0] == get_crop_start(services)
    result = get_result(study)
    assert (result["applied_count"], result["model_map_url"]) == (1, model_map)

    study.call("DELETE")
    settings = services.settings.with_overrides(presets={"other": "50x50:crop"})
    assert get_crop_start(replace(services, settings=settings)) == pytest.approx(
        expected_start, abs=3
    )
    state = send("DELETE", "/v1/image/importance", params=parameters).json()
    assert state["manifest"]["choice"]["alt"] == "Noise"
    assert (get_crop_start(services), get_url_start()) == (model_start, model_url)


def test_a_replaced_source_loses_the_map_and_leaves_the_study(study, services, add_image):
    participant = add_answer(study)
    (item,) = participant.list_item_ids()
    participant.call("GET", "image", item).raise_for_status()
    use_importance(study).raise_for_status()
    add_image(KEY, seed=1)
    assert services.reconciler.reconcile(KEY).manifest.choice is None
    assert not services.results.list_object_sizes(KEY, "study.")
    assert get_error(use_importance(study)) == (409, "conflict")
    assert participant.list_item_ids() == []
    response = participant.call("GET", "image", item)
    assert response.status_code == 404 and "secret" not in response.text
    assert get_result(study)["preview_url"] is None
    assert len(read_csv(study.call("GET", "/answers.csv").content)) == 1
    clicks = read_csv(study.call("GET", "/clicks.csv").content)
    assert {row["excluded"] for row in clicks} == {"source_changed"}
