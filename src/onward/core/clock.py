"""A site's clock: plain seconds, or date-times held as seconds since 1970."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo


@dataclass(frozen=True)
class Clock:
    """How the user wrote times, so that outputs can write them the same way.

    Attributes:
        dated: Seconds count from 1970, so they need float64.
        zone: None where date-times were written without one. They are then counted as UTC.
    """

    dated: bool = False
    zone: tzinfo | None = None

    def text(self, seconds: float) -> str:
        """A time to the millisecond: ISO 8601 on a dated clock, else a number."""
        if not self.dated or not -1e10 < seconds < 2e11:  # Dates end with the year 9999.
            return f"{seconds:.3f}"
        moment = datetime.fromtimestamp(round(seconds, 3), self.zone or UTC)
        return moment.replace(tzinfo=moment.tzinfo if self.zone else None).isoformat(
            timespec="milliseconds"
        )


def clock_seconds(time: float | datetime) -> tuple[float, Clock]:
    """A time as seconds, and the kind of clock that it was read from."""
    if not isinstance(time, datetime):
        return float(time), Clock()
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp(), Clock(True, time.tzinfo)
