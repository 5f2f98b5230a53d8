"""Late fusion: one ridge regression on image features, one on statistics, and a weighted mean.

Both fit what the built-in preference leaves unexplained.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]

FOLD_COUNT = 10
MAX_Z_SCORE = 3  # so that an icon unlike any rated one gets no extreme score
MIN_RELATIVE_DEVIATION = 0.05
STEEPNESS = 1.2  # an icon one standard deviation above the mean scores 0.77
# Each weight that the built-in preference may get, and its negative log prior.
_PREFERENCE_WEIGHT_COSTS = {0.8: 0, 0.4: 1, 0: 4}
PRIOR_ICON_COUNT = 50  # with more rated icons, the prior fades
_PENALTIES = 10 ** np.arange(0, 4.1, 0.5)
_IMAGE_SHARES = np.arange(0.1, 0.91, 0.1)


@dataclass(frozen=True)
class Branch:
    mean: FloatArray
    scale: FloatArray
    weights: FloatArray

    def predict(self, values: FloatArray) -> FloatArray:
        return np.asarray(
            np.clip((values - self.mean) * self.scale, -MAX_Z_SCORE, MAX_Z_SCORE) @ self.weights
        )


def standardize_ratings(ratings: FloatArray) -> FloatArray:
    """Returns logits of the score."""
    return np.asarray((ratings - ratings.mean()) / ratings.std() * STEEPNESS)


def fit_branch(values: FloatArray, targets: FloatArray) -> tuple[Branch, FloatArray]:
    """Targets have mean 0. Also returns leave-one-out predictions, which pick the penalty."""
    mean = values.mean(axis=0)
    deviation = values.std(axis=0)
    scale = 1 / np.where(deviation > 1e-3, deviation, np.inf)
    left, singular, right = np.linalg.svd(
        np.clip((values - mean) * scale, -MAX_Z_SCORE, MAX_Z_SCORE), full_matrices=False
    )
    projected = left.T @ targets

    def predict_leave_one_out(penalty: float) -> FloatArray:
        shrink = singular**2 / (singular**2 + penalty)
        leverage = left**2 @ shrink + 1 / len(targets)
        predictions: FloatArray = targets - (targets - left @ (shrink * projected)) / (1 - leverage)
        return predictions

    penalty = min(_PENALTIES, key=lambda each: float(np.var(targets - predict_leave_one_out(each))))
    weights = right.T @ (singular / (singular**2 + penalty) * projected)
    return Branch(mean, scale, weights), predict_leave_one_out(penalty)


def fit_fused(
    features: FloatArray, statistics: FloatArray, targets: FloatArray
) -> tuple[Branch, Branch, float]:
    """Two branches whose predictions add up to the fused one, and its leave-one-out variance."""
    (image, by_image), (shape, by_shape) = (
        fit_branch(each, targets) for each in (features, statistics)
    )
    variance, share = min(
        (float(np.var(targets - s * by_image - (1 - s) * by_shape)), s) for s in _IMAGE_SHARES
    )
    return (
        Branch(image.mean, image.scale, image.weights * share),
        Branch(shape.mean, shape.scale, shape.weights * (1 - share)),
        variance,
    )


def fit_head(inputs: dict[str, FloatArray], targets: FloatArray) -> dict[str, Branch]:
    """A branch for each of the tensors `preference`, `features` and `statistics`.

    Ratings of good icons alone say nothing of damaged ones, so the preference keeps a weight
    unless the ratings are clearly more likely without it.
    """
    prior_strength = min(1, PRIOR_ICON_COUNT / len(targets))
    candidates = []
    for weight, cost in _PREFERENCE_WEIGHT_COSTS.items():
        preference = Branch(inputs["preference"].mean(axis=0), np.ones(1), np.array([weight]))
        residuals = targets - preference.predict(inputs["preference"])
        image, shape, variance = fit_fused(inputs["features"], inputs["statistics"], residuals)
        branches = {"preference": preference, "features": image, "statistics": shape}
        loss = prior_strength * cost + len(targets) / 2 * np.log(variance + 1e-9)
        candidates.append((loss, branches))
    return min(candidates, key=lambda candidate: candidate[0])[1]


@dataclass(frozen=True)
class Agreement:
    accuracy: float  # of classifying ratings as high or low, ignoring those within 5% of the mean
    spearman: float


def cross_validate(
    predict: Callable[[NDArray[np.bool_], FloatArray], FloatArray],
    ratings: FloatArray,
    groups: Sequence[str],
) -> Agreement:
    """`predict` fits the targets of the rows in the mask, and predicts the other rows."""
    fold_indexes = np.unique(groups, return_inverse=True)[1] % FOLD_COUNT
    predicted = np.empty_like(ratings)
    for fold in np.unique(fold_indexes):
        is_training = fold_indexes != fold
        mean = ratings[is_training].mean()
        predicted[~is_training] = mean + predict(is_training, ratings[is_training] - mean)
    mean = ratings.mean()
    is_decisive = np.abs(ratings - mean) > MIN_RELATIVE_DEVIATION * abs(mean)
    is_correct = ((predicted > mean) == (ratings > mean))[
        is_decisive if is_decisive.any() else slice(None)
    ]
    return Agreement(
        float(is_correct.mean()),
        float(np.corrcoef(_compute_ranks(predicted), _compute_ranks(ratings))[0, 1]),
    )


def _compute_ranks(values: FloatArray) -> FloatArray:
    _, inverse_indexes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: FloatArray = (counts.cumsum() - (counts - 1) / 2)[inverse_indexes]
    return ranks
