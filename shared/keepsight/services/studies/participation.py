"""What the holder of a link can do in a study of either type."""

import hmac
from dataclasses import dataclass

from keepsight.domain.naming import compute_digest
from keepsight.errors import BadRequestError, ForbiddenError, NotFoundError, StudyClosedError
from keepsight.services.container import Services
from keepsight.services.studies.images import read_study_image, select_current_items
from keepsight.services.studies.management import generate_token_secret
from keepsight.storage.rate_limits import RateLimit, acquire_token
from keepsight.studies.records import Item, Participant, Study, StudyType
from keepsight.studies.repository import StudyRepository

# For each study. The bursts admit a class that starts at once.
JOIN_LIMIT = RateLimit("join", burst=120, per_second=1)
# For each participant.
LIST_LIMIT = RateLimit("list", burst=30, per_second=0.5)
IMAGE_LIMIT = RateLimit("image", burst=250, per_second=2)
ANSWER_LIMIT = RateLimit("answer", burst=20, per_second=1)


@dataclass(frozen=True)
class Session:
    """An authenticated participant of an open study."""

    services: Services
    study: Study
    participant: Participant

    @property
    def repository(self) -> StudyRepository:
        return StudyRepository(self.services.records, self.study.id)

    def limit_rate(self, limit: RateLimit, study_limit: RateLimit | None = None) -> None:
        """`limit` is the participant's own, and `study_limit` is shared by all participants."""
        study_id = self.study.id
        records = self.services.records
        acquire_token(records, limit, f"{study_id}/{self.participant.number}", study_id)
        if study_limit:
            acquire_token(records, study_limit, study_id, study_id)

    def read_visible_item(self, item_id: str) -> Item:
        item = self.repository.read_item(item_id)
        if not item.is_approved:
            raise NotFoundError("there is no such item")
        return item


def require_type(study: Study, expected_type: StudyType) -> None:
    if study.type != expected_type:
        raise BadRequestError(f"the study's type is {study.type}; expected {expected_type}")


def open_study(services: Services, link_token: str) -> Study:
    """The error is the same for an unknown study as for a wrong secret."""
    study_id, _, secret = link_token.partition(".")
    record = services.records.get("studies", study_id) if study_id else None
    study = record.parse(Study) if record else None
    if not study or not _is_same_secret(secret, study.link_secret):
        raise NotFoundError("this link is not valid")
    if not study.is_open:
        raise StudyClosedError("this study has ended")
    return study


def join_study(services: Services, link_token: str) -> str:
    """Returns the token of a new participant."""
    study = open_study(services, link_token)
    acquire_token(services.records, JOIN_LIMIT, study.id, study.id)
    repository = StudyRepository(services.records, study.id)
    participant = repository.add_participant(generate_token_secret())
    return f"{participant.number}.{participant.secret}"


def open_session(services: Services, link_token: str, participant_token: str) -> Session:
    study = open_study(services, link_token)
    number, _, secret = participant_token.partition(".")
    participant = StudyRepository(services.records, study.id).find_participant(number)
    if not participant or not _is_same_secret(secret, participant.secret):
        raise ForbiddenError("the participant token is not valid for this study")
    return Session(services, study, participant)


def list_visible_items(session: Session) -> list[Item]:
    """Each participant has an order of their own, so that early leavers cover all items."""
    session.limit_rate(LIST_LIMIT)
    items = [item for item in session.repository.list_items() if item.is_approved]
    items.sort(key=lambda item: compute_digest(session.participant.secret, item.id))
    return select_current_items(session.services, items)


def read_item_image(session: Session, item_id: str) -> bytes:
    session.limit_rate(IMAGE_LIMIT)
    item = session.read_visible_item(item_id)
    if not item.source:
        raise NotFoundError("this item is a drawing, and has no image file")
    return read_study_image(session.services, item.source, session.study.type)


def _is_same_secret(actual: str, expected: str) -> bool:
    return hmac.compare_digest(actual.encode(errors="replace"), expected.encode())
