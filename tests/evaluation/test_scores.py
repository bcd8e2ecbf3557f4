import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from tfjax.evaluation.scores import Outcomes


def outcomes(labels, predicted, probability=1.0):
    count = len(labels)
    return Outcomes(
        np.arange(count),
        np.full(count, ""),
        np.array(labels),
        np.array(predicted),
        np.broadcast_to(probability, count),
    )


def test_scores_are_scikit_learns_and_scipys():
    true, predicted = np.random.default_rng(0).choice(["a", "01", "1"], (2, 50))
    result = outcomes(true, predicted)
    np.testing.assert_array_equal(result.confusion()[1], metrics.confusion_matrix(true, predicted))
    for name, score in (("precision", metrics.precision_score), ("recall", metrics.recall_score)):
        np.testing.assert_allclose(
            [c[name] for c in result.by_class().values()], 100 * score(true, predicted, average=None)
        )
    expected = binomtest(int((true == predicted).sum()), 50).proportion_ci(method="wilson")
    np.testing.assert_allclose(result.interval, 100 * np.array(expected), rtol=1e-6)
    assert Outcomes.join([result, result]).interval == pytest.approx(result.interval)


def test_a_class_with_no_cases_has_no_score():
    assert outcomes(["new"], ["old"]).by_class() == {
        "new": {"precision": None, "recall": 0, "clips": 1},
        "old": {"precision": 0, "recall": None, "clips": 0},
    }


def test_calibration_error():
    labels, predicted = list("aaaaaaaa"), list("aaabaabb")
    assert outcomes(labels, predicted, [0.75] * 4 + [0.5] * 4).calibration_error == 0
    assert outcomes(labels, predicted, [1.0] * 4 + [0.4] * 4).calibration_error == pytest.approx(17.5)
