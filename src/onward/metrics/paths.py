"""How far a predicted path lies from the real one."""

from scipy.spatial.distance import cdist

from onward.core.geometry import resample
from onward.core.types import Array


def modified_hausdorff(a: Array, b: Array) -> float:
    """The larger of the two mean nearest-point distances (Dubuisson and Jain, 1994)."""
    distances = cdist(a, b)
    return float(max(distances.min(0).mean(), distances.min(1).mean()))


def path_error(predicted: Array, truth: Array, cut: bool = True) -> float:
    """MHD in pixels between two polylines, each resampled at every pixel.

    Tracks stop when a recording does, so by default the prediction is cut to the truth's length.
    """
    real = resample(truth)
    return modified_hausdorff(resample(predicted)[: len(real) if cut else None], real)
