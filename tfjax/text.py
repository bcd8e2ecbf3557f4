"""Keeps users' labels and paths as text, on a terminal and in a spreadsheet."""

import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(text: object) -> str:
    r"""Spells out tabs, line breaks, terminal escapes and undecodable bytes.

    >>> print(printable("a\tb"))
    a\tb
    """
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def csv_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone.

    >>> csv_cell("=1+1"), csv_cell(-5)
    ("'=1+1", -5)
    """
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@")) else value


def plain_cell(cell: str) -> str:
    """The text that `csv_cell` was given.

    >>> plain_cell("'=1+1"), plain_cell("'tis")
    ('=1+1', "'tis")
    """
    return cell[1:] if cell == csv_cell(cell[1:]) else cell


def some_of(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(printable, items[:most])) + more
