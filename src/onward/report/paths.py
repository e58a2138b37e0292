"""Predicted paths drawn over their frame."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from onward.core.types import Array

BEST, OTHER, TRUTH = "#ff3b30", "#ffd60a", "#30d158"


def draw_paths(
    axes: Axes, paths: Sequence[Array], probabilities: Sequence[float], truth: Array | None = None
) -> None:
    """Draw (N, 2) paths, best first: the best in red, and each thicker the likelier it is."""
    outline = [withStroke(linewidth=4, foreground="black", alpha=0.35)]
    if truth is not None:
        axes.plot(*truth.T, color=TRUTH, linewidth=2, linestyle="--", zorder=5)
    for rank, (points, probability) in enumerate(zip(paths, probabilities, strict=True)):
        axes.plot(
            *points.T,
            color=OTHER if rank else BEST,
            linewidth=0.8 + 2.5 * probability**0.5,
            marker="o",
            markersize=4,
            markevery=[-1],
            path_effects=None if rank else outline,
            zorder=3 if rank else 4,
        )
