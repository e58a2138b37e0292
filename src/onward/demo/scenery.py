"""What stands on the site: buildings, trees and street furniture."""

import numpy as np

from onward.demo import plan
from onward.demo.shapes import (
    Colour,
    Mesh,
    Span,
    block,
    faces,
    join,
    loft,
    octagon,
    panel,
    rectangle,
    walls,
)

STONE, METAL, WINDOW, WOOD = (206, 198, 184), (70, 76, 84), (92, 132, 164), (150, 104, 66)
BUILDINGS: list[tuple[Span, Span, int, Colour, Colour]] = [  # x, y, storeys, walls, roof
    ((13, 23), (8.5, 17), 2, (232, 206, 164), (182, 92, 68)),
    ((25.5, 36.5), (10, 19), 2, (196, 112, 90), (96, 102, 114)),
    ((53.5, 64), (10, 19), 2, (226, 228, 224), (170, 86, 66)),
    ((26, 36), (23, 32), 1, (176, 200, 208), (182, 92, 68)),
    ((-30, -19), (9, 18), 2, (222, 184, 150), (96, 102, 114)),
    ((20, 43.5), (plan.HALL_FRONT, 67), 2, (224, 190, 150), (104, 130, 132)),
    ((47.5, 58), (56, 65), 2, (206, 130, 104), (96, 102, 114)),
    ((67, 78), (10, 19), 1, (232, 206, 164), (96, 102, 114)),
    ((62, 74), (26, 36), 2, (196, 112, 90), (182, 92, 68)),
]
TREES = [
    (-6, 8.6), (-12, 9.5), (2.2, 13), (-3, 17), (-15.5, 16), (-7, 22), (1, 23), (-20, 25),
    (15, 22), (19, 28), (-5, 31), (-24, 33), (-22, -10), (12, -11), (20, -10), (27, -11),
    (72, -10), (52.8, 23), (56, 37), (25, 49), (21.5, 46), (17, 52), (29.5, 37), (21, 35),
    (45.5, 58), (61, 55), (15, 47), (2, 41), (-30, -11), (1, 56), (-8, 48), (-25, 42), (68, 57),
]  # fmt: skip
SHRUBS = [
    (-3.5, 7.6), (3.2, 8), (-9, 7.6), (-2, -7.8), (1, -8), (4, -7.8), (35, 8.6), (29.5, 8.2),
    (55, 8.4), (57.5, 8.2), (43, -8), (46, -8.2), (49, -8), (26, 54.6), (24, 54.4), (52, 54),
]  # fmt: skip
LAMPS = [(-5, 3.9), (14.5, 3.9), (-3, -3.9), (32, 3.9), (54.5, 3.9), (50, -3.9), (47, 50.2)]
BENCHES = [(-1, 12.4, -0.6), (-9, 16.5, 1.9), (30, 50, 0.9), (33, 7.2, 0)]


def scenery() -> Mesh:
    rng = np.random.default_rng(0)
    return join(
        [
            *(_building(*building) for building in BUILDINGS),
            *(_tree(rng).placed(*place) for place in TREES),
            *(_foliage(rng.uniform(0.6, 0.85), 0.45, rng).placed(*place) for place in SHRUBS),
            *(_lamp().placed(*place) for place in LAMPS),
            *(_bench().placed(*place) for place in BENCHES),
            _fountain().placed(*plan.FOUNTAIN),
            _entrance(),
        ]
    )


def _building(x: Span, y: Span, storeys: int, colour: Colour, roof: Colour) -> Mesh:
    height = 3.1 * storeys
    parts = [block(x, y, (0, height), colour)]
    for wall in walls(rectangle(x, y, 0), rectangle(x, y, height)):
        parts.append(panel(wall, (0, 1), (0, 0.45 / height), np.multiply(colour, 0.72), 0.03))
        bays = round(np.linalg.norm(wall[1] - wall[0]) / 2.4)
        for bay, storey in np.ndindex(bays, storeys):
            for rim, shade, proud in ((0.04, (250, 248, 240), 0.03), (0, WINDOW, 0.06)):
                across = ((bay + 0.27 - rim) / bays, (bay + 0.73 + rim) / bays)
                up = ((storey + 0.32 - rim) / storeys, (storey + 0.78 + rim) / storeys)
                parts.append(panel(wall, across, up, shade, proud))
    eaves = rectangle((x[0] - 0.4, x[1] + 0.4), (y[0] - 0.4, y[1] + 0.4), height)
    ridge = rectangle((x[0] + 3.9, x[1] - 3.9), (y[0] + 3.9, y[1] - 3.9), height + 2.2)
    return join([*parts, loft([eaves, ridge], roof)])


def _entrance() -> Mesh:
    x, y = plan.DOOR
    return join(
        [
            block(plan.WALL_X, plan.WALL_Y, (0, plan.WALL_HEIGHT), (170, 96, 76), top=STONE),
            block((x - 1.4, x + 1.4), (y - 0.12, y), (0, 2.8), (250, 248, 240)),
            block((x - 1.15, x + 1.15), (y - 0.16, y), (0, 2.6), (44, 46, 56)),
            block((x - 1.8, x + 1.8), (y - 0.7, y), (2.85, 3.0), (44, 120, 128)),
        ]
    )


def _tree(rng: np.random.Generator) -> Mesh:
    radius = rng.uniform(1.4, 2.0)
    trunk = loft([octagon(0.2, 0.2, 0), octagon(0.13, 0.13, 2.6)], (112, 82, 58))
    clumps = [
        _foliage(radius * 0.62, rng.uniform(2.6, 3.2), rng).placed(*rng.normal(0, 0.45 * radius, 2))
        for _ in range(3)
    ]
    return join([trunk, _foliage(radius, 2.1 + radius * 0.8, rng), *clumps])


def _foliage(radius: float, height: float, rng: np.random.Generator) -> Mesh:
    rings = [
        octagon(radius * np.cos(angle), radius * np.cos(angle), height + radius * np.sin(angle))
        for angle in (-1.0, -0.35, 0.25, 0.8, 1.3)
    ]
    ball = loft(rings, np.array([78, 138, 66]) + rng.uniform(-1, 1) * np.array([22, 12, -4]))
    dappled = ball.colours * rng.uniform(0.93, 1.07, (len(ball.colours), 1))
    return faces(ball.corners, dappled).placed(0, 0, rng.uniform(0, 1))


def _lamp() -> Mesh:
    post = block((-0.05, 0.05), (-0.05, 0.05), (0, 3.6), METAL)
    return join([post, loft([octagon(0.1, 0.1, 3.6), octagon(0.22, 0.22, 3.95)], (300, 290, 240))])


def _bench() -> Mesh:
    seat = block((-0.85, 0.85), (-0.25, 0.25), (0.36, 0.45), WOOD)
    back = block((-0.85, 0.85), (0.2, 0.27), (0.45, 0.9), WOOD)
    legs = [block((x - 0.04, x + 0.04), (-0.22, 0.25), (0, 0.36), METAL) for x in (-0.7, 0.7)]
    return join([seat, back, *legs])


def _fountain() -> Mesh:
    basin = loft([octagon(2, 2, 0), octagon(2, 2, 0.5)], STONE)
    water = faces([octagon(1.7, 1.7, 0.53)], (96, 172, 208))
    profile = ((0.3, 0.5), (0.16, 1.1), (0.7, 1.35))
    bowl = loft([octagon(radius, radius, z) for radius, z in profile], STONE, top=(150, 206, 230))
    return join([basin, water, bowl])
