"""The network as a ring of cameras, with an arrow for each direction of traffic."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from onward.core.types import Array
from onward.report.html.markup import camera_colours, svg_points
from onward.stitching import Stitched

RADIUS = 44  # of a camera's circle
SPACING, MARGIN = 150, 112
MOST_ARROWS = 400
LONGEST_NAME = 11


@dataclass(frozen=True)
class Node:
    name: str
    short_name: str
    tracks: int
    x: int
    y: int


@dataclass(frozen=True)
class Arrow:
    """`curve` is a cubic Bézier as an SVG path, and `head` a polygon's points."""

    start: str
    end: str
    count: int
    width: float
    curve: str
    head: str
    x: int
    y: int


@dataclass(frozen=True)
class Diagram:
    """`box` is left, top, width and height."""

    box: list[int]
    nodes: list[Node]
    arrows: list[Arrow]


def network_diagram(result: Stitched) -> Diagram:
    names = list(camera_colours(result))
    traffic = (
        result.zone_links.group_by("from_camera", "to_camera")
        .agg(pl.sum("count"))
        .sort("count", "from_camera", "to_camera", descending=True)
        .head(MOST_ARROWS)
        .rows()
    )
    linked = np.zeros((len(names), len(names)))
    for start, end, _ in traffic:
        linked[names.index(start), names.index(end)] = 1
    # This order keeps linked cameras near one another, so that few arrows cross the ring.
    order = reverse_cuthill_mckee(csr_array(linked))[::-1]
    first = np.pi if len(names) <= 2 else -np.pi / 2
    outward = np.exp(1j * (first + 2 * np.pi * np.argsort(order) / len(names)))
    ring = max(135, SPACING * len(names) / (2 * np.pi)) if len(names) > 1 else 0
    centres, tracks = ring * outward, dict(result.identities["camera"].value_counts().rows())
    nodes = [
        Node(name, _shortened(name), tracks.get(name, 0), round(at.real), round(at.imag))
        for name, at in zip(names, centres, strict=True)
    ]
    arrows = []
    for start, end, count in traffic:
        a, b = names.index(start), names.index(end)
        knots = _loop(centres[a], outward[a]) if a == b else _bow(centres[a], centres[b])
        arrows.append(_arrow(start, end, count, 1.5 + 6.5 * (count / traffic[0][2]) ** 0.7, knots))
    low, high = _xy(centres).min(0) - MARGIN, _xy(centres).max(0) + MARGIN
    return Diagram(np.r_[low, high - low].round().astype(int).tolist(), nodes, arrows)


def _bow(start: complex, end: complex) -> Array:
    """Bent to one side, which leaves the other to the way back."""
    along = (end - start) / abs(end - start)
    a, b = start + (RADIUS + 3) * along * np.exp(-0.4j), end - (RADIUS + 3) * along * np.exp(0.4j)
    return np.array([a, a + (b - a) * (0.3 - 0.1j), b - (b - a) * (0.3 + 0.1j), b])


def _loop(centre: complex, outward: complex) -> Array:
    reach = np.array([RADIUS + 3, RADIUS + 72, RADIUS + 72, RADIUS + 3])
    return centre + outward * reach * np.exp(1j * np.array([-0.45, -0.5, 0.5, 0.45]))


def _arrow(start: str, end: str, count: int, width: float, knots: Array) -> Arrow:
    tip, length = knots[3], 8 + 1.3 * width
    back = (knots[2] - tip) / abs(knots[2] - tip) * length
    head = tip + back * np.array([0, 1 + 0.5j, 1 - 0.5j])
    middle = knots @ [1, 3, 3, 1] / 8
    shaft = _xy(np.r_[knots[:3], tip + 0.8 * back])
    curve = f"M{svg_points(shaft[:1])}C{svg_points(shaft[1:])}"
    place = round(middle.real), round(middle.imag)
    return Arrow(start, end, count, round(width, 1), curve, svg_points(_xy(head)), *place)


def _xy(points: Array) -> Array:
    return np.c_[points.real, points.imag]


def _shortened(name: str) -> str:
    """Cut in the middle, since cameras' names often differ only at the end."""
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}"
