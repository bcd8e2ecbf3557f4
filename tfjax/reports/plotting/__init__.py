"""Each function returns a Matplotlib figure. Users' text in it stays plain text."""

from tfjax.reports.plotting.detections import precision_recall
from tfjax.reports.plotting.figures import require_image_format, save_figure
from tfjax.reports.plotting.results import accuracy_curves, confusion_matrices, snr_estimates
from tfjax.reports.plotting.sounds import colour_channels, recording, windows

__all__ = [
    "accuracy_curves",
    "colour_channels",
    "confusion_matrices",
    "precision_recall",
    "recording",
    "require_image_format",
    "save_figure",
    "snr_estimates",
    "windows",
]
