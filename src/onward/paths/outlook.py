"""One frame as the default method sees it: heading, memory and planner, joined for each object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from onward.core.errors import OnwardError
from onward.core.geometry import direction, resample, wrap
from onward.core.types import Array, Image
from onward.features.scene import encode_scene
from onward.paths.alternatives import alternatives
from onward.paths.compass import FINE, FINE_ANGLES, REFINE, bump, fine_bin
from onward.paths.habits import with_habits
from onward.paths.heading import HeadingModel
from onward.paths.memory import Continuation, SiteMemory, View
from onward.paths.query import PredictedPath, Prediction, Query
from onward.paths.routes import box_unit
from onward.paths.scene_model import UNIT_PX, SceneCues, SceneModel
from onward.paths.walk import Planner, Walks, turn_probabilities

WALKS = 320
LEAST_PATHS = 10  # always chosen, so that asking for fewer changes none of them
SCENE_WORTH_LEADERS = 1.0  # walking by the map is as likely as following this many routes
GIVEN_HEADING_WIDTH = np.radians(7)
ROUTE_HEADING_WIDTH = np.radians(12)
SCENE_HEADING_GAIN = 0.5  # the scene and the object's surroundings show some of the same things
# With no heading given, an object is taken to be this much less likely to leave at once.
LEAVING_WEIGHT, LEAVING_STEPS = 0.25, 6
UNITS_PER_DIAGONAL = 45
MOST_CELLS_PX = 1_200_000


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that was learned. Class k has `labels[k]` and `turns[k]`; class 0 is every object."""

    labels: Sequence[str]
    scene: SceneModel
    heading: HeadingModel
    turns: Array
    memory: SiteMemory


class Outlook:
    def __init__(self, knowledge: Knowledge, image: Image, camera: str) -> None:
        self._known, self._image = knowledge, image
        self._size_wh = image.shape[1], image.shape[0]
        self._view = _view_of(knowledge.memory, camera, self._size_wh)
        self._cues: dict[float, SceneCues] = {}
        self._maps: dict[tuple[float, str], tuple[Array, Planner]] = {}

    def answer(self, query: Query, top: int) -> Prediction:
        query = replace(query, label=self._label(query))
        traffic, planner = self._map(self._unit(query), query.label)
        rng = np.random.default_rng(0)
        if query.heading is None:
            facing = self._known.heading.probabilities(self._image, query.xyxy)
            here = traffic.reshape(-1, traffic.shape[2])[planner.cell(query.centre)]
            usual = np.exp(SCENE_HEADING_GAIN * np.log(here / here.mean() + 0.02) @ REFINE)
        else:
            facing, usual = bump(FINE_ANGLES, query.heading, GIVEN_HEADING_WIDTH), np.ones(FINE)
        leaders = self._view.continuations(query.centre, query.heading, query.size_wh, query.label)
        spreads = bump(FINE_ANGLES, np.array([c.heading for c in leaders]), ROUTE_HEADING_WIDTH)
        weights = np.array([leader.weight for leader in leaders])
        free = SCENE_WORTH_LEADERS * facing * usual / usual.mean()
        if query.heading is None:
            weights *= FINE * spreads @ facing
        else:
            free *= planner.appeal(query.centre) / (facing @ planner.appeal(query.centre))
        odds = np.r_[free, weights]
        # Evenly spaced draws give each start its share of the walks, with no sampling noise.
        starts = np.searchsorted(
            np.cumsum(odds / odds.sum()), (rng.permutation(WALKS) + 0.5) / WALKS
        )
        walks = planner.walk(*_beginnings(query.centre, starts, leaders, planner.step_px), rng)
        chances = np.ones(WALKS)
        if query.heading is None:
            chances = np.interp(walks.lengths, (1, LEAVING_STEPS + 2), (LEAVING_WEIGHT, 1))
        chances /= chances.sum()
        paths, shares = alternatives(walks, chances, planner.step_px, max(top, LEAST_PATHS))
        by_start = np.bincount(starts, chances, len(odds))
        headings = by_start[FINE:] @ spreads + by_start[:FINE] @ bump(
            FINE_ANGLES, FINE_ANGLES, 0.06
        )
        heading = direction(paths[0][1] - paths[0][0]) if query.heading is None else query.heading
        place = traffic.mean(2)
        return Prediction(
            [PredictedPath(p, float(share)) for p, share in zip(paths[:top], shares, strict=False)],
            float(np.degrees(wrap(np.array(heading)))),
            headings if query.heading is None else facing,
            place / (place + 2),
            partial(_passing, walks, chances, planner, place.shape),
        )

    def _label(self, query: Query) -> str:
        """The object's class; failing that, the class of routes with like boxes at its place."""
        if query.label in self._known.labels[1:]:
            return query.label
        votes: dict[str, float] = {"": 0.5}
        if len(self._known.labels) > 2:
            for near in self._view.continuations(query.centre, query.heading, query.size_wh):
                votes[near.route.label] = votes.get(near.route.label, 0) + near.weight
        best = max(votes, key=votes.__getitem__)
        return best if votes[best] > 0.7 * sum(votes.values()) else ""

    def _unit(self, query: Query) -> float:
        """The object size to read the scene at: the camera's, or the octave nearest the box's."""
        diagonal, area = float(np.hypot(*self._size_wh)), float(np.prod(self._size_wh))
        unit = self._view.unit
        if not self._view.routes:
            usual = diagonal / UNITS_PER_DIAGONAL
            unit = usual * 2 ** min(1, round(np.log2((box_unit(query.size_wh) or usual) / usual)))
        return max(unit, UNIT_PX * (area / np.clip(0.4 * area, 370_000, MOST_CELLS_PX)) ** 0.5)

    def _map(self, unit: float, label: str) -> tuple[Array, Planner]:
        if unit not in self._cues:
            self._cues[unit] = self._known.scene.look(encode_scene(self._image, UNIT_PX / unit))
        if (unit, label) not in self._maps:
            kind = self._known.labels.index(label)
            seen = self._known.scene.traffic(self._cues[unit], kind)
            traffic, stops = with_habits(seen, self._view, label)
            turns = turn_probabilities(self._known.turns[kind])
            self._maps[unit, label] = traffic, Planner(traffic, stops, turns, self._size_wh)
        return self._maps[unit, label]


def _view_of(memory: SiteMemory, camera: str, size_wh: tuple[int, int]) -> View:
    """A camera's routes in this frame's pixels. A new camera has none."""
    if camera not in memory.views:
        return View(size_wh, 0.0, [])
    view = memory.views[camera]
    if view.size_wh == size_wh:
        return view
    scale = np.divide(size_wh, view.size_wh)
    if abs(scale[0] / scale[1] - 1) > 0.02:
        raise OnwardError(
            f"camera {camera!r} was fitted on {view.size_wh[0]}×{view.size_wh[1]} frames, and this "
            f"one is {size_wh[0]}×{size_wh[1]}; leave the camera out to treat it as a new scene"
        )
    routes = [replace(r, points=r.points * scale, size_wh=r.size_wh * scale) for r in view.routes]
    return View(size_wh, view.unit * scale.mean(), routes)


def _beginnings(
    xy: Array, starts: Array, leaders: Sequence[Continuation], step_px: float
) -> tuple[Walks, Array]:
    """Start k is fine bin k, or from FINE on a leader's route. Also give each last heading."""
    ways = {
        start: resample(leaders[start - FINE].points, step_px)
        for start in set(starts[starts >= FINE])
    }
    points = np.tile(xy, (len(starts), max(map(len, ways.values()), default=1), 1))
    lengths, headings = np.ones(len(starts), int), starts.copy()
    for start, way in ways.items():
        followers = starts == start
        points[followers, : len(way)] = way
        lengths[followers] = len(way)
        last = direction(way[-1] - way[-2]) if len(way) > 1 else leaders[start - FINE].heading
        headings[followers] = fine_bin(np.array(last))
    return Walks(points, lengths), headings


def _passing(walks: Walks, chances: Array, planner: Planner, shape: tuple[int, ...]) -> Array:
    """The share of walks that come within a step's width of each cell."""
    total = np.zeros(shape)
    in_cells = walks.points * shape[::-1] / planner.size_wh
    for points, chance in zip(in_cells.astype(np.int32), chances, strict=True):
        total += chance * cv2.polylines(np.zeros(shape, np.uint8), [points], False, [1], 2)
    return total.clip(0, 1)
