"""The site-wide appearance metric: what all links share, learned from the journeys so far."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from onward.core.types import Array
from onward.stitching.looks import Looks, unit
from onward.stitching.sightings import ENTRY, EXIT, Sightings

FOLDS = 4
CENTRE_TRACKS = 4.0  # With this many tracks, half of a camera's colour cast is believed.
HALF_TRUST_JOURNEYS = 40
OWN_TRACK_WEIGHT = 0.5
RIDGE, RIDGE_ROWS = 0.05, 0.1
# In units of the mean direction's spread among objects: directions well below the first are
# noise, and those above the second sort objects into common types without telling them apart.
NOISE_SPREAD, TYPE_SPREAD = 1.0, 30.0
SPREAD_FLOOR = 0.2
COHORT_TRACKS, NEIGHBOURS, MARKDOWN = 1200, 30, 0.8
STRETCH = 0.95  # Fisher's transform, which spreads out cosines near 1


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
    def of_ends(cls, centred: Array) -> "Scatter":
        """Between the two ends of each track, which needs no matches."""
        ends = centred[:, EXIT] - centred[:, ENTRY]
        sums = OWN_TRACK_WEIGHT / 2 * (ends.T @ ends).astype(float)
        return cls(sums, np.array(OWN_TRACK_WEIGHT * ends.any(1).sum()))

    @classmethod
    def of_journeys(cls, tracks: Array, journey: Array, weight: float) -> "Scatter":
        group = np.unique(journey, return_inverse=True)[1]
        sizes = np.bincount(group)
        means = group_sums(group, tracks, len(sizes)) / sizes[:, None].astype(np.float32)
        off = (tracks - means[group])[sizes[group] > 1]
        return cls(
            weight * (off.T @ off).astype(float), np.array(weight * (len(tracks) - len(sizes)))
        )

    def plus(self, other: "Scatter", weight: float = 1.0) -> "Scatter":
        return Scatter(self.sums + weight * other.sums, self.count + weight * other.count)

    def whitener(self, cohort: "Cohort") -> Array:
        """(D, D) damps the directions in which one object varies, and those in which none differ.

        Both are done less on little evidence.
        """
        width = len(self.sums)
        if not self.sums.trace() > 0:
            return np.eye(width, dtype=np.float32)
        ridge = (RIDGE + RIDGE_ROWS * width / self.count) * np.eye(width)
        lower = np.linalg.cholesky(self.sums * width / self.sums.trace() + ridge)
        damping = np.linalg.inv(lower).T.astype(np.float32)
        damped = cohort.vectors @ damping
        spreads, directions = np.linalg.eigh(damped.T @ damped)
        spreads = spreads.clip(0) / (spreads.mean() + 1e-12) + SPREAD_FLOOR * width / len(damped)
        return (
            damping
            @ directions
            * np.sqrt(spreads / (spreads + NOISE_SPREAD) / (1 + spreads / TYPE_SPREAD))
        )


@dataclass(frozen=True, eq=False)
class Cohort:
    """A sample of the site's tracks: (M, D) centred looks, and (M,) when each began."""

    vectors: Array
    start: Array

    @classmethod
    def draw(cls, vectors: Array, start: Array) -> "Cohort":
        rows = np.flatnonzero(vectors.any(1))
        rows = rows[np.random.default_rng(0).permutation(len(rows))[:COHORT_TRACKS]]
        return cls(vectors[rows].astype(np.float32), start[rows])

    def commonness(self, tracks: Array, start: Array, whitener: Array, max_gap: float) -> Array:
        """(N,) how like its nearest strangers each track is. Resembling it says that much less."""
        if len(self.start) <= NEIGHBOURS:
            return np.zeros(len(tracks), np.float32)
        others, found = unit(self.vectors @ whitener), []
        for rows in _blocks(len(tracks)):
            alike = unit(tracks[rows] @ whitener) @ others.T
            alike *= np.abs(start[rows, None] - self.start) > max_gap
            found.append(np.partition(alike, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:].mean(1))
        return MARKDOWN * np.concatenate(found)


def fold_scatters(tracks: Array, known: Array, journey: Array) -> list[Scatter]:
    """A scatter for each fold of the journeys, so that none is scored by what it taught."""
    # A few journeys teach what is peculiar to their objects, not what changes between views.
    teachers = int((np.bincount(journey, known) > 1).sum())
    weight = teachers**2 / (teachers**2 + HALF_TRUST_JOURNEYS**2)
    folds = (known & (journey % FOLDS == fold) for fold in range(FOLDS))
    return [Scatter.of_journeys(tracks[rows], journey[rows], weight) for rows in folds]


def likeness(
    embedded: Array, common: Array, rank: Array, journey: Array, earlier: Array, later: Array
) -> Array:
    """The mean cosine, less commonness, between one track's journey so far and the other's rest."""
    order, rows = np.lexsort((rank, journey)), np.c_[embedded, common, np.ones_like(common)]
    past, future = (_running_sums(rows, journey, o) for o in (order, order[::-1]))
    cosines = (
        dots(past[:, :-2], future[:, :-2], earlier, later) / past[earlier, -1] / future[later, -1]
    )
    markdown = past[earlier, -2] / past[earlier, -1] + future[later, -2] / future[later, -1]
    return np.arctanh(STRETCH * cosines) / STRETCH - markdown / 2


def dots(a: Array, b: Array, rows_a: Array, rows_b: Array) -> Array:
    parts = (np.einsum("nd,nd->n", a[rows_a[k]], b[rows_b[k]]) for k in _blocks(len(rows_a)))
    return np.concatenate([[], *parts])


def _blocks(count: int) -> list[slice]:
    return [slice(first, first + 1024) for first in range(0, count, 1024)]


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
