"""A table as files: CSV for a program, and Markdown and LaTeX for a reader. Users' text stays text in each."""

import re
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import NamedTuple

from tfjax.files import write_csv, write_text
from tfjax.text import printable

Rows = Sequence[Sequence[object]]  # The first is the header.

PAGE_ROWS = 55  # A longer table must break over pages.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX = str.maketrans(
    {special: f"\\{special}" for special in "{}$&#_%"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # At a row's start, these would be options of the line break before it.
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)


class Estimate(NamedTuple):
    """A cell with a mean and, over several seeds, a standard deviation."""

    mean: float
    spread: float | None = None

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.spread is None else f" ± {self.spread:.2f}")


def write_table(stem: Path, rows: Rows, note: str = "", *, shown: Rows | None = None) -> None:
    """Writes `stem` as .csv, .md and .tex. The last two have the `note`, and `shown` where that differs from `rows`."""
    write_csv(stem.with_name(f"{stem.name}.csv"), rows)
    write_text(stem.with_name(f"{stem.name}.md"), markdown_table(shown or rows, note))
    write_text(stem.with_name(f"{stem.name}.tex"), latex_table(shown or rows, note))


def markdown_table(rows: Rows, note: str = "") -> str:
    r"""A pipe table, with numbers to the right.

    >>> print(markdown_table([["label", "recall"], ["a|b", 99.5]]), end="")
    | label | recall |
    | --- | ---: |
    | a\|b | 99.50 |
    """
    header, *body = ([_markdown(cell) for cell in row] for row in _as_text(rows))
    rule = ["---:" if numeric else "---" for numeric in _numeric(rows)]
    return _lines([*(f"| {' | '.join(row)} |" for row in (header, rule, *body)), *(["", _markdown(note)] * bool(note))])


def latex_table(rows: Rows, note: str = "") -> str:
    r"""A `tabular` to `\input`, which needs no package, or a `longtable`. The note is a comment, for the caption."""
    numeric, long = _numeric(rows), len(rows) > PAGE_ROWS
    header, *body = (" & ".join(map(_latex, row, numeric)) + r" \\" for row in _as_text(rows))
    name, columns = "longtable" if long else "tabular", "".join("r" if right else "l" for right in numeric)
    comments = [f"% {printable(text)}" for text in (note, r"Needs \usepackage{longtable}." * long) if text]
    top = [rf"\begin{{{name}}}{{{columns}}}", r"\hline", header, r"\hline", *[r"\endhead"] * long]
    return _lines([*comments, *top, *body, r"\hline", rf"\end{{{name}}}"])


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def _latex(text: str, numeric: bool) -> str:
    escaped = printable(text).translate(_LATEX).replace(" ± ", r"$\pm$")
    escaped = re.sub(r"([-,'])(?=\1)", r"\1{}", escaped)  # A pair would be joined into one sign.
    return re.sub(r"(^| )-(?=\d)", r"\1$-$", escaped) if numeric else escaped


def _numeric(rows: Rows) -> list[bool]:
    return [any(isinstance(cell, Real | Estimate) for cell in column[1:]) for column in zip(*rows, strict=True)]


def _as_text(rows: Rows) -> Iterable[Sequence[str]]:
    return zip(*map(_column_text, zip(*rows, strict=True)), strict=True)


def _column_text(cells: Sequence[object]) -> list[str]:
    """Fractions get the same number of decimals: those that they were rounded to, or else two."""
    fractions = [cell for cell in cells if isinstance(cell, float)]
    decimals = next((n for n in (2, 3, 4) if all(round(cell, n) == cell for cell in fractions)), 2)
    return ["" if cell is None else f"{cell:.{decimals}f}" if isinstance(cell, float) else str(cell) for cell in cells]


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
