"""Site memory: the routes that each camera has seen, and what they say about a new object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from onward.core.errors import OnwardError
from onward.core.geometry import unit_vectors, wrap
from onward.core.site import Site
from onward.core.types import Array
from onward.io.frames import open_frames
from onward.io.model_file import Stored
from onward.paths.compass import fine_bin
from onward.paths.routes import STEP_UNITS, Route, box_unit, routes_of, typical_unit

MOST_ROUTES = 3000  # a camera's latest; more add cost but no accuracy
# How far a route may be from an object, in each respect, and still speak for it.
NEAR_UNITS = 1.25
NEAR_RADIANS = np.radians(20)
NEAR_LOG_SIZE = 0.5
OTHER_CLASS_WEIGHT = 0.02
# How far an object keeps its distance beside a route, and behind or ahead of it.
LANE_KEEPING_UNITS, CATCHING_UP_UNITS = 50, 2.5


@dataclass(frozen=True, eq=False)
class Continuation:
    """The rest of a remembered route, moved to start at the object.

    Attributes:
        points: (N, 2) positions, the first being the object's.
        seconds: (N,) when the remembered object reached each, from 0.
        heading: The direction in which it set off, in radians.
        weight: About 1 for a perfect fit, so that the sum counts the routes that really fit.
    """

    points: Array
    seconds: Array
    heading: float
    weight: float
    route: Route


@dataclass(frozen=True, eq=False)
class View:
    """One camera's routes. `unit` is the size of its typical object, in pixels."""

    size_wh: tuple[int, int]
    unit: float
    routes: Sequence[Route]

    def continuations(
        self,
        xy: Array,
        heading: float | Array | None = None,
        size_wh: Array | None = None,
        label: str = "",
        most: int = 64,
        without: tuple[str, str] | None = None,
    ) -> list[Continuation]:
        """Where like objects went from near `xy`, weightiest first.

        `heading` is in radians, or is a weight for each fine bin of the compass. `without` is a
        (recording, track) to leave out: the object's own.
        """
        if not self.routes:
            return []
        rows = np.array(self._tree.query_ball_point(xy, 3.5 * NEAR_UNITS * self.unit), int)
        rows = rows[self.steps_left[rows] > 0]
        misfit = ((self.points[rows] - xy) ** 2).sum(1) / (NEAR_UNITS * self.unit) ** 2
        if isinstance(heading, np.ndarray) and heading.ndim:
            misfit -= 2 * np.log(heading[fine_bin(self.headings[rows])] + 1e-12)
        elif heading is not None:
            misfit += (wrap(self.headings[rows] - heading) / NEAR_RADIANS) ** 2
        if size_wh is not None and box_unit(size_wh) > 0:
            known = (self.sizes[rows] > 0).all(1)
            ratios = np.log(self.sizes[rows[known]] / size_wh)
            misfit[known] += (ratios**2).mean(1) / NEAR_LOG_SIZE**2
        weights = np.exp(-misfit / 2) * self.class_weights(label)[self.route_of[rows]]
        order = np.argsort(-weights, kind="stable")
        best = order[np.sort(np.unique(self.route_of[rows[order]], return_index=True)[1])]
        found = (self._continuation(rows[k], xy, weights[k]) for k in best[: most + 1])
        return [c for c in found if (c.route.recording, c.route.track) != without][:most]

    def class_weights(self, label: str) -> Array:
        """How much each route counts for an object of this class."""
        alike = (self._labels == label) | (self._labels == "") | (label not in self._labels)
        return np.where(alike | (label == ""), 1.0, OTHER_CLASS_WEIGHT)

    def _continuation(self, row: int, xy: Array, weight: float) -> Continuation:
        route = self.routes[self.route_of[row]]
        first = len(route.points) - 1 - self.steps_left[row]
        # The sideways offset turns with the route, as a lane does.
        sideways = unit_vectors(self.headings[row : row + self.steps_left[row] + 1] + np.pi / 2)
        offset = (xy - route.points[first]) @ sideways[0]
        travelled = STEP_UNITS * np.arange(len(sideways))[:, None]
        points = route.points[first:] + offset * np.exp(-travelled / LANE_KEEPING_UNITS) * sideways
        points += (xy - points[0]) * np.exp(-travelled / CATCHING_UP_UNITS)
        seconds = route.seconds[first:] - route.seconds[first]
        return Continuation(points, seconds, float(self.headings[row]), float(weight), route)

    @cached_property
    def points(self) -> Array:
        """All routes' points, end to end. `sizes`, `headings` and the like are in step with it."""
        return np.concatenate([np.zeros((0, 2)), *(route.points for route in self.routes)])

    @cached_property
    def sizes(self) -> Array:
        return np.concatenate([np.zeros((0, 2)), *(route.size_wh for route in self.routes)])

    @cached_property
    def headings(self) -> Array:
        return np.concatenate([[], *(route.headings for route in self.routes)])

    @cached_property
    def route_of(self) -> Array:
        lengths = np.array([len(route.points) for route in self.routes], int)
        return np.repeat(np.arange(len(lengths)), lengths)

    @cached_property
    def steps_left(self) -> Array:
        ends = np.searchsorted(self.route_of, self.route_of, side="right")
        return ends - 1 - np.arange(len(ends))

    @cached_property
    def _labels(self) -> Array:
        return np.array([route.label for route in self.routes], str)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)


@dataclass(frozen=True, eq=False)
class SiteMemory:
    """A `View` for each camera name, learned from tracks alone."""

    views: Mapping[str, View]

    @classmethod
    def fit(cls, site: Site, earlier: "SiteMemory | None" = None) -> "SiteMemory":
        """Remember a site's tracks, after those that `earlier` holds."""
        views = dict(earlier.views) if earlier else {}
        for name in site.names:
            recordings = sorted((c for c in site if c.name == name), key=lambda c: c.start)
            found = {open_frames(camera.video).size_wh for camera in recordings}
            found |= {views[name].size_wh} if name in views else set()
            if len(found) > 1:
                listed = " and ".join(f"{width}×{height}" for width, height in sorted(found))
                raise OnwardError(f"camera {name!r} has frames of {listed}; name them differently")
            size_wh = found.pop()
            old = views[name] if name in views and views[name].routes else None
            unit = old.unit if old else typical_unit(recordings, size_wh)
            new = [route for camera in recordings for route in routes_of(camera, unit)]
            repeated = {_fingerprint(route) for route in new}
            kept = [r for r in (old.routes if old else []) if _fingerprint(r) not in repeated]
            views[name] = View(size_wh, unit, [*kept, *new][-MOST_ROUTES:])
        return cls(views)

    def view(self, camera: str, size_wh: tuple[int, int]) -> View:
        """A camera's routes in the pixels of a frame of this size. A new camera has none."""
        view = self.views.get(camera, View(size_wh, 0.0, []))
        if view.size_wh == size_wh:
            return view
        scale = np.divide(size_wh, view.size_wh)
        if abs(scale[0] / scale[1] - 1) > 0.02:
            raise OnwardError(
                f"camera {camera!r} was fitted on {view.size_wh[0]}×{view.size_wh[1]} frames, and "
                f"this is {size_wh[0]}×{size_wh[1]}; name no camera to treat it as a new scene"
            )
        routes = [
            replace(r, points=r.points * scale, size_wh=r.size_wh * scale) for r in view.routes
        ]
        return View(size_wh, view.unit * scale.mean(), routes)

    def stored(self) -> Stored:
        views, arrays = [], {}
        for number, (name, view) in enumerate(self.views.items()):
            routes = [(len(r.points), r.label, r.ended, r.recording, r.track) for r in view.routes]
            views.append({"name": name, "size": view.size_wh, "unit": view.unit, "routes": routes})
            seconds = np.concatenate([[], *(route.seconds for route in view.routes)])
            arrays[str(number)] = np.c_[view.points, view.sizes, seconds]
        return Stored({"views": views}, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> "SiteMemory":
        views = {}
        for number, view in enumerate(stored.settings["views"]):
            ends = np.cumsum([length for length, *_ in view["routes"]], dtype=int)
            routes = [
                Route(rows[:, :2], rows[:, 2:4], rows[:, 4], *facts[1:])
                for rows, facts in zip(
                    np.split(stored.arrays[str(number)], ends)[:-1], view["routes"], strict=True
                )
            ]
            views[view["name"]] = View(tuple(view["size"]), view["unit"], routes)
        return cls(views)


def _fingerprint(route: Route) -> tuple[str, bytes]:
    """The same for footage that is given twice, which must not count twice."""
    return route.track, route.points.tobytes()
