"""What a scene shows about each direction at each cell, as one travelling that way would see it.

Every cue turns with the picture, so a road learned at one angle is known at all of them. That is
what lets a handful of training scenes be enough.
"""

from functools import lru_cache

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor

from onward.core.types import Image
from onward.features.edges import line_harmonics, strength_along
from onward.features.scene import STRIDE
from onward.paths.compass import COARSE, COARSE_ANGLES

AXES = COARSE // 2
LINE_BLURS = (0.7, 2.0)  # pixels: lane marks, then kerbs and verges
# Gaussian windows, in cells: (deviation along, deviation across, offset to the right).
LINE_WINDOWS = ((1, 1, 0), (3, 3, 0), (4, 1.2, 0), (10, 2.5, 0))
GROUND_WINDOWS = ((0.7, 0.7, 0), (2, 2, 0), (5, 5, 0), (3, 0.7, 0), (8, 1, 0))
RIGHT_WINDOWS = ((6, 1, 2), (6, 1.5, 5), (6, 2.5, 9))
SIDE_WINDOWS = (
    *RIGHT_WINDOWS,
    *((along, across, -right) for along, across, right in RIGHT_WINDOWS),
)
_WIDTHS = [len(LINE_WINDOWS), len(LINE_WINDOWS), 1] * len(LINE_BLURS)
_WIDTHS += [len(GROUND_WINDOWS), len(SIDE_WINDOWS)]
CUES = sum(_WIDTHS)
MARGIN = 16  # cells of padding, so that windows don't wrap around

Window = tuple[float, float, float]


def direction_cues(pixels: Image, ground: Tensor) -> Tensor:
    """(CUES, COARSE, rows, columns), given a (rows, columns) score of where objects travel."""
    on_ground = torch.sigmoid(3 * (ground - 0.7))
    # Written in place: at this size, fresh memory costs more than the arithmetic.
    cues = torch.empty(CUES, COARSE, *ground.shape)
    slots = iter(cues[:, :AXES].split(_WIDTHS))
    for blur in LINE_BLURS:
        harmonics = line_harmonics(pixels, blur, STRIDE)
        lines = torch.from_numpy(strength_along(harmonics, COARSE_ANGLES[:AXES])).permute(2, 0, 1)
        for counted in (lines, lines * on_ground):
            pooled = _pooled(counted, LINE_WINDOWS, next(slots))
            strength = pooled.mean(1, keepdim=True)
            pooled.div_(strength + 0.01).add_(0.2).log_()
        next(slots).copy_(4 * strength[1:2])
    _pooled(ground[None], GROUND_WINDOWS, next(slots))
    sides = _pooled(ground[None], SIDE_WINDOWS, next(slots))
    # Facing the other way changes nothing, but that left and right trade places.
    cues[:, AXES:] = cues[:, :AXES]
    cues[-len(sides) :, AXES:] = sides.roll(len(RIGHT_WINDOWS), 0)
    return cues


def _pooled(maps: Tensor, windows: tuple[Window, ...], out: Tensor) -> Tensor:
    """(windows, AXES, rows, columns): means of one map, or of one for each axis."""
    spectra, coverage, padded = _filters(*maps.shape[1:], windows)
    summed = torch.fft.irfft2(torch.fft.rfft2(maps, padded) * spectra, padded)
    return torch.div(summed[..., : maps.shape[1], : maps.shape[2]], coverage, out=out)


@lru_cache(maxsize=6)
def _filters(
    rows: int, columns: int, windows: tuple[Window, ...]
) -> tuple[Tensor, Tensor, list[int]]:
    """Each window's spectrum at each axis, and how much of it lies inside the picture."""
    padded = [next_fast_len(side + MARGIN, real=True) for side in (rows, columns)]
    fy = 2 * np.pi * torch.fft.fftfreq(padded[0])[:, None]
    fx = 2 * np.pi * torch.fft.rfftfreq(padded[1])
    angles = torch.tensor(COARSE_ANGLES[:AXES], dtype=torch.float32)[:, None, None]
    along, across = fx * angles.cos() + fy * angles.sin(), fy * angles.cos() - fx * angles.sin()
    length, width, offset = torch.tensor(windows).T[..., None, None, None]
    exponents = -0.5 * ((along * length) ** 2 + (across * width) ** 2)
    spectra = torch.polar(exponents.clamp_(min=-30).exp_(), across * offset)
    inside = torch.fft.irfft2(torch.fft.rfft2(torch.ones(rows, columns), padded) * spectra, padded)
    return spectra, inside[..., :rows, :columns] + 0.02, padded
