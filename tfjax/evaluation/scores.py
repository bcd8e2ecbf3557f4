"""What an evaluation found, and the figures that follow from it. Accuracies are in percent, by clip."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

SNRS = (None, 20, 10, 0, -5, -10)
CALIBRATION_BINS = 15


def condition_name(snr: float | None) -> str:
    return "clean" if snr is None else f"{snr:g}"


CONDITIONS = tuple(map(condition_name, SNRS))


def with_means(accuracy: dict[str, float]) -> dict[str, float]:
    """Adds `mean4` (clean to 0 dB) and `mean6` (clean to -10 dB), where their conditions are all there.

    >>> with_means({"clean": 100, "20": 100, "10": 90, "0": 70})["mean4"]
    90.0
    """
    spans = {f"mean{n}": CONDITIONS[:n] for n in (4, 6) if set(CONDITIONS[:n]) <= set(accuracy)}
    return accuracy | {name: float(np.mean([accuracy[c] for c in span])) for name, span in spans.items()}


class Outcomes(NamedTuple):
    """One entry for each time that a clip was classified."""

    path: np.ndarray
    noise: np.ndarray
    label: np.ndarray
    predicted: np.ndarray
    probability: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: np.ndarray) -> "Outcomes":
        return Outcomes(*(column[chosen] for column in self))

    @property
    def correct(self) -> np.ndarray:
        return self.label == self.predicted

    @property
    def accuracy(self) -> float:
        return 100 * float(self.correct.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """The accuracy's 95% Wilson interval. A clip that was tested under several noises counts once."""
        from scipy.stats import binomtest  # Slow to import.

        count = len(set(self.path))
        low, high = 100 * np.array(binomtest(round(count * self.accuracy / 100), count).proportion_ci(method="wilson"))
        return float(low), float(high)

    @property
    def calibration_error(self) -> float:
        """The mean gap, in points, between stated probability and accuracy, over equal bins of probability."""
        bins = np.minimum(self.probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        return 100 * float(np.abs(np.bincount(bins, self.correct - self.probability)).sum() / len(bins))

    def by_noise(self) -> dict[str, "Outcomes"]:
        return {noise: self.where(self.noise == noise) for noise in sorted(set(self.noise) - {""})}

    def confusion(self) -> tuple[list[str], np.ndarray]:
        """The labels, and the counts with a row for each true label and a column for each predicted one."""
        from sklearn.metrics import confusion_matrix  # Slow to import.

        labels = sorted({*self.label, *self.predicted})
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # About one class, or a great many.
            return labels, confusion_matrix(self.label, self.predicted, labels=labels)

    def by_class(self) -> dict[str, dict[str, Any]]:
        """Each class's precision and recall. One that has no cases to count is None."""
        labels, counts = self.confusion()
        return {
            label: {
                "precision": 100 * right / given if given else None,
                "recall": 100 * right / true if true else None,
                "clips": true,
            }
            for label, right, given, true in zip(
                labels,
                counts.diagonal().tolist(),
                counts.sum(0).tolist(),
                counts.sum(1).tolist(),
                strict=True,
            )
        }


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """The outcomes under each condition: "clean", "20", "10", "0", "-5" and "-10" by default."""

    conditions: dict[str, Outcomes]
    synthetic_sounds: bool = False
    synthetic_noise: bool = False
    seen_in_training: int = 0

    @classmethod
    def join(cls, parts: Sequence["Evaluation"]) -> "Evaluation":
        """Pools evaluations of different clips, or of different conditions."""
        names = dict.fromkeys(name for part in parts for name in part.conditions)
        conditions = {n: Outcomes.join([p.conditions[n] for p in parts if n in p.conditions]) for n in names}
        seen = sum(part.seen_in_training for part in parts)
        return dataclasses.replace(parts[0], conditions=conditions, seen_in_training=seen)

    @property
    def accuracy(self) -> dict[str, float]:
        return {name: outcomes.accuracy for name, outcomes in self.conditions.items()}

    @property
    def provenance(self) -> str:
        """Says what was synthetic, for a title. Empty where nothing was."""
        made = [name for name, flag in (("sounds", self.synthetic_sounds), ("noise", self.synthetic_noise)) if flag]
        return f"synthetic {' and '.join(made)}" if made else ""

    def summary(self) -> dict[str, Any]:
        """The figures, for results.json."""
        noisy = {name: by for name, outcomes in self.conditions.items() if (by := outcomes.by_noise())}
        return {
            "accuracy": self.accuracy,
            **{name: mean for name, mean in with_means(self.accuracy).items() if name not in self.conditions},
            "synthetic": {"sounds": self.synthetic_sounds, "noise": self.synthetic_noise},
            "provenance": self.provenance,
            "seen_in_training": self.seen_in_training,
            "interval": {name: outcomes.interval for name, outcomes in self.conditions.items()},
            "accuracy_by_noise": {name: {k: o.accuracy for k, o in by.items()} for name, by in noisy.items()},
            "interval_by_noise": {name: {k: o.interval for k, o in by.items()} for name, by in noisy.items()},
            "calibration_error": {name: outcomes.calibration_error for name, outcomes in self.conditions.items()},
            "classes": {name: outcomes.by_class() for name, outcomes in self.conditions.items()},
        }
