"""Match scores together with their crops, so that the best matches can be seen."""

from dataclasses import dataclass, field

import numpy as np

from onward.core.types import Array
from onward.io.crop_lists import Track


@dataclass(frozen=True, eq=False)
class Ranking:
    """Camera b's crops ranked for each of camera a's. A notebook shows the first few of both.

    Attributes:
        scores, probabilities: (A, B), in the order in which the crops were given.
        threshold: The score above which a pair is called a match.
    """

    a: list[Track] = field(repr=False)
    b: list[Track] = field(repr=False)
    scores: Array
    probabilities: Array
    threshold: float

    @property
    def order(self) -> Array:
        """(A, B) the rows of `b`, likeliest first."""
        return np.argsort(-self.scores, axis=1, kind="stable")

    def _repr_png_(self) -> bytes:
        from onward.report.notebook import ranking_png

        return ranking_png(self)
