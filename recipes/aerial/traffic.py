"""Cars that follow one another along routes, queue at lights, or stay parked."""

from dataclasses import dataclass

import numpy as np

from aerial.roads import Entry, Network, beside, tangents
from aerial.vehicles import Vehicle
from onward.core.geometry import direction, interpolate, unit_vectors
from onward.core.types import Array

FPS = 2
# Traffic arrives for the first `BUSY` frames. The rest let it drive out of the picture.
BUSY, FRAMES, SETTLING = 30, 120, 16
# A lane that nobody used would teach that it is no road.
WIDEST_GAP_M = 55


@dataclass(frozen=True, eq=False)
class Trip:
    """
    Attributes:
        position: (FRAMES, 2) metres.
        heading: (FRAMES,) radians.
        on_bridge: It passes above the rest.
    """

    vehicle: Vehicle
    position: Array
    heading: Array
    on_bridge: bool = False


def drive(
    rng: np.random.Generator, network: Network, fleet: list[Vehicle], size_m: Array, on_bridge: bool
) -> list[Trip]:
    """Each trip ends outside the picture, and none runs into another."""
    spacing = np.exp(rng.uniform(np.log(12), np.log(50))) * np.sqrt(len(network.entries) / 4)
    pace = rng.uniform(11, 24) if network.motorway else rng.uniform(7, 12)
    cycle = rng.integers(24, 44)
    phases = (np.arange(-SETTLING, FRAMES) + rng.integers(cycle)) * 2 // cycle % 2
    trips = []
    for entry in network.entries:
        gap = min(spacing * np.exp(rng.normal(0, 0.5)), WIDEST_GAP_M)
        speed = min(pace * rng.uniform(0.85, 1.2), 5 + gap / 2) / FPS
        for vehicle, route, along in _queue(rng, entry, fleet, gap, speed, phases == entry.phase):
            line, marks = beside(route, rng.normal(0, 0.2)), np.arange(len(route))
            position = interpolate(along, marks, line)
            heading = direction(interpolate(along, marks, tangents(route)))
            shown = in_picture(position, size_m)
            if shown[:BUSY].any() and not shown[-1]:
                position[(along < 0) | (along > len(route))] = np.nan
                trips.append(Trip(vehicle, position, heading, on_bridge))
    return _without_collisions([trips[n] for n in rng.permutation(len(trips))], size_m)


def in_picture(points: Array, size_m: Array) -> Array:
    return np.asarray(((points > 0) & (points < size_m)).all(-1))


def parked(vehicle: Vehicle, position: Array, heading: float) -> Trip:
    return Trip(vehicle, np.tile(position, (FRAMES, 1)), np.full(FRAMES, heading))


def kerbside_places(rng: np.random.Generator, network: Network) -> list[tuple[Array, float]]:
    """The place and heading of each car parked along a wide shoulder."""
    places = []
    for road in network.roads:
        if network.motorway or road.shoulder < 2:
            continue
        for side in (-1, 1):
            line, full = beside(road.line, side * (road.half_width - 1)), rng.uniform(0, 0.95)
            backwards = road.lanes[0] == 0 or (side < 0 and road.lanes[1] > 0)
            headings = direction(tangents(line)) + np.pi * backwards
            for at in range(0, len(line), 6):
                if rng.random() < full and not any(a - 6 < at < b + 6 for a, b in road.gaps):
                    places.append((line[at] + rng.normal(0, 0.15, 2), headings[at]))
    return places


def _queue(
    rng: np.random.Generator,
    entry: Entry,
    fleet: list[Vehicle],
    gap: float,
    speed: float,
    red: Array,
) -> list[tuple[Vehicle, Array, Array]]:
    """Each vehicle of one lane, its route, and how far along that it is in each frame."""
    weights = np.array([weight for _, weight in entry.routes])
    front, back = max(len(route) for route, _ in entry.routes), -speed * (BUSY + SETTLING)
    count = int((front - back) / gap) + 1
    vehicles = [fleet[n] for n in rng.integers(len(fleet), size=count)]
    routes = [
        entry.routes[n][0] for n in rng.choice(len(weights), count, p=weights / weights.sum())
    ]
    halves = np.array([vehicle.length / 2 for vehicle in vehicles])
    room = halves + np.roll(halves, 1) + rng.uniform(0.8, 2.2, count)
    along = front - np.cumsum(room + rng.exponential(gap, count))
    speeds, history = np.full(count, speed), []
    for is_red in red:
        limit = np.r_[np.inf, along[:-1]] - room
        if is_red and entry.stop is not None:
            line = entry.stop - 4.5 - halves
            limit = np.where(along <= line, np.minimum(limit, line), limit)
        speeds = np.clip(np.minimum(speeds + 0.6, (limit - along) * 0.6), 0, speed)
        along = along + speeds
        history.append(along)
    return list(zip(vehicles, routes, np.array(history[SETTLING:]).T, strict=True))


def _without_collisions(trips: list[Trip], size_m: Array) -> list[Trip]:
    positions = np.array([trip.position for trip in trips]).reshape(-1, FRAMES, 2)
    halves = np.array([trip.vehicle.length / 2 for trip in trips])
    kept: list[int] = []
    for number, trip in enumerate(trips):
        shown = in_picture(trip.position, size_m)
        offset = positions[kept][:, shown] - trip.position[shown]
        ahead = unit_vectors(trip.heading[shown])
        along = np.abs(offset[..., 0] * ahead[:, 0] + offset[..., 1] * ahead[:, 1])
        aside = np.abs(offset[..., 1] * ahead[:, 0] - offset[..., 0] * ahead[:, 1])
        if not ((along < halves[kept, None] + halves[number]) & (aside < 2.2)).any():
            kept.append(number)
    return [trips[number] for number in kept]
