"""Vehicles from straight above, facing +x."""

from dataclasses import dataclass

import cv2
import numpy as np

from aerial.canvas import Canvas, Colour, tinted
from onward.core.types import Array

PAINTS = {
    (28, 31, 38): 24, (52, 58, 68): 15, (108, 114, 122): 10, (176, 182, 190): 18,
    (238, 238, 238): 13, (36, 48, 84): 7, (56, 80, 150): 3, (176, 40, 44): 5, (96, 34, 42): 1,
    (40, 70, 62): 1, (230, 224, 196): 2, (214, 170, 50): 1,
}  # fmt: skip
# Share, length in metres, and from the tail in fractions of it: where the rear window begins,
# the roof begins, the roof ends and the windscreen ends.
BODIES = [
    (0.3, 4.0, (0.04, 0.15, 0.56, 0.77)),  # hatchback
    (0.27, 4.6, (0.03, 0.12, 0.56, 0.74)),  # estate
    (0.28, 4.65, (0.15, 0.29, 0.55, 0.73)),  # saloon
    (0.03, 3.1, (0.03, 0.11, 0.6, 0.82)),  # city car
    (0.12, 5.1, (0.01, 0.03, 0.7, 0.85)),  # van
]
DRAWN_PX_PER_M = 24
BORDER_M = 0.5


@dataclass(frozen=True, eq=False)
class Vehicle:
    """Sizes are in metres.

    Attributes:
        sprite: Premultiplied RGBA at the scene's scale, centred on the vehicle.
        glint: How far ahead of its centre the sun is mirrored, if it is.
    """

    sprite: Array
    length: float
    width: float
    height: float
    glint: float | None = None


def car(rng: np.random.Generator, px_per_m: float) -> Vehicle:
    _, length, stations = BODIES[rng.choice(len(BODIES), p=[body[0] for body in BODIES])]
    van = length > 5
    length, width = length * rng.normal(1, 0.04), rng.uniform(1.65, 1.85) + 0.15 * van
    shares = np.array(list(PAINTS.values())) / 100
    paint = tinted(rng, list(PAINTS)[rng.choice(len(PAINTS), p=shares / shares.sum())], 0.08)
    if van and rng.random() < 0.55:
        paint = tinted(rng, (236, 236, 236), 0.04)
    # Glass shows the dark cabin or mirrors the sky, so on a black car it may be the lighter part.
    glass = tinted(rng, (34, 41, 50), 0.2) + rng.exponential(10) + 0.1 * paint
    rear, roof_from, roof_to, screen = (np.add(stations, rng.normal(0, 0.012, 4)) - 0.5) * length
    sheen = rng.uniform(3, 26) * np.array([0.8, 1, 1.25])
    sheet = _Sheet(length, width)
    half, nose = length / 2, rng.uniform(0.35, 0.7)
    sheet.panel((-half, half), width, (0.32, nose), paint * 0.62)
    sheet.panel((-half + 0.1, half - 0.1), width - 0.24, (0.28, nose), paint * rng.uniform(0.9, 1))
    sheet.panel(
        (screen, half - 0.3), width * 0.55, (0, 0.2), paint * rng.uniform(0.95, 1.1) + sheen
    )
    sheet.panel((rear, screen), width - 0.28, (0.12, 0.26), glass)
    sheet.panel((rear, roof_from + 0.1), width - 0.5, (0.12, 0), glass + rng.uniform(-5, 18))
    roof_width = width - (0.25 if van else rng.uniform(0.48, 0.66))
    roof = paint * rng.uniform(0.97, 1.12) + sheen if rng.random() < 0.95 else glass
    sheet.panel((roof_from, roof_to), roof_width, (0.06, 0.1), roof)
    for side in (-1, 1):
        edge, top = side * (width / 2 - 0.15), side * roof_width / 2
        sheet.bar((roof_to - 0.1, top), (screen - 0.25, edge), 0.07, paint)
        sheet.bar((roof_from + 0.15, top), (rear + 0.12, edge), 0.17, paint)
        sheet.bar((screen - 0.4, edge), (screen - 0.45, edge + side * 0.3), 0.12, paint * 0.8)
        sheet.bar((0.25 - half, edge), (0.1 - half, edge * 0.6), 0.12, paint * 0.4 + (70, 8, 8))
        sheet.bar((half - nose, edge), (half - 0.15, edge * 0.6), 0.14, paint * 0.5 + 60)
    if rng.random() < 0.2:
        sheet.panel((roof_to - 0.7, roof_to - 0.25), 0.75, (0, 0), glass)
    if stations[1] < 0.13 and rng.random() < 0.4:
        for y in (-0.5, 0.5):
            sheet.bar((roof_from + 0.1, y), (roof_to - 0.3, y), 0.06, tinted(rng, (120,) * 3, 0.5))
    glint = rng.uniform(-0.35, 0.35) * length if rng.random() < 0.3 else None
    return Vehicle(sheet.sprite(px_per_m), length, width, 2.0 if van else 1.35, glint)


def heavy(rng: np.random.Generator, px_per_m: float) -> Vehicle:
    """A lorry or a bus."""
    length, width = rng.choice([6.5, 8, 12, 16]) * rng.normal(1, 0.04), rng.uniform(2.25, 2.5)
    half, sheet = length / 2, _Sheet(length, width)
    cab, load = (
        tinted(rng, (232, 232, 230) if rng.random() < white else rng.uniform(40, 200, 3), 0.06)
        for white in (0.55, 0.8)
    )
    if 11 < length < 13 and rng.random() < 0.6:
        sheet.panel((-half, half), width, (0.1, 0.2), (40, 48, 58))
        sheet.panel((-half, half - 0.3), width, (0.1, 0.15), load)
        for x in rng.uniform(1 - half, half - 3, 4):
            sheet.panel(
                (x, x + rng.uniform(0.6, 2)),
                rng.uniform(0.8, 1.8),
                (0, 0),
                load * rng.uniform(0.6, 0.95),
            )
    else:
        sheet.panel((-half, half), width - 0.3, (0, 0.2), (40, 44, 52))
        sheet.panel((half - 1.9, half - 0.3), width - 0.15, (0, 0.15), cab)
        sheet.panel((-half, half - rng.uniform(2, 2.4)), width, (0, 0), load)
    return Vehicle(sheet.sprite(px_per_m), length, width, 3.2)


class _Sheet:
    """Shapes in metres from the vehicle's centre."""

    def __init__(self, length: float, width: float) -> None:
        shape = np.rint((np.array([width, length]) + 2 * BORDER_M) * DRAWN_PX_PER_M).astype(int)
        self.canvas = Canvas(np.zeros((*shape, 4), np.uint8), DRAWN_PX_PER_M)

    def panel(
        self, x: tuple[float, float], width: float, bulge: tuple[float, float], colour: Colour
    ) -> None:
        """An oblong whose rear and front edges bulge by that much."""
        across = np.linspace(-1, 1, 9)
        ends = np.r_[
            x[0] + bulge[0] * np.abs(across) ** 2.6, x[1] - bulge[1] * np.abs(across) ** 2.6
        ]
        outline = np.column_stack([ends, np.r_[across, -across] * width / 2])
        self.canvas.fill(outline + self.canvas.size_m / 2, np.r_[colour, 255])

    def bar(
        self, start: tuple[float, float], end: tuple[float, float], width: float, colour: Colour
    ) -> None:
        self.canvas.stroke(np.add([start, end], self.canvas.size_m / 2), width, np.r_[colour, 255])

    def sprite(self, px_per_m: float) -> Array:
        ratio = px_per_m / DRAWN_PX_PER_M
        return cv2.resize(
            self.canvas.pixels, None, fx=ratio, fy=ratio, interpolation=cv2.INTER_AREA
        )
