"""The identities that a model has given out, so that later footage keeps and continues them."""

import hashlib
from dataclasses import dataclass

import numpy as np

from onward.core.types import Array
from onward.stitching.sightings import ENTRY, Sightings

SAME_MOMENT_S = 1.0


@dataclass(frozen=True, eq=False)
class Roster:
    """Every track so far, and what is needed to continue the last of them.

    Attributes:
        keys, identities: (M,) a digest of every track stitched so far, and its identity.
        latest: The tracks that ended within `max_gap` of the end, whose journeys may go on.
        vectors: (len(latest), 2, D) their looks.
    """

    keys: Array
    identities: Array
    latest: Sightings
    vectors: Array

    @classmethod
    def of(
        cls,
        sightings: Sightings,
        vectors: Array,
        identity: Array,
        max_gap: float,
        earlier: "Roster | None",
    ) -> "Roster":
        keys = np.r_[track_keys(sightings), earlier.keys if earlier else np.zeros(0, np.int64)]
        keys, first = np.unique(keys, return_index=True)
        identities = np.r_[identity, earlier.identities if earlier else identity[:0]][first]
        recent = np.flatnonzero(sightings.end >= sightings.end.max() - max_gap)
        return cls(keys, identities, sightings[recent], vectors[recent].astype(np.float16))

    def settled(self, sightings: Sightings) -> dict[int, int]:
        """The identity of each row that was stitched before."""
        keys = track_keys(sightings)
        rows = np.flatnonzero(np.isin(keys, self.keys))
        identities = self.identities[np.searchsorted(self.keys, keys[rows])]
        return dict(zip(rows.tolist(), identities.tolist(), strict=True))

    def continued_by(self, sightings: Sightings) -> Array:
        """The rows of `latest` to stitch along with these tracks.

        None, if new tracks begin before the earlier footage ended: that is another clock.
        """
        keys = track_keys(sightings)
        new = sightings[~np.isin(keys, self.keys)]
        for camera in np.unique(self.latest.camera):
            until = self.latest.start[self.latest.camera == camera].max()
            if (new.start[new.camera == camera] < until - SAME_MOMENT_S).any():
                return np.zeros(0, np.int64)
        return np.flatnonzero(~np.isin(track_keys(self.latest), keys))


def track_keys(sightings: Sightings) -> Array:
    """(N,) digests of each track's name, and of when and where it began. Models rely on them."""
    began = (
        np.nan_to_num(np.c_[sightings.start * 100, sightings.xy[:, ENTRY]]).round().astype(np.int64)
    )
    columns = (sightings.camera, sightings.recording, sightings.track, *began.T)
    texts = ("\n".join(map(str, row)) for row in zip(*(c.tolist() for c in columns), strict=True))
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")


def numbered(journey: Array, rank: Array, settled: dict[int, int], first_free: int) -> Array:
    """(N,) identities: the earlier one where a journey has it, else new ones in order of start."""
    identity = np.zeros(journey.max() + 1, np.int64)
    identity[journey[list(settled)]] = list(settled.values())
    by_start = journey[np.argsort(rank)]
    in_order = by_start[np.sort(np.unique(by_start, return_index=True)[1])]
    new = in_order[identity[in_order] == 0]
    identity[new] = first_free + np.arange(len(new))
    return identity[journey]
