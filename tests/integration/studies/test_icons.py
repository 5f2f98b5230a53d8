import io
from zipfile import ZipFile

import pytest

from keepsight.appeal.ratings import read_ratings
from tests.support.studies import Study, build_drawing, get_error, read_csv


@pytest.fixture
def study(send):
    return Study(send)


def test_the_concept_is_revealed_only_by_a_guess(study, add_image):
    items = [study.add_icon(concept_index) for concept_index in range(3)]
    library_item = study.add_icon(2, key=add_image("dominate.png"))
    for guess in (0, 1):
        study.join().guess(items[0], guess).raise_for_status()
    participant = study.join()
    progress = participant.get_progress()
    views = {item.pop("id"): item for item in progress["items"]}
    assert views[items[0]] == views[items[1]] == views[items[2]]
    assert "dominate" not in str(progress).lower()
    assert progress["leaderboard"] == [
        {"id": items[0], "right_count": 1, "wrong_count": 1, "ambiguity": 1 / 3}
    ]
    assert participant.call("GET", "image", library_item).headers["Content-Type"] == "image/webp"
    assert get_error(participant.rate(items[1], 5)) == (400, "bad_request")
    assert participant.guess(items[1], 2).json() == {"is_right": False, "concept_index": 1}
    assert participant.guess(items[2], 2).json() == {"is_right": True, "concept_index": 2}
    assert get_error(participant.guess(items[1], 1)) == (409, "already_answered")
    assert get_error(participant.rate(items[1], 6)) == (400, "bad_request")
    assert participant.rate(items[1], 4).is_success
    assert get_error(participant.rate(items[1], 5)) == (409, "already_answered")
    views = {item["id"]: item for item in participant.get_progress()["items"]}
    assert [views[item]["concept_index"] for item in items] == [None, 1, 2]
    assert (views[items[1]]["guess"], views[items[1]]["stars"]) == (2, 4)


def test_a_drawing_shows_only_while_it_is_approved(study):
    author = study.join()
    other = study.join()
    author.submit_drawing(concept_index=1, triplet_index=1).raise_for_status()
    (icon,) = study.call("GET", "/icons").json()["icons"]
    assert (icon["is_approved"], icon["author"]) == (False, 1)
    assert other.list_item_ids() == []
    assert get_error(other.guess(icon["id"], 0)) == (404, "not_found")
    study.call("PUT", "/icon/approval", item=icon["id"])
    assert get_error(author.guess(icon["id"], 1)) == (403, "forbidden")
    assert other.guess(icon["id"], 1).json()["is_right"]
    study.call("DELETE", "/icon/approval", item=icon["id"])
    assert other.list_item_ids() == []


def test_drawings_are_validated_and_limited(study, send):
    participant = study.join()
    assert get_error(participant.submit_drawing(triplet_index=2)) == (400, "bad_request")
    assert get_error(participant.submit_drawing(icon={"shapes": []})) == (400, "bad_request")
    assert [participant.submit_drawing().status_code for _ in range(6)] == [200] * 5 + [409]
    assert 0 <= participant.call("POST", "appeal", body=build_drawing()).json()["score"] <= 1
    participant = Study(send, accepts_drawings=False).join()
    assert get_error(participant.submit_drawing()) == (403, "forbidden")
    assert get_error(participant.call("POST", "appeal", body=build_drawing())) == (403, "forbidden")


def test_ratings_are_exported_as_the_training_command_reads_them(study, send, add_image, tmp_path):
    drawn_item = study.add_icon()
    library_item = study.add_icon(key=add_image("logo.png"))
    unrated_item = study.add_icon()
    for stars in (2, 5):
        participant = study.join()
        for item in (drawn_item, library_item, unrated_item):
            participant.guess(item, 1).raise_for_status()
        participant.rate(drawn_item, stars).raise_for_status()
        participant.rate(library_item, 1).raise_for_status()
    with ZipFile(io.BytesIO(study.call("GET", "/dataset.zip").content)) as archive:
        archive.extractall(tmp_path / "dataset")
    ratings = read_ratings(tmp_path / "dataset" / "ratings.csv")
    assert {each.path.suffix: each.rating for each in ratings} == {".svg": 3.5, ".webp": 1}
    expected_rows = [{"path": "./logo.png", "rating": "1"}] * 2
    assert read_csv(send("GET", "/v1/ratings.csv").content) == expected_rows
    assert study.call("GET", "/icons").json()["icons"][0]["mean_rating"] == 3.5
    rows = read_csv(study.call("GET", "/answers.csv").content)
    assert {(row["concept"], row["guess"], row["is_right"]) for row in rows} == {
        ("Lead", "Govern", "0")
    }
    add_image("logo.png", seed=1)
    assert read_csv(send("GET", "/v1/ratings.csv").content) == []
