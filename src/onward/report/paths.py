"""Predicted paths drawn over their frame."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from onward.core.geometry import unit_vectors
from onward.core.types import Array, Image
from onward.paths.query import Prediction
from onward.report.figures import panels, show_frame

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


def plot_predictions(
    image: Image, boxes: Sequence[ArrayLike], predictions: Sequence[Prediction]
) -> Figure:
    """Reward and heading, the chance of passing, and the paths, for (left, top, w, h) boxes."""
    height, width = image.shape[:2]
    rows, columns = (3, 1) if width > 2 * height else (1, 3)
    panel_width = 12 if rows > 1 else 6 * min(1, width / height)
    figure, (reward, passing, paths) = panels(
        rows, columns, panel_width, panel_width * height / width + 0.4
    )
    figure.suptitle(f"Model: {predictions[0].model}", fontsize=10, parse_math=False)
    show_frame(reward, image, "Reward map and heading")
    show_frame(passing, image, "Chance of passing")
    show_frame(paths, image, "Paths, the best in red")
    _overlay(reward, predictions[0].reward, "PiYG", 0.55)
    for box, prediction in zip(boxes, predictions, strict=True):
        left, top, box_width, box_height = np.asarray(box, float)
        for axes in (reward, passing, paths):
            axes.add_patch(Rectangle((left, top), box_width, box_height, fill=False, color="cyan"))
        chance = np.sqrt(prediction.passing)
        _overlay(passing, chance, "plasma", np.minimum(0.8, 1.6 * chance))
        _draw_heading(reward, prediction, max(box_width, box_height, 0.03 * max(width, height)))
        draw_paths(
            paths, [p.points for p in prediction.paths], [p.probability for p in prediction.paths]
        )
    if len(predictions) == 1:
        for path in [path for path in predictions[0].paths if path.probability >= 0.05]:
            label = {"facecolor": "white", "alpha": 0.85, "pad": 1, "linewidth": 0}
            x, y = path.points[len(path.points) * 4 // 5]
            paths.text(
                x, y, f"{path.probability:.0%}", fontsize=8, bbox=label, zorder=6, clip_on=True
            )
    return figure


def _overlay(axes: Axes, cells: Array, colours: str, alpha: Array | float) -> None:
    extent = (*axes.get_xlim(), *axes.get_ylim())
    axes.imshow(
        cells, colours, vmin=0, vmax=1, alpha=alpha, extent=extent, interpolation="bilinear"
    )


def _draw_heading(axes: Axes, prediction: Prediction, radius: float) -> None:
    """A rose whose area in each direction is that direction's chance, and an arrow."""
    centre, chances = prediction.paths[0].points[0], prediction.heading_probabilities
    around = unit_vectors(np.arange(len(chances)) * 2 * np.pi / len(chances))
    outline = centre + 2 * radius * np.sqrt(chances / chances.max())[:, None] * around
    axes.fill(*outline.T, facecolor=OTHER, edgecolor="black", alpha=0.7)
    tip = centre + 2.6 * radius * unit_vectors(np.radians(prediction.heading))
    axes.annotate(
        "", tip, centre, arrowprops={"color": BEST, "width": 1.5, "headwidth": 7, "headlength": 7}
    )
