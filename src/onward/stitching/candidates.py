"""The few later tracks that could follow each track, found in one sweep along the clock."""

import numpy as np
from numba import njit

from onward.core.types import Array
from onward.stitching.gates import Passages
from onward.stitching.sightings import ENTRY, EXIT, Sightings
from onward.stitching.traffic import (
    BIN_WIDTH_S,
    BINS,
    KNEE_S,
    STEP,
    UNSEEN_LINKS,
    ZERO_BIN,
    Traffic,
    unseen_times,
)

BLOCK_ROWS, BLOCK_COLUMNS = 128, 4096


def best_successors(
    sightings: Sightings,
    passages: Passages,
    traffic: Traffic,
    looks: Array,
    max_gap: float,
    most: int,
) -> tuple[Array, Array]:
    """For each track, up to `most` later ones with the best odds by travel time and appearance.

    The dot product of two rows of (N, D) `looks` stands for their log likelihood ratio.
    """
    by_start, by_end = np.argsort(sightings.rank), np.argsort(sightings.end, kind="stable")
    exits, exit_row = np.unique(passages.gate[:, EXIT], return_inverse=True)
    entries, first, entry_row = np.unique(passages.gate[:, ENTRY], True, True)
    # A row of log densities for each link, then one for each entry gate's unseen links.
    unseen = UNSEEN_LINKS * passages.share[first, None] * unseen_times(max_gap)
    exit_gate, entry_gate = np.divmod(traffic.keys, len(traffic.passed))
    used = np.flatnonzero(np.isin(exit_gate, exits) & np.isin(entry_gate, entries))
    link_entry = np.searchsorted(entries, entry_gate[used])
    table = np.log(np.r_[traffic.smoothed[used] / BIN_WIDTH_S + unseen[link_entry], unseen] + 1e-30)
    table_row = np.tile(len(used) + np.arange(len(entries), dtype=np.int32), (len(exits), 1))
    table_row[np.searchsorted(exits, exit_gate[used]), link_entry] = np.arange(len(used))

    facts = np.c_[sightings.view, sightings.kind, sightings.rank]
    later_facts = np.c_[facts, entry_row][by_start]
    start, rarity = sightings.start[by_start], -np.log(traffic.new_rates(passages))[by_start]
    later_looks, peaks = looks[by_start], table.max(1)
    best = np.full((len(sightings), most), -1)
    for at in range(0, len(sightings), BLOCK_ROWS):
        rows = by_end[at : at + BLOCK_ROWS]
        end = sightings.end[rows]
        low = max(np.searchsorted(start, end[0] - max_gap), sightings.rank[rows].min() + 1)
        high = np.searchsorted(start, end[-1] + max_gap, "right")
        scores, ranks = np.full((len(rows), most), -np.inf), np.full((len(rows), most), -1)
        for column in range(low, high, BLOCK_COLUMNS):
            span = slice(column, min(column + BLOCK_COLUMNS, high))
            _keep_best(
                looks[rows] @ later_looks[span].T,
                (facts[rows], end, table_row[exit_row[rows]]),
                (later_facts[span], start[span], rarity[span]),
                (table, peaks, float(max_gap)),
                scores,
                ranks,
            )
        best[rows] = ranks
    return np.nonzero(best >= 0)[0], by_start[best[best >= 0]]


@njit(cache=True)
def _keep_best(
    alike: Array,
    exits: tuple[Array, Array, Array],
    entries: tuple[Array, Array, Array],
    times: tuple[Array, Array, float],
    scores: Array,
    ranks: Array,
) -> None:
    """Insert a block's pairs into each row's `scores` and `ranks`, which are kept best first."""
    (facts, end, table_row), (later, start, rarity), (table, peaks, max_gap) = exits, entries, times
    for i in range(alike.shape[0]):
        view, kind, rank = facts[i, 0], facts[i, 1], facts[i, 2]
        for j in range(alike.shape[1]):
            link = table_row[i, later[j, 3]]
            score = alike[i, j] + rarity[j]
            if score + peaks[link] <= scores[i, -1] or later[j, 2] <= rank:
                continue
            gap = start[j] - end[i]
            if abs(gap) > max_gap or (gap <= 0 and later[j, 0] == view):
                continue
            if kind and later[j, 1] and kind != later[j, 1]:
                continue
            score += table[
                link, min(max(round(np.arcsinh(gap / KNEE_S) / STEP) + ZERO_BIN, 0), BINS - 1)
            ]
            slot = scores.shape[1] - 1
            if score > scores[i, slot]:
                while slot and scores[i, slot - 1] < score:
                    scores[i, slot], ranks[i, slot] = scores[i, slot - 1], ranks[i, slot - 1]
                    slot -= 1
                scores[i, slot], ranks[i, slot] = score, later[j, 2]


def possible(sightings: Sightings, earlier: Array, later: Array, max_gap: float) -> Array:
    """Which pairs the sweep's rules allow, for pairs that were found in another way."""
    gap = sightings.start[later] - sightings.end[earlier]
    a, b = sightings.kind[earlier], sightings.kind[later]
    return (
        (sightings.rank[earlier] < sightings.rank[later])
        & (gap <= max_gap)
        & ((gap > 0) | (sightings.view[earlier] != sightings.view[later]))
        & ((a == b) | (a == 0) | (b == 0))
    )
