"""Making and saving figures that are fit to print, without pyplot's global state."""

import contextlib
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from tfjax.errors import InputError
from tfjax.files import atomically
from tfjax.text import printable

COLUMN = 3.4  # The width of a journal's column. Every length here is in inches.
POINTS = 7  # The smallest text.
LINE = 0.115  # The height that a line of it needs.
WIDEST_LABEL = 1.3
DPI, WIDE_DPI = 300, 200  # A figure that is wider than a column is mostly for a screen.

# Without dates, the same results give the same bytes.
METADATA: dict[str, Any] = {".png": None, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
STYLE: dict[Any, Any] = {
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize", "legend.fontsize"], POINTS),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "figure.labelsize"], POINTS),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width", "patch.linewidth"], 0.6),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"], 2),
    "figure.titlesize": POINTS + 1,
    "axes.labelpad": 2,
    "axes.titlepad": 3,
    "axes.titley": 1,  # Matplotlib otherwise measures every tick label again to place a title.
    "axes.axisbelow": True,
    "grid.color": "0.88",
    "grid.linewidth": 0.4,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.7,
    "legend.frameon": False,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "text.parse_math": False,  # Users' text stays text.
    "text.usetex": False,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3.
    "svg.fonttype": "path",
    "svg.hashsalt": "tfjax",
    "savefig.bbox": "standard",
}
COLOURS = ("#000000", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#b8860b", "#5d3a9b")
MARKERS = "os^DvPX<>p*h"
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2.2, 2.2)))


@contextlib.contextmanager
def print_style() -> Iterator[None]:
    """Decorates each function that makes a figure."""
    with matplotlib.rc_context(STYLE):
        yield


def require_image_format(path: Path) -> None:
    formats = ("png", "pdf", "svg", "jpg", "jpeg")
    if path.suffix[1:].lower() not in formats:
        raise InputError(f"{printable(path)}: the name must end in one of .{', .'.join(formats)}")


@print_style()
def save_figure(figure: Figure, path: Path) -> None:
    """Saves in the format that the suffix names. The first save fixes the layout, which is slow to find."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    with atomically(path) as partial, _without_glyph_warnings():
        figure.savefig(partial, dpi="figure", metadata=METADATA.get(path.suffix.lower()))


def save_figures(figure: Figure, stem: Path) -> None:
    """Saves `stem` as .png, .pdf and .svg."""
    for suffix in METADATA:
        save_figure(figure, stem.with_name(stem.name + suffix))


def new_figure(height: float, title: str = "", width: float = COLUMN) -> Figure:
    """`height` is what lies below the title."""
    lines = textwrap.wrap(printable(title), round(14 * width))
    figure = Figure((width, height + 0.15 * len(lines)), dpi=DPI if width <= COLUMN else WIDE_DPI, layout="constrained")
    if lines:
        figure.suptitle("\n".join(lines))
    return figure


def line_style(index: int) -> dict[str, Any]:
    """Lines differ in their markers and dashes too, and so in grey."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "linestyle": DASHES[index % len(DASHES)],
        "markerfacecolor": "white" if (index + index // len(MARKERS)) % 2 else None,
    }


def add_legend(figure: Figure, entries: Iterable[tuple[Artist, str]], handle: float = 2.6) -> None:
    """Below the axes, in as many columns as fit. The figure grows to hold it. `handle` is in font sizes."""
    handles, names = zip(*((artist, short_label(name, COLUMN - 0.6)) for artist, name in entries), strict=True)
    widths = [text_width(name) + (handle + 1.5) * POINTS / 72 for name in names]
    totals = {count: sum(map(max, np.array_split(widths, count))) for count in range(1, len(names) + 1)}
    columns = max((count for count, total in totals.items() if total <= figure.get_figwidth()), default=1)
    figure.legend(handles, names, loc="outside lower center", ncols=columns, handlelength=handle, borderaxespad=0)
    figure.set_figheight(figure.get_figheight() + 0.135 * -(-len(names) // columns) + 0.1)


@contextlib.contextmanager
def _without_glyph_warnings() -> Iterator[None]:
    """A figure's layout warns of each glyph that the font lacks, and once is enough."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        yield


@_without_glyph_warnings()
def text_width(text: str) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=POINTS), ismath=False)[0] / 72


def short_label(label: str, widest: float = WIDEST_LABEL) -> str:
    """A long label loses its middle, since names often differ only in their ends."""
    short = text = printable(label)
    kept = min(len(text) // 2, 30)
    while len(short) * POINTS / 72 > widest and text_width(short) > widest:
        short, kept = f"{text[:kept]}…{text[len(text) - kept :]}", kept - 1
    return short
