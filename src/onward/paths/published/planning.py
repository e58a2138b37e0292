"""Algorithm 1's second half: from a reward map and an orientation to ranked paths."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from onward.core.geometry import direction, wrap
from onward.core.types import Array
from onward.paths.cheapest import cheapest_paths
from onward.paths.published.grid import Grid
from onward.paths.query import Query

GAMMA = 0.5
EPSILON = 5.0
MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class Planner:
    """`alpha` is the steepness of Eq. 7. A cell's side is `cell_px`."""

    alpha: float
    cell_px: float

    def grid(self, size_wh: tuple[int, int]) -> Grid:
        return Grid.over(size_wh, self.cell_px, MOST_CELLS)

    def costs(self, reward: Array, grid: Grid, query: Query, heading: float | None) -> Array:
        """(rows, columns) the cost of entering each cell. No `heading` means rewards only."""
        reward = cv2.resize(reward.astype(np.float64), (grid.columns, grid.rows))
        cost = expit(-self.alpha * (reward - GAMMA))  # Eq. 7, signed so that reward lowers cost
        if heading is not None:
            x, y = grid.cell_at(query.centre)
            away = np.abs(np.arange(grid.rows) - y)[:, None] + np.abs(np.arange(grid.columns) - x)
            ring = (away == grid.ring(query)) | (away == grid.ring(query) + 1)
            angles = direction((grid.cells[ring] - (x, y)) * grid.cell_wh)
            cost[ring] += EPSILON * np.abs(wrap(angles - heading))  # Eqs. 9 and 12
        return cost

    def plan(
        self, reward: Array, grid: Grid, query: Query, heading: float | None, top: int
    ) -> tuple[list[Array], Array]:
        """The paths to the `top` cheapest edge cells, cheapest first, and their costs (Eq. 11)."""
        found = cheapest_paths(self.costs(reward, grid, query, heading), grid.cell_at(query.centre))
        ends = grid.destinations(query)
        totals = found.cost[ends[:, 1], ends[:, 0]]
        best = np.argsort(totals, kind="stable")[:top]
        return [grid.path(query, found.path_to(end)) for end in ends[best]], totals[best]
