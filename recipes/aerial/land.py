"""Everything beside the roads: fields, yards, water, car parks, buildings and trees."""

from dataclasses import dataclass

import cv2
import numpy as np

from aerial.canvas import Canvas, oblong, placed, tinted
from aerial.roads import Road, bends, beside, tangents, trace
from onward.core.geometry import direction
from onward.core.types import Array

GRASSES = [(84, 104, 58), (70, 92, 56), (104, 112, 70), (122, 120, 84), (62, 80, 52)]
YARDS = [(168, 164, 156), (140, 136, 130), (150, 134, 112), (110, 110, 114), (190, 186, 178)]
ROOFS = [
    (164, 88, 66), (132, 76, 62), (186, 112, 84),
    (84, 86, 92), (150, 150, 150), (200, 200, 198), (116, 108, 102),
]  # fmt: skip
LEAVES = [(52, 76, 44), (44, 62, 44), (70, 92, 48), (84, 92, 50), (38, 56, 46)]


@dataclass(frozen=True)
class Plots:
    """Hands out places beside the roads. `taken` marks the ground that is in use."""

    rng: np.random.Generator
    roads: list[Road]
    taken: Canvas

    def find(self, length: float, width: float) -> tuple[Array, float] | None:
        """The centre and heading of a free oblong that is square to a road, if one turns up."""
        rng, road = self.rng, self.roads[self.rng.integers(len(self.roads))]
        setback = road.half_width + width / 2 + 3 + rng.exponential(rng.choice([3, 30]))
        centres = beside(road.line, rng.choice([-1, 1]) * setback)
        shown = np.flatnonzero(((centres > -8) & (centres < self.taken.size_m + 8)).all(1))
        grid = np.mgrid[-0.5:0.5:9j, -0.5:0.5:5j].reshape(2, -1).T * (length, width)
        headings = direction(tangents(road.line))
        for at in rng.permutation(shown)[:4].tolist():
            if not self.taken.at(placed(grid, centres[at], headings[at])).any():
                self.taken.fill(placed(oblong(length, width), centres[at], headings[at]), 255)
                return centres[at], headings[at]
        return None


def lay_ground(
    rng: np.random.Generator, picture: Canvas, heading: float, grass: Array, built_up: float
) -> None:
    picture.pixels[:] = grass
    for _ in range(rng.integers(8, 40)):
        kinds = YARDS if rng.random() < built_up else GRASSES
        plot = oblong(*rng.uniform(6, 55, 2)) + rng.normal(0, 1.5, (4, 2))
        outline = placed(plot, rng.uniform(0, picture.size_m), heading + rng.normal(0, 0.2))
        picture.fill(outline, tinted(rng, kinds[rng.integers(len(kinds))]))
    green = picture.pixels[..., 1] > picture.pixels[..., 2] * np.float32(1.25)
    picture.blend(tinted(rng, (128, 120, 88)), green * picture.noise(rng, (14, 0.3), (2, 0.15)))
    picture.scale(1 + picture.noise(rng, (6, 0.05), (1.2, 0.04), (0.4, 0.04)) * (0.5 + green))
    for _ in range(rng.integers(6)):
        picture.stroke(_wandering(rng, picture), rng.uniform(1, 3), tinted(rng, YARDS[0]))


def lay_decoy(rng: np.random.Generator, picture: Canvas, taken: Canvas, road: Road) -> None:
    """A river or a railway alongside the road: long and smooth, but not for cars."""
    river = rng.random() < 0.5
    width = rng.uniform(12, 45) if river else 8.0
    offset = rng.choice([-1, 1]) * (road.half_width + width / 2 + rng.uniform(5, 14))
    line = road.line + (beside(road.line, offset) - road.line)[len(road.line) // 2]
    picture.stroke(line, width, tinted(rng, (54, 72, 68) if river else (114, 102, 92)))
    taken.stroke(line, width, 255)
    if not river:
        picture.thin([beside(line, rail) for rail in (-2.7, -1.3, 1.3, 2.7)], (70, 66, 64))


def lay_car_park(plots: Plots, picture: Canvas, asphalt: Array) -> list[tuple[Array, float]]:
    """Give the place and heading of each car in it."""
    rng, bays = plots.rng, plots.rng.integers(5, 14)
    if not (plot := plots.find(2.6 * bays + 2, 17)):
        return []
    picture.fill(placed(oblong(2.6 * bays + 2, 17), *plot), tinted(rng, asphalt))
    cars, full = [], rng.uniform(0.2, 0.9)
    for bay, side in np.ndindex(bays, 2):
        centre = np.array([2.6 * (bay - (bays - 1) / 2), 11.4 * (side - 0.5)])
        picture.thin([placed(np.add(centre, [(1.3, -2.3), (1.3, 2.3)]), *plot)], asphalt * 1.3)
        if rng.random() < full:
            cars.append((placed(centre, *plot), plot[1] + rng.choice([-1, 1]) * np.pi / 2))
    return cars


def build(plots: Plots, roofs: Canvas, shade: Canvas, sun: Array, asphalt: Array) -> None:
    """Draw one building on the RGBA `roofs`, and its shadow, `sun` metres per metre of height."""
    rng = plots.rng
    length, width = rng.uniform(9, 42), rng.uniform(8, 20)
    if not (plot := plots.find(length, width)):
        return
    outline = placed(oblong(length, width), *plot)
    swept = np.concatenate([outline, outline + sun * rng.uniform(4, 18)]).astype(np.float32)
    shade.fill(cv2.convexHull(swept)[:, 0], 255)
    kind = rng.integers(len(ROOFS) + 2)
    colour = tinted(rng, ROOFS[kind] if kind < len(ROOFS) else asphalt)
    roofs.fill(outline, np.r_[colour, 255])
    if kind < 3 or rng.random() < 0.3:
        ridge = placed(oblong(max(length - width * rng.integers(2), 0), 0), *plot)
        for side in range(4):
            ends = [side, (side + 1) % 4]
            outwards = outline[ends].mean(0) - plot[0]
            light = 1 - 0.3 * np.tanh(outwards @ sun / np.hypot(*outwards))
            slope = np.concatenate([outline[ends], ridge[ends[::-1]]])
            roofs.fill(slope, np.r_[colour * light * rng.normal(1, 0.03), 255])
    else:
        roofs.thin([np.r_[outline, outline[:1]]], np.r_[tinted(rng, (180, 180, 180), 0.25), 255], 2)
    if rng.random() < 0.4:
        ribs = np.arange(-length / 2, length / 2, rng.uniform(0.8, 4))
        lines = [placed(np.array([(x, -width / 2), (x, width / 2)]), *plot) for x in ribs]
        roofs.thin(lines, np.r_[colour * rng.uniform(0.75, 1.15), 255])
    for _ in range(rng.integers(14)):
        spot = rng.uniform(-0.38, 0.38, 2) * (length, width)
        fitting = placed(oblong(*rng.uniform(0.5, rng.choice([1.3, 4]), 2)) + spot, *plot)
        roofs.fill(fitting + 0.6 * sun, np.r_[colour * 0.5, 255])
        roofs.fill(fitting, np.r_[tinted(rng, (160, 162, 166), 0.3), 255])


def plant(plots: Plots, sun: Array, density: float) -> tuple[Array, Array]:
    """The (H, W, 3) colours of the tree tops, and their (H, W) opacity from 0 to 1."""
    rng, taken = plots.rng, plots.taken
    spots = rng.uniform(-4, taken.size_m + 4, (round(density * taken.size_m.prod() / 22), 2))
    woods = Canvas(taken.noise(rng, (30, 1)), taken.px_per_m)
    rows = [spots[woods.at(spots) + rng.normal(0, 0.5, len(spots)) > 0.7 - density]]
    for road in plots.roads:
        for side in (-1, 1):
            if rng.random() < 0.4:
                avenue = beside(road.line, side * (road.half_width + rng.uniform(2.2, 5)))
                rows.append(avenue[:: rng.integers(5, 14)])
        if road.median > 4 and rng.random() < 0.5:
            rows.append(road.line[:: rng.integers(5, 14)])
    spots = np.concatenate(rows)
    spots = spots[(taken.at(spots) == 0) & ((spots > -5) & (spots < taken.size_m + 5)).all(1)]
    crowns, leaves = taken.blank(), taken.blank(3)
    base, size = np.array(LEAVES[rng.integers(len(LEAVES))]), rng.uniform(2.2, 4.2)
    leaves.pixels[:] = base
    for spot in spots:
        radius = size * rng.uniform(0.45, 1.3)
        leaves.disc(
            spot, radius + 0.6, tinted(rng, base + rng.exponential(6) * np.array([2, 1, 0]))
        )
        for share, height in ((1, 120), (0.75, 190), (0.45, 255)):
            crowns.disc(spot, radius * share, height)
    relief = cv2.GaussianBlur(crowns.pixels, (0, 0), 0.55 * taken.px_per_m) / np.float32(255)
    relief += taken.noise(rng, (1.8, 0.09), (0.7, 0.085), (0.3, 0.035)) * np.minimum(relief * 5, 1)
    away = (sun / np.hypot(*sun)).tolist()
    slope = away[0] * cv2.Sobel(relief, -1, 1, 0) + away[1] * cv2.Sobel(relief, -1, 0, 1)
    leaves.scale(0.72 + 0.4 * relief + 0.5 * np.tanh(slope * rng.uniform(0.6, 1.6)))
    return leaves.pixels, np.clip((relief - 0.22) * 12, 0, 1)


def _wandering(rng: np.random.Generator, picture: Canvas) -> Array:
    return trace(rng.uniform(0, picture.size_m), rng.uniform(0, 2 * np.pi), bends(rng, 90, 12))
