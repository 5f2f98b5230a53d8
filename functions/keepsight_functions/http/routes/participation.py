"""Participants' routes. A study's link authorizes them, and they reach only that study.

The tokens are headers, because proxies log a URL's query.
"""

from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Header
from pydantic import BaseModel, Field

from keepsight.domain.endpoints import PARTICIPATION_PREFIX
from keepsight.domain.icon_document import IconDocument
from keepsight.domain.manifest import Appeal
from keepsight.services import icon_authoring
from keepsight.services.icon_authoring import ProposalList, ProposalRequest
from keepsight.services.studies import attention, gallery, participation
from keepsight.services.studies.attention import AttentionAnswerRequest
from keepsight.services.studies.gallery import DrawingRequest
from keepsight.services.studies.participation import Session
from keepsight.studies.ambiguity import compute_ambiguity, select_leaderboard
from keepsight.studies.records import MAX_ICONS_PER_PARTICIPANT, ConceptIndex, Item, Stars
from keepsight_functions.http.context import get_request_context
from keepsight_functions.http.router import ApiRouter
from keepsight_functions.http.schemas import IdResponse
from keepsight_functions.http.study_schemas import (
    GuessCounts,
    ItemIdParameter,
    StudyIntroduction,
    build_drawing_url,
)

router = ApiRouter()

LinkToken = Annotated[
    str, Header(alias="study-token", max_length=100, description="The link's fragment.")
]
ParticipantToken = Annotated[
    str, Header(alias="participant-token", max_length=100, description="From joining the study.")
]


class JoinResponse(BaseModel):
    token: str = Field(description="Send it as the header `Participant-Token`.")


class ParticipantItem(BaseModel):
    id: str
    drawing_url: str | None = Field(description="Null for a library image; fetch that by its id.")
    is_answered: bool
    is_own: bool
    triplet_index: int
    concept_index: int | None = Field(description="Null until the participant has guessed.")
    guess: int | None
    stars: int | None


class LeaderboardEntry(GuessCounts):
    id: str


class ProgressResponse(BaseModel):
    items: list[ParticipantItem]
    leaderboard: list[LeaderboardEntry]
    remaining_drawing_count: int


class GuessRequest(BaseModel):
    concept_index: ConceptIndex


class GuessResponse(BaseModel):
    is_right: bool
    concept_index: int


class StarsRequest(BaseModel):
    stars: Stars


class DrawingResponse(BaseModel):
    is_approved: bool = False


@router.route(
    "GET",
    f"{PARTICIPATION_PREFIX}/study",
    access="public",
    summary="Read the study behind a link",
    response=StudyIntroduction,
)
def read_introduction(link_token: LinkToken) -> StudyIntroduction:
    study = participation.open_study(get_request_context().services, link_token)
    return StudyIntroduction.model_validate(dict(study))


@router.route(
    "POST",
    f"{PARTICIPATION_PREFIX}/participants",
    access="public",
    summary="Join a study",
    response=JoinResponse,
)
def join_study(link_token: LinkToken) -> JoinResponse:
    return JoinResponse(token=participation.join_study(get_request_context().services, link_token))


@router.route(
    "GET",
    f"{PARTICIPATION_PREFIX}/progress",
    access="public",
    summary="List the items, the participant's answers and the leaderboard",
    response=ProgressResponse,
)
def read_progress(link_token: LinkToken, participant_token: ParticipantToken) -> ProgressResponse:
    session = _open_session(link_token, participant_token)
    items = participation.list_visible_items(session)
    allowed_count = MAX_ICONS_PER_PARTICIPANT if session.study.accepts_drawings else 0
    return ProgressResponse(
        items=[_describe_item(session, item) for item in items],
        leaderboard=[
            LeaderboardEntry(
                id=item.id,
                right_count=item.tally.right_count,
                wrong_count=item.tally.wrong_count,
                ambiguity=compute_ambiguity(item.tally),
            )
            for item in select_leaderboard(items)
        ],
        remaining_drawing_count=allowed_count - session.participant.icon_count,
    )


@router.route(
    "GET",
    f"{PARTICIPATION_PREFIX}/image",
    access="public",
    summary="Fetch an item's image",
    response="image/webp",
)
def read_item_image(
    link_token: LinkToken, participant_token: ParticipantToken, item_id: ItemIdParameter
) -> Response[bytes]:
    session = _open_session(link_token, participant_token)
    return Response(200, "image/webp", participation.read_item_image(session, item_id))


@router.route(
    "POST",
    f"{PARTICIPATION_PREFIX}/clicks",
    access="public",
    summary="Answer an image with clicks and a description",
    response=IdResponse,
)
def submit_clicks(
    link_token: LinkToken,
    participant_token: ParticipantToken,
    item_id: ItemIdParameter,
    request: AttentionAnswerRequest,
) -> IdResponse:
    attention.submit_answer(_open_session(link_token, participant_token), item_id, request)
    return IdResponse(id=item_id)


@router.route(
    "POST",
    f"{PARTICIPATION_PREFIX}/guess",
    access="public",
    summary="Guess an icon's concept",
    response=GuessResponse,
)
def submit_guess(
    link_token: LinkToken,
    participant_token: ParticipantToken,
    item_id: ItemIdParameter,
    request: GuessRequest,
) -> GuessResponse:
    session = _open_session(link_token, participant_token)
    concept_index = gallery.submit_guess(session, item_id, request.concept_index).concept_index
    return GuessResponse(
        is_right=concept_index == request.concept_index, concept_index=concept_index
    )


@router.route(
    "POST",
    f"{PARTICIPATION_PREFIX}/rating",
    access="public",
    summary="Rate an icon, after guessing it",
    response=IdResponse,
)
def submit_rating(
    link_token: LinkToken,
    participant_token: ParticipantToken,
    item_id: ItemIdParameter,
    request: StarsRequest,
) -> IdResponse:
    gallery.submit_rating(_open_session(link_token, participant_token), item_id, request.stars)
    return IdResponse(id=item_id)


@router.route(
    "POST",
    f"{PARTICIPATION_PREFIX}/drawings",
    access="public",
    summary="Submit a drawing for approval",
    response=DrawingResponse,
)
def submit_drawing(
    link_token: LinkToken, participant_token: ParticipantToken, request: DrawingRequest
) -> DrawingResponse:
    gallery.submit_drawing(_open_session(link_token, participant_token), request)
    return DrawingResponse()


@router.route(
    "POST",
    f"{PARTICIPATION_PREFIX}/appeal",
    access="public",
    summary="Score a participant's drawing",
    response=Appeal,
)
def score_drawing(
    link_token: LinkToken, participant_token: ParticipantToken, icon: IconDocument
) -> Appeal:
    session = _open_session(link_token, participant_token)
    gallery.require_drawings(session)
    session.limit_rate(*gallery.SCORE_LIMITS)
    return icon_authoring.score_icon_document(session.services, icon)


@router.route(
    "POST",
    f"{PARTICIPATION_PREFIX}/proposals",
    access="public",
    summary="Ask an assistant for alternatives to a participant's drawing",
    response=ProposalList,
)
def propose_drawings(
    link_token: LinkToken, participant_token: ParticipantToken, request: ProposalRequest
) -> ProposalList:
    session = _open_session(link_token, participant_token)
    gallery.require_drawings(session)
    session.limit_rate(*gallery.PROPOSAL_LIMITS)
    icons = gallery.list_approved_icons(session.services, session.study.id)
    return icon_authoring.propose_icons(session.services, request, icons)


def _open_session(link_token: str, participant_token: str) -> Session:
    return participation.open_session(get_request_context().services, link_token, participant_token)


def _describe_item(session: Session, item: Item) -> ParticipantItem:
    answer = session.participant.answers.get(item.id)
    is_own = item.author == session.participant.number
    return ParticipantItem(
        id=item.id,
        drawing_url=build_drawing_url(item),
        is_answered=answer is not None,
        is_own=is_own,
        triplet_index=item.triplet_index,
        concept_index=item.concept_index if answer or is_own else None,
        guess=answer.guess if answer else None,
        stars=answer.stars if answer else None,
    )
