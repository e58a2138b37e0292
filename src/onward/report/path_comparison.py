"""Several methods' paths side by side, as in Huang et al.'s Figs. 7 to 9."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from onward.core.types import Array, Image
from onward.report.figures import panels, show_frame
from onward.report.paths import draw_paths

PANEL_IN = 3.6


@dataclass(frozen=True, eq=False)
class Panel:
    """One method's (N, 2) `paths`, best first, with the best one's error in pixels."""

    paths: Sequence[Array]
    probabilities: Sequence[float]
    error: float
    reward: Array | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    """One sample: its frame, (left, top, width, height) box, true path, and methods by name."""

    title: str
    image: Image
    box: Array
    truth: Array
    methods: Mapping[str, Panel]


def plot_comparisons(comparisons: Sequence[Comparison]) -> Figure:
    """A row for each sample: the frame, then each method's paths over its reward map."""
    names = list(dict.fromkeys(name for row in comparisons for name in row.methods))
    tall = [PANEL_IN * min(1.3, len(row.image) / row.image.shape[1]) for row in comparisons]
    figure, axes = panels(len(tall), 1 + len(names), PANEL_IN, sum(tall) / len(tall) + 0.6)
    if layout := axes[0].get_gridspec():
        layout.set_height_ratios(tall)
    figure.suptitle(
        "Dashed: the true path. Red: the best path. Yellow: the others. Green ground: high reward.",
        fontsize=10,
    )
    for number, row in enumerate(comparisons):
        first, *others = axes[number * (1 + len(names)) :][: 1 + len(names)]
        show_frame(first, row.image, row.title)
        draw_paths(first, [], [], row.truth)
        first.add_patch(Rectangle(tuple(row.box[:2]), *row.box[2:], fill=False, color="red"))
        for name, shown in zip(names, others, strict=True):
            if (panel := row.methods.get(name)) is None:
                shown.set_axis_off()
                continue
            show_frame(shown, row.image, f"{name}\n{panel.error:.0f} px")
            if panel.reward is not None:
                extent = (0, row.image.shape[1], row.image.shape[0], 0)
                shown.imshow(panel.reward, "PiYG", vmin=0, vmax=1, alpha=0.45, extent=extent)
            draw_paths(shown, panel.paths, panel.probabilities, row.truth)
    return figure
