"""Icon studies: adding and approving icons, and participants' guesses and ratings."""

import time
from itertools import islice

from pydantic import BaseModel, ConfigDict, Field

from keepsight.domain.icon_document import IconDocument
from keepsight.errors import BadRequestError, ForbiddenError, StudyFullError
from keepsight.services.container import Services
from keepsight.services.results import EnqueueRender
from keepsight.services.studies.images import read_source_version
from keepsight.services.studies.management import generate_id
from keepsight.services.studies.participation import ANSWER_LIMIT, Session, require_type
from keepsight.storage.rate_limits import RateLimit
from keepsight.storage.record_store import iter_records
from keepsight.studies.records import (
    MAX_ICONS,
    MAX_ICONS_PER_PARTICIPANT,
    Answer,
    ConceptIndex,
    Item,
    Participant,
    Study,
    Tally,
)
from keepsight.studies.repository import StudyRepository, check_capacity

# These requests run the appeal model: for each participant, and for the whole study.
SCORE_LIMITS = (RateLimit("score", 60, 4), RateLimit("score", 600, 30))
PROPOSAL_LIMITS = (RateLimit("proposal", 8, 0.25), RateLimit("proposal", 60, 1))
_MAX_SCANNED_ITEMS = 2000


class ConceptRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    triplet_index: int = Field(ge=0)
    concept_index: ConceptIndex = Field(description="The concept that the icon means.")


class DrawingRequest(ConceptRequest):
    icon: IconDocument


class EditorIconRequest(ConceptRequest):
    icon: IconDocument | None = None
    key: str | None = Field(None, description="A library image, in place of `icon`.")


def add_editor_icon(
    services: Services, study_id: str, request: EditorIconRequest, enqueue_render: EnqueueRender
) -> Item:
    """An editor's icon needs no approval."""
    if (request.icon is None) == (request.key is None):
        raise BadRequestError("send either `icon` or `key`")
    repository = StudyRepository(services.records, study_id)
    item = _create_item(repository.read_study(), request, request.icon)
    if request.key is not None:
        source = read_source_version(services, request.key, enqueue_render)
        item = item.model_copy(update={"source": source})
    repository.add_item(item)
    return item


def require_drawings(session: Session) -> None:
    if not session.study.accepts_drawings:
        raise ForbiddenError("this study does not accept drawings")


def submit_drawing(session: Session, request: DrawingRequest) -> None:
    """Nobody but editors sees the icon until one of them approves it."""
    require_drawings(session)
    session.limit_rate(ANSWER_LIMIT)
    number = session.participant.number
    item = _create_item(session.study, request, request.icon)

    def count_icon(participant: Participant) -> Participant:
        if participant.icon_count >= MAX_ICONS_PER_PARTICIPANT:
            raise StudyFullError(f"a participant may submit {MAX_ICONS_PER_PARTICIPANT} icons")
        return participant.model_copy(update={"icon_count": participant.icon_count + 1})

    check_capacity(session.study, "item_count", 1)  # so that a refused icon is not counted
    session.repository.update_participant(number, count_icon)
    session.repository.add_item(item.model_copy(update={"author": number, "is_approved": False}))


def _create_item(study: Study, request: ConceptRequest, drawing: IconDocument | None) -> Item:
    require_type(study, "icons")
    if request.triplet_index >= len(study.triplets):
        raise BadRequestError(
            f"triplet_index is {request.triplet_index}; expected less than {len(study.triplets)}"
        )
    if drawing and not drawing.shapes:
        raise BadRequestError("the icon has no shapes")
    return Item(
        id=generate_id(),
        created_at=time.time(),
        drawing=drawing,
        triplet_index=request.triplet_index,
        concept_index=request.concept_index,
    )


def set_approval(services: Services, study_id: str, item_id: str, *, is_approved: bool) -> Item:
    return _open_gallery(services, study_id).update_item(
        item_id, lambda item: item.model_copy(update={"is_approved": is_approved})
    )


def delete_icon(services: Services, study_id: str, item_id: str) -> None:
    _open_gallery(services, study_id).delete_item(item_id)


def list_icons(services: Services, study_id: str) -> list[Item]:
    return _open_gallery(services, study_id).list_items()


def list_approved_icons(services: Services, study_id: str | None = None) -> list[IconDocument]:
    """The approved drawings of one study or, for None, the latest of all studies."""
    records = islice(iter_records(services.records, "study_items", study_id), _MAX_SCANNED_ITEMS)
    items = (record.parse(Item) for record in records)
    drawings = (item.drawing for item in items if item.drawing and item.is_approved)
    return list(islice(drawings, MAX_ICONS))


def _open_gallery(services: Services, study_id: str) -> StudyRepository:
    repository = StudyRepository(services.records, study_id)
    require_type(repository.read_study(), "icons")
    return repository


def submit_guess(session: Session, item_id: str, guess: int) -> Item:
    """Returns the icon, whose concept the participant may now learn."""
    require_type(session.study, "icons")
    session.limit_rate(ANSWER_LIMIT)
    item = session.read_visible_item(item_id)
    number = session.participant.number
    if item.author == number:
        raise ForbiddenError("you cannot guess your own icon")
    session.repository.add_answer(Answer(participant=number, item=item.id, guess=guess))
    is_right = guess == item.concept_index
    return _add_to_tally(session, item.id, Tally(right_count=is_right, wrong_count=not is_right))


def submit_rating(session: Session, item_id: str, stars: int) -> None:
    require_type(session.study, "icons")
    session.limit_rate(ANSWER_LIMIT)
    item = session.read_visible_item(item_id)
    if item.id not in session.participant.answers:
        raise BadRequestError("guess the icon's concept before you rate it")
    session.repository.add_rating(session.participant.number, item.id, stars)
    _add_to_tally(session, item.id, Tally(rating_count=1, star_total=stars))


def _add_to_tally(session: Session, item_id: str, tally: Tally) -> Item:
    return session.repository.update_item(
        item_id, lambda item: item.model_copy(update={"tally": item.tally + tally})
    )
