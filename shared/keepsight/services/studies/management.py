"""Creates a study, and opens and closes its link."""

import secrets
import time
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from keepsight.services.container import Services
from keepsight.services.results import EnqueueRender
from keepsight.services.studies.images import read_source_version
from keepsight.studies.records import MAX_IMAGES, Item, Study, StudyType, Triplet
from keepsight.studies.repository import StudyRepository, map_concurrently

DEFAULT_LIFETIME_DAYS = 14
MAX_LIFETIME_DAYS = 90
MAX_TRIPLETS = 30
_SECONDS_PER_DAY = 86_400


class StudyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    type: StudyType
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
    instructions: str = Field("", max_length=1000, description="Shown to participants.")
    lifetime_days: float = Field(DEFAULT_LIFETIME_DAYS, gt=0, le=MAX_LIFETIME_DAYS)
    keys: list[str] = Field([], max_length=MAX_IMAGES, description="An attention study's images.")
    triplets: list[Triplet] = Field([], max_length=MAX_TRIPLETS, description="For an icon study.")
    has_timer: bool = Field(False, description="Limits each drawing to five minutes.")
    accepts_drawings: bool = Field(True, description="Lets participants draw icons.")

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.type == "attention" and (not self.keys or self.triplets):
            raise ValueError("an attention study needs `keys`, and takes no `triplets`")
        if self.type == "icons" and (not self.triplets or self.keys):
            raise ValueError("an icon study needs `triplets`, and takes no `keys`")
        for triplet in self.triplets:
            if len({concept.casefold() for concept in triplet}) < len(triplet):
                raise ValueError(f"the triplet {', '.join(triplet)} repeats a concept")
        return self


def generate_id() -> str:
    return secrets.token_hex(6)


def generate_token_secret() -> str:
    return secrets.token_hex(16)


def create_study(services: Services, request: StudyRequest, enqueue_render: EnqueueRender) -> Study:
    sources = map_concurrently(
        lambda key: read_source_version(services, key, enqueue_render), dict.fromkeys(request.keys)
    )
    now = time.time()
    study = Study(
        id=generate_id(),
        type=request.type,
        title=request.title,
        instructions=request.instructions.strip(),
        triplets=request.triplets,
        has_timer=request.has_timer,
        accepts_drawings=request.accepts_drawings and request.type == "icons",
        link_secret=generate_token_secret(),
        created_at=now,
        expires_at=now + request.lifetime_days * _SECONDS_PER_DAY,
        item_count=len(sources),
    )
    items = [
        Item(id=generate_id(), created_at=now + index / 1000, source=source)
        for index, source in enumerate(sources)
    ]
    StudyRepository(services.records, study.id).create_study(study, items)
    return study


def set_lifetime(services: Services, study_id: str, lifetime_days: float) -> Study:
    """0 closes the study. A closed one gets a new link, so that an expired link stays invalid."""

    def set_expiry(study: Study) -> Study:
        expires_at = time.time() + lifetime_days * _SECONDS_PER_DAY
        is_reopened = lifetime_days > 0 and not study.is_open
        secret = generate_token_secret() if is_reopened else study.link_secret
        return study.model_copy(update={"expires_at": expires_at, "link_secret": secret})

    return StudyRepository(services.records, study_id).update_study(set_expiry)
