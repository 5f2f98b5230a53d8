"""Attention studies: participants' clicks, their maps, and a map as an image's importance."""

from base64 import b64encode
from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from keepsight.analysis.elements import Grid
from keepsight.analysis.importance import read_stored_analysis
from keepsight.domain.manifest import MEASURED_MAP_SIDE, Choice, MeasuredImportance, Point
from keepsight.errors import BadRequestError, ConflictError, NotFoundError
from keepsight.inference.contract import MAP_SIDE
from keepsight.services.choices import set_choice
from keepsight.services.container import Services
from keepsight.services.results import EnqueueRender, ImageState, get_source_sha256
from keepsight.services.studies.participation import ANSWER_LIMIT, Session, require_type
from keepsight.storage.choices import read_choice
from keepsight.storage.manifests import read_manifest
from keepsight.studies.click_maps import compute_click_map, compute_correlation
from keepsight.studies.exclusions import Exclusion, find_exclusions
from keepsight.studies.records import (
    MAX_CLICKS,
    MAX_DESCRIPTION_LENGTH,
    MIN_DESCRIPTION_LENGTH,
    Answer,
    SourceVersion,
)
from keepsight.studies.repository import StudyRepository, map_concurrently

_CLICK_DECIMALS = 4


class AttentionAnswerRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    clicks: list[Point] = Field(max_length=MAX_CLICKS)
    seconds: float = Field(ge=0.01, le=86_400, description="For which the image was shown.")
    description: Annotated[
        str,
        StringConstraints(
            strip_whitespace=True,
            min_length=MIN_DESCRIPTION_LENGTH,
            max_length=MAX_DESCRIPTION_LENGTH,
        ),
    ]


@dataclass(frozen=True)
class ImageAnswers:
    source: SourceVersion
    answers: list[tuple[Answer, Exclusion | None]]

    @property
    def included(self) -> list[Answer]:
        return [answer for answer, exclusion in self.answers if not exclusion]

    def compute_map(self, side: int = MAP_SIDE) -> Grid:
        clicks = [click for answer in self.included for click in answer.clicks]
        return compute_click_map(clicks, (self.source.width, self.source.height), side=side)


@dataclass(frozen=True)
class ImageResult:
    """The last four fields are None if the source has been replaced or deleted."""

    answers: ImageAnswers
    people_map: Grid | None  # None until an answer is included
    preview: str | None = None  # the name of a result file
    model_map: Grid | None = None
    correlation: float | None = None
    choice: Choice | None = None


def submit_answer(session: Session, item_id: str, request: AttentionAnswerRequest) -> None:
    require_type(session.study, "attention")
    session.limit_rate(ANSWER_LIMIT)
    clicks = [
        (round(click.x, _CLICK_DECIMALS), round(click.y, _CLICK_DECIMALS))
        for click in request.clicks
    ]
    answer = Answer(
        participant=session.participant.number,
        item=session.read_visible_item(item_id).id,
        clicks=clicks,
        seconds=round(request.seconds, 2),
        description=request.description,
    )
    session.repository.add_answer(answer)


def read_image_answers(services: Services, study_id: str) -> list[ImageAnswers]:
    repository = StudyRepository(services.records, study_id)
    require_type(repository.read_study(), "attention")
    answers = repository.list_answers()
    answers_by_item = defaultdict(list)
    for answer, exclusion in zip(answers, find_exclusions(answers), strict=True):
        answers_by_item[answer.item].append((answer, exclusion))
    return [
        ImageAnswers(item.source, answers_by_item[item.id])
        for item in repository.list_items()
        if item.source
    ]


def compute_results(services: Services, study_id: str) -> list[ImageResult]:
    return map_concurrently(
        lambda answers: _compute_result(services, answers), read_image_answers(services, study_id)
    )


def _compute_result(services: Services, answers: ImageAnswers) -> ImageResult:
    source = answers.source
    people_map = answers.compute_map() if answers.included else None
    manifest = read_manifest(services.results, source.key)
    if not manifest or manifest.source.sha256 != source.sha256:
        return ImageResult(answers, people_map)
    choice, _ = read_choice(services.records, source.key, source.sha256)
    kind = (choice and choice.kind) or services.settings.apply_rules(source.key).kind
    analysis = read_stored_analysis(services.results, manifest, kind)
    if not analysis:
        return ImageResult(answers, people_map)
    model_map = analysis.importance
    correlation = None if people_map is None else compute_correlation(people_map, model_map)
    return ImageResult(answers, people_map, manifest.preview, model_map, correlation, choice)


def quantize_map(grid: Grid) -> NDArray[np.uint8]:
    return np.rint(grid * 255).astype(np.uint8)


def use_study_importance(
    services: Services, key: str, study_id: str, enqueue_render: EnqueueRender
) -> ImageState:
    """Copies the study's current map into the choice of `key`, where it outlives the study."""
    images = read_image_answers(services, study_id)
    answers = next((each for each in images if each.source.key == key), None)
    if not answers:
        raise NotFoundError(f"{key}: is not in the study {study_id}")
    if not answers.included:
        raise BadRequestError(f"{key}: has no answer that passes the exclusion rules")
    if get_source_sha256(services, key) != answers.source.sha256:
        raise ConflictError(f"{key}: the source has been replaced since the study was created")
    importance = MeasuredImportance(
        study=study_id,
        participant_count=len(answers.included),
        map=b64encode(quantize_map(answers.compute_map(MEASURED_MAP_SIDE)).tobytes()).decode(),
    )
    return _set_importance(services, key, answers.source.sha256, importance, enqueue_render)


def clear_importance(services: Services, key: str, enqueue_render: EnqueueRender) -> ImageState:
    return _set_importance(services, key, get_source_sha256(services, key), None, enqueue_render)


def _set_importance(
    services: Services,
    key: str,
    sha256: str,
    importance: MeasuredImportance | None,
    enqueue_render: EnqueueRender,
) -> ImageState:
    """Keeps the choice's other fields."""
    choice, revision = read_choice(services.records, key, sha256)
    choice = (choice or Choice()).model_copy(update={"importance": importance})
    return set_choice(services, key, choice, f"{sha256}.{revision}", enqueue_render)
