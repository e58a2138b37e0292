"""Two answers that need no learning: a straight line, and a copy of the nearest track."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from onward.core.geometry import unit_vectors
from onward.core.site import Site
from onward.core.types import Array
from onward.paths.memory import SiteMemory
from onward.paths.published.copying import copy_nearest


def straight_line(xy: Array, radians: float, size_wh: Sequence[int]) -> Array:
    """(2, 2) from `xy` to the image's edge."""
    along = unit_vectors(np.array(radians))
    room = np.where(along > 0, size_wh - xy, xy)
    return np.array([xy, xy + along * max(0, (room / np.maximum(np.abs(along), 1e-12)).min())])


@dataclass(frozen=True)
class NearestTrack:
    """Each camera's (N, 2) routes."""

    routes: Mapping[str, Sequence[Array]]

    @classmethod
    def fit(cls, site: Site) -> Self:
        views = SiteMemory.fit(site).views
        return cls({name: [route.points for route in views[name].routes] for name in views})

    def path(self, camera: str, xy: Array, radians: float | None) -> Array | None:
        """None for a camera without routes."""
        routes = self.routes.get(camera)
        return copy_nearest(routes, xy, radians) if routes else None
