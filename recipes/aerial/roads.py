"""Roads and their lanes, in metres. x runs right and y down, and traffic keeps to the right."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d

from onward.core.geometry import resample, unit_vectors
from onward.core.types import Array

# Lines have a point at every metre, so an index along one is also a distance.
REACH = 150


@dataclass(frozen=True, eq=False)
class Road:
    """
    Attributes:
        lanes: How many run along `line`, and how many against it.
        median: The width of what divides the two directions.
        shoulder: Asphalt beyond the outer lanes. Cars park on a wide one in town.
        gaps: Stretches of `line` that lie in a junction, where the lane markings stop.
    """

    line: Array
    lanes: tuple[int, int]
    lane_width: float
    median: float = 0.0
    shoulder: float = 0.3
    gaps: list[tuple[int, int]] = field(default_factory=list)

    @property
    def half_width(self) -> float:
        return (sum(self.lanes) * self.lane_width + self.median) / 2 + self.shoulder

    def across(self, way: int, lanes_in: float) -> Array:
        """The line that many lanes in from the right edge of way 0 (along) or 1 (against)."""
        offset = self.half_width - self.shoulder - lanes_in * self.lane_width
        return beside(self.line[:: 1 - 2 * way], offset)

    def lane(self, way: int, number: int) -> Array:
        """A lane's centre in its direction of travel. Lane 0 is the rightmost."""
        return self.across(way, number + 0.5)

    def index(self, way: int, along: int) -> int:
        """Where a place on `line` comes in the lanes of one way."""
        return len(self.line) - 1 - along if way else along


@dataclass(frozen=True, eq=False)
class Entry:
    """A lane by which traffic arrives.

    Attributes:
        routes: Where its traffic goes, each with a weight. They share their beginning.
        stop: How far along a red light holds it, if one does.
        phase: Which of the lights' two phases is its red one.
    """

    routes: list[tuple[Array, float]]
    stop: int | None = None
    phase: int = 0


@dataclass(frozen=True, eq=False)
class Network:
    """
    Attributes:
        links: The turns through junctions, which are asphalt but belong to no road.
        stops: Each road, way and index at which a stop line is painted.
        islands: Outlines of raised ground among the roads.
    """

    roads: list[Road]
    entries: list[Entry]
    motorway: bool = False
    links: list[Array] = field(default_factory=list)
    stops: list[tuple[Road, int, int]] = field(default_factory=list)
    islands: list[Array] = field(default_factory=list)


def tangents(line: Array) -> Array:
    along = np.gradient(line, axis=0)
    return along / np.maximum(np.hypot(*along.T), 1e-9)[:, None]


def beside(line: Array, metres: float | Array) -> Array:
    """The line shifted to the right of its direction of travel."""
    return line + np.reshape(metres, (-1, 1)) * tangents(line)[:, ::-1] * (-1, 1)


def trace(start: Array, heading: float, curvature: Array) -> Array:
    """The line that leaves `start` and turns right by `curvature` radians at each metre."""
    steps = unit_vectors(heading + np.cumsum(curvature))
    return start + np.cumsum(steps, axis=0) - steps[0]


def bends(rng: np.random.Generator, length: int, tightest: float) -> Array:
    """Curvatures for a road of straights and arcs, no tighter than that radius."""
    curvature, at, turned = np.zeros(length), rng.integers(25), 0.0
    while at < length:
        radius = tightest * np.exp(rng.uniform(0, 1.6))
        angle = rng.choice([-1, 1]) * min(rng.uniform(0.25, 1.3), rng.uniform(40, 120) / radius)
        # A road that turned much further would come back into the picture.
        angle = np.clip(turned + angle, -1.25, 1.25) - turned
        span = round(abs(angle) * radius)
        curvature[at : at + span] = np.sign(angle) / radius
        at, turned = at + span + rng.integers(1, 40), turned + angle
    return gaussian_filter1d(curvature, 4)


def link(arriving: Array, leaving: Array) -> Array:
    """A smooth turn from the end of one line to the start of another."""
    start, end = arriving[-1], leaving[0]
    pull = 0.4 * np.hypot(*(end - start))
    first = start + pull * tangents(arriving[-2:])[-1]
    second = end - pull * tangents(leaving[:2])[0]
    t = np.linspace(0, 1, 30)[:, None]
    u = 1 - t
    return resample(u**3 * start + 3 * u * u * t * first + 3 * u * t * t * second + t**3 * end)


def joined(*lines: Array) -> Array:
    return gaussian_filter1d(resample(np.concatenate(lines)), 1, axis=0, mode="nearest")
