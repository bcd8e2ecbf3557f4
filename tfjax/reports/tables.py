"""Results on standard output: a table on a terminal, and CSV in a pipe."""

import itertools
import sys
from collections.abc import Iterable, Sequence

from tfjax.files import write_rows
from tfjax.text import printable


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]], title: str = "") -> None:
    if not sys.stdout.isatty():
        write_rows(sys.stdout, itertools.chain([header], rows))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(title=Text(printable(title)) if title else None, box=box.SIMPLE_HEAD, collapse_padding=True)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell), justify=None if isinstance(cell, str) else "right") for cell in row))
    Console().print(table)


def print_rows(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """As `print_table`, but a terminal too gets each row as it comes, so the columns are only roughly aligned."""
    if not sys.stdout.isatty():
        print_table(header, rows)
        return
    for row in itertools.chain([header], rows):
        print("\r\x1b[K" + "  ".join(printable(cell).ljust(10) for cell in row), flush=True)  # Over a progress bar.
