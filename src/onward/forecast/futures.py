"""A forecast, and fitting the network's futures to the number and times that are asked for.

Here futures are (N, K, steps) complex offsets from the object, with (N, K) probabilities.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch

from onward.core.site import Site
from onward.core.types import Array

GOLDEN_TURN = np.exp(1j * np.pi * (3 - 5**0.5))


@dataclass(frozen=True, eq=False)
class Forecast:
    """One track's futures, likeliest first.

    Attributes:
        frame: The last frame that the forecast knows, from 0.
        position: (2,) the box centre in that frame, in pixels.
        seconds: (steps,) each point's time after that frame.
        points: (samples, steps, 2) box centres in pixels.
        probabilities: (samples,) the chance that each future will be the nearest to the truth.
    """

    camera: str
    recording: str
    track: int | str
    frame: int
    position: Array
    seconds: Array
    points: Array
    probabilities: Array

    def _repr_png_(self) -> bytes:
        from onward.report.notebook import forecast_png

        return forecast_png(self)


class Forecasts(list[Forecast]):
    """A list that a notebook draws over its site's frames."""

    def __init__(self, forecasts: Iterable[Forecast], site: Site) -> None:
        super().__init__(forecasts)
        self.site = site

    def __repr__(self) -> str:
        return f"<Forecasts: {len(self)}>"

    def _repr_png_(self) -> bytes | None:
        from onward.report.notebook import forecasts_png

        return forecasts_png(self.site, self) if self else None


def retimed(futures: Array, at: Array) -> Array:
    """The futures at (M,) times in steps, where step 0 is the object's position."""
    knots = np.arange(futures.shape[-1] + 1)
    weights = np.stack([np.interp(at, knots, row) for row in np.eye(len(knots))[1:]])
    # NumPy's own threads would compete with torch's, and halve the speed of both.
    return (torch.from_numpy(futures) @ torch.from_numpy(weights.astype(complex))).numpy()


def ranked(futures: Array, probabilities: Array, samples: int) -> tuple[Array, Array]:
    """Exactly `samples` futures, likeliest first, whose probabilities still sum to 1."""
    futures, probabilities = _sorted(futures, probabilities)
    if samples == futures.shape[1]:
        return futures, probabilities
    change = _fewer if samples < futures.shape[1] else _more
    return _sorted(*change(futures, probabilities, samples))


def _sorted(futures: Array, probabilities: Array) -> tuple[Array, Array]:
    order = np.arange(len(futures))[:, None], np.argsort(-probabilities, axis=1, kind="stable")
    return futures[order], probabilities[order]


def _separations(futures: Array) -> Array:
    """(N, K, K) mean distances between futures, from three of their points."""
    steps = futures.shape[-1]
    points = futures[..., np.unique([steps // 3, 2 * steps // 3, steps - 1])]
    return np.abs(points[:, :, None] - points[:, None]).mean(-1)


def _fewer(futures: Array, probabilities: Array, samples: int) -> tuple[Array, Array]:
    """Keep, one by one, the future that most lowers the expected distance to the nearest kept."""
    apart, tracks = _separations(futures), np.arange(len(futures))[:, None]
    kept = np.empty((len(futures), samples), np.int64)
    nearest = np.full(probabilities.shape, np.inf)
    for rank in range(samples):
        expected = np.einsum("nkj,nj->nk", np.minimum(apart, nearest[:, None]), probabilities)
        expected[tracks, kept[:, :rank]] = np.inf
        kept[:, rank] = expected.argmin(1)
        nearest = np.minimum(nearest, apart[tracks[:, 0], kept[:, rank]])
    heirs = apart[tracks, kept].argmin(1)
    inherited = (heirs[:, None] == np.arange(samples)[:, None]) * probabilities[:, None]
    return futures[tracks, kept], inherited.sum(-1)


def _more(futures: Array, probabilities: Array, samples: int) -> tuple[Array, Array]:
    """Surround each future with variants, on a spiral that fills the room it has to itself."""
    modes = futures.shape[1]
    # Unlikely futures have the most room, so they are the first to get another variant.
    parent = modes - 1 - np.arange(samples) % modes
    variant = np.arange(samples) // modes
    family = np.bincount(parent)[parent]
    room = np.sort(_separations(futures), axis=-1)[..., 1:3].mean(-1)
    spiral = 0.8 * np.sqrt(variant / family) * GOLDEN_TURN ** (variant + parent)
    growth = np.linspace(0, 1, futures.shape[-1] + 1)[1:]
    shifted = futures[:, parent] + (room[:, parent] * spiral)[..., None] * growth
    share = np.where(variant == 0, 1.5, 1.0) / (family + 0.5)
    return shifted, probabilities[:, parent] * share
