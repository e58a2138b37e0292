"""Numbers and times as people and spreadsheets write them."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np
import polars as pl
from dateutil import parser

from onward.core.clock import Clock, clock_seconds
from onward.core.errors import OnwardError
from onward.core.spelling import quoted
from onward.core.types import Array

Place = Callable[[int], str]

_TIME_OF_DAY = re.compile(r"(\d{1,4}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)[./-]\d{4}")
MAX_SECONDS = 1e11  # Past the year 5000, so more is milliseconds.


def parse_numbers(cells: pl.Series, separator: str, place: Place) -> Array:
    """Floats, NaN where a cell is empty. `separator` tells which decimal mark to expect."""

    def refuse(faulty: pl.Series, cause: str) -> None:
        if faulty.any():
            row = faulty.arg_true()[0]
            raise OnwardError(f"{place(row)}: {quoted(cells[row])} {cause}")

    text = cells.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
    text = text.str.replace_all(r"[ '’](\d{3})\b", "$1")  # noqa: RUF001
    # With both marks in a cell, the last is the decimal one.
    for group, decimal in (",.", ".,"):
        both = text.str.contains(rf"^-?\d{{1,3}}([{group}]\d{{3}})+[{decimal}]\d+$")
        text = text.str.replace_all(group, "", literal=True).zip_with(both, text)
    commas, points = (text.str.contains(mark, literal=True) for mark in ",.")
    grouped = text.str.contains(r"^-?[1-9]\d{0,2}[.,]\d{3}$")
    cause = "may have a decimal mark or a thousands mark; write it without thousands marks"
    if not (commas & ~grouped).any() and (separator != ";" or points.any()):
        refuse(commas, cause)
    if separator == ";" and not (points & ~grouped).any() and (~points & (text != "")).any():
        refuse(points, cause)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    refuse(numbers.is_null() & (text != ""), "is not a number")
    return numbers.to_numpy(writable=True)


def parse_times(cells: Sequence[str], separator: str, place: Place) -> tuple[Array, Clock]:
    """Seconds, h:mm:ss or date-times, as seconds on one clock. NaN where a cell is empty."""
    if not any(":" in cell or re.match(r"\d{4}-\d\d-|\d{8}T", cell) for cell in cells):
        seconds = parse_numbers(pl.Series(cells, dtype=pl.String), separator, place)
        if (huge := np.abs(seconds) > MAX_SECONDS).any():
            row = int(huge.argmax())
            raise OnwardError(
                f"{place(row)}: {quoted(cells[row])} is too large; times are in seconds"
            )
        if _are_day_numbers(seconds[~np.isnan(seconds)]):
            raise OnwardError(
                f"{place(0)}: these look like a spreadsheet's day numbers; format them as "
                "date-times and save again"
            )
        return seconds, Clock()
    day_first = _day_comes_first(cells, place)
    seconds, clocks = np.full(len(cells), np.nan), {}
    for row, cell in enumerate(cells):
        if cell:
            try:
                seconds[row], clocks[row] = clock_seconds(_time(cell, day_first))
            except (ValueError, ArithmeticError) as error:
                raise OnwardError(
                    f"{place(row)}: {quoted(cell)} is not a time like the others; write seconds "
                    "throughout, or date-times such as 2026-05-17 08:30:00"
                ) from error
    first = next(iter(clocks))
    for row, clock in clocks.items():
        if (clock.dated, not clock.zone) != (clocks[first].dated, not clocks[first].zone):
            raise OnwardError(
                f"{place(row)}: {quoted(cells[row])} and {quoted(cells[first])} aren't on one "
                "clock; give a date and a zone for all times or for none"
            )
    return seconds, clocks[first]


def _are_day_numbers(values: Array) -> bool:
    """Days from 1900 to this century, whose long fractions all come to whole seconds."""
    in_range = ((values > 36526) & (values < 73050)).all()
    whole_seconds = (np.abs(values * 86400 - np.rint(values * 86400)) < 1e-3).all()
    long_fractions = np.abs(values - values.round(4)) > 1e-8
    return bool(in_range and whole_seconds and long_fractions.sum() > 1)


def _time(cell: str, day_first: bool) -> float | datetime:
    if match := _TIME_OF_DAY.fullmatch(cell):
        return int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3].replace(",", "."))
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        if len(cell) > 60 or ":" not in cell:
            raise
    # dateutil reads UTC+2 as two hours behind, and fills what is missing from `default`.
    cell = re.sub(r"(?:UTC|GMT) ?(?=[+-])", "", cell)
    day_first = day_first and bool(_YEAR_LAST.match(cell))
    moment, other = (
        parser.parse(cell, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if moment != other or str(moment.year) not in cell:
        raise ValueError("no full date")
    return moment


def _zone(name: str | None, offset_s: int | None) -> tzinfo | None:
    if offset_s is not None:
        return timezone(timedelta(seconds=offset_s)) if offset_s else UTC
    if name:
        raise ValueError("a zone's abbreviation doesn't fix its offset")
    return None


def _day_comes_first(cells: Sequence[str], place: Place) -> bool:
    dates = {row: match for row, cell in enumerate(cells) if (match := _YEAR_LAST.match(cell))}
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates.values())
    month_first = any(int(date[3]) > 12 for date in dates.values())
    if day_first == month_first:
        for row, date in dates.items():
            if int(date[1]) != int(date[3]):
                raise OnwardError(
                    f"{place(row)}: {quoted(cells[row])} may be day or month first; write dates "
                    "as 2026-05-17"
                )
    return day_first
