"""People and cars. Each faces +x, and its front differs from its back."""

import numpy as np

from onward.demo.shapes import (
    Colour,
    Mesh,
    block,
    faces,
    join,
    loft,
    octagon,
    panel,
    rectangle,
    walls,
)

# Few colours for many objects, so that some look alike.
SHIRTS = [
    (214, 58, 52), (240, 150, 40), (244, 208, 63), (58, 160, 96), (40, 170, 180), (52, 104, 200),
    (136, 84, 184), (236, 130, 170), (238, 238, 232), (48, 50, 60), (130, 136, 146), (128, 86, 56),
]  # fmt: skip
TROUSERS = [(44, 58, 98), (36, 36, 42), (92, 124, 168), (186, 166, 126), (112, 112, 118)]
SKINS = [(244, 204, 176), (222, 170, 130), (176, 122, 84), (124, 84, 60)]
HAIR = [(36, 30, 28), (84, 54, 34), (196, 160, 90), (150, 72, 36), (178, 178, 180)]
PAINTS = [
    (236, 238, 240), (172, 178, 186), (62, 66, 76), (200, 44, 44), (40, 88, 176), (244, 196, 48),
    (44, 128, 96), (232, 120, 40), (120, 184, 216),
]  # fmt: skip
GLASS, TYRE = (40, 56, 74), (26, 26, 30)
# Where the cabin meets the body and the roof, in fractions of the half-length, and its height.
CABINS = [
    ((-0.68, 0.42), (-0.42, 0.1), 1.42),  # saloon
    ((-0.97, 0.42), (-0.84, 0.1), 1.5),  # estate
    ((-0.99, 0.62), (-0.97, 0.38), 1.95),  # van
]


def person(rng: np.random.Generator) -> Mesh:
    shirt, trousers, skin, hair, bag = (
        _pick(colours, rng) for colours in (SHIRTS, TROUSERS, SKINS, HAIR, SHIRTS)
    )
    sleeve = shirt if rng.random() < 0.6 else skin
    parts = []
    for side in (-1, 1):
        y = 0.11 * side
        shoe = block((-0.08, 0.17), (y - 0.07, y + 0.07), (0, 0.09), TYRE)
        leg = block((-0.08, 0.08), (y - 0.085, y + 0.085), (0.09, 0.9), trousers)
        parts.append(join([shoe, leg]).as_part(0, pivot=0.9, swing=0.36 * side))
        across = (0.28 * side - 0.05, 0.28 * side + 0.05)
        forearm = block((-0.05, 0.05), across, (0.82, 1.15), sleeve)
        shoulder = block((-0.06, 0.06), across, (1.15, 1.44), shirt)
        parts.append(join([forearm, shoulder]).as_part(1, pivot=1.44, swing=-0.4 * side))
    waist, chest = octagon(0.14, 0.22, 0.86), octagon(0.15, 0.26, 1.46)
    torso = [loft([waist, chest], shirt)]
    if rng.random() < 0.5:
        torso.append(faces(walls(waist, chest)[-1:], _pick(SHIRTS, rng)))  # an open jacket
    parts.append(join(torso).as_part(1))
    if rng.random() < 0.45:
        parts.append(block((-0.32, -0.14), (-0.16, 0.16), (1.0, 1.4), bag).as_part(1))
    chin, brow = octagon(0.11, 0.1, 1.48), octagon(0.135, 0.125, 1.7)
    head = loft([chin, brow, octagon(0.08, 0.08, 1.78)], hair)
    parts.append(join([head, faces(walls(chin, brow)[[0, 6, 7]], skin)]).as_part(2))
    body = join(parts)
    build = rng.uniform(0.95, 1.2)
    corners = body.corners * (build, build, rng.uniform(0.93, 1.07))
    return Mesh(corners, body.colours, body.order, body.swing)


def car(rng: np.random.Generator) -> Mesh:
    paint = _pick(PAINTS, rng)
    base, roof, height = CABINS[rng.choice(len(CABINS), p=(0.45, 0.35, 0.2))]
    half = rng.uniform(1.95, 2.25)
    sill = rectangle((-half, half), (-0.88, 0.88), 0.24)
    belt = rectangle((-half, half), (-0.88, 0.88), 0.76)
    deck = rectangle((-half + 0.05, half - 0.25), (-0.8, 0.8), 0.92)
    _, front, _, back = walls(sill, belt)
    body = [loft([sill, belt, deck], paint), panel(front, (0.3, 0.7), (0.3, 0.8), TYRE)]
    for across in ((0.04, 0.25), (0.75, 0.96)):
        body.append(panel(front, across, (0.55, 0.95), (330, 325, 270)))
        body.append(panel(back, across, (0.55, 0.95), (290, 30, 30)))
    for x in (-0.6 * half, 0.62 * half):
        for radius, colour in ((0.36, TYRE), (0.18, (190, 194, 200))):
            wheel = octagon(radius, radius, -0.89, x)[:, [0, 2, 1]] + (0, 0, 0.33)
            body.append(faces([wheel, wheel[::-1] * (1, -1, 1)], colour))
    lower = rectangle((base[0] * half, base[1] * half), (-0.8, 0.8), 0.92)
    upper = rectangle((roof[0] * half, roof[1] * half), (-0.66, 0.66), height)
    right, windscreen, left, rear = walls(lower, upper)
    cabin = [
        loft([lower, upper], paint),
        panel(windscreen, (0.04, 0.96), (0.04, 0.96), GLASS),
        panel(rear, (0.16, 0.84), (0.3, 0.88), GLASS),
    ]
    for side in (right, left):
        cabin += [panel(side, span, (0.1, 0.88), GLASS) for span in ((0.06, 0.48), (0.53, 0.94))]
    if rng.random() < 0.35:
        sunroof = rectangle((roof[1] * half - 0.7, roof[1] * half - 0.2), (-0.4, 0.4), height)
        cabin.append(faces([sunroof], GLASS))
    return join([join(body).as_part(0), join(cabin).as_part(1)])


def _pick(colours: list[tuple[int, int, int]], rng: np.random.Generator) -> Colour:
    return np.array(colours[rng.integers(len(colours))]) * rng.uniform(0.92, 1.05)
