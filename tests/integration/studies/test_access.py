"""Links, participants, limits and deletion, which both types of study share."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import get_args

import pytest

from keepsight.errors import RateLimitedError
from keepsight.storage.dynamodb import DynamoDbRecordStore
from keepsight.storage.rate_limits import RateLimit, acquire_token
from keepsight.storage.record_store import Shelf, iter_records
from keepsight.storage.sqlite import SqliteRecordStore
from keepsight.studies.records import MAX_ANSWERS, MAX_ICONS, MAX_PARTICIPANTS
from keepsight.studies.repository import StudyRepository
from tests.support.aws import create_table
from tests.support.studies import Study, get_error, read_csv

READ_KEY = {"Authorization": "Bearer read-key"}


def freeze_time(monkeypatch, offset_seconds=0):
    now = time.time() + offset_seconds
    for module in ("storage.rate_limits", "studies.records", "services.studies.management"):
        monkeypatch.setattr(f"keepsight.{module}.time", type("Clock", (), {"time": lambda: now}))


def test_a_link_reaches_only_its_own_study(send):
    study = Study(send)
    other_study = Study(send)
    other_item = other_study.add_icon()
    participant = study.join()
    other_study.join()
    assert participant.list_item_ids() == []
    assert get_error(participant.guess(other_item, 0)) == (404, "not_found")
    intruder = replace(participant, link_token=other_study.link_token)
    assert get_error(intruder.guess(other_item, 0)) == (403, "forbidden")
    for link_token in (study.id, f"{study.id}.{'0' * 32}", f"{other_study.id}.é", ".", "x"):
        response = replace(participant, link_token=link_token).call("GET", "study")
        assert get_error(response) == (404, "not_found")
    headers = {"Authorization": f"Bearer {study.link_token}"}
    assert send("GET", "/v1/study", params={"id": study.id}, headers=headers).status_code == 401
    (listed, _) = send("GET", "/v1/studies", headers=READ_KEY).json()["studies"]
    assert (listed["id"], listed["link"]) == (other_study.id, None)


def test_an_expired_link_stays_invalid_when_the_study_is_reopened(send, monkeypatch):
    study = Study(send, lifetime_days=1)
    item = study.add_icon()
    participant = study.join()
    assert study.call("PUT", "/lifetime", {"lifetime_days": 2}).json()["link"] == study.info["link"]
    freeze_time(monkeypatch, 2 * 86_400 + 1)
    for method, path in (("GET", "study"), ("POST", "participants"), ("GET", "progress")):
        assert get_error(participant.call(method, path)) == (410, "study_closed")
    assert get_error(participant.guess(item, 0)) == (410, "study_closed")
    link = study.call("PUT", "/lifetime", {"lifetime_days": 1}).json()["link"]
    assert get_error(participant.guess(item, 0)) == (404, "not_found")
    assert replace(participant, link_token=link.partition("#")[2]).guess(item, 0).is_success
    assert not study.call("PUT", "/lifetime", {"lifetime_days": 0}).json()["is_open"]


def test_one_of_several_concurrent_answers_is_stored(send):
    study = Study(send)
    item = study.add_icon()
    with ThreadPoolExecutor(6) as pool:
        participants = list(pool.map(lambda _: study.join(), range(3)))
        statuses = pool.map(lambda each: each.guess(item, 0).status_code, participants * 3)
        assert sorted(statuses) == [200] * 3 + [409] * 6
    assert study.call("GET").json()["answer_count"] == 3
    assert study.call("GET", "/icons").json()["icons"][0]["right_count"] == 3
    rows = read_csv(study.call("GET", "/answers.csv").content)
    assert sorted(row["participant"] for row in rows) == ["1", "2", "3"]


def test_a_participant_is_rate_limited_without_affecting_others(send, monkeypatch):
    study = Study(send)
    item = study.add_icon()
    participant = study.join()
    freeze_time(monkeypatch)
    responses = [participant.guess(item, 0) for _ in range(21)]
    assert [each.status_code for each in responses] == [200] + [409] * 19 + [429]
    assert responses[-1].headers["Retry-After"] == "1"
    assert study.join().guess(item, 0).is_success
    freeze_time(monkeypatch, 1)
    assert participant.rate(item, 3).is_success


@pytest.mark.parametrize("store", ["sqlite", "dynamodb"])
def test_a_rate_limit_holds_across_connections(store, request, tmp_path, monkeypatch):
    if store == "dynamodb":
        request.getfixturevalue("aws")
        table = create_table()
        stores = [DynamoDbRecordStore(table) for _ in range(4)]
    else:
        stores = [SqliteRecordStore(tmp_path / "records.sqlite") for _ in range(4)]
    freeze_time(monkeypatch)
    limit = RateLimit("test", burst=7, per_second=1)
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(acquire_token, each, limit, "a", "a") for each in stores * 4]
    errors = [type(each.exception()) for each in futures if each.exception()]
    assert errors == [RateLimitedError] * 9


def test_a_full_study_stores_nothing_more(send, services):
    study = Study(send)
    item = study.add_icon()
    participant = study.join()
    counts = {
        "participant_count": MAX_PARTICIPANTS,
        "answer_count": MAX_ANSWERS,
        "item_count": MAX_ICONS,
    }
    repository = StudyRepository(services.records, study.id)
    repository.update_study(lambda stored: stored.model_copy(update=counts))
    assert get_error(participant.call("POST", "participants")) == (409, "study_full")
    assert get_error(participant.guess(item, 0)) == (409, "study_full")
    assert get_error(participant.submit_drawing()) == (409, "study_full")
    assert (len(repository.list_items()), repository.list_answers()) == (1, [])
    assert participant.get_progress()["remaining_drawing_count"] == 5
    study.call("DELETE", "/icon", item=item)
    assert participant.submit_drawing().is_success


def test_deleting_a_study_deletes_its_records_and_no_others(send, services):
    def list_keys():
        return {
            (shelf, record.key)
            for shelf in get_args(Shelf)
            for record in iter_records(services.records, shelf)
        }

    def run_study():
        study = Study(send)
        participant = study.join()
        participant.guess(study.add_icon(), 0).raise_for_status()
        participant.submit_drawing().raise_for_status()
        return study

    run_study()
    expected_keys = list_keys()
    run_study().call("DELETE")
    assert list_keys() == expected_keys


def test_an_export_over_the_response_limit_is_stored(send, platform):
    study = Study(send)
    platform.max_response_bytes = 10
    platform.store_temporary_response = lambda data, extension: f"https://s3.example/a.{extension}"
    response = send("GET", "/v1/study/answers.csv", params={"id": study.id})
    assert (response.status_code, response.headers["Location"]) == (303, "https://s3.example/a.csv")
    response = study.call("GET", "/dataset.zip", redirect="false")
    assert response.json() == {"url": "https://s3.example/a.zip"}


def test_an_invalid_study_is_refused_with_its_cause(send):
    causes = {
        "needs `keys`": {"type": "attention"},
        "missing.png: there is no such image": {"type": "attention", "keys": ["missing.png"]},
        "repeats a concept": {"type": "icons", "triplets": [["Lead", "lead ", "Rule"]]},
        "at least 3 items": {"type": "icons", "triplets": [["Lead", "Rule"]]},
        "lifetime_days": {"type": "icons", "triplets": [list("abc")], "lifetime_days": 91},
    }
    for cause, fields in causes.items():
        response = send("POST", "/v1/studies", json={"title": "Invalid", **fields})
        assert cause in response.json()["error"]["message"]
    assert send("GET", "/v1/studies").json() == {"studies": []}
