"""Linear support vector machines, trained by scikit-learn and kept as plain arrays."""

import numpy as np

from tfjax.recipes.base import Weights, softmax

SHARPNESS = 3.0  # Turns margins into probabilities. Chosen for the calibration of validation clips.


def fit_svm(features: np.ndarray, targets: np.ndarray, cost: float) -> Weights:
    """One plane for each pair of classes, positive on the side of the lower class. Classes count equally."""
    from sklearn.svm import SVC  # Slow to import, and not needed to predict.

    machine = SVC(kernel="linear", C=cost, class_weight="balanced").fit(features, targets)
    sign = -1 if len(machine.classes_) == 2 else 1  # scikit-learn turns a lone plane around.
    return {
        "planes": sign * machine.coef_.astype(np.float32),
        "offsets": sign * machine.intercept_.astype(np.float32),
    }


def svm_probabilities(svm: Weights, features: np.ndarray, classes: int) -> np.ndarray:
    """A class scores the log-likelihood of winning all its pairs, with each margin read as a logit."""
    margins = SHARPNESS * (features @ svm["planes"].T + svm["offsets"])
    scores = np.zeros((classes, len(features)))
    for side, sign in zip(np.triu_indices(classes, 1), (1, -1), strict=True):
        np.subtract.at(scores, side, np.logaddexp(0, -sign * margins).T)
    return softmax(scores.T)
