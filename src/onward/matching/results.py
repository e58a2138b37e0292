"""What evaluating and explaining a matcher give, for printing and drawing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onward.core.types import Array, Image
from onward.metrics.matching import Reliability

FALSE_RATES = np.geomspace(1e-4, 1, 81)


@dataclass(frozen=True)
class MatchFigures:
    """One method's results over repeated splits, as shares from 0 to 1.

    Attributes:
        cmc: (splits, ranks).
        roc: (splits, len(FALSE_RATES)) the share of matches that are accepted.
        mean_average_precision: (splits,).
        roc_area: (splits,).
        reliability: Over all splits; None for a score that has no probability.
    """

    name: str
    cmc: Array
    roc: Array
    mean_average_precision: Array
    roc_area: Array
    reliability: Reliability | None

    def record(self) -> dict[str, Any]:
        """Means over the splits, with ranks and mAP in percent."""
        return {
            "method": self.name,
            **{f"rank{n}": 100 * float(self.cmc[:, n - 1].mean()) for n in (1, 5, 10)},
            "rank1_deviation": 100 * float(self.cmc[:, 0].std()),
            "map": 100 * float(self.mean_average_precision.mean()),
            "roc_area": float(self.roc_area.mean()),
            "calibration_error": self.reliability and self.reliability.error,
        }


@dataclass(frozen=True)
class Explanation:
    """What a matcher learned. Camera a's crops have P pixels or cells, and camera b's Q.

    Attributes:
        shapes: Each camera's rows and columns.
        templates: (P, Q) arrays by name.
        parts: (K, P) and (K, Q), the latent parts.
    """

    shapes: tuple[tuple[int, int], tuple[int, int]]
    templates: dict[str, Array]
    parts: tuple[Array, Array]


@dataclass(frozen=True)
class PairExplanation:
    """Why one pair scored as it did.

    Attributes:
        parts: (K, rows, columns) for each crop: where each part lay in it.
        agreement: (K,) from −1 to 1, where 0 is as alike as two unrelated objects.
    """

    images: tuple[Image, Image]
    parts: tuple[Array, Array]
    agreement: Array
    score: float
    probability: float

    def record(self) -> dict[str, Any]:
        parts = self.agreement.tolist()
        return {"score": self.score, "probability": self.probability, "agreement": parts}


def comparison_table(figures: Sequence[MatchFigures]) -> str:
    """A row of text for each method."""
    width = max(len("method"), *(len(found.name) for found in figures))
    lines = [
        f"{'method':{width}}       rank-1  rank-5  rank-10    mAP  ROC area  calibration error"
    ]
    for found in figures:
        row = (
            "{method:{width}}  {rank1:5.1f} ± {rank1_deviation:3.1f}  {rank5:6.1f}  {rank10:7.1f}  "
            "{map:5.1f}  {roc_area:8.3f}"
        ).format(width=width, **found.record())
        lines.append(row + (f"  {found.reliability.error:17.3f}" if found.reliability else ""))
    return "\n".join(lines)
