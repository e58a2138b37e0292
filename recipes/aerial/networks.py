"""Random road networks: streets with side roads, motorways with ramps, and roundabouts."""

import numpy as np

from aerial.roads import (
    REACH,
    Entry,
    Network,
    Road,
    bends,
    beside,
    joined,
    link,
    tangents,
    trace,
)
from onward.core.geometry import direction, unit_vectors, wrap
from onward.core.types import Array

STREET_LANES = {
    (1, 1): 28, (2, 2): 24, (3, 3): 10, (2, 1): 6, (3, 2): 10, (4, 3): 4,
    (1, 0): 5, (2, 0): 8, (3, 0): 5,
}  # fmt: skip
SIDE_LANES = {
    (1, 1): 38, (2, 2): 20, (1, 2): 12, (2, 3): 12, (3, 3): 4,
    (1, 0): 3, (0, 1): 3, (2, 0): 4, (0, 2): 4,
}  # fmt: skip
MOTORWAY_LANES = {(2, 2): 45, (3, 3): 30, (3, 2): 10, (4, 4): 5, (2, 0): 10}


def street(rng: np.random.Generator, centre: Array, heading: float, junctions: int) -> Network:
    """A street through `centre`, with T or X junctions along it."""
    tightest = rng.choice([3000, 120, 50, 24], p=(0.3, 0.25, 0.27, 0.18))
    main = _town_road(rng, _through(rng, centre, heading, tightest), STREET_LANES)
    network = Network([main], _straight_on(rng, main))
    apart = int(rng.integers(48, 80))
    for number in range(junctions):
        _add_junction(rng, network, REACH + apart * number - apart * (junctions - 1) // 2)
    if not junctions and rng.random() < 0.5:
        _add_ramp(rng, network)
    return network


def bridge(rng: np.random.Generator, centre: Array, heading: float) -> Network:
    line = _through(rng, centre, heading, rng.choice([3000, 90]))
    road = _town_road(rng, line, {(1, 1): 3, (1, 0): 1, (2, 0): 1})
    return Network([road], _straight_on(rng, road))


def motorway(rng: np.random.Generator, centre: Array, heading: float) -> Network:
    line = _through(rng, centre, heading, rng.choice([3000, 200, 70]))
    lanes = _pick(rng, MOTORWAY_LANES)
    median = rng.choice([1.2, 2.5, 4, rng.uniform(6, 22)]) if lanes[1] else 0
    main = Road(line, lanes, rng.uniform(3.3, 3.8), median, rng.choice([0.5, 1, 2.8]))
    network = Network([main], _straight_on(rng, main), motorway=True)
    for _ in range(rng.choice(4, p=(0.3, 0.35, 0.25, 0.1))):
        _add_ramp(rng, network)
    return network


def roundabout(rng: np.random.Generator, centre: Array, heading: float) -> Network:
    radius, count = rng.uniform(9, 22), rng.choice([3, 4, 4])
    # With y down, a falling angle runs anticlockwise in the picture.
    angles = -np.arange(0, 4 * np.pi, 1 / radius)
    circle = centre + radius * unit_vectors(angles)
    lap = round(2 * np.pi * radius)
    ring = Road(circle[: lap + 3], (2 if radius > 17 else 1, 0), 3.6, shoulder=1.0)
    bearings = heading + (np.arange(count) + rng.uniform(-0.15, 0.15, count)) * 2 * np.pi / count
    mouth = round(radius + ring.half_width + 4)
    island = beside(circle[:lap], -ring.half_width)
    network = Network([ring], [], islands=[island])
    arms = []
    for bearing in bearings:
        start = centre + radius * unit_vectors(bearing)
        line = trace(start, bearing, np.r_[np.zeros(12), bends(rng, REACH, 60)])
        clear = round(mouth - radius)
        arm = Road(line, (1, 1), rng.uniform(3, 3.6), rng.choice([0, 1.5]), gaps=[(0, clear)])
        arms.append((arm, round(-bearing % (2 * np.pi) * radius), clear))
        network.roads.append(arm)
        network.stops.append((arm, 1, arm.index(1, clear)))
    around = beside(circle, (ring.lanes[0] - 1) * 1.8)
    for arm, joins, clear in arms:
        arriving, routes = arm.lane(1, 0)[:-clear], []
        for other, leaves, other_clear in arms:
            if other is not arm:
                span = (leaves - joins) % lap
                margin = min(7, span // 2 - 1)
                arc, leaving = around[joins + margin : joins + span - margin], other.lane(0, 0)
                on, off = link(arriving, arc), link(arc, leaving[other_clear:])
                network.links.extend([on, off])
                weight = 2.5 if abs(span / lap - 0.5) < 0.13 else 1.0
                routes.append((joined(arriving, on, arc, off, leaving[other_clear:]), weight))
        network.entries.append(Entry(routes))
    return network


def _pick(rng: np.random.Generator, weights: dict[tuple[int, int], int]) -> tuple[int, int]:
    shares = np.array(list(weights.values()))
    return list(weights)[rng.choice(len(shares), p=shares / shares.sum())]


def _through(rng: np.random.Generator, centre: Array, heading: float, tightest: float) -> Array:
    """A line with `centre` at index REACH."""
    behind = trace(centre, heading + np.pi, bends(rng, REACH + 1, tightest))
    return np.concatenate([behind[:0:-1], trace(centre, heading, bends(rng, REACH + 1, tightest))])


def _town_road(rng: np.random.Generator, line: Array, kinds: dict[tuple[int, int], int]) -> Road:
    lanes = _pick(rng, kinds)
    divided = min(lanes) > 0 and rng.random() < (0.65 if min(lanes) > 1 else 0.1)
    median = rng.choice([1.2, 2.5, rng.uniform(3, 9)]) if divided else 0
    return Road(line, lanes, rng.uniform(2.8, 3.5), median, rng.choice([0.3, 0.6, 1.4, 2.2, 2.2]))


def _straight_on(rng: np.random.Generator, road: Road) -> list[Entry]:
    """An entry for each lane, way by way and from the right, with a few changes of lane."""
    entries = []
    for way, count in enumerate(road.lanes):
        for number in range(count):
            lane = road.lane(way, number)
            routes = [(joined(lane), 1.0)]
            for other in {max(number - 1, 0), min(number + 1, count - 1)} - {number}:
                moved = (np.arange(len(lane)) - REACH - rng.uniform(-50, 50)) / rng.uniform(8, 16)
                blend = (1 + np.tanh(moved))[:, None] / 2
                routes.append((joined(lane + blend * (road.lane(way, other) - lane)), 0.07))
            entries.append(Entry(routes))
    return entries


def _add_ramp(rng: np.random.Generator, network: Network) -> None:
    main = network.roads[0]
    way = int(rng.integers(2)) if main.lanes[1] else 0
    lane, leaves = main.lane(way, 0), rng.random() < 0.55
    # A ramp that joins is traced backwards from where it merges.
    sign = 1 if leaves else -1
    fork = REACH - sign * rng.integers(10, 50)
    radius, straight = rng.uniform(22, 110), rng.integers(10, 40)
    turn = np.full(round(min(rng.uniform(0.3, 1.6) * radius, 80)), sign / radius)
    alongside = lane[fork::sign][: straight + 20]
    spread = np.clip(np.arange(len(alongside)) / 25, 0, 1)
    alongside = beside(alongside, sign * main.lane_width * (1 - np.cos(np.pi * spread)) / 2)
    heading = float(direction(tangents(alongside)[-1]))
    line = joined(alongside, trace(alongside[-1], heading, np.r_[turn, np.zeros(REACH)]))[::sign]
    merged = (0, 28) if leaves else (len(line) - 28, len(line))
    network.roads.append(Road(line, (1, 0), main.lane_width, shoulder=0.7, gaps=[merged]))
    if leaves:
        entry = network.entries[way * main.lanes[0]]
        entry.routes.append((joined(lane[:fork], line), rng.uniform(0.2, 0.9)))
    else:
        network.entries.append(Entry([(joined(line, lane[fork + 1 :]), 1.0)]))


def _add_junction(rng: np.random.Generator, network: Network, at: int) -> None:
    main = network.roads[0]
    heading = float(direction(tangents(main.line)[at]))
    skew = float(np.clip(rng.normal(0, 0.3), -0.65, 0.65))
    corner = rng.uniform(2, 8)
    arms = []
    for side in (1, -1) if rng.random() < 0.55 else (rng.choice([1, -1]),):
        bearing = heading + side * np.pi / 2 + skew + rng.normal(0, 0.08)
        curvature = np.r_[np.zeros(18), bends(rng, REACH, rng.choice([3000, 100, 35])) * 0.7]
        arm = _town_road(rng, trace(main.line[at], bearing, curvature), SIDE_LANES)
        mouth = round(
            (main.half_width + arm.half_width * abs(np.sin(skew))) / np.cos(skew) + corner
        )
        arm.gaps.append((0, mouth))
        arms.append((arm, mouth))
        network.roads.append(arm)
    widest = max(arm.half_width for arm, _ in arms)
    clear = round((widest + main.half_width * abs(np.sin(skew))) / np.cos(skew) + corner)
    lights = rng.random() < (0.85 if widest > 6 else 0.35)
    if lights or rng.random() < 0.5:
        main.gaps.append((at - clear, at + clear))

    exits = [[arm.lane(0, n)[mouth:] for n in range(arm.lanes[0])] for arm, mouth in arms]
    for way, count in enumerate(main.lanes):
        stop = main.index(way, at) - clear
        if count and lights:
            network.stops.append((main, way, stop))
        for number in range(count):
            place = way * main.lanes[0] + number
            turns = _turns(rng, network, main.lane(way, number)[:stop], number, count, exits)
            entry = network.entries[place]
            halt = stop if lights else entry.stop
            network.entries[place] = Entry(entry.routes + turns, halt)
    onwards = [
        [main.lane(way, n)[main.index(way, at) + clear :] for n in range(count)]
        for way, count in enumerate(main.lanes)
    ]
    for (arm, mouth), own in zip(arms, exits, strict=True):
        choices = onwards + [lanes for lanes in exits if lanes is not own]
        count, stop = arm.lanes[1], arm.index(1, mouth)
        if count:
            network.stops.append((arm, 1, stop))
        for number in range(count):
            if turns := _turns(rng, network, arm.lane(1, number)[:stop], number, count, choices):
                network.entries.append(Entry(turns, stop, phase=1))


def _turns(
    rng: np.random.Generator,
    network: Network,
    arriving: Array,
    number: int,
    count: int,
    exits: list[list[Array]],
) -> list[tuple[Array, float]]:
    """The routes from lane `number` of `count`: right from the first, and left from the last."""
    routes = []
    for lanes in filter(None, exits):
        angle = wrap(direction(tangents(lanes[0])[0]) - direction(tangents(arriving)[-1]))
        if abs(angle) < 0.6:
            leaving, weight = lanes[min(number, len(lanes) - 1)], 1.0
        elif number == (0 if angle > 0 else count - 1):
            leaving = lanes[0 if angle > 0 else -1]
            weight = rng.uniform(0.08, 0.45) * (1 + (count > 2) * 3) * min(len(lanes), 2)
        else:
            continue
        network.links.append(link(arriving, leaving))
        routes.append((joined(arriving, network.links[-1], leaving), weight))
    return routes
