"""A Translation Template for each link, from crops taken near its exit and near its entry."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from onward.compute.cluster import spread
from onward.core.progress import progress
from onward.core.types import Array
from onward.stitching.looks import Looks, StitchMethod
from onward.stitching.sightings import ENTRY, EXIT

if TYPE_CHECKING:
    from onward.matching.described import Described
    from onward.matching.matcher import Matcher

WHOLE_SITE = -1
FEWEST_PAIRS = {"onward": 12, "stauffer": 4}
MOST_PAIRS = 300
HALF_SAY_PAIRS = 300  # With this many pairs a link's template counts half as much as the site's.
NULL_PAIRS = 300
USUAL_AGREEMENT = 0.6  # between the two scores of non-matches


@dataclass(frozen=True, eq=False)
class Template:
    """A matcher, with the mean and the deviation of its scores for non-matches."""

    matcher: "Matcher"
    null: tuple[float, float]

    def scores(self, looks: Looks, earlier: Array, later: Array) -> Array:
        assert looks.described is not None
        rows = looks.rows[earlier, EXIT], looks.rows[later, ENTRY]
        raw = self.matcher.score_pairs(looks.described, looks.described, *rows)
        return (raw - self.null[0]) / self.null[1]


@dataclass(frozen=True, eq=False)
class LinkedPairs:
    """Pairs of tracks, each with its link's key."""

    earlier: Array
    later: Array
    link: Array

    def __getitem__(self, rows: Array) -> "LinkedPairs":
        return LinkedPairs(self.earlier[rows], self.later[rows], self.link[rows])

    def pictured(self, looks: Looks) -> Array:
        return (looks.rows[self.earlier, EXIT] >= 0) & (looks.rows[self.later, ENTRY] >= 0)


def fit_templates(
    looks: Looks, matches: LinkedPairs, journey: Array, method: StitchMethod, seed: int
) -> dict[int, Template]:
    """Templates for the whole site, and for each link that has enough matches of its own."""
    described, matches = looks.described, matches[matches.pictured(looks)]
    if described is None or len(matches.link) < FEWEST_PAIRS[method]:
        return {}
    rng = np.random.default_rng(seed)

    def job(own: LinkedPairs, site: Template | None) -> Callable[[], Template | None]:
        chosen = own[rng.permutation(len(own.link))[:MOST_PAIRS]]
        earlier, later = (rng.choice(x, NULL_PAIRS) for x in (own.earlier, own.later))
        apart = journey[earlier] != journey[later]
        exits = looks.rows[np.r_[chosen.earlier, earlier[apart]], EXIT]
        entries = looks.rows[np.r_[chosen.later, later[apart]], ENTRY]
        rows, places = np.unique([exits, entries], return_inverse=True)
        matching, others = np.split(places.reshape(2, -1), [len(chosen.link)], axis=1)
        return partial(_fit, described[rows], matching, others, method, site, seed)

    site = job(matches, None)()
    keys, counts = np.unique(matches.link, return_counts=True)
    links = keys[counts >= FEWEST_PAIRS[method]].tolist()
    # One at a time on this machine, since each fit uses every core.
    fitted = spread((job(matches[matches.link == key], site) for key in links), most=1)
    found = zip(links, progress(fitted, "Fitting templates", len(links)), strict=True)
    return {key: template for key, template in [(WHOLE_SITE, site), *found] if template}


def _fit(
    crops: "Described",
    matching: Array,
    others: Array,
    method: StitchMethod,
    site: Template | None,
    seed: int,
) -> Template | None:
    """From (2, N) rows of `crops` that match, and (2, M) that don't."""
    from onward.matching.matcher import Matcher

    if others.shape[1] <= 10:
        return None
    a, b, borrow = crops[matching[0]], crops[matching[1]], site.matcher if site else None
    matcher = Matcher.fit(a, b, method=method, borrow=borrow, quick=True, seed=seed)
    null = matcher.score_pairs(crops, crops, *others)
    return Template(matcher, (float(null.mean()), float(null.std()))) if null.std() > 0 else None


def refined(
    scores: Array, templates: Mapping[int, Template], looks: Looks, pairs: LinkedPairs
) -> Array:
    """Site-wide standard scores, blended with each link's own by how many pairs taught it."""
    scores, pictured = scores.copy(), pairs.pictured(looks)
    for key, template in sorted(templates.items()):
        rows = np.flatnonzero(pictured & ((pairs.link == key) | (key == WHOLE_SITE)))
        paper = template.matcher.method == "stauffer"
        if not len(rows) or (key == WHOLE_SITE and not paper):
            continue
        own = template.scores(looks, pairs.earlier[rows], pairs.later[rows])
        say = template.matcher.matches / (template.matcher.matches + HALF_SAY_PAIRS)
        blend = (scores[rows] + say * own) / np.sqrt(1 + say**2 + 2 * say * USUAL_AGREEMENT)
        scores[rows] = own if key == WHOLE_SITE else blend
    return scores
