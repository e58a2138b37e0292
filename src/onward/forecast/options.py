"""What a user can choose about a fit, and ask of a forecast."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from onward.core.errors import OnwardError
from onward.core.spelling import unknown
from onward.core.types import Array

CONTEXTS = ("scene", "neighbours", "traffic", "class")
MOST_SAMPLES = MOST_STEPS = 1000


@dataclass(frozen=True)
class FitOptions:
    """
    Attributes:
        horizon: How many seconds ahead the model can forecast. It looks 7/12 as far back.
        without: Inputs to leave out, of "scene", "neighbours", "traffic" and "class".
        effort: Multiplies the length of training, which otherwise follows the amount of data.
    """

    horizon: float = 4.8
    without: Collection[str] = ()
    effort: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("horizon", "effort"):
            if not 0 < getattr(self, name) < np.inf:
                raise OnwardError(f"the {name} must be above 0, not {getattr(self, name)}")
        if strange := sorted(set(self.without) - set(CONTEXTS)):
            raise OnwardError(unknown("input", strange[0], CONTEXTS))


def point_seconds(horizon: float, steps: int, step_seconds: float | None, samples: int) -> Array:
    """The times of a forecast's points, after checking that a model of this horizon can give it."""
    if not 1 <= samples <= MOST_SAMPLES:
        raise OnwardError(f"samples must be from 1 to {MOST_SAMPLES}, not {samples}")
    if not 1 <= steps <= MOST_STEPS:
        raise OnwardError(f"steps must be from 1 to {MOST_STEPS}, not {steps}")
    step = round(horizon / steps, 12) if step_seconds is None else step_seconds
    if not 0 < step < np.inf:
        raise OnwardError(f"a step must last over 0 seconds, not {step}")
    if steps * step > horizon * (1 + 1e-6):
        raise OnwardError(
            f"{steps} steps of {step:g} s reach {steps * step:g} s, past the model's horizon of "
            f"{horizon:g} s; ask for less, or refit with "
            f"`onward forecast fit SITE --horizon {steps * step:.8g} -o MODEL`"
        )
    return step * np.arange(1.0, steps + 1)
