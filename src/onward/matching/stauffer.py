"""Stauffer and Antone's matcher: match and non-match templates on colour, and their posterior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.io.model_file import Stored, nest, unnest
from onward.matching import layouts
from onward.matching.comparer import Examples, products
from onward.matching.described import Thumbnails
from onward.matching.kernel_learning import fit_kernel
from onward.matching.options import SIDES, PixelOptions, Side
from onward.matching.pixels import Sampling, usual_shape
from onward.matching.template import Factored, TemplateSums, likelihood, posterior


@dataclass(frozen=True)
class StaufferComparer:
    """One or more pairs of templates for two cameras.

    Attributes:
        centres: (2, T, D) the layouts that choose among T templates.
        factored: The match and then the non-match template, for each of the T in turn.
            Without `parts`, the first is held as its excess over the second. The two differ
            little, and this way most of their error is shared, and cancels in Eq. 7.
        sums: What each was estimated from, kept only so that it can be updated.
    """

    sampling: Sampling
    centres: Array
    factored: tuple[Factored, ...]
    sums: tuple[TemplateSums, ...]
    parts: int | None
    rank: int
    seed: int

    @classmethod
    def fit(
        cls, examples: Examples[Thumbnails], options: PixelOptions, seed: int = 0
    ) -> "StaufferComparer":
        shapes = usual_shape(examples.a, options.pixels), usual_shape(examples.b, options.pixels)
        sampling = Sampling(fit_kernel(examples, options, seed), shapes)
        centres = np.zeros((2, 1, 0), np.float32)
        if options.templates > 1:
            matches = examples[examples.same]
            a, b = layouts.layouts(matches.a), layouts.layouts(matches.b)
            centres = layouts.cluster(a, b, options.templates, seed)
        empty = cls(sampling, centres, (), (), options.parts, options.rank, seed)
        return empty._estimated(empty._sums(examples))

    def updated(self, examples: Examples[Thumbnails], keep: float) -> "StaufferComparer":
        if not self.sums:
            raise OnwardError("this matcher kept no sums, so it can't be updated: fit a new one")
        pairs = zip(self._sums(examples), self.sums, strict=True)
        # A template that gains no match forgets nothing, or it could be left with nothing.
        return self._estimated([new.after(old, keep if new.pairs[0] else 1) for new, old in pairs])

    def chosen(self, a: Thumbnails, b: Thumbnails) -> Array:
        """The number of the template for each pair of aligned rows."""
        return np.add(*map(layouts.distances, (a, b), self.centres)).argmin(axis=1)

    def _sums(self, examples: Examples[Thumbnails]) -> list[TemplateSums]:
        chosen, count = self.chosen(examples.a, examples.b), self.centres.shape[1]
        return [TemplateSums.of(examples[chosen == n], self.sampling) for n in range(count)]

    def _estimated(self, sums: Sequence[TemplateSums]) -> "StaufferComparer":
        factored: list[Factored] = []
        for each in sums:
            match, non_match = each.templates()
            if self.parts:
                factored += (Factored.latent(x, self.parts, self.seed) for x in (match, non_match))
            else:
                excess = Factored.closest(match - non_match, each.usage(), self.rank)
                # A mean over many more pairs, the non-match template is much smoother.
                factored += excess, Factored.closest(non_match, each.usage(), 2 + self.rank // 5)
        return replace(self, factored=tuple(factored), sums=tuple(sums))

    def templates(self, number: int) -> tuple[Array, Array]:
        """One of the T pairs of (P, Q) match and non-match templates, as they are scored."""
        first, non_match = (f.template() for f in self.factored[2 * number : 2 * number + 2])
        return (first if self.parts else first + non_match).clip(0), non_match.clip(0)

    def prepare(self, described: Thumbnails, side: Side) -> list[Tensor]:
        weights = torch.tensor(np.concatenate([getattr(f, side) for f in self.factored]))
        gaps = layouts.distances(described, self.centres[SIDES.index(side)])
        return [*self.sampling.project(described, side, weights), torch.tensor(gaps)]

    def likelihoods(self, a: Sequence[Tensor], b: Sequence[Tensor], aligned: bool) -> Tensor:
        """Eq. 6 under the match and the non-match template: (2, A, B), or (2, N) if `aligned`."""
        ranks = [len(factored.a) for factored in self.factored]
        first, second = (zip(*(x.split(ranks, 1) for x in s[:2]), strict=True) for s in (a, b))
        sums = [products(x, y, aligned) for x, y in zip(first, second, strict=True)]
        if not self.parts:
            for excess, non_match in zip(sums[::2], sums[1::2], strict=True):
                excess += non_match
        every = torch.stack([likelihood(each) for each in sums])
        if len(every) == 2:
            return every
        chosen = ((a[2] if aligned else a[2][:, None]) + b[2]).argmin(-1)
        return every.gather(0, torch.stack([2 * chosen, 2 * chosen + 1]))

    def compare(self, a: Sequence[Tensor], b: Sequence[Tensor], aligned: bool) -> Tensor:
        match, non_match = self.likelihoods(a, b, aligned)
        return posterior(match, non_match)[None]

    def stored(self) -> Stored:
        sampling = self.sampling.stored()
        arrays = sampling.arrays | {"centres": self.centres}
        for name, items in (("factored", self.factored), ("sums", self.sums)):
            for number, item in enumerate(items):
                arrays |= nest(f"{name}{number}", vars(item))
        return Stored(
            sampling.settings | {"parts": self.parts, "rank": self.rank, "seed": self.seed}, arrays
        )

    @classmethod
    def from_stored(cls, stored: Stored) -> "StaufferComparer":
        settings, arrays = stored.settings, stored.arrays
        count = arrays["centres"].shape[1]
        sums = (unnest(f"sums{n}", arrays) for n in range(count))
        return cls(
            Sampling.from_stored(stored),
            arrays["centres"],
            tuple(Factored(**unnest(f"factored{n}", arrays)) for n in range(2 * count)),
            tuple(TemplateSums(**each) for each in sums if each),
            settings["parts"],
            settings["rank"],
            settings["seed"],
        )
