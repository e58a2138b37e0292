"""Looking inside a fitted matcher: its templates, its parts, and which parts of a pair agree."""

from typing import Any

import numpy as np
import torch

from onward.core.errors import OnwardError
from onward.core.types import Array
from onward.io.crop_lists import OneCrop, Track, as_track
from onward.matching.comparer import products
from onward.matching.deep import DeepComparer
from onward.matching.described import Thumbnails
from onward.matching.latent import decompose
from onward.matching.matcher import Matcher
from onward.matching.options import SIDES
from onward.matching.parts import PARTS
from onward.matching.results import Explanation, PairExplanation
from onward.matching.stauffer import StaufferComparer
from onward.matching.template import likelihood, posterior

_SHOWN_PARTS = 3  # as in the paper's Fig. 3, unless the matcher scores through parts


def explain(matcher: Matcher, template: int = 0) -> Explanation:
    """The templates and parts; of the one numbered `template`, where there are several."""
    comparer = _explainable(matcher)
    count = 1 if isinstance(comparer, DeepComparer) else len(comparer.factored) // 2
    if not 0 <= template < count:
        raise OnwardError(f"the matcher's templates are numbered from 0 to {count - 1}")
    if isinstance(comparer, DeepComparer):
        parts = comparer.parts
        grid = parts.grid
        places = parts.places[0, :PARTS], parts.places[1, :PARTS]
        return Explanation((grid, grid), {"match minus non-match": parts.template}, places)
    match, non_match = comparer.templates(template)
    latent = decompose(match, comparer.parts or _SHOWN_PARTS, comparer.seed)
    # Eq. 7 for each pixel pair, as in Fig. 6; drawn towards ½ where there is little to go on.
    floor = 0.1 * non_match.mean()
    either = posterior(torch.tensor(match + floor), torch.tensor(non_match + floor)).numpy()
    templates = {"match": match, "non-match": non_match, "posterior": either}
    return Explanation(comparer.sampling.shapes, templates, (latent.a, latent.b))


def explain_pair(matcher: Matcher, a: OneCrop | Track, b: OneCrop | Track) -> PairExplanation:
    """Where each part lay in two crops, and how far it agreed."""
    comparer, tracks = _explainable(matcher), (as_track(a), as_track(b))
    sides: list[Any] = [matcher.describe([track]) for track in tracks]
    if isinstance(comparer, DeepComparer):
        first, second = (
            comparer.parts.weights(cells, side)[0, :PARTS].unflatten(1, cells.grid).numpy()
            for cells, side in zip(sides, SIDES, strict=True)
        )
        agreement = comparer.agreement(*sides)[0]
    else:
        first, second, agreement = _colour_parts(matcher, comparer, *sides)
    score = matcher.score(*sides)
    images = tracks[0][0].pixels(), tracks[1][0].pixels()
    probability = matcher.probability(score).item()
    return PairExplanation(images, (first, second), agreement, score.item(), probability)


def _colour_parts(
    matcher: Matcher, comparer: StaufferComparer, a: Thumbnails, b: Thumbnails
) -> tuple[Array, Array, Array]:
    """Eq. 6 within each latent part, against what the non-match template expects of that part."""
    chosen = int(comparer.chosen(a, b)[0])
    learned = explain(matcher, chosen)
    in_a, in_b = learned.parts
    first, second = (
        [x.transpose(0, 1) for x in comparer.sampling.project(crops, side, torch.tensor(parts))]
        for crops, side, parts in zip((a, b), SIDES, learned.parts, strict=True)
    )
    found = likelihood(products(first, second, aligned=True)).numpy()
    expected = ((in_a @ learned.templates["non-match"]) * in_b).sum(axis=1)
    shape_a, shape_b = learned.shapes
    agreement = (found - expected) / (found + expected)
    return in_a.reshape(-1, *shape_a), in_b.reshape(-1, *shape_b), np.asarray(agreement)


def _explainable(matcher: Matcher) -> DeepComparer | StaufferComparer:
    if not isinstance(matcher.comparer, DeepComparer | StaufferComparer):
        raise OnwardError("only a fitted 'onward' or 'stauffer' matcher has learned a template")
    return matcher.comparer
