"""Four assistants that propose alternatives to an icon.

All run one constrained evolutionary search, each with its own objective. A candidate whose appeal
is below MIN_SCORE is never proposed, and is a parent only while there are too few better ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keepsight.appeal.icon_mutations import IconMutator
from keepsight.domain.icon_document import SHAPE_TYPES, IconColor, IconDocument

Assistant = Literal["random", "novelty", "typical", "appeal"]

MIN_SCORE = 0.4  # the built-in model scores about one real icon in ten lower
PROPOSAL_COUNT = 4
MAX_GENERATION_COUNT = 4
GENERATION_SIZE = 12  # model runs
PARENT_COUNT = 3
POOL_SIZE = 48  # mutations, of which the objective selects one generation
NEIGHBOUR_COUNT = 5  # over which novelty is averaged
THUMBNAIL_SIDE = 48
# Two icons look alike unless this share of their inked pixels differs by MIN_PIXEL_DIFFERENCE.
MIN_CHANGED_SHARE = 0.04
MIN_PIXEL_DIFFERENCE = 40

_COLORS: tuple[IconColor, ...] = get_args(IconColor)
type Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Candidate:
    icon: IconDocument
    score: float
    thumbnail: NDArray[np.int16]


@dataclass(frozen=True)
class _Strategy:
    mutator: IconMutator
    # Higher is better. None stands for the appeal score, which needs a model run.
    objective: Callable[[IconDocument], float] | None
    min_generation_count: int
    must_improve: bool = True  # on the author's icon, by the objective


def search_proposals(
    icon: IconDocument,
    assistant: Assistant,
    gallery: Sequence[IconDocument],
    evaluate_icon: Callable[[IconDocument], tuple[Image.Image, float]],
    random: Random,
) -> list[Candidate]:
    """Returns up to PROPOSAL_COUNT visibly different icons, the best first.

    `evaluate_icon` returns an icon's RGB image and appeal score. `icon` must have a shape, and
    "typical" needs a `gallery`.
    """
    strategy = _create_strategy(icon, assistant, gallery, random)

    def create_candidate(document: IconDocument) -> Candidate:
        image, score = evaluate_icon(document)
        thumbnail = image.resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BOX)
        return Candidate(document, score, np.asarray(thumbnail, np.int16))

    def get_fitness(candidate: Candidate) -> tuple[float, float]:
        value = strategy.objective(candidate.icon) if strategy.objective else candidate.score
        return min(candidate.score, MIN_SCORE), value

    original = create_candidate(icon)
    min_value = get_fitness(original)[1] if strategy.must_improve else -np.inf
    population = [original]
    for generation_count in range(1, MAX_GENERATION_COUNT + 1):
        population += map(create_candidate, _create_offspring(population, strategy))
        population.sort(key=get_fitness, reverse=True)
        eligible = [
            each
            for each in population
            if each.score >= MIN_SCORE and get_fitness(each)[1] > min_value
        ]
        proposals = _select_distinct(eligible, original)
        if len(proposals) == PROPOSAL_COUNT and generation_count >= strategy.min_generation_count:
            break
    return proposals


def describe_icon(icon: IconDocument) -> Vector:
    """Returns the shares of the shape types and of the colours, each shape weighted by its size."""
    histogram = np.zeros(len(SHAPE_TYPES) + len(_COLORS))
    for shape in icon.shapes:
        size = (shape.width * shape.height) ** 0.5
        histogram[SHAPE_TYPES.index(shape.type)] += size
        histogram[len(SHAPE_TYPES) + _COLORS.index(shape.color)] += size
    shares: Vector = 2 * histogram / histogram.sum()
    return shares


def _create_strategy(
    icon: IconDocument, assistant: Assistant, gallery: Sequence[IconDocument], random: Random
) -> _Strategy:
    mutator = IconMutator(random)
    match assistant:
        case "random":
            return _Strategy(mutator, lambda _: random.random(), 1, must_improve=False)
        case "appeal":
            return _Strategy(mutator, None, MAX_GENERATION_COUNT)
        case "novelty":
            known = np.array([describe_icon(each) for each in (icon, *gallery)])

            def measure_novelty(candidate: IconDocument) -> float:
                distances = np.linalg.norm(known - describe_icon(candidate), axis=1)
                # The distance from the author's icon counts, however large the gallery is.
                return float(distances[0] + np.sort(distances)[:NEIGHBOUR_COUNT].mean())

            return _Strategy(mutator, measure_novelty, 2)
        case "typical":
            mean = np.mean([describe_icon(each) for each in gallery], axis=0)
            shapes = [shape for each in gallery for shape in each.shapes]
            return _Strategy(
                IconMutator(
                    random, [each.type for each in shapes], [each.color for each in shapes]
                ),
                lambda candidate: -float(np.linalg.norm(describe_icon(candidate) - mean)),
                2,
            )


def _create_offspring(population: Sequence[Candidate], strategy: _Strategy) -> list[IconDocument]:
    """`population` is sorted, the fittest first."""
    parents = strategy.mutator.random.choices(population[:PARENT_COUNT], k=POOL_SIZE)
    known = {each.icon for each in population}
    mutations = dict.fromkeys(strategy.mutator.mutate_icon(each.icon) for each in parents)
    pool = [each for each in mutations if each not in known]
    if strategy.objective:
        pool.sort(key=strategy.objective, reverse=True)
    return pool[:GENERATION_SIZE]


def _select_distinct(candidates: Sequence[Candidate], original: Candidate) -> list[Candidate]:
    selected: list[Candidate] = []
    for candidate in candidates:
        if all(_is_visibly_different(candidate, each) for each in (original, *selected)):
            selected.append(candidate)
        if len(selected) == PROPOSAL_COUNT:
            break
    return selected


def _is_visibly_different(first: Candidate, second: Candidate) -> bool:
    is_changed = np.abs(first.thumbnail - second.thumbnail).max(axis=2) > MIN_PIXEL_DIFFERENCE
    darkest = np.minimum(first.thumbnail, second.thumbnail).min(axis=2)
    return bool(is_changed.sum() > MIN_CHANGED_SHARE * (darkest < 255 - MIN_PIXEL_DIFFERENCE).sum())
