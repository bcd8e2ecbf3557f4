"""Reads the times in a table of events."""

import math
import re
from collections.abc import Sequence

from tfjax.data.tables import Row
from tfjax.errors import InputError

DECIMALS = 9  # Sums are rounded to this, so that every spelling of a time gives the same number.

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_CLOCK = re.compile(r"\d+(:[0-5]?\d){1,2}([.,]\d*)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class TimeError(InputError):
    """A time that cannot be read, or that does not fit its recording."""


def is_time(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _CLOCK.fullmatch(cell))


def read_time(row: int, cells: dict[str, str], field: str) -> float:
    """A cell's seconds.

    >>> [read_time(1, {"start": cell}, "start") for cell in ("62.5", "62,5", "1:02.5", "0:01:02.500")]
    [62.5, 62.5, 62.5, 62.5]
    """
    if not (cell := cells[field]):
        raise TimeError(f"row {row} has no {field}")
    if not is_time(cell):
        raise TimeError(f"row {row} has the {field} {cell!r}, which is no number of seconds, such as 62.5 or 1:02.5")
    parts = reversed(cell.replace(",", ".").split(":"))
    seconds = round(sum(float(part) * 60**place for place, part in enumerate(parts)), DECIMALS)
    if not 0 <= seconds < math.inf:
        raise TimeError(f"row {row} has the {field} {cell!r}, which is negative or infinite")
    return seconds


def read_span(row: int, cells: dict[str, str]) -> tuple[float, float]:
    start, end = read_time(row, cells, "start"), read_time(row, cells, "end")
    if end < start:
        raise TimeError(f"row {row} has its end, {cells['end']}, before its start, {cells['start']}")
    return start, end


def require_one_decimal_mark(rows: Sequence[Row]) -> None:
    """Among times with decimal points, 1,234 may be over a thousand seconds, or just over one."""
    times = [(row, cells.get(field, "")) for row, cells in rows for field in ("start", "end", "offset")]
    if any("." in cell for _, cell in times):
        for row, cell in times:
            if _THOUSANDS.fullmatch(cell):
                raise TimeError(f"row {row} has the time {cell!r} among times with a decimal point; use no commas")
