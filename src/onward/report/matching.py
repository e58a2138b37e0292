"""Plots of matchers: how they compare, what one learned, and why one pair scored as it did."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from onward.core.types import Array
from onward.matching.results import FALSE_RATES, Explanation, MatchFigures, PairExplanation
from onward.report.figures import panels

_MOST_TILES = 200


def plot_comparison(figures: Sequence[MatchFigures], prior: float) -> Figure:
    """ROC (the paper's Fig. 4), CMC, and how far the probabilities can be believed."""
    figure, (roc, cmc, reliable) = panels(1, 3, 4.6, 4.8)
    reliable.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    roc.plot(FALSE_RATES, FALSE_RATES, color="0.7", linewidth=1)
    for number, found in enumerate(figures):
        colour, record = f"C{number}", found.record()
        label = f"{found.name} (area {record['roc_area']:.3f}, mAP {record['map']:.1f})"
        roc.plot(FALSE_RATES, found.roc.mean(axis=0), color=colour, label=label)
        cmc.plot(np.arange(found.cmc.shape[1]) + 1, found.cmc.mean(axis=0), color=colour)
        if bins := found.reliability:
            reliable.plot(bins.stated, bins.observed, "o-", color=colour, markersize=3)
    roc.set(title="ROC", xlabel="Non-matches accepted", ylabel="Matches accepted")
    cmc.set(title="CMC", xlabel="Rank", ylabel="Queries matched", xticks=[1, 5, 10, 15, 20])
    reliable.set(
        title=f"Reliability at a prior of {prior:g}",
        xlabel="Stated probability",
        ylabel="Share that are matches",
    )
    for axes in (roc, cmc, reliable):
        axes.set_ylim(-0.02, 1.02)
        axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=3, fontsize=9, frameon=False)
    return figure


def plot_explanation(learned: Explanation, pair: PairExplanation | None = None) -> Figure:
    """The template mosaics (Figs. 2 and 6), the parts (Fig. 3), and a pair's parts if given."""
    heights = [5.0, 3.0, 3.6] if pair else [5.0, 3.0]
    figure = Figure((14, sum(heights)), layout="constrained")
    mosaics, parts, *rest = figure.subfigures(
        len(heights), 1, squeeze=False, height_ratios=heights
    ).flat
    mosaics.suptitle("Templates: each tile is the other camera's crop, as seen from that place")
    grid = mosaics.subplots(1, 2 * len(learned.templates))
    shape_a, shape_b = learned.shapes
    views = ("a to b", shape_a, shape_b), ("b to a", shape_b, shape_a)
    for number, (name, template) in enumerate(learned.templates.items()):
        # The match and the non-match template share a scale, so that they can be compared.
        scale = learned.templates["match"] if name == "non-match" else template
        low, high = np.percentile(scale, [1, 99.7])
        for side, (view, outer, inner) in enumerate(views):
            tiles = mosaic(template.T if side else template, outer, inner)
            grid[2 * number + side].imshow(tiles, cmap="magma", vmin=low, vmax=high)
            grid[2 * number + side].set_aspect((inner[1] / inner[0]) ** 0.7)  # or it is a sliver
            _bare(grid[2 * number + side], f"{name}, {view}")
    parts.suptitle("Latent parts: camera a above, camera b below")
    for row, weights, shape in zip(
        _rows(parts, learned), learned.parts, learned.shapes, strict=True
    ):
        for number, (axes, part) in enumerate(zip(row, weights, strict=True)):
            axes.imshow(part.reshape(shape), cmap="magma", vmin=0)
            _bare(axes, str(number + 1))
    if pair:
        _draw_pair(rest[0], learned, pair)
    return figure


def mosaic(template: Array, outer: tuple[int, int], inner: tuple[int, int]) -> Array:
    """Each row of a template as a picture, at its own pixel's place. NaN lies between them."""
    step = int(np.ceil((len(template) / _MOST_TILES) ** 0.5))
    tiles = template.reshape(*outer, *inner)[::step, ::step].astype(float)
    framed = np.pad(tiles, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    return framed.transpose(0, 2, 1, 3).reshape(len(tiles) * (inner[0] + 1), -1)[:-1, :-1]


def _draw_pair(figure: SubFigure, learned: Explanation, pair: PairExplanation) -> None:
    figure.suptitle(
        f"This pair: score {pair.score:.3f}, probability {pair.probability:.2f}. "
        "Each part's agreement is from −1 to 1, and 0 by chance"
    )
    for row, image, parts in zip(_rows(figure, learned), pair.images, pair.parts, strict=True):
        for axes, part, agreement in zip(row, parts, pair.agreement, strict=True):
            light = cv2.resize(part / part.max(), image.shape[1::-1])[..., None] ** 0.5
            axes.imshow((image * light + 235 * (1 - light)).astype(np.uint8))
            _bare(axes, f"{agreement:+.2f}", "tab:green" if agreement > 0 else "tab:red")


def _rows(figure: SubFigure, learned: Explanation) -> Array:
    return figure.subplots(2, len(learned.parts[0]), squeeze=False)


def _bare(axes: Axes, title: str, colour: str = "black") -> None:
    axes.set_axis_off()
    axes.set_title(title, fontsize=9, color=colour)
