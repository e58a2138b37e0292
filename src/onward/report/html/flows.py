"""Origin–destination tables over the whole footage: one for all classes, and one for each."""

from dataclasses import dataclass

import polars as pl

from onward.stitching import Stitched

MOST_PLACES = 14
MOST_CLASSES = 6
_FOREVER_S = 1e12


@dataclass(frozen=True)
class Flows:
    """Places are busiest first. None stands for all the others together.

    Attributes:
        cells: By origin and destination, the journeys and their median seconds. Medians don't add
            up, so a cell that joins several has none.
    """

    title: str
    origins: list[str | None]
    destinations: list[str | None]
    cells: dict[tuple[str | None, str | None], tuple[int, float | None]]

    @property
    def busiest(self) -> int:
        """The most journeys between two places that are shown by name."""
        return max((n for places, (n, _) in self.cells.items() if None not in places), default=1)

    def total(self, side: int, place: str | None) -> int:
        """The journeys from a place (`side` 0) or to it (1)."""
        return sum(count for places, (count, _) in self.cells.items() if places[side] == place)


def flow_tables(result: Stitched) -> list[Flows]:
    tables, counts = [], result.origin_destination(_FOREVER_S)
    for zones, prefix in (("named", "Your zones: "), ("learned", "")):
        rows = counts.filter(pl.col("zones") == zones)
        labels = _busiest(rows, "label")
        if len(labels) > 1:
            tables.append(_table(f"{prefix}all classes", rows))
        tables += [
            _table(prefix + (label or "unlabelled"), rows.filter(pl.col("label") == label))
            for label in labels[:MOST_CLASSES]
        ]
    return tables


def _busiest(rows: pl.DataFrame, column: str) -> list[str]:
    totals = rows.group_by(column).agg(pl.sum("journeys"))
    return totals.sort("journeys", column, descending=[True, False])[column].to_list()


def _table(title: str, rows: pl.DataFrame) -> Flows:
    shown: list[list[str | None]] = []
    for column in ("origin", "destination"):
        places = _busiest(rows, column)
        rows = rows.with_columns(pl.when(pl.col(column).is_in(places[:MOST_PLACES])).then(column))
        shown.append([*places[:MOST_PLACES], *[None] * (len(places) > MOST_PLACES)])
    cells = rows.group_by("origin", "destination").agg(
        pl.sum("journeys"), pl.when(pl.len() == 1).then(pl.first("seconds_50"))
    )
    return Flows(title, shown[0], shown[1], {(a, b): (n, time) for a, b, n, time in cells.rows()})
