"""Scores an icon while it is being drawn, and asks the assistants for alternatives."""

import io
from collections.abc import Sequence
from random import Random

from PIL import Image
from pydantic import BaseModel, Field

from keepsight.analysis.icon_appeal import score_icon
from keepsight.appeal.assistants import MIN_SCORE, Assistant, search_proposals
from keepsight.domain.geometry import Rect
from keepsight.domain.icon_document import ICON_SIDE, DocumentModel, IconDocument, render_icon_svg
from keepsight.domain.manifest import Appeal
from keepsight.errors import BadRequestError
from keepsight.imaging.decoded_image import DecodedImage
from keepsight.services.container import Services


class ProposalRequest(DocumentModel):
    icon: IconDocument
    assistant: Assistant


class Proposal(BaseModel):
    icon: IconDocument
    score: float


class ProposalList(BaseModel):
    proposals: list[Proposal] = Field(description="Up to four; empty if the search found none.")
    min_score: float = Field(MIN_SCORE, description="No proposal has a lower appeal score.")


def rasterize_icon_png(icon: IconDocument) -> bytes:
    import resvg_py  # slow to import

    # The markup is generated from validated values, so it needs no subprocess.
    return bytes(resvg_py.svg_to_bytes(render_icon_svg(icon), skip_system_fonts=True))


def score_icon_document(services: Services, icon: IconDocument) -> Appeal:
    _require_shapes(icon)
    return _evaluate_icon(services, icon)[1]


def propose_icons(
    services: Services, request: ProposalRequest, gallery: Sequence[IconDocument]
) -> ProposalList:
    _require_shapes(request.icon)
    gallery = [icon for icon in gallery if icon.shapes]
    if request.assistant == "typical" and not gallery:
        raise BadRequestError("the gallery has no icons yet, so there is no typical icon")

    def evaluate_icon(icon: IconDocument) -> tuple[Image.Image, float]:
        image, appeal = _evaluate_icon(services, icon)
        return image, appeal.score

    candidates = search_proposals(request.icon, request.assistant, gallery, evaluate_icon, Random())
    return ProposalList(proposals=[Proposal(icon=c.icon, score=c.score) for c in candidates])


def _require_shapes(icon: IconDocument) -> None:
    if not icon.shapes:
        raise BadRequestError("the icon has no shapes; add one first")


def _evaluate_icon(services: Services, icon: IconDocument) -> tuple[Image.Image, Appeal]:
    image = Image.open(io.BytesIO(rasterize_icon_png(icon))).convert("RGB")
    decoded = DecodedImage(image.size, [image], Rect(0, 0, ICON_SIDE, ICON_SIDE))
    return image, score_icon(decoded, services.runtime)
