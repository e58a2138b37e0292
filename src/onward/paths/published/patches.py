"""A re-creation of Walker, Gupta and Hebert's "Patch to the Future" (2014).

An object is a mid-level element. At each step it moves to one of 8 neighbours or changes into
another element, and each element is rewarded on ground like that which it was seen to cross.
"""

from dataclasses import dataclass, fields
from functools import partial
from typing import Self

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from onward.core.geometry import centres, sizes, unit_vectors
from onward.core.site import Site
from onward.core.types import Array, Image
from onward.io.model_file import Stored
from onward.paths.method import Answerer, FitOptions
from onward.paths.published.descriptors import HOG_CELL, hog
from onward.paths.published.elements import discover, scores
from onward.paths.published.examples import cut, examples, places_off, remembered, site_unit
from onward.paths.published.grid import Grid, prediction
from onward.paths.query import Prediction, Query

SIGHTINGS, ELEMENTS = 2000, 32
PATCH_SIDE, PATCH_BOXES = 6 * HOG_CELL, 1.3  # a patch is this many times its box's longer side
PLACES, GROUNDS = 3, 48  # places sampled for each sighting, and kept for each element
GROUND_SIDE = 8
CELL_UNITS, MOST_CELLS = 0.6, 3000
CHANGES = 3  # the likeliest changes of each element that the search tries
ANGLES = np.arange(8) * np.pi / 4
MOVES = np.round(unit_vectors(ANGLES)).astype(int)


@dataclass(frozen=True, eq=False)
class PatchesMethod:
    """What is known of each of K elements.

    Attributes:
        detectors: (D + 1, K) linear SVMs on HOG.
        transitions: (K, 8 + K) the chance of each move, then of each change.
        grounds: (K, GROUNDS, 4) what the element moved over.
        tolerance: The distance between grounds at which likeness has fallen to 1 / e.
        cell_px: The side of a step.
    """

    detectors: Array
    transitions: Array
    grounds: Array
    tolerance: Array
    cell_px: Array

    @classmethod
    def fit(cls, site: Site, options: FitOptions, earlier: Self | None) -> Self:
        memory, rng = remembered(site, earlier, "patches"), np.random.default_rng(options.seed)
        cell_px, rows = CELL_UNITS * site_unit(memory), []
        for example in examples(site, memory, options.scaled(SIGHTINGS, least=40), rng):
            seen = example.seen
            off = places_off(example, cell_px, PLACES, rng)
            described = _described(seen.image, np.vstack([centres(seen.xyxy), off]), seen.xyxy)
            ground = _ground(
                seen.image, np.vstack([rng.choice(example.future, PLACES), off]), cell_px
            )
            rows.append((described, ground, seen.heading, seen.track))
        described, ground, headings, tracks = map(np.array, zip(*rows, strict=True))
        detectors = discover(described[:, 0], np.concatenate(described[:, 1:]), ELEMENTS, rng)
        used, element = np.unique(scores(described[:, 0], detectors).argmax(1), return_inverse=True)
        crossed = [np.concatenate(ground[element == k, :PLACES]) for k in range(len(used))]
        grounds = np.stack([rng.choice(places, GROUNDS) for places in crossed])
        # Ground that nothing crossed sets the scale of unlikeness.
        elsewhere = rng.choice(np.concatenate(ground[:, PLACES:]), 500)
        tolerance = np.median([cdist(elsewhere, known).min(1) for known in grounds]) + 1
        transitions = _transitions(element, headings, tracks)
        return cls(detectors[:, used], transitions, grounds, tolerance, np.array(cell_px))

    def look(self, image: Image, camera: str) -> Answerer:
        grid = Grid.over(image.shape[1::-1], float(self.cell_px), MOST_CELLS)
        ground = _ground(image, grid.centres(grid.cells).reshape(-1, 2), float(self.cell_px))
        unlike = np.stack([cdist(ground, known).min(1) for known in self.grounds])
        rewards = np.exp(-unlike / self.tolerance).reshape(-1, grid.rows, grid.columns)
        return partial(self._answer, image, grid, rewards, self._graph(rewards))

    def _graph(self, rewards: Array) -> csr_array:
        """Over (element, y, x). A step costs 1 less its chance times the reward where it ends."""
        state = np.arange(rewards.size, dtype=np.int32).reshape(rewards.shape)
        around = np.pad(state, ((0, 0), (1, 1), (1, 1)), constant_values=-1)
        moved = [np.roll(around, (-y, -x), (1, 2))[:, 1:-1, 1:-1] for x, y in MOVES]
        likeliest = np.argsort(-self.transitions[:, 8:], axis=1, kind="stable")[:, :CHANGES]
        ends = np.stack([*moved, *(state[other] for other in likeliest.T)], axis=-1)
        chances = np.c_[
            self.transitions[:, :8], np.take_along_axis(self.transitions, 8 + likeliest, 1)
        ]
        chances = np.broadcast_to(chances[:, None, None], ends.shape)
        possible = (ends >= 0) & (chances > 0)
        costs = 1 - chances[possible] * rewards.ravel()[ends[possible]]
        firsts = np.r_[0, possible.sum(-1).cumsum()].astype(np.int32)
        return csr_array((costs, ends[possible], firsts), (state.size, state.size))

    def _answer(
        self, image: Image, grid: Grid, rewards: Array, graph: csr_array, query: Query, top: int
    ) -> Prediction:
        fits = scores(_described(image, query.centre[None], query.xyxy), self.detectors)[0]
        if query.heading is not None:
            fits = fits + 4 * self.transitions[:, :8] @ np.cos(ANGLES - query.heading)
        element, (x, y) = fits.argmax(), grid.cell_at(query.centre)
        start = np.ravel_multi_index((element, y, x), rewards.shape)
        totals, before = dijkstra(graph, indices=start, return_predecessors=True)
        x, y = grid.destinations(query).T
        cheapest = totals.reshape(rewards.shape)[:, y, x].argmin(0)
        trail = [np.ravel_multi_index((cheapest, y, x), rewards.shape)]
        while (trail[-1] != start).any():
            trail.append(np.where(trail[-1] == start, start, before[trail[-1]]))
        states = np.array(trail[::-1]).T
        steps = (states != start).sum(1)
        average = 1 - totals[states[:, -1]] / np.maximum(steps, 1)
        best, paths = np.argsort(-average, kind="stable")[:top], []
        for end in best:
            _, y, x = np.unravel_index(states[end, -1 - steps[end] :], rewards.shape)
            paths.append(grid.path(query, np.c_[x, y]))
        weights = average[best] + 1e-9
        return prediction(query, paths, weights, query.heading, rewards[element], grid, "(patches)")

    def stored(self) -> Stored:
        return Stored({}, {part.name: getattr(self, part.name) for part in fields(self)})

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        return cls(**stored.arrays)


def _transitions(element: Array, headings: Array, tracks: Array) -> Array:
    """Count each sighting's move, and each change between a track's sightings in frame order."""
    count = element.max() + 1
    counts = np.zeros((count, 8 + count))
    counts[:, :8] = 0.1  # so that every edge cell can be reached
    np.add.at(counts, (element, np.round(headings / ANGLES[1]).astype(int) % 8), 1)
    order = np.argsort(tracks, kind="stable")
    was, became = element[order[:-1]], element[order[1:]]
    changed = (np.diff(tracks[order]) == 0) & (was != became)
    np.add.at(counts, (was[changed], 8 + became[changed]), 1)
    return counts / counts.sum(1, keepdims=True)


def _described(image: Image, xy: Array, xyxy: Array) -> Array:
    side = np.clip(PATCH_BOXES * sizes(xyxy).max(), 8, max(image.shape))
    return hog(cut(image, xy, side, PATCH_SIDE))


def _ground(image: Image, xy: Array, cell_px: float) -> Array:
    """(N, 4) the mean Lab colour about each place, and the spread of its lightness."""
    patches = cut(image, xy, cell_px, GROUND_SIDE).reshape(len(xy), -1, 3)
    lab = cv2.cvtColor(patches, cv2.COLOR_RGB2LAB) * (100 / 255, 1, 1)
    return np.c_[lab.mean(1), lab[..., 0].std(1)]
