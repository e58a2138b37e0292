"""The paper's baselines, with the same kernel: template matching, histograms and SSD."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from onward.io.model_file import Stored
from onward.matching.comparer import Examples, products
from onward.matching.described import Thumbnails
from onward.matching.kernel_learning import fit_kernel
from onward.matching.options import Method, PixelOptions, Side
from onward.matching.pixels import Sampling, usual_shape
from onward.matching.template import likelihood

_BLOCK_VALUES = 2**20


@dataclass(frozen=True)
class BaselineComparer:
    """`template` is Eq. 6 with the identity, and `histogram` with the uniform template.

    `ssd` is minus the mean squared difference, in kernel widths. It and `template` count only
    pixels inside both silhouettes, and take a track's mean picture.
    """

    method: Method
    sampling: Sampling

    @classmethod
    def fit(
        cls, method: Method, examples: Examples[Thumbnails], options: PixelOptions, seed: int = 0
    ) -> "BaselineComparer":
        a, b = (usual_shape(crops, options.pixels) for crops in (examples.a, examples.b))
        shapes = (a, b) if method == "histogram" else (a, a)
        return cls(method, Sampling(fit_kernel(examples, options, seed), shapes))

    def prepare(self, described: Thumbnails, side: Side) -> list[Tensor]:
        if self.method == "histogram":
            height, width = self.sampling.shape(side)
            return list(self.sampling.project(described, side, torch.ones(1, height * width)))
        means = [[x.mean(0) for x in self.sampling.shots(t, side)] for t in described.tracks]
        colours, masks = (torch.stack(x) for x in zip(*means, strict=True))
        return [colours.mT.contiguous(), masks]

    def compare(self, a: Sequence[Tensor], b: Sequence[Tensor], aligned: bool) -> Tensor:
        if self.method == "histogram":
            return likelihood(products(a, b, aligned))[None]
        (u, in_a), (v, in_b) = a, b
        if aligned:
            sums = (self._agreement(u, v) * in_a * in_b).sum(1)
        else:
            step = max(1, _BLOCK_VALUES // v[0].numel())
            sums = torch.empty(len(u), len(v))
            for row, colours, mask in zip(sums, u, in_a, strict=True):
                for out, others, masks in zip(
                    *(x.split(step) for x in (row, v, in_b)), strict=True
                ):
                    torch.mv(self._agreement(colours, others).mul_(masks), mask, out=out)
        [shared] = products([in_a], [in_b], aligned)
        low, high = torch.tensor(self.sampling.kernel.bounds, dtype=torch.float32)[..., None]
        return torch.where(shared > 0, sums / shared, self._agreement(low, high))[None]

    def _agreement(self, u: Tensor, v: Tensor) -> Tensor:
        exponents = (u - v).square_().sum(-2).neg_()
        return exponents if self.method == "ssd" else exponents.div_(2).clamp_(min=-60).exp_()

    def updated(self, examples: Examples[Thumbnails], keep: float) -> "BaselineComparer":
        return self  # Its template is fixed, so more pairs only improve the calibration.

    def stored(self) -> Stored:
        return self.sampling.stored()
