"""Gates: a zone as one class of object uses it. Links and their travel times join gates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onward.core.types import Array
from onward.stitching.sightings import ENTRY, Sightings
from onward.stitching.zones import CUT, Zones

TRAITS = ("speed", "lane", "size")
RATE_NEIGHBOURS = 16


@dataclass(frozen=True, eq=False)
class Passages:
    """How each track passed through its two gates.

    Attributes:
        gate: (N, 2) at its entry and its exit.
        traits: (N, 2, TRAITS) in standard deviations among the gate's users; 0 where unknown.
        rate: (N,) tracks a second that entered by its gate at about that time.
        share: (N,) the part of its class's entries that came by its gate.
        area: (N,) of its entry zone, in square pixels.
    """

    gate: Array
    traits: Array
    rate: Array
    share: Array
    area: Array


@dataclass(frozen=True, eq=False)
class Gates:
    """Gate `zone * len(families) + k` is for `families[k]`. The first takes any other class.

    Attributes:
        heading: (gates, 2) the mean direction of travel, across which lanes are measured.
        mean, spread: (gates, TRAITS).
    """

    zones: Zones
    families: Sequence[str]
    heading: Array
    mean: Array
    spread: Array

    @classmethod
    def fit(cls, sightings: Sightings, zones: Zones) -> "Gates":
        families = sorted({"", *sightings.family.tolist()})
        gate, count = _gates(sightings, zones, families).ravel(), len(zones) * len(families)

        def means(values: Array) -> Array:
            columns = values.reshape(len(gate), values.shape[-1]).T
            sums = [np.bincount(gate, np.nan_to_num(c), count) for c in columns]
            known = [np.bincount(gate, np.isfinite(c), count) for c in columns]
            return (np.array(sums) / np.maximum(known, 1)).T

        heading = means(sightings.velocity)
        traits = _traits(sightings, heading[gate].reshape(-1, 2, 2))
        mean = means(traits)
        spread = np.sqrt(means((traits - mean[gate].reshape(traits.shape)) ** 2))
        return cls(zones, families, heading, mean, spread)

    def __len__(self) -> int:
        return len(self.heading)

    def zone(self, gate: Array) -> Array:
        return gate // len(self.families)

    def of(self, sightings: Sightings) -> Array:
        """(N, 2) the gate by which each track entered and left."""
        return _gates(sightings, self.zones, self.families)

    def passages(self, sightings: Sightings) -> Passages:
        gate = self.of(sightings)
        traits = _traits(sightings, self.heading[gate]) - self.mean[gate]
        traits /= np.where(self.spread > 1e-6, self.spread, np.inf)[gate]
        entry, zone = gate[:, ENTRY], self.zone(gate[:, ENTRY])
        slot = entry % len(self.families)
        return Passages(
            gate,
            np.nan_to_num(traits).clip(-2.5, 2.5),
            _local_rates(sightings, entry, self.zones.local[zone] == CUT),
            np.bincount(entry)[entry] / np.bincount(slot)[slot],
            self.zones.areas[zone],
        )


def family_slots(names: Array, families: Sequence[str]) -> Array:
    """Each family name's place in `families`, or 0."""
    found, rows = np.unique(names, return_inverse=True)
    return np.array([families.index(f) if f in families else 0 for f in found], np.int64)[rows]


def _gates(sightings: Sightings, zones: Zones, families: Sequence[str]) -> Array:
    return zones.of(sightings) * len(families) + family_slots(sightings.family, families)[:, None]


def _traits(sightings: Sightings, heading: Array) -> Array:
    """What an object tends to keep between views. Left and right are the same for any camera."""
    speed = np.hypot(*sightings.velocity.T).T
    lane = heading[..., 0] * sightings.xy[..., 1] - heading[..., 1] * sightings.xy[..., 0]
    return np.stack([np.log(speed + 0.2 * sightings.size), lane, np.log(sightings.size)], axis=-1)


def _local_rates(sightings: Sightings, gate: Array, cut: Array) -> Array:
    """From the nearest entries in time, so that rush hours don't pass for links."""
    order = np.lexsort((sightings.start, gate))
    sorted_gate, start = gate[order], sightings.start[order]
    first, end = (np.searchsorted(sorted_gate, sorted_gate, side) for side in ("left", "right"))
    low = np.maximum(
        np.minimum(np.arange(len(gate)) - RATE_NEIGHBOURS // 2, end - 1 - RATE_NEIGHBOURS), first
    )
    high = np.minimum(low + RATE_NEIGHBOURS, end - 1)
    local = np.maximum(high - low, 1) / np.maximum(start[high] - start[low], 1)
    overall = (end - first) / max(np.ptp(sightings.seconds), 1)
    rates = np.where((end - first > RATE_NEIGHBOURS) | cut[order], local, 0)
    return np.maximum(rates, overall)[np.argsort(order)]
