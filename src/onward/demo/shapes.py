"""Flat-shaded solids, in metres: x east (or forwards), y north (or left), z up."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from onward.core.geometry import unit_vectors
from onward.core.types import Array

Colour: TypeAlias = tuple[float, float, float] | Array
Span: TypeAlias = tuple[float, float]

CORNERS = 8
TOWARDS_SUN = np.array([-0.3, -0.5, 0.81])


@dataclass(frozen=True)
class Mesh:
    """Convex faces. Corners run anticlockwise from outside, the last repeated to fill the row.

    Attributes:
        corners: (F, 8, 3).
        colours: (F, 3) RGB, before lighting.
        order: (F, 3) x, y and layer of the part that each face belongs to. A moving body is
            painted layer by layer, and from far to near within a layer.
        swing: (F, 8) how far forwards each corner moves at full stride.
    """

    corners: Array
    colours: Array
    order: Array
    swing: Array

    @cached_property
    def normals(self) -> Array:
        areas = np.cross(self.corners, np.roll(self.corners, -1, axis=1)).sum(1)
        return areas / np.linalg.norm(areas, axis=1, keepdims=True)

    def placed(self, x: float, y: float, heading: float = 0.0) -> "Mesh":
        return replace(self, corners=self.corners @ turn(heading) + (x, y, 0))

    def as_part(self, layer: int, pivot: float = 0.0, swing: float = 0.0) -> "Mesh":
        """One part of a moving body, which swings about the height `pivot` if it is a limb."""
        order = np.tile([*self.corners[..., :2].mean((0, 1)), layer], (len(self.corners), 1))
        return replace(self, order=order, swing=swing * (pivot - self.corners[..., 2]))


def join(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes)
    return Mesh(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Mesh)))


def faces(polygons: ArrayLike, colour: Colour) -> Mesh:
    """A mesh of (F, N, 3) polygons, in one colour or one each."""
    points = np.asarray(polygons, float)
    count = len(points)
    corners = points[:, np.minimum(np.arange(CORNERS), points.shape[1] - 1)]
    colours = np.broadcast_to(np.asarray(colour, float), (count, 3))
    return Mesh(corners, colours, np.zeros((count, 3)), np.zeros((count, CORNERS)))


def rectangle(x: Span, y: Span, z: float) -> Array:
    return np.array([(x[0], y[0], z), (x[1], y[0], z), (x[1], y[1], z), (x[0], y[1], z)])


def octagon(radius_x: float, radius_y: float, z: float, x: float = 0.0) -> Array:
    ring = unit_vectors((np.arange(8) + 0.5) * np.pi / 4) * (radius_x, radius_y) + (x, 0)
    return np.column_stack([ring, np.full(8, z)])


def walls(lower: Array, upper: Array) -> Array:
    """The (N, 4, 3) quadrilaterals between two rings of N points."""
    return np.stack([lower, np.roll(lower, -1, 0), np.roll(upper, -1, 0), upper], axis=1)


def loft(rings: list[Array], colour: Colour, top: Colour | None = None) -> Mesh:
    """A solid through rings of equally many points, from the bottom up."""
    sides = np.concatenate([walls(*pair) for pair in pairwise(rings)])
    return join([faces(sides, colour), faces(rings[-1:], colour if top is None else top)])


def block(x: Span, y: Span, z: Span, colour: Colour, top: Colour | None = None) -> Mesh:
    return loft([rectangle(x, y, z[0]), rectangle(x, y, z[1])], colour, top)


def panel(wall: Array, across: Span, up: Span, colour: Colour, proud: float = 0.0) -> Mesh:
    """A patch on one of `walls`, placed by fractions of its width and height."""
    u, v = rectangle(across, up, 0).T[:2, :, None]
    patch = (1 - v) * ((1 - u) * wall[0] + u * wall[1]) + v * ((1 - u) * wall[3] + u * wall[2])
    outwards = np.cross(wall[1] - wall[0], wall[3] - wall[0])
    return faces([patch + proud * outwards / np.linalg.norm(outwards)], colour)


def turn(heading: float) -> Array:
    """The matrix that turns row vectors anticlockwise about the vertical."""
    cos, sin = np.cos(heading), np.sin(heading)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def lit(colours: Array, normals: Array) -> Array:
    return colours * (0.68 + 0.42 * np.maximum(normals @ TOWARDS_SUN, 0))[:, None]


def shadow(points: Array) -> Array:
    """Where on the ground each (..., 3) point's shadow falls."""
    return points - points[..., 2:] * (TOWARDS_SUN / TOWARDS_SUN[2])
