"""From link probabilities to identities, under the rules that one object must keep."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.stitching.assignment import Pairs
from onward.stitching.sightings import Sightings

LEAST_OVERLAPS = 3  # objects seen by two cameras at once, before their views are held to overlap
LEAST_OVERLAP_SHARE = 0.02


def _no_pairs() -> Array:
    return np.zeros((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Rules:
    """What is known beforehand, by row of the sightings.

    Attributes:
        same, different: (N, 2) pairs of tracks.
        settled: Identities that an earlier run gave. Two of them are never joined.
    """

    same: Array = field(default_factory=_no_pairs)
    different: Array = field(default_factory=_no_pairs)
    settled: dict[int, int] = field(default_factory=dict)

    def groups(self, count: int) -> Array:
        """(count,) a number for each track, shared by those known to be one object."""
        firsts: dict[int, int] = {}
        earlier = [(firsts.setdefault(name, row), row) for row, name in self.settled.items()]
        a, b = np.r_[self.same, np.array(earlier, np.int64).reshape(-1, 2)].T
        return connected_components(coo_array((np.ones(len(a)), (a, b)), (count, count)))[1]


def same_object(pairs: Pairs, chance: Array) -> tuple[Pairs, Array]:
    """The chance that two tracks are one object: linked directly, or through one between them."""
    likely = chance > 0.01
    direct = csr_array(
        (chance[likely], (pairs.earlier[likely], pairs.later[likely])), (pairs.count,) * 2
    )
    joined = direct + direct @ direct
    joined.sort_indices()
    table = joined.tocoo()
    rows, columns = table.row.astype(np.int64), table.col.astype(np.int64)
    return Pairs(rows, columns, pairs.count), np.minimum(table.data, 1)


def overlapping_views(sightings: Sightings, pairs: Pairs, chance: Array) -> set[tuple[str, str]]:
    """The pairs of cameras, in sorted order, that often see one object at the same time."""
    sure = pairs[(chance > 0.8) & (sightings.view[pairs.earlier] != sightings.view[pairs.later])]
    cameras = np.sort(np.c_[sightings.camera[sure.earlier], sightings.camera[sure.later]], axis=1)
    at_once = sightings.start[sure.later] < sightings.end[sure.earlier]
    totals = Counter(map(tuple, cameras.tolist()))
    return {
        views
        for views, count in Counter(map(tuple, cameras[at_once].tolist())).items()
        if count >= max(LEAST_OVERLAPS, LEAST_OVERLAP_SHARE * totals[views])
    }


def join(
    sightings: Sightings, rules: Rules, pairs: Pairs, chance: Array, overlaps: set[tuple[str, str]]
) -> Array:
    """(N,) a journey number for each track. Pairs likelier than not are joined, surest first."""
    journeys = _Journeys(sightings, rules, overlaps)
    order = np.argsort(-chance, kind="stable")[: (chance > 0.5).sum()]
    for a, b in zip(pairs.earlier[order].tolist(), pairs.later[order].tolist(), strict=True):
        first, second = journeys.of[a], journeys.of[b]
        if first != second and journeys.clash(first, second, known=False) is None:
            journeys.merge(first, second)
    return np.unique(journeys.of, return_inverse=True)[1]


def compatible(
    sightings: Sightings,
    rules: Rules,
    overlaps: set[tuple[str, str]],
    journey: Array,
    a: Array,
    b: Array,
) -> Array:
    """Whether the rules let the journeys of each two tracks, from `a` and `b`, be one."""
    journeys = _Journeys(sightings, rules, overlaps)
    of = journeys.of
    for earlier, later in np.transpose(steps(sightings, journey)).tolist():
        if of[earlier] != of[later]:
            journeys.merge(of[earlier], of[later])
    pairs = zip(a.tolist(), b.tolist(), strict=True)
    return np.array([journeys.clash(of[x], of[y], known=False) is None for x, y in pairs], bool)


def check_rules(sightings: Sightings, rules: Rules) -> None:
    """Refuse known matches that can't all be true."""
    _Journeys(sightings, rules, set())


def steps(sightings: Sightings, journey: Array) -> tuple[Array, Array]:
    """Each track that has a next one in its journey, and that next one."""
    order = np.lexsort((sightings.rank, journey))
    goes_on = np.diff(journey[order]) == 0
    return order[:-1][goes_on], order[1:][goes_on]


class _Journeys:
    """Disjoint sets of tracks, starting from those that the rules put together."""

    def __init__(self, sightings: Sightings, rules: Rules, overlaps: set[tuple[str, str]]) -> None:
        count = len(sightings)
        self.of = list(range(count))
        self._members = [[row] for row in range(count)]
        self._seconds, self._camera = sightings.seconds.tolist(), sightings.camera.tolist()
        self._kind, self._overlaps = sightings.kind.tolist(), overlaps
        self._settled = dict(rules.settled)
        self._apart = defaultdict(list)
        for a, b in rules.different.tolist():
            self._apart[a].append(b)
            self._apart[b].append(a)
        firsts: dict[int, int] = {}
        for row, group in enumerate(rules.groups(count).tolist()):
            first = firsts.setdefault(group, row)
            if first != row:
                if cause := self.clash(self.of[first], row, known=True):
                    names = f"{sightings.name(first)} and {sightings.name(row)}"
                    raise OnwardError(f"known matches join {names}, but {cause}")
                self.merge(self.of[first], row)

    def clash(self, first: int, second: int, known: bool) -> str | None:
        """Why two journeys can't be one. A known match shows for itself that its views overlap."""
        if self._kind[first] and self._kind[second] and self._kind[first] != self._kind[second]:
            return "their classes differ"
        if len({self._settled[j] for j in (first, second) if j in self._settled}) > 1:
            return "the model gave them different identities"
        few, many = sorted((first, second), key=lambda journey: len(self._members[journey]))
        for a in self._members[few]:
            if any(self.of[other] == many for other in self._apart.get(a, ())):
                return "a known non-match parts them"
            (start, end), camera = self._seconds[a], self._camera[a]
            for b in self._members[many]:
                shared = min(end, self._seconds[b][1]) - max(start, self._seconds[b][0])
                if shared < 0:
                    continue
                other = self._camera[b]
                if camera == other:
                    return f"that puts one object twice in camera {camera!r} at once"
                views = min(camera, other), max(camera, other)
                if shared > 0 and not known and views not in self._overlaps:
                    return "their views don't overlap"
        return None

    def merge(self, first: int, second: int) -> None:
        few, many = sorted((first, second), key=lambda journey: len(self._members[journey]))
        for row in self._members[few]:
            self.of[row] = many
        self._members[many] += self._members[few]
        self._kind[many] = self._kind[many] or self._kind[few]
        if few in self._settled:
            self._settled[many] = self._settled[few]
