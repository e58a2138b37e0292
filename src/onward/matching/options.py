"""What a user can choose about a matcher."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from onward.core.errors import OnwardError
from onward.core.spelling import unknown

Method: TypeAlias = Literal["onward", "stauffer", "template", "histogram", "ssd"]
Space: TypeAlias = Literal["rgb", "hsv", "yuv", "opponent"]
Side: TypeAlias = Literal["a", "b"]
METHODS: tuple[Method, ...] = get_args(Method)
SIDES: tuple[Side, ...] = get_args(Side)


@dataclass(frozen=True)
class Odds:
    """What turns a score into a probability and a decision.

    Attributes:
        prior: The share of scored pairs that are matches: 1 / N when each object is one of N.
        costs: Of a false match and of a missed one. They set the threshold.
    """

    prior: float = 0.01
    costs: tuple[float, float] = (1.0, 1.0)

    def __post_init__(self) -> None:
        if not 0 < self.prior < 1:
            raise OnwardError(f"the prior is between 0 and 1, not {self.prior}")
        if not all(0 < cost < math.inf for cost in self.costs):
            raise OnwardError(f"costs are positive, not {self.costs}")


@dataclass(frozen=True)
class PixelOptions:
    """Settings of the paper's method and its baselines.

    Attributes:
        pixels: How many pixels a crop is scaled to. Each camera keeps its usual shape.
        width: The Gaussian kernel's deviation, where black to white is 1. Narrower tells more
            colours apart, forgives less and is slower.
        learn_kernel: Take the kernel's covariance from the pairs instead.
        transfer: Learn a map from camera b's colours to camera a's.
        rank: How much of the template's fine detail is scored. Time grows with it.
        parts: Score through this many latent parts (Eq. 3) instead of the whole template.
        templates: Fit up to this many templates, for objects of different shapes.
    """

    pixels: int = 768
    space: Space = "rgb"
    width: float = 0.2
    learn_kernel: bool = False
    transfer: bool = False
    rank: int = 16
    parts: int | None = None
    templates: int = 1

    def __post_init__(self) -> None:
        if self.space not in get_args(Space):
            raise OnwardError(unknown("colour space", self.space, get_args(Space)))
        for name, least, most in (
            ("pixels", 4, 2048),
            ("width", 0.06, 1),
            ("rank", 1, 128),
            ("parts", 1, 64),
            ("templates", 1, 8),
        ):
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise OnwardError(f"`{name}` is from {least} to {most}, not {value}")


def checked(method: str) -> Method:
    for known in METHODS:
        if known == method:
            return known
    raise OnwardError(unknown("method", method, METHODS))
