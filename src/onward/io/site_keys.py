"""The keys of a site file's `[[camera]]` table, each checked and given its type."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from fractions import Fraction
from typing import Any
from unicodedata import normalize

from onward.core.box_layouts import LAYOUTS
from onward.core.clock import Clock
from onward.core.errors import OnwardError
from onward.core.polygons import as_polygon
from onward.core.spelling import plain, quoted, unknown
from onward.core.track_columns import NAMES
from onward.core.types import Array
from onward.io.cells import parse_times
from onward.io.formats.recognise import format_named

REQUIRED = ("name", "video", "tracks")


def checked_keys(table: Mapping[str, Any], place: str) -> dict[str, Any]:
    spelling = {plain(key): key for key in KEYS}
    entry: dict[str, Any] = {}
    for written, value in table.items():
        key = spelling.get(plain(written))
        if key is None:
            raise OnwardError(f"{place}: {unknown('key', written, KEYS)}")
        if key in entry:
            raise OnwardError(f"{place}: {key} is given twice")
        try:
            entry[key] = KEYS[key](value)
        except OnwardError as error:
            raise OnwardError(f"{place}, {key}: {error}") from error
    for key in REQUIRED:
        if key not in entry:
            raise OnwardError(f'{place}: add {key} = "..."')
    return entry


def _expected(what: str, value: object) -> OnwardError:
    return OnwardError(f"expected {what}, not {quoted(value)}")


def _text(value: object) -> str:
    if type(value) not in (str, int) or not str(value).strip():
        raise _expected("text in quotes", value)
    return str(value).strip()


def _rate(value: object) -> float:
    with suppress(ValueError, ArithmeticError):
        above, _, below = str(value).replace(",", ".").partition("/")
        if 0 < (rate := float(Fraction(float(above)) / Fraction(float(below or 1)))) < 1e6:
            return rate
    raise _expected('a number above 0, such as 25 or "30000/1001"', value)


def _whole(value: object, least: int = 0) -> int:
    with suppress(ValueError):
        if (number := float(str(value))).is_integer() and least <= number < 1e9:
            return int(number)
    raise _expected("a whole number" + (f" from {least}" if least >= 0 else ""), value)


def _size(value: object) -> tuple[int, int]:
    if not isinstance(value, list) or len(value) != 2:
        raise _expected("[width, height]", value)
    return _whole(value[0], 1), _whole(value[1], 1)


def _start(value: object) -> tuple[float, Clock]:
    if not isinstance(value, str | int | float | datetime | date | time) or not str(value).strip():
        raise _expected("seconds or a date-time", value)
    seconds, clock = parse_times([str(value).strip()], ",", lambda _: "as written")
    if not abs(seconds[0]) < float("inf"):
        raise _expected("seconds or a date-time", value)
    return float(seconds[0]), clock


def _truth(value: object) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise _expected("true or false", value)
    return str(value).lower() == "true"


def _one_of(*choices: str) -> Callable[[object], str]:
    def choose(value: object) -> str:
        if (word := _text(value).lower()) not in choices:
            raise OnwardError(unknown("value", word, choices))
        return word

    return choose


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _expected("a table, as {key = value}", value)
    return value


def _classes(value: object) -> dict[str, str]:
    named = dict(enumerate(value)) if isinstance(value, list) else _table(value)
    return {str(old): _text(new) for old, new in named.items()}


def _columns(value: object) -> dict[str, str]:
    return {_one_of(*NAMES)(role): _text(name) for role, name in _table(value).items()}


def _zones(value: object) -> dict[str, Array]:
    return {name: as_polygon(points, quoted(name)) for name, points in _table(value).items()}


def _regions(value: object) -> list[Array]:
    if not isinstance(value, list):
        raise _expected("a list of polygons", value)
    return [as_polygon(points, f"region {number}") for number, points in enumerate(value, 1)]


KEYS: dict[str, Callable[[object], Any]] = {
    "name": lambda value: normalize("NFC", _text(value)),
    "video": _text,
    "tracks": _text,
    "fps": _rate,
    "start": _start,
    "recording": _text,
    "zones": _zones,
    "ignore": _regions,
    "format": lambda value: format_named(_text(value)),
    "first_frame": lambda value: _whole(value, -(10**9)),
    "box": _one_of(*LAYOUTS),
    "vid_stride": lambda value: _whole(value, 1),
    "camera_id": _text,
    "tracks_size": _size,
    "classes": _classes,
    "columns": _columns,
    "numbering": _one_of("order", "slots"),
    "first_image": _whole,
    "rotate": _truth,
}
