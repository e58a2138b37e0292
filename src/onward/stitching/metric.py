"""The site-wide appearance metric: what all links share, learned from the journeys so far."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from onward.core.types import Array
from onward.stitching.looks import Looks, unit
from onward.stitching.sightings import ENTRY, EXIT, Sightings

FOLDS = 4
RIDGE = 0.3
RIDGE_ROWS = 0.5
OWN_TRACK_WEIGHT = 0.5
CENTRE_TRACKS = 4.0  # With this many tracks, half of a camera's colour cast is believed.
CONTEXT = "mean"
POWER = 0.0


@dataclass(frozen=True, eq=False)
class Centres:
    """The mean look in each camera of each class, which takes off the view and the light.

    Attributes:
        names: (C,) camera and family, joined by a newline.
    """

    names: Array
    sums: Array
    counts: Array

    @classmethod
    def fit(cls, sightings: Sightings, looks: Looks) -> "Centres":
        names, group = np.unique(_names(sightings), return_inverse=True)
        sums = group_sums(group, looks.vectors.mean(1), len(names))
        return cls(names, sums, np.bincount(group, looks.known, len(names)))

    def after(self, earlier: "Centres", weight: float) -> "Centres":
        names, group = np.unique(np.r_[self.names, earlier.names], return_inverse=True)
        sums = group_sums(group, np.r_[self.sums, weight * earlier.sums], len(names))
        return Centres(names, sums, np.bincount(group, np.r_[self.counts, weight * earlier.counts]))

    def centred(self, sightings: Sightings, looks: Looks) -> Array:
        """(N, 2, D) the looks less their centres."""
        overall = self.sums.sum(0) / (self.counts.sum() + 1)
        centres = (self.sums + CENTRE_TRACKS * overall) / (self.counts + CENTRE_TRACKS)[:, None]
        row_of = {name: row for row, name in enumerate(self.names.tolist())}
        rows = [row_of.get(name, -1) for name in _names(sightings).tolist()]
        centre = np.vstack([centres, overall]).astype(np.float32)[rows]
        return (looks.vectors - centre[:, None]) * looks.known[:, None, None]


@dataclass(frozen=True, eq=False)
class Scatter:
    """(D, D) sums of how looks of one object differ, and how many differences were summed."""

    sums: Array
    count: Array

    @classmethod
    def of(cls, centred: Array, journey: Array) -> "Scatter":
        """Within each journey, and between the two ends of each track, which needs no matches."""
        tracks, ends = centred.mean(1), centred[:, EXIT] - centred[:, ENTRY]
        ends = ends[ends.any(1)]
        group = np.unique(journey, return_inverse=True)[1]
        sizes = np.bincount(group)
        means = group_sums(group, tracks, len(sizes)) / sizes[:, None].astype(np.float32)
        off = (tracks - means[group])[sizes[group] > 1]
        sums = off.T @ off + OWN_TRACK_WEIGHT / 2 * ends.T @ ends
        return cls(
            sums.astype(float), np.array(len(tracks) - len(sizes) + OWN_TRACK_WEIGHT * len(ends))
        )

    def plus(self, other: "Scatter", weight: float = 1.0) -> "Scatter":
        return Scatter(self.sums + weight * other.sums, self.count + weight * other.count)

    def whitener(self) -> Array:
        """(D, D) damps the directions in which one object varies; less so on little evidence."""
        width = len(self.sums)
        if not self.sums.trace() > 0:
            return np.eye(width, dtype=np.float32)
        ridge = (RIDGE + RIDGE_ROWS * width / self.count) * np.eye(width)
        lower = np.linalg.cholesky(self.sums * width / self.sums.trace() + ridge)
        return np.linalg.inv(lower).T.astype(np.float32)


def fold_scatters(centred: Array, known: Array, journey: Array) -> list[Scatter]:
    """A scatter for each fold of the journeys, so that none is scored by what it taught."""
    folds = (known & (journey % FOLDS == fold) for fold in range(FOLDS))
    return [Scatter.of(centred[rows], journey[rows]) for rows in folds]


def likeness(embedded: Array, rank: Array, journey: Array, earlier: Array, later: Array) -> Array:
    """The cosine of each pair, helped by the earlier track's past and the later one's future."""
    order = np.lexsort((rank, journey))
    past, future = (unit(_running_sums(embedded, journey, o)) for o in (order, order[::-1]))
    if CONTEXT == "none":
        return dots(embedded, embedded, earlier, later)
    if CONTEXT == "both":
        return dots(past, future, earlier, later)
    a, b = dots(past, embedded, earlier, later), dots(embedded, future, earlier, later)
    return np.minimum(a, b) if CONTEXT == "min" else (a + b) / 2


def dots(a: Array, b: Array, rows_a: Array, rows_b: Array) -> Array:
    blocks = (slice(k, k + 1024) for k in range(0, len(rows_a), 1024))
    return np.concatenate(
        [[], *(np.einsum("nd,nd->n", a[rows_a[k]], b[rows_b[k]]) for k in blocks)]
    )


def group_sums(group: Array, rows: Array, count: int) -> Array:
    ones = np.ones(len(group), rows.dtype)
    return csr_array((ones, (group, np.arange(len(group)))), (count, len(group))) @ rows


def _running_sums(vectors: Array, journey: Array, order: Array) -> Array:
    """Each row plus those before it in its journey, when rows are taken in `order`."""
    sums, grouped = vectors.copy(), journey[order]
    places = np.flatnonzero(np.diff(grouped, prepend=-1))
    while len(places := places[places + 1 < len(order)] + 1):
        places = places[grouped[places] == grouped[places - 1]]
        sums[order[places]] += sums[order[places - 1]]
    return sums


def _names(sightings: Sightings) -> Array:
    return np.char.add(np.char.add(sightings.camera, "\n"), sightings.family)
