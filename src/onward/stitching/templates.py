"""A Translation Template for each link, from crops taken near its exit and near its entry."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from onward.core.progress import progress
from onward.core.types import Array
from onward.stitching.looks import Looks, StitchMethod
from onward.stitching.sightings import ENTRY, EXIT

if TYPE_CHECKING:
    from onward.matching.matcher import Matcher

WHOLE_SITE = -1
FEWEST_PAIRS = {"onward": 12, "stauffer": 4}
MOST_PAIRS = 300
HALF_SAY_PAIRS = 100  # With this many pairs a link's template counts half as much as the site's.
NULL_PAIRS = 300
USUAL_AGREEMENT = 0.6  # between the two scores of non-matches


@dataclass(frozen=True, eq=False)
class Template:
    """A matcher, with the mean and the deviation of its scores for non-matches."""

    matcher: "Matcher"
    null: tuple[float, float]

    def scores(self, looks: Looks, earlier: Array, later: Array) -> Array:
        return (_raw(self.matcher, looks, earlier, later) - self.null[0]) / self.null[1]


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
    looks: Looks,
    matches: LinkedPairs,
    journey: Array,
    method: StitchMethod,
    seed: int,
    links: Iterable[int] | None = None,
) -> dict[int, Template]:
    """Templates for the whole site, and for each of `links` that has enough matches of its own."""
    from onward.matching.matcher import Matcher

    matches, rng = matches[matches.pictured(looks)], np.random.default_rng(seed)
    templates: dict[int, Template] = {}
    keys = np.unique(matches.link).tolist() if links is None else links
    for key in progress([WHOLE_SITE, *keys], "Fitting templates"):
        rows = np.flatnonzero((matches.link == key) | (key == WHOLE_SITE))
        if len(rows) < FEWEST_PAIRS[method] or looks.described is None:
            continue
        chosen = matches[rng.permutation(rows)[:MOST_PAIRS]]
        a = looks.described[looks.rows[chosen.earlier, EXIT]]
        b = looks.described[looks.rows[chosen.later, ENTRY]]
        site = templates.get(WHOLE_SITE)
        matcher = Matcher.fit(
            a, b, method=method, borrow=site.matcher if site else None, quick=True, seed=seed
        )
        earlier, later = (rng.choice(x[rows], NULL_PAIRS) for x in (matches.earlier, matches.later))
        apart = journey[earlier] != journey[later]
        if (
            apart.sum() > 10
            and (null := _raw(matcher, looks, earlier[apart], later[apart])).std() > 0
        ):
            templates[key] = Template(matcher, (float(null.mean()), float(null.std())))
    return templates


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


def _raw(matcher: "Matcher", looks: Looks, earlier: Array, later: Array) -> Array:
    assert looks.described is not None
    rows = looks.rows[earlier, EXIT], looks.rows[later, ENTRY]
    return matcher.score_pairs(looks.described, looks.described, *rows)
