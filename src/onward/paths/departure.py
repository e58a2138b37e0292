"""How an object sets off: its heading, the scene's directions and remembered routes, combined."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onward.core.geometry import direction, resample, wrap
from onward.core.types import Array
from onward.paths.compass import FINE, FINE_ANGLES, REFINE, bump, fine_bin
from onward.paths.memory import Continuation, View
from onward.paths.query import Query
from onward.paths.walk import Planner, Walks

WALKS = 512
LEADERS = 96
# A given heading is right to a few degrees. Only one that points across the object's own body
# is doubted: camera shake gives a standing car such headings. It is never taken as backwards.
GIVEN_WIDTH, WIDEST_SLIP = np.radians([6, 120])
SLIP_CHANCE = 0.5
# Row k: where objects head that follow a route, or a start, in direction k.
NEAR_ROUTE, NEAR_START = (bump(FINE_ANGLES, FINE_ANGLES, w) for w in np.radians([12, 3]))
SCENE_GAIN = 0.3  # the scene and the object's surroundings show some of the same things
AHEAD_GAIN = 0.5  # and good ground ahead must not overrule which way it faces
# A class that usually turns this much in a step is as likely to go its own way as to follow one
# remembered route. Cars turn less and follow more; people wander.
TURN_PER_LEADER = np.radians(5)


def given_facing(heading: float, seen: Array) -> Array:
    """(FINE,) the chance of each way onwards, given a heading and the estimate that it replaces."""
    told = bump(FINE_ANGLES, heading, GIVEN_WIDTH)
    along_body = FINE * told @ NEAR_ROUTE @ (seen + np.roll(seen, FINE // 2)) / 2
    doubt = SLIP_CHANCE * max(0, 1 - 2 * along_body)
    slips = (seen + 1e-6) * (abs(wrap(FINE_ANGLES - heading)) < WIDEST_SLIP)
    return (1 - doubt) * told + doubt * slips / slips.sum()


@dataclass(frozen=True, eq=False)
class Departures:
    """WALKS ways to begin. Start k is fine bin k, or from FINE on, following leader k - FINE."""

    xy: Array
    starts: Array
    leaders: Sequence[Continuation]

    @classmethod
    def draw(
        cls,
        xy: Array,
        query: Query,
        facing: Array,
        view: View,
        planner: Planner,
        rng: np.random.Generator,
    ) -> "Departures":
        """`facing` is the (FINE,) chance of each heading, from the object alone."""
        here = planner.traffic[planner.cell(xy)]
        usual = np.exp(SCENE_GAIN * np.log(here / (here.mean() + 1e-9) + 0.02) @ REFINE)
        usual *= planner.appeal(xy) ** AHEAD_GAIN
        alone = (planner.usual_turn / TURN_PER_LEADER) ** 2 * facing * usual / usual.mean()
        fitting = FINE * NEAR_ROUTE @ facing
        leaders = view.continuations(xy, fitting, query.size_wh, query.label, LEADERS)
        odds = np.cumsum(np.r_[alone, [leader.weight for leader in leaders]])
        # Evenly spaced draws give each start its share of the walks, with no sampling noise.
        return cls(
            xy, np.searchsorted(odds / odds[-1], (rng.permutation(WALKS) + 0.5) / WALKS), leaders
        )

    def led(self, step_px: float) -> tuple[Walks, Array]:
        """The part of each walk that follows its leader, and the fine bin that it then faces."""
        ways = {
            start: resample(self.leaders[start - FINE].points, step_px)
            for start in np.unique(self.starts[self.starts >= FINE])
        }
        points = np.tile(self.xy, (WALKS, max(map(len, ways.values()), default=1), 1))
        lengths, headings = np.ones(WALKS, int), self._first_bins()
        for start, way in ways.items():
            followers = self.starts == start
            points[followers, : len(way)], lengths[followers] = way, len(way)
            if len(way) > 1:
                headings[followers] = fine_bin(direction(way[-1] - way[-2]))
        return Walks(points, lengths), headings

    def heading_probabilities(self, chances: Array) -> Array:
        """(FINE,) given each walk's chance."""
        bins, follows = self._first_bins(), self.starts >= FINE
        alone, led = (np.bincount(bins, chances * which, FINE) for which in (~follows, follows))
        return alone @ NEAR_START + led @ NEAR_ROUTE

    def _first_bins(self) -> Array:
        led = fine_bin(np.array([leader.heading for leader in self.leaders]))
        return np.r_[np.arange(FINE), led][self.starts]
