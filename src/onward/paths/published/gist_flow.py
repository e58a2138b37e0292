"""A re-creation of the nearest-neighbour baseline: find like frames by GIST, and warp a track of
each into the query by SIFT flow.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from onward.core.progress import progress
from onward.core.site import Camera, Site
from onward.core.types import Array, Image
from onward.features.scene import resized
from onward.io.frames import open_frames
from onward.io.model_file import Stored
from onward.paths.memory import View
from onward.paths.method import Answerer, FitOptions
from onward.paths.published.copying import copy_nearest
from onward.paths.published.descriptors import GIST_SIDE, gist
from onward.paths.published.examples import remembered
from onward.paths.published.grid import Grid, prediction
from onward.paths.published.sift_flow import CELLS, sift_flow, sift_pyramid
from onward.paths.query import Prediction, Query

FRAMES = 300
REWARD_CELLS = 64**2


@dataclass(frozen=True, eq=False)
class GistFlowMethod:
    """Training frames, and the routes of the objects in each.

    Attributes:
        greys: (F, GIST_SIDE, GIST_SIDE) the frames, and `gists` their (F, 512) descriptors.
        routes: Each (N, 2), in the pixels of `greys`.
        shown: For each frame, the numbers of its routes.
    """

    greys: Array
    gists: Array
    routes: Sequence[Array]
    shown: Sequence[Sequence[int]]

    @classmethod
    def fit(cls, site: Site, options: FitOptions, earlier: Self | None) -> Self:
        memory, rng = remembered(site, earlier, "gist-flow"), np.random.default_rng(options.seed)
        routes: list[Array] = []
        candidates = []
        for camera in site:
            view = memory.views[camera.name]
            candidates.append((camera, _routes_by_frame(camera, view, len(routes))))
            own = [route for route in view.routes if route.recording == camera.recording]
            routes += [route.points * GIST_SIDE / view.size_wh for route in own]
        share = -(-options.scaled(FRAMES) // sum(bool(frames) for _, frames in candidates))
        greys, shown = [], []
        for camera, frames in progress(candidates, "Describing frames"):
            chosen = rng.permutation(sorted(frames))[:share]
            for frame, image in open_frames(camera.video).read(chosen):
                greys.append(_grey(image))
                shown.append(frames[frame])
        return cls(np.stack(greys), np.stack([gist(grey) for grey in greys]), routes, shown)

    def look(self, image: Image, camera: str) -> Answerer:
        grey, size_wh = _grey(image), (image.shape[1], image.shape[0])
        pyramid = sift_pyramid(grey)
        nearest = np.argsort(((self.gists - gist(grey)) ** 2).sum(1), kind="stable")

        @cache
        def warped(rank: int) -> list[Array]:
            flow = sift_flow(sift_pyramid(self.greys[nearest[rank]]), pyramid)
            routes = (self.routes[number] for number in self.shown[nearest[rank]])
            return [_carried(route, flow) * size_wh / GIST_SIDE for route in routes]

        return partial(self._answer, warped, Grid.over(size_wh, 1, REWARD_CELLS))

    def _answer(
        self, warped: Callable[[int], list[Array]], grid: Grid, query: Query, top: int
    ) -> Prediction:
        neighbours = [warped(rank) for rank in range(min(top, len(self.greys)))]
        paths = [copy_nearest(routes, query.centre, query.heading) for routes in neighbours]
        travelled = np.zeros((grid.rows, grid.columns))  # shown in place of a reward map
        x, y = grid.cell_at(np.concatenate(neighbours[0])).T
        travelled[y, x] = 1
        even = np.ones(len(paths))
        return prediction(query, paths, even, query.heading, travelled, grid, "(gist-flow)")

    def stored(self) -> Stored:
        arrays = {"greys": self.greys, "gists": self.gists, "routes": np.concatenate(self.routes)}
        return Stored({"lengths": [len(r) for r in self.routes], "shown": self.shown}, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        arrays, settings = stored.arrays, stored.settings
        routes = np.split(arrays["routes"], np.cumsum(settings["lengths"])[:-1])
        return cls(arrays["greys"], arrays["gists"], routes, settings["shown"])


def _routes_by_frame(camera: Camera, view: View, first: int) -> dict[int, list[int]]:
    """Which of a recording's routes, numbered from `first`, belong to objects in each frame."""
    own = [route for route in view.routes if route.recording == camera.recording]
    if open_frames(camera.video).still:
        return {0: list(range(first, first + len(own)))} if own else {}
    frames = {str(track.id): track.frame.tolist() for track in camera.tracks}
    shown: dict[int, list[int]] = {}
    for number, route in enumerate(own, first):
        for frame in frames[route.track]:
            shown.setdefault(frame, []).append(number)
    return shown


def _grey(image: Image) -> Array:
    return resized(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), [GIST_SIDE, GIST_SIDE])


def _carried(points: Array, flow: Array) -> Array:
    nodes = (points / CELLS[-1] - 0.5).T[::-1]
    moves = [map_coordinates(flow[..., k], nodes, float, order=1, mode="nearest") for k in (0, 1)]
    return points + np.column_stack(moves)
