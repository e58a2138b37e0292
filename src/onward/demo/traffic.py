"""Who goes where, and when."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from onward.core.geometry import arc_lengths, direction, interpolate, unit_vectors
from onward.core.types import Array
from onward.demo import bodies, plan
from onward.demo.shapes import Mesh

FPS = 8
# Journeys begin this long before the recording, so that it opens on a busy site.
LEAD_IN_S = 70
SECONDS_BETWEEN = {"car": 5.0, "person": 4.2}
# How far from a car's centre others keep, in metres along it and across it.
CLEARANCE = {"car": (6.0, 2.6), "person": (4.0, 1.5)}
# The share of objects that look exactly like an earlier one, as fleet cars and uniforms do.
TWINS = 0.1


@dataclass(frozen=True, eq=False)
class Journey:
    """One object's trip, with a row for each frame from `first`, which may be negative.

    Attributes:
        position: (N, 2) metres.
        heading: (N,) radians, anticlockwise from east.
        stride: (N,) the swing of its limbs, from -1 to 1.
    """

    label: str
    body: Mesh
    first: int
    position: Array
    heading: Array
    stride: Array


def simulate(seconds: float, rng: np.random.Generator) -> list[Journey]:
    journeys: list[Journey] = []
    for label, make_body in (("car", bodies.car), ("person", bodies.person)):
        looks: list[Mesh] = []
        for start in np.arange(-LEAD_IN_S, seconds, SECONDS_BETWEEN[label]):
            is_twin = looks and rng.random() < TWINS
            looks.append(looks[rng.integers(len(looks))] if is_twin else make_body(rng))
            position = _drive(rng) if label == "car" else _walk(rng)
            heading = direction(np.gradient(position, axis=0))
            first = round((start + rng.uniform(0, 1.5 * SECONDS_BETWEEN[label])) * FPS)
            cars = [car for car in journeys if car.label == "car"]
            while any(_meets(first, position, car, CLEARANCE[label]) for car in cars):
                first += FPS // 2
            stride = np.sin(arc_lengths(position) * 2 * np.pi / 1.5)
            journeys.append(Journey(label, looks[-1], first, position, heading, stride))
    return journeys


def _drive(rng: np.random.Generator) -> Array:
    line = plan.keep_right(_route(plan.CAR_ROUTES, plan.ROAD_BEND, rng), rng.normal(1.75, 0.1))
    turning = np.abs(np.gradient(np.unwrap(direction(np.gradient(line, axis=0))))) / plan.STEP
    return _timed(line, rng.uniform(6.5, 9) / (1 + 6 * gaussian_filter1d(turning, 16)))


def _walk(rng: np.random.Generator) -> Array:
    line = plan.keep_right(_route(plan.WALKING_ROUTES, plan.FOOT_BEND, rng), rng.uniform(0.1, 0.4))
    wander = gaussian_filter1d(rng.normal(0, 1.5, line.shape), 16, axis=0)
    # The way to the door is narrow.
    wander *= np.clip((plan.WALL_Y[0] - line[:, 1:]) / 4, 0, 1)
    return _timed(line + wander, np.full(len(line), rng.uniform(1.25, 1.7)))


def _route(
    routes: list[tuple[plan.Waypoints, float]], bend: float, rng: np.random.Generator
) -> Array:
    popularity = np.array([weight for _, weight in routes])
    waypoints, _ = routes[rng.choice(len(routes), p=popularity / popularity.sum())]
    return plan.curve(waypoints, bend)[:: rng.choice([1, -1])]


def _timed(line: Array, speeds: Array) -> Array:
    """The position in each frame of something that follows the line at these speeds, in m/s."""
    times = np.cumsum(np.diff(arc_lengths(line), prepend=0) / speeds)
    return interpolate(np.arange(0, times[-1], 1 / FPS), times, line)


def _meets(first: int, position: Array, car: Journey, clearance: tuple[float, float]) -> bool:
    """Whether something that sets off at `first` would come too near the car."""
    begin = max(first, car.first)
    end = min(first + len(position), car.first + len(car.position))
    if end <= begin:
        return False
    rows = slice(begin - car.first, end - car.first)
    offset = position[begin - first : end - first] - car.position[rows]
    along = np.sum(offset * unit_vectors(car.heading[rows]), axis=1)
    aside_squared = np.sum(offset**2, axis=1) - along**2
    return bool(((np.abs(along) < clearance[0]) & (aside_squared < clearance[1] ** 2)).any())
