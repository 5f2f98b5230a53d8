"""Decides what kind of image it is."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keepsight.domain.kinds import KINDS
from keepsight.imaging.resample import resample
from keepsight.inference.contract import CLASSIFIER, CLASSIFIER_SIDE
from keepsight.inference.runtime import Runtime

# Above this estimate the classifier is skipped, which saves a quarter of the model time.
CONFIDENT_PHOTO_PROBABILITY = 0.95


def predict_kinds(
    image: Image.Image, estimate: NDArray[np.float32] | None, runtime: Runtime
) -> NDArray[np.float32]:
    """Return a probability for each of KINDS: the mean of the classifier's and `estimate`.

    `estimate` is the importance model's own, which a user's replacement model may leave out.
    """
    if estimate is not None and estimate[KINDS.index("photo")] >= CONFIDENT_PHOTO_PROBABILITY:
        return estimate
    pixels = np.asarray(resample(image, (CLASSIFIER_SIDE, CLASSIFIER_SIDE)))
    outputs = runtime.run(CLASSIFIER, {"picture": pixels[None]})
    probabilities: NDArray[np.float32] = outputs["kinds"][0]
    if estimate is not None:
        probabilities = np.asarray((probabilities + estimate) / 2, np.float32)
    return probabilities
