"""Each function returns a Matplotlib figure that suits one column of print, also in grey. Users' text stays text."""

from tfjax.reports.plotting.classes import class_errors, confusion_matrices
from tfjax.reports.plotting.curves import accuracy_curves, snr_estimates
from tfjax.reports.plotting.detections import precision_recall
from tfjax.reports.plotting.figures import COLUMN, require_image_format, save_figure, save_figures
from tfjax.reports.plotting.papers import colour_channels, regions, windows
from tfjax.reports.plotting.sounds import recording

__all__ = [
    "COLUMN",
    "accuracy_curves",
    "class_errors",
    "colour_channels",
    "confusion_matrices",
    "precision_recall",
    "recording",
    "regions",
    "require_image_format",
    "save_figure",
    "save_figures",
    "snr_estimates",
    "windows",
]
