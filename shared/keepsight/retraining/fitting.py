"""Fits the adapter's weights to click maps, and cross-validates them by image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from keepsight.analysis.importance import Analysis
from keepsight.inference.contract import ATTENTION_CHANNELS, MAP_SIDE
from keepsight.retraining.adapter import Weights, compute_adapted_map
from keepsight.studies.click_maps import compute_correlation

FOLD_COUNT = 5
# An attention channel is adapted if this share, or this count, of the images are of its kind.
# A few posters that are classified as photos therefore do not change how photos are cropped.
MIN_CHANNEL_SHARE = 0.25
MIN_CHANNEL_IMAGE_COUNT = 15
OTHER_CHANNEL_WEIGHT = 0.25  # of an image of another kind, in a channel's fit
PENALTY = 0.5  # on the squared distance from the weights that change nothing
ITERATION_COUNT = 8
MAX_STEP = 1.0  # the Euclidean length of a change of the weights
# The maps are smooth, so every second cell along each axis gives the same fit.
_FITTED_CELLS = np.s_[..., ::2, ::2]
# The built-in model is kept unless the mean gain in correlation exceeds both of these.
MIN_GAIN = 0.002
MIN_GAIN_STANDARD_ERRORS = 1
# The mean importance at the clicks, over that of the whole image. Random clicks give 1.
MIN_LIFT = 1.1


@dataclass(frozen=True, eq=False)
class ClickSample:
    """One image, as one tier analyses it."""

    analysis: Analysis
    features: dict[str, NDArray[np.float16]]  # for each of ATTENTION_CHANNELS
    points: NDArray[np.float64]
    click_map: NDArray[np.float32]

    @property
    def channel(self) -> str:
        """The attention channel that has the most weight in the image's importance."""
        return self.analysis.kind if self.analysis.kind in ATTENTION_CHANNELS else "design"

    @cached_property
    def design_matrix(self) -> NDArray[np.float32]:
        features = self.features[self.channel][_FITTED_CELLS]
        return features.reshape(len(features), -1).astype(np.float32)

    @cached_property
    def position_prior(self) -> NDArray[np.float32]:
        """The factor that the analysis applies to `channel`, such as a centre bias."""
        uniform = np.full_like(self.analysis.maps, 255)
        analysis = replace(self.analysis, maps=uniform, chosen_kind=self.analysis.kind)
        return analysis.importance[_FITTED_CELLS].ravel()

    @cached_property
    def target(self) -> NDArray[np.float32]:
        """The click map, scaled to length 1."""
        values = self.click_map[_FITTED_CELLS].ravel()
        return np.asarray(values / np.linalg.norm(values), np.float32)

    def predict_importance(self, weights: dict[str, Weights]) -> NDArray[np.float32]:
        maps = self.analysis.maps.copy()
        for channel, values in weights.items():
            adapted = compute_adapted_map(self.features[channel].astype(np.float32), values)
            maps[ATTENTION_CHANNELS.index(channel)] = np.rint(adapted * 255)
        return replace(self.analysis, maps=maps).importance


@dataclass(frozen=True)
class Validation:
    """Means over images. The adapted model's come from weights that were fitted without them."""

    built_in_correlation: float
    adapted_correlation: float
    gain_standard_error: float
    lift: float

    @property
    def is_predictive(self) -> bool:
        return self.lift >= MIN_LIFT

    @property
    def is_improvement(self) -> bool:
        gain = self.adapted_correlation - self.built_in_correlation
        threshold = max(MIN_GAIN, MIN_GAIN_STANDARD_ERRORS * self.gain_standard_error)
        return self.is_predictive and gain > threshold


def fit_adapter(samples: Sequence[ClickSample]) -> dict[str, Weights]:
    min_count = min(MIN_CHANNEL_IMAGE_COUNT, MIN_CHANNEL_SHARE * len(samples))
    return {
        channel: _fit_channel(samples, channel)
        for channel in ATTENTION_CHANNELS
        if sum(each.channel == channel for each in samples) >= min_count
    }


def _fit_channel(samples: Sequence[ClickSample], channel: str) -> Weights:
    """Maximizes the sum of the cosine similarities, less the penalty, by Gauss-Newton steps."""
    identity = np.eye(len(samples[0].design_matrix))
    initial_weights = identity[0]
    weights: Weights = initial_weights
    for _ in range(ITERATION_COUNT):
        gradient = PENALTY * (initial_weights - weights)
        hessian = PENALTY * identity
        for sample in samples:
            jacobian, residual = _linearize_prediction(sample, weights)
            sample_weight = 1 if sample.channel == channel else OTHER_CHANNEL_WEIGHT
            gradient += sample_weight * (jacobian @ residual)
            hessian += sample_weight * (jacobian @ jacobian.T)
        step = np.linalg.solve(hessian, gradient)
        weights = weights + step / max(1, float(np.linalg.norm(step)) / MAX_STEP)
    return weights


def _linearize_prediction(
    sample: ClickSample, weights: Weights
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Returns the Jacobian and the residual of the prediction, scaled to length 1.

    Half of the squared residual is then 1 minus the cosine similarity. Correlation would ignore
    an offset, and so accept a map that is almost flat.
    """
    prediction = compute_adapted_map(sample.design_matrix, weights) * sample.position_prior
    jacobian = sample.design_matrix * prediction
    length = np.linalg.norm(prediction)
    prediction /= length
    jacobian -= np.outer(jacobian @ prediction, prediction)
    jacobian /= length
    return jacobian, sample.target - prediction


def cross_validate_adapter(samples: Sequence[ClickSample]) -> Validation:
    built_in = []
    adapted = []
    lifts = []
    for fold in range(FOLD_COUNT):
        weights = fit_adapter([s for index, s in enumerate(samples) if index % FOLD_COUNT != fold])
        for sample in samples[fold::FOLD_COUNT]:
            importance = sample.predict_importance(weights)
            built_in.append(compute_correlation(sample.analysis.importance, sample.click_map))
            adapted.append(compute_correlation(importance, sample.click_map))
            columns, rows = (sample.points * MAP_SIDE).astype(int).clip(max=MAP_SIDE - 1).T
            lifts.append(importance[rows, columns].mean() / importance.mean())
    standard_error = np.subtract(adapted, built_in).std(ddof=1) / len(samples) ** 0.5
    return Validation(
        *(float(np.mean(each)) for each in (built_in, adapted, standard_error, lifts))
    )
