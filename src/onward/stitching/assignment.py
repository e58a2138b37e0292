"""The sparse global assignment: each exit leads to one entry at most, and each entry has one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from onward.core.types import Array

MOST_SWEEPS = 60
SETTLED = 1e-3


@dataclass(frozen=True, eq=False)
class Pairs:
    """Distinct (earlier, later) pairs of `count` tracks, sorted by `earlier` and then `later`."""

    earlier: Array
    later: Array
    count: int

    @classmethod
    def distinct(cls, earlier: Array, later: Array, count: int) -> "Pairs":
        keys = np.sort(earlier.astype(np.int64) * count + later)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return cls(keys // count, keys % count, count)

    def __len__(self) -> int:
        return len(self.earlier)

    def __getitem__(self, rows: Array) -> "Pairs":
        return Pairs(self.earlier[rows], self.later[rows], self.count)

    @cached_property
    def _keys(self) -> Array:
        return self.earlier * self.count + self.later

    def find(self, earlier: Array, later: Array) -> Array:
        """The row of each pair asked for, or -1."""
        return find_sorted(self._keys, earlier * self.count + later)

    def values(self, values: Array, earlier: Array, later: Array) -> Array:
        """The entry in `values` of each pair asked for, or 0."""
        return np.r_[values, 0][self.find(earlier, later)]


def find_sorted(keys: Array, wanted: Array) -> Array:
    """Where each of `wanted` is among sorted, non-negative `keys`, or -1."""
    rows = np.searchsorted(keys, wanted)
    return np.where(np.r_[keys, -1][rows] == wanted, rows, -1)


def link_probabilities(pairs: Pairs, odds: Array) -> Array:
    """The chance of each link, given its odds against "one has left and the other is new".

    An assignment weighs the product of its links' odds. Belief propagation gives the marginals
    in time linear in the pairs (Williams and Lau, 2014).
    """
    starts = np.searchsorted(pairs.earlier, np.arange(pairs.count + 1))
    return _with_swaps(pairs, odds, _propagate(starts, pairs.later, odds))


@njit(cache=True)
def _propagate(starts: Array, later: Array, odds: Array) -> Array:
    claim = np.zeros(len(odds))  # an exit's message to an entry
    claims = np.ones(len(starts) - 1)
    chance = np.zeros(len(odds))
    offer = np.zeros(len(odds))
    for _ in range(MOST_SWEEPS):
        change = 0.0
        for track in range(len(starts) - 1):
            total = 1.0
            for k in range(starts[track], starts[track + 1]):
                offer[k] = odds[k] / max(claims[later[k]] - claim[k], 1.0)
                total += offer[k]
            for k in range(starts[track], starts[track + 1]):
                message = odds[k] / max(total - offer[k], 1.0)
                claims[later[k]] += message - claim[k]
                claim[k] = message
                change = max(change, abs(offer[k] / total - chance[k]))
                chance[k] = offer[k] / total
        if change < SETTLED:
            break
    return chance


def _with_swaps(pairs: Pairs, odds: Array, chance: Array) -> Array:
    """Propagation is too sure when two objects could trade places, so weigh each trade exactly."""
    earlier, later = pairs.earlier, pairs.later
    chosen = np.flatnonzero(chance > 0.5)
    leaving, arriving = np.full((2, pairs.count), -1)
    leaving[earlier[chosen]], arriving[later[chosen]] = chosen, chosen
    rival = np.flatnonzero((leaving[earlier] >= 0) & (arriving[later] >= 0) & (chance <= 0.5))
    mine, theirs = leaving[earlier[rival]], arriving[later[rival]]
    ratio = odds[rival] * pairs.values(odds, earlier[theirs], later[mine])
    ratio /= odds[mine] * odds[theirs]
    total = 1 + np.bincount(mine, ratio, len(odds))
    traded = (
        ratio / np.maximum(total[mine], total[theirs]) * np.minimum(chance[mine], chance[theirs])
    )
    moved = np.maximum(traded - chance[rival], 0)
    chance = chance - np.bincount(mine, moved, len(odds))
    chance[rival] += moved
    chance /= np.maximum(np.bincount(later, chance, pairs.count), 1)[later]
    return chance.clip(0, 1)
