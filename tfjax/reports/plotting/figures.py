"""Making and saving figures, without pyplot's global state."""

from pathlib import Path

from matplotlib.figure import Figure

from tfjax.errors import InputError
from tfjax.files import atomically
from tfjax.text import printable

MOST_LABELS = 120  # More labels than this cannot be read, and are left out.


def require_image_format(path: Path) -> None:
    formats = ("png", "pdf", "svg", "jpg", "jpeg")
    if path.suffix[1:].lower() not in formats:
        raise InputError(f"{printable(path)}: the name must end in one of .{', .'.join(formats)}")


def save_figure(figure: Figure, path: Path) -> None:
    with atomically(path) as partial:
        figure.savefig(partial, dpi=120)


def new_figure(width: float, height: float, title: str) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    return figure


def short_label(label: str) -> str:
    return printable(label if len(label) <= 30 else f"{label[:29]}…")
