"""What a recording's path says: which camera, and when."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import cache
from pathlib import PurePath

# Words that say what kind of file something is, not which recording.
_GENERIC = re.compile(
    r"(videos?|vdo|clips?|footage|recordings?|frames?|images?|imgs?|img1|reference|tracks?|tracking"
    r"|tracked|labels?|annotations?|results?|outputs?|gt|det|mot|viratdata|objects|geom)"
)
_DATE_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?:[-_. /T]{0,3})"
    r"(\d\d)(?:[-_.:/h]?(\d\d)(?:[-_.:m]?(\d\d)(\.?\d{3})?)?)?h?(Z|\+\d\d:?\d\d)?(?!\d)"
)
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./]?([01]\d)[-_./]?([0-3]\d)(?!\d)")
_TIME = re.compile(
    r"(?<!\d)([0-2]\d)(?:h([0-5]\d)m?([0-5]\d)?s?|[-.:]([0-5]\d)[-.:]([0-5]\d))(?!\d)"
)
_EPOCH = re.compile(r"(?<!\d)(1[4-9]\d{8})(\d{3})?(?!\d)")


@cache
def words(name: str) -> tuple[str, ...]:
    """The words and numbers that tell one recording from another."""
    found = re.findall(r"[^\W_]+", name.casefold())
    return tuple(word for word in found if not _GENERIC.fullmatch(word))


def start_in_name(name: str) -> date | time | None:
    """The start in a relative path without its suffix, such as gate_2026-05-17_08-00-00."""
    with suppress(ValueError):
        # The last part is tried first, since a folder may repeat its date.
        if at := _DATE_TIME.search(PurePath(name).name) or _DATE_TIME.search(name):
            year, month, day, hour, minute, second, milli, zone = at.groups("")
            return datetime.fromisoformat(
                f"{year}-{month}-{day}T{hour}:{minute or '00'}:{second or '00'}"
                f".{milli.lstrip('.') or 0}{zone}"
            )
        if at := _EPOCH.search(name):
            return datetime.fromtimestamp(int(at[1]) + int(at[2] or 0) / 1000, UTC)
        dated = date.fromisoformat("".join(on.groups())) if (on := _DATE.search(name)) else None
        if at := _TIME.search(_DATE.sub("", name)):
            hours, minutes, seconds = at[1], at[2] or at[4], at[3] or at[5] or 0
            of_day = time(int(hours), int(minutes), int(seconds))
            return datetime.combine(dated, of_day) if dated else of_day
        return dated
    return None


def camera_names(name: str) -> list[str]:
    """The parts of a relative path that may name its camera, outermost first."""
    if start_in_name(name) is not None:
        for pattern in (_DATE_TIME, _EPOCH, _DATE, _TIME):
            name = pattern.sub("/", name)
    parts = [part.strip("-_. ") for part in name.split("/")]
    return [part for part in parts if words(part)]
