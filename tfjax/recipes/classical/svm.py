"""Linear support vector machines, trained by scikit-learn and kept as plain arrays."""

import jax
import numpy as np
from jax import Array

from tfjax.errors import InputError
from tfjax.recipes.base import Weights
from tfjax.signal.arrays import matmul


def fit_svm(features: np.ndarray, targets: np.ndarray, cost: float) -> Weights:
    """One plane for each pair of classes, positive on the side of the lower class. Classes count equally."""
    from sklearn.svm import SVC  # Slow to import, and not needed to predict.

    machine = SVC(kernel="linear", C=cost, class_weight="balanced").fit(features, targets)
    sign = -1 if len(machine.classes_) == 2 else 1  # scikit-learn turns a lone plane around.
    return {
        "planes": sign * machine.coef_.astype(np.float32),
        "offsets": sign * machine.intercept_.astype(np.float32),
    }


def svm_probabilities(svm: Weights, features: Array, classes: int, sharpness: float) -> Array:
    """A class scores the log-likelihood of winning all its pairs, with each margin times `sharpness` as a logit."""
    lower, upper = np.triu_indices(classes, 1)
    if len(lower) != len(svm["planes"]):
        raise InputError(f"{classes} labels make {len(lower)} pairs, and the SVM has {len(svm['planes'])}")
    margins = sharpness * (matmul(svm["planes"], features.T) + svm["offsets"][:, None])
    wins = jax.ops.segment_sum(jax.nn.log_sigmoid(margins), lower, classes)
    return jax.nn.softmax((wins + jax.ops.segment_sum(jax.nn.log_sigmoid(-margins), upper, classes)).T)
