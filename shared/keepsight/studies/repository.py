"""Reads and writes the records of one study."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from keepsight.domain.records import RecordModel
from keepsight.errors import AlreadyAnsweredError, ConflictError, NotFoundError, StudyFullError
from keepsight.storage.record_store import NO_TAG, Record, RecordStore, Shelf, iter_records
from keepsight.storage.updates import update_record
from keepsight.studies.records import (
    MAX_ANSWERS,
    MAX_ICONS,
    MAX_PARTICIPANTS,
    Answer,
    AnswerSummary,
    Counter,
    Item,
    Participant,
    Study,
)

MAX_CONCURRENCY = 16
_CHILD_SHELVES: tuple[Shelf, ...] = (
    "study_answers",
    "study_participants",
    "study_items",
    "rate_limits",
)
_COUNTER_LIMITS: dict[Counter, tuple[int, str]] = {
    "item_count": (MAX_ICONS, "icons"),
    "participant_count": (MAX_PARTICIPANTS, "participants"),
    "answer_count": (MAX_ANSWERS, "answers"),
}


def map_concurrently[T, R](function: Callable[[T], R], values: Iterable[T]) -> list[R]:
    """For storage calls, whose time on AWS is mostly latency."""
    with ThreadPoolExecutor(MAX_CONCURRENCY) as executor:
        return list(executor.map(function, values))


@dataclass(frozen=True)
class StudyRepository:
    """A `read_` or `update_` method raises NotFoundError if its record does not exist."""

    records: RecordStore
    study_id: str

    def create_study(self, study: Study, items: Iterable[Item]) -> None:
        """The study is written first, so that a failure leaves no record that cannot be deleted."""
        self.records.put("studies", self.study_id, study.to_data(), expected_revision="")
        map_concurrently(self._put_item, items)

    def read_study(self) -> Study:
        return _require_record(self.records.get("studies", self.study_id), Study)

    def update_study(self, update: Callable[[Study], Study]) -> Study:
        return self._update("studies", self.study_id, Study, update)

    def delete_study(self) -> None:
        """The study's own record is deleted last, so that an interrupted call can be repeated."""
        self.update_study(lambda study: study.model_copy(update={"expires_at": 0}))
        keys = [
            (shelf, record.key)
            for shelf in _CHILD_SHELVES
            for record in iter_records(self.records, shelf, self.study_id)
        ]
        map_concurrently(lambda key: self.records.delete(*key), keys)
        self.records.delete("studies", self.study_id)

    def add_item(self, item: Item) -> None:
        self._change_counter("item_count", 1)
        self._put_item(item)

    def read_item(self, item_id: str) -> Item:
        return _require_record(self.records.get("study_items", self._get_key(item_id)), Item)

    def update_item(self, item_id: str, update: Callable[[Item], Item]) -> Item:
        return self._update("study_items", self._get_key(item_id), Item, update)

    def delete_item(self, item_id: str) -> None:
        record = self.records.get("study_items", self._get_key(item_id))
        if not record:
            raise NotFoundError("there is no such item")
        self.records.delete("study_items", record.key, record.revision)
        self._change_counter("item_count", -1)

    def list_items(self) -> list[Item]:
        """Oldest first. Eventually consistent."""
        # One page, because a guess changes a record's revision and would move it between pages.
        records = self.records.list_records("study_items", MAX_ICONS, self.study_id)
        return sorted((each.parse(Item) for each in records), key=lambda item: item.created_at)

    def add_participant(self, secret: str) -> Participant:
        number = self._change_counter("participant_count", 1)
        participant = Participant(number=number, secret=secret)
        key = self._get_key(number)
        self.records.put("study_participants", key, participant.to_data(), self.study_id)
        return participant

    def find_participant(self, number: str) -> Participant | None:
        record = self.records.get("study_participants", self._get_key(number))
        return record.parse(Participant) if record else None

    def update_participant(
        self, number: int, update: Callable[[Participant], Participant]
    ) -> Participant:
        return self._update("study_participants", self._get_key(number), Participant, update)

    def add_answer(self, answer: Answer) -> None:
        """Raises AlreadyAnsweredError for a participant's second answer to an item."""
        key = self._get_key(answer.participant, answer.item)
        if stored := self.records.get("study_answers", key):
            self._index_answer(stored.parse(Answer))  # the first request may have ended before this
            raise AlreadyAnsweredError("you have answered this item already")
        self._change_counter("answer_count", 1)
        try:
            self.records.put("study_answers", key, answer.to_data(), self.study_id, "")
        except ConflictError as error:
            self._change_counter("answer_count", -1)
            raise AlreadyAnsweredError("you have answered this item already") from error
        self._index_answer(answer)

    def add_rating(self, participant: int, item_id: str, stars: int) -> None:
        """Raises AlreadyAnsweredError if the participant's answer has stars."""

        def set_stars(answer: Answer) -> Answer:
            if answer.stars:
                self._index_answer(answer)
                raise AlreadyAnsweredError("you have rated this icon already")
            return answer.model_copy(update={"stars": stars})

        key = self._get_key(participant, item_id)
        self._index_answer(self._update("study_answers", key, Answer, set_stars))

    def list_answers(self) -> list[Answer]:
        """Oldest first. Eventually consistent."""
        records = iter_records(self.records, "study_answers", self.study_id)
        return [record.parse(Answer) for record in records][::-1]

    def _index_answer(self, answer: Answer) -> None:
        entry = {answer.item: AnswerSummary(guess=answer.guess, stars=answer.stars)}
        self.update_participant(
            answer.participant,
            lambda each: each.model_copy(update={"answers": each.answers | entry}),
        )

    def _change_counter(self, counter: Counter, difference: int) -> int:
        """Returns the new value. Raises StudyFullError if that would exceed the counter's limit."""

        def add_difference(study: Study) -> Study:
            check_capacity(study, counter, difference)
            return study.model_copy(update={counter: getattr(study, counter) + difference})

        return int(getattr(self.update_study(add_difference), counter))

    def _put_item(self, item: Item) -> None:
        self.records.put("study_items", self._get_key(item.id), item.to_data(), self.study_id)

    def _update[Model: RecordModel](
        self, shelf: Shelf, key: str, model: type[Model], update: Callable[[Model], Model]
    ) -> Model:
        tag = NO_TAG if shelf == "studies" else self.study_id
        return update_record(
            self.records, shelf, key, tag, lambda record: update(_require_record(record, model))
        )

    def _get_key(self, *parts: str | int) -> str:
        return "/".join(map(str, [self.study_id, *parts]))


def check_capacity(study: Study, counter: Counter, difference: int) -> None:
    limit, noun = _COUNTER_LIMITS[counter]
    if getattr(study, counter) + difference > limit:
        raise StudyFullError(f"this study has reached its limit of {limit} {noun}")


def list_studies(records: RecordStore) -> list[Study]:
    """Newest first."""
    studies = (record.parse(Study) for record in iter_records(records, "studies"))
    return sorted(studies, key=lambda study: -study.created_at)


def _require_record[Model: RecordModel](record: Record | None, model: type[Model]) -> Model:
    if not record:
        raise NotFoundError(f"there is no such {model.__name__.lower()}")
    return record.parse(model)
