"""Road surfaces: pavements, asphalt, medians, wear and markings."""

import cv2
import numpy as np

from aerial.canvas import Canvas, oblong, placed, tinted
from aerial.roads import Network, Road, beside, tangents
from onward.core.geometry import direction, resample
from onward.core.types import Array

ARROW = np.array([(-25, 1), (9, 1), (9, 3), (25, 0), (9, -3), (9, -1), (-25, -1)]) / 10


def cover(mask: Canvas, network: Network, margin: float) -> Canvas:
    """Mark the carriageways, and a margin around them."""
    for road in network.roads:
        mask.stroke(road.line, 2 * (road.half_width + margin), 255)
    for turn in network.links:
        mask.stroke(turn, 4.6 + 2 * margin, 255)
    return mask


def pave(
    rng: np.random.Generator, picture: Canvas, network: Network, asphalt: Array, grass: Array
) -> None:
    paving = tinted(rng, asphalt * rng.uniform(0.95, 1.35) + (6, 4, 0), 0.03)
    kerb = np.minimum(paving * rng.uniform(1, 1.25), 230)
    walk, verge = rng.uniform(1.5, 5), rng.choice([0, 0, rng.uniform(1, 3)])
    if network.motorway:
        bands = [(rng.uniform(1, 5), grass), (0.9, tinted(rng, kerb * 0.8, 0.2)), (0.5, grass)]
    else:
        cycleway = tinted(rng, (150, 105, 100) if rng.random() < 0.15 else asphalt)
        bands = [(walk + verge, paving), (verge + rng.choice([0, 1.4]), cycleway), (verge, grass)]
    for margin, colour in (*bands, (0.3, kerb)):
        cv2.copyTo(
            np.full_like(picture.pixels, colour),
            cover(picture.blank(), network, margin).pixels,
            picture.pixels,
        )
    for road in network.roads[::-1]:
        picture.stroke(road.line, 2 * road.half_width, tinted(rng, asphalt, 0.035))
        if rng.random() < 0.4:
            way = int(road.lanes[0] == 0)
            patch = road.lane(way, int(rng.integers(road.lanes[way])))[rng.integers(160) :]
            picture.stroke(
                patch[: rng.integers(8, 150)], road.lane_width, asphalt * rng.uniform(0.8, 1.15)
            )
    for road in network.roads:
        _median(rng, picture, road, kerb, grass if rng.random() < 0.65 else paving)
    for turn in network.links:
        picture.stroke(turn, 4.6, asphalt)
    for island in network.islands:
        picture.fill(island, grass if rng.random() < 0.8 else paving)
        picture.thin([np.r_[island, island[:1]]], kerb, 2)
    _wear(rng, picture, network)
    _mark(rng, picture, network)


def _open_stretches(road: Road, line: Array, way: int = 0) -> list[Array]:
    """The parts of a line along the road that lie outside its junctions."""
    clear = np.ones(len(line), bool)
    for begin, end in road.gaps:
        clear[begin:end] = False
    clear = clear[:: 1 - 2 * way]
    cuts = np.flatnonzero(np.diff(clear)) + 1
    parts = zip(np.split(line, cuts), np.split(clear, cuts), strict=True)
    return [part for part, kept in parts if kept[0] and len(part) > 2]


def _median(rng: np.random.Generator, picture: Canvas, road: Road, kerb: Array, top: Array) -> None:
    if not road.median:
        return
    middle = road.across(0, road.lanes[0] + road.median / 2 / road.lane_width)
    trams = road.median > 5 and rng.random() < 0.35
    for part in _open_stretches(road, middle):
        from_end = np.minimum(np.arange(len(part)), np.arange(len(part))[::-1])
        width = (road.median - 0.5) * np.sqrt(np.clip((from_end + 0.3) / road.median, 0, 1))
        picture.stroke(part, width, kerb)
        picture.stroke(
            part, np.maximum(width - 0.6, 0), tinted(rng, (112, 102, 94)) if trams else top
        )
    if trams:
        picture.thin([beside(middle, offset) for offset in (-2.1, -0.8, 0.8, 2.1)], (74, 70, 68))


def _wear(rng: np.random.Generator, picture: Canvas, network: Network) -> None:
    """Tyre tracks or an oil streak along each route, and seams across the lot."""
    worn = picture.blank()
    offsets = (-0.8, 0.8) if rng.random() < 0.6 else (0,)
    for entry in network.entries:
        for route, weight in entry.routes:
            if weight > 0.1:
                worn.thin([beside(route, o)[::2] for o in offsets], rng.uniform(90, 255), 3)
    ends = rng.uniform(0, picture.size_m, (rng.integers(25), 1, 2))
    worn.thin(list(ends + rng.normal(0, 9, (len(ends), 2, 2))), 255)
    tracks = cv2.GaussianBlur(worn.pixels, (0, 0), rng.uniform(0.8, 2)) / np.float32(255)
    depth = rng.uniform(-0.16, 0.06) * (1 + picture.noise(rng, (12, 0.5)))
    picture.scale(1 + depth * tracks)


def _dashes(line: Array, on: float, off: float, rng: np.random.Generator) -> list[Array]:
    points = resample(line, 0.25)
    length, period = round(on * 4), round((on + off) * 4)
    starts = range(rng.integers(period), len(points) - length, period)
    return [points[[start, start + length]] for start in starts]


def _mark(rng: np.random.Generator, picture: Canvas, network: Network) -> None:
    paint = picture.blank()
    on = rng.choice([4, 6]) if network.motorway else rng.choice([1.5, 3, 3])
    off = on * rng.choice([1, 2, 2])
    for road in network.roads:
        if sum(road.lanes) <= 2 and not network.motorway and rng.random() < 0.3:
            continue
        edged, solid_centre = network.motorway or rng.random() < 0.35, rng.random() < 0.45
        for way, count in enumerate(road.lanes):
            for boundary in range(count + 1 if count else 0):
                line = road.across(way, boundary)
                centre = boundary == count and min(road.lanes) > 0 and not road.median
                outer = boundary in (0, count) and not centre
                if (centre and way) or (outer and not edged):
                    continue
                for part in _open_stretches(road, line, way):
                    solid = outer or (centre and solid_centre)
                    paint.thin(
                        [part] if solid else _dashes(part, on, off, rng), rng.uniform(170, 255)
                    )
    guided = rng.choice([0, 0.3, 0.7])
    for turn in network.links:
        if len(turn) > 14 and rng.random() < guided:
            paint.thin(_dashes(beside(turn, 1.6), 1, 1, rng), 220)
    crossing = rng.choice(["none", "dashed", "zebra"], p=(0.3, 0.5, 0.2))
    for stop in network.stops:
        _approach(rng, paint, *stop, crossing)
    paint.pixels[:] = cv2.blur(paint.pixels, (2, 2))
    fading = rng.uniform(0.55, 1.7) + picture.noise(rng, (15, 0.13), (1.5, 0.1))
    picture.blend((232, 232, 228), paint.pixels * fading / 255)


def _approach(
    rng: np.random.Generator, paint: Canvas, road: Road, way: int, stop: int, crossing: str
) -> None:
    """A stop line, the crossing beyond it, and the arrows and solid lines that lead up to it."""
    count, line = road.lanes[way], road.line[:: 1 - 2 * way]
    paint.stroke(np.array([road.across(way, n)[stop - 4] for n in (0, count)]), 0.4, 255)
    kerbs = np.stack([beside(line, side * road.half_width) for side in (-1, 1)], axis=1)
    if crossing == "dashed":
        paint.thin([d for back in (0, 3) for d in _dashes(kerbs[stop - back], 0.5, 0.5, rng)], 255)
    elif crossing == "zebra":
        heading = float(direction(tangents(line)[stop]))
        for centre in resample(kerbs[stop - 1], 1.1)[1:]:
            paint.fill(placed(oblong(3, 0.4), centre, heading), 255)
    if count > 1 and rng.random() < 0.8:
        solid = rng.integers(8, 25)
        paint.thin([road.across(way, n)[stop - solid : stop - 3] for n in range(1, count)], 255)
        for number in range(count):
            lane = road.lane(way, number)
            for at in (stop - 11, stop - 28):
                paint.fill(placed(ARROW, lane[at], float(direction(tangents(lane)[at]))), 230)
