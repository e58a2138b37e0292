"""Constant errors between the cameras' clocks, from the delays at which like objects recur.

Travel times absorb an error by themselves, unless it is so large that objects seem to arrive
before they set off. Only such errors can be told from travel, and only they are corrected.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from onward.core.types import Array
from onward.stitching.sightings import ENTRY, EXIT, Sightings

MOST_PROBES, PROBE_BLOCK = 6000, 100
NEIGHBOURS, NEIGHBOURS_BY_TIME_ALONE = 5, 100
WIDTHS_S = np.array([1.0, 2, 4, 8, 16, 32])
FEWEST_OBJECTS = 5
LEAST_SURPRISE = 9.0
ECHO_MARGIN = 1.6
SURE_SIGMAS = 2.0


@dataclass(frozen=True)
class _Delay:
    """A burst of pairs with nearly one delay from an exit to an entry."""

    surprise: float
    seconds: float
    width: float
    backwards: bool
    lag_of_the_slow: float
    members: frozenset[frozenset[int]]


def clock_offsets(
    sightings: Sightings, gate: Array, looks: Array, max_gap: float
) -> dict[str, float]:
    """Seconds to add to each camera's clock. `looks` are (N, D) unit vectors, D maybe 0."""
    names = np.unique(sightings.camera).tolist()
    found = defaultdict(list)
    for views, delay in _delays(sightings, gate, looks, max_gap):
        found[views].append(delay)
    best = {}
    for (a, b), delays in found.items():
        real = [delay for delay in delays if not _is_echo(delay, found.get((b, a), []))]
        if real:
            best[a, b] = max(real, key=lambda delay: delay.surprise)
    rows, targets = [1e-3 * np.eye(len(names))], [np.zeros(len(names))]
    for (a, b), there in best.items():
        back, shift = best.get((b, a)), 0.0
        if back and min(there.seconds, back.seconds) < 0 < there.seconds + back.seconds:
            shift = (back.seconds - there.seconds) / 2
        elif there.backwards:
            shift = there.width - there.seconds
        weight = 1.0 if shift else 0.01
        rows.append(weight * (np.eye(len(names))[[b]] - np.eye(len(names))[a]))
        targets.append(np.array([weight * shift]))
    offsets = np.linalg.lstsq(np.concatenate(rows), np.concatenate(targets))[0]
    offsets -= np.sort(offsets)[np.argmin(np.abs(np.sort(offsets) - np.median(offsets)))]
    return {
        name: round(float(offset), 1) + 0.0 for name, offset in zip(names, offsets, strict=True)
    }


def _is_echo(delay: _Delay, opposite: list[_Delay]) -> bool:
    """Objects going from a to b also give a burst from b to a, blurred by their time in view."""
    twins = [o for o in opposite if len(delay.members & o.members) > len(delay.members) / 4]
    rival = max((twin.surprise for twin in twins), default=0)
    if max(rival, delay.surprise) > ECHO_MARGIN * min(rival, delay.surprise):
        return rival > delay.surprise
    return delay.lag_of_the_slow < (SURE_SIGMAS if delay.backwards else -SURE_SIGMAS)


def _lag_of_the_slow(sightings: Sightings, a: Array, b: Array) -> float:
    """In standard errors, how far objects that linger in view also take longer from a to b."""
    lag = (sightings.seconds[b] - sightings.seconds[a]).mean(1)
    lingering = np.diff(sightings.seconds[a] + sightings.seconds[b])[:, 0]
    x, y = ((v - np.median(v)).round(3) for v in (lag, lingering))
    return float((np.sign(x) * np.sign(y)).sum() / np.sqrt(len(a)))


def _delays(
    sightings: Sightings, gate: Array, looks: Array, max_gap: float
) -> Iterator[tuple[tuple[int, int], _Delay]]:
    a, b = _alike(sightings, looks, max_gap)
    gaps, keys = (
        sightings.start[b] - sightings.end[a],
        gate[a, EXIT] * (gate.max() + 1) + gate[b, ENTRY],
    )
    order = np.lexsort((gaps, keys))
    span = max(min(2 * max_gap, np.ptp(sightings.seconds)), 1)
    bounds = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
    for k in np.flatnonzero(np.diff(bounds) >= FEWEST_OBJECTS):
        rows = order[bounds[k] : bounds[k + 1]]
        counts = np.searchsorted(gaps[rows], gaps[rows] + WIDTHS_S[:, None]) - np.arange(len(rows))
        expected = len(rows) * WIDTHS_S[:, None] / span
        surprise = (counts * np.log(counts / expected) - counts + expected) * (counts > expected)
        width, first = np.unravel_index(surprise.argmax(), surprise.shape)
        burst = rows[first : first + counts[width, first]]
        objects = min(len(set(a[burst])), len(set(b[burst])))
        # Platoons pair everyone with everyone, which isn't so many separate coincidences.
        worth = surprise[width, first] * (objects / len(burst) if looks.shape[1] else 1)
        if objects >= FEWEST_OBJECTS and worth > LEAST_SURPRISE:
            around = rows[np.abs(gaps[rows] - np.median(gaps[burst])) < 1.5 * WIDTHS_S[width]]
            yield (
                (int(sightings.view[a[rows[0]]]), int(sightings.view[b[rows[0]]])),
                _Delay(
                    float(worth),
                    float(np.median(gaps[burst])),
                    float(WIDTHS_S[width]),
                    bool(np.mean(sightings.start[b[burst]] < sightings.start[a[burst]]) > 0.25),
                    _lag_of_the_slow(sightings, a[around], b[around]),
                    frozenset(map(frozenset, np.c_[a[burst], b[burst]].tolist())),
                ),
            )


def _alike(sightings: Sightings, looks: Array, max_gap: float) -> tuple[Array, Array]:
    """Some tracks' nearest neighbours in other cameras, before or after, in both orders."""
    order = np.argsort(sightings.rank)
    start, keys = sightings.start[order], [np.zeros(0, np.int64)]
    firsts = np.arange(0, len(order), PROBE_BLOCK)
    most = NEIGHBOURS if looks.shape[1] else NEIGHBOURS_BY_TIME_ALONE
    for first in firsts[:: len(order) // MOST_PROBES + 1]:
        a = order[first : first + PROBE_BLOCK]
        b = order[
            slice(*np.searchsorted(start, sightings.start[a[[0, -1]]] + [-max_gap, max_gap + 1e-3]))
        ]
        allowed = np.abs(sightings.start[a, None] - sightings.start[b]) <= max_gap
        allowed &= sightings.view[a, None] != sightings.view[b]
        allowed &= sightings.kind[a, None] == sightings.kind[b]
        # Noise breaks ties, so that without looks the neighbours are a fair sample.
        noise = np.random.default_rng(first).random(allowed.shape, np.float32) * 1e-4
        alike = np.where(allowed, looks[a] @ looks[b].T + noise, -np.inf)
        nearest = np.argpartition(-alike, min(most, len(b)) - 1, axis=1)[:, :most]
        row, slot = np.nonzero(np.take_along_axis(allowed, nearest, 1))
        x, y = a[row], b[nearest[row, slot]]
        keys += [x * len(order) + y, y * len(order) + x]
    return np.divmod(np.unique(np.concatenate(keys)), len(order))
