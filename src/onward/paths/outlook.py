"""One frame as the default method sees it, and the answer for each object in it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, partial

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController

from onward.core.geometry import direction, unit_vectors, wrap
from onward.core.types import Array, Image
from onward.features.scene import encode_scene
from onward.paths.alternatives import alternatives
from onward.paths.compass import EVEN, FINE_ANGLES, bump
from onward.paths.departure import GIVEN_WIDTH, Departures, given_facing
from onward.paths.habits import remembered_share, with_habits
from onward.paths.heading import HeadingModel
from onward.paths.memory import SiteMemory
from onward.paths.query import PredictedPath, Prediction, Query
from onward.paths.routes import box_unit
from onward.paths.scene_model import UNIT_PX, SceneCues, SceneModel
from onward.paths.walk import Planner, Walks, turn_probabilities

LEAST_PATHS = 10  # always chosen, so that asking for fewer changes none of them
# Whoever asks expects the object to go somewhere, so a walk that ends at once counts this much.
LEAVING_WEIGHT, LEAVING_STEPS = 0.2, 18
USUAL_UNITS_PER_DIAGONAL = 45
# The networks see this share of a frame's pixels, within these bounds, however small the object.
SEEN_SHARE, SEEN_PIXELS = 0.4, (370_000, 1_200_000)


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that was learned. Class k has `labels[k]` and `turns[k]`; class 0 is every object."""

    labels: Sequence[str]
    scene: SceneModel
    heading: HeadingModel
    turns: Array
    routes: int  # how many it was learned from
    memory: SiteMemory


class Outlook:
    def __init__(self, knowledge: Knowledge, image: Image, camera: str) -> None:
        self._known, self._image = knowledge, image
        self._size_wh = image.shape[1], image.shape[0]
        self._view = knowledge.memory.view(camera, self._size_wh)
        self._cues: dict[float, SceneCues] = {}
        self._planners: dict[tuple[float, str], Planner] = {}

    def answer(self, query: Query, top: int) -> Prediction:
        with sharing_cores():
            return self._answer(query, top)

    def _answer(self, query: Query, top: int) -> Prediction:
        query = replace(query, label=self._label(query))
        planner = self._planner(self._unit(query), query.label)
        way_in = query.centre[np.newaxis]
        facing = (
            EVEN if query.tracked else self._known.heading.probabilities(self._image, query.xyxy)
        )
        if query.heading is not None:
            stride = planner.step_px / 2 * unit_vectors(np.array(query.heading))
            way_in, facing = np.r_[way_in, way_in + stride], given_facing(query.heading, facing)
        rng = np.random.default_rng(0)
        departures = Departures.draw(way_in[-1], query, facing, self._view, planner, rng)
        walks = planner.walk(*departures.led(planner.step_px), rng)
        chances = np.interp(walks.lengths, (1, LEAVING_STEPS), (LEAVING_WEIGHT, 1))
        chances /= chances.sum()
        onwards, shares = alternatives(walks, chances, planner.step_px, max(top, LEAST_PATHS))
        paths = [
            PredictedPath(np.concatenate([way_in[:-1], points]), float(share))
            for points, share in zip(onwards[:top], shares, strict=False)
        ]
        place = planner.traffic.mean(2)
        return Prediction(
            paths,
            float(np.degrees(wrap(direction(paths[0].points[1] - query.centre))).round(6)),
            departures.heading_probabilities(chances)
            if query.heading is None
            else bump(FINE_ANGLES, query.heading, GIVEN_WIDTH),
            place / (place + 2),
            partial(_passing, walks, chances, self._size_wh, place.shape),
        )

    def _label(self, query: Query) -> str:
        """The object's class; failing that, the class of routes with like boxes at its place."""
        if query.label in self._known.labels[1:]:
            return query.label
        votes = {"": 0.5}
        if len(self._known.labels) > 2:
            for near in self._view.continuations(query.centre, query.heading, query.size_wh):
                votes[near.route.label] = votes.get(near.route.label, 0) + near.weight
        best = max(votes, key=votes.__getitem__)
        return best if votes[best] > 0.7 * sum(votes.values()) else ""

    def _unit(self, query: Query) -> float:
        """The object size to read the scene at: the camera's, or the usual one, moved by octaves
        where the box is twice or half that.
        """
        unit, area = self._view.unit, float(np.prod(self._size_wh))
        if not self._view.routes:
            usual = float(np.hypot(*self._size_wh)) / USUAL_UNITS_PER_DIAGONAL
            own = float(box_unit(query.size_wh)) or usual
            unit = usual * 2 ** min(1, int(np.log2(own / usual)))
        return max(unit, UNIT_PX * (area / np.clip(SEEN_SHARE * area, *SEEN_PIXELS)) ** 0.5)

    def _planner(self, unit: float, label: str) -> Planner:
        if unit not in self._cues:
            self._cues[unit] = self._known.scene.look(encode_scene(self._image, UNIT_PX / unit))
        if (unit, label) not in self._planners:
            kind = self._known.labels.index(label)
            seen = self._known.scene.traffic(self._cues[unit], kind)
            traffic, stops = with_habits(seen, self._view, label)
            turns = turn_probabilities(self._known.turns[kind])
            share = remembered_share(self._view, label)
            self._planners[unit, label] = Planner(traffic, stops, turns, self._size_wh, share)
        return self._planners[unit, label]


def sharing_cores() -> AbstractContextManager[object]:
    """NumPy's idle threads spin, and would take the cores from the networks'."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _passing(
    walks: Walks, chances: Array, size_wh: tuple[int, int], shape: tuple[int, ...]
) -> Array:
    """The share of walks that come within a step's width of each cell."""
    total = np.zeros(shape)
    in_cells = walks.points * shape[::-1] / size_wh
    for points, chance in zip(in_cells.astype(np.int32), chances, strict=True):
        total += chance * cv2.polylines(np.zeros(shape, np.uint8), [points], False, [1], 2)
    return cv2.GaussianBlur(total, (0, 0), 0.7).clip(0, 1)
