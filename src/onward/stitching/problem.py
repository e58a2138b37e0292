"""What the bootstrap is given, what it learns, and what it believes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from onward.core.types import Array
from onward.paths.memory import SiteMemory
from onward.stitching.assignment import Pairs
from onward.stitching.evidence import TWIN_VEHICLES, Evidence
from onward.stitching.gates import Gates, Passages, family_slots
from onward.stitching.journeys import Rules, join, same_object
from onward.stitching.looks import Looks, StitchMethod
from onward.stitching.metric import Centres, Cohort, Scatter
from onward.stitching.resumption import Breaks, Resumptions
from onward.stitching.sightings import ENTRY, EXIT, Sightings
from onward.stitching.templates import LinkedPairs, Template
from onward.stitching.traffic import Beliefs, Traffic


@dataclass(frozen=True, eq=False)
class Learned:
    """All that a site teaches.

    Attributes:
        whitener: (D, D) the site-wide metric.
        scale: The mean and deviation of its scores for non-matches.
        overlaps: Pairs of cameras that see the same place.
        templates: By the key of their link in `traffic`.
    """

    traffic: Traffic
    breaks: Breaks
    centres: Centres
    cohort: Cohort
    scatter: Scatter
    whitener: Array
    scale: Array
    evidence: Evidence
    overlaps: set[tuple[str, str]] = field(default_factory=set)
    templates: Mapping[int, Template] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Problem:
    """Tracks to stitch. With `earlier`, learning starts from it, counting `keep` times as much.

    `keep` None applies `earlier` as it is.
    """

    sightings: Sightings
    looks: Looks
    gates: Gates
    memory: SiteMemory | None
    rules: Rules
    max_gap: float
    method: StitchMethod = "onward"
    seed: int = 0
    earlier: Learned | None = None
    keep: float | None = 1.0

    @cached_property
    def passages(self) -> Passages:
        return self.gates.passages(self.sightings)

    @cached_property
    def resumptions(self) -> Resumptions:
        return Resumptions.find(self.sightings, self.passages, self.memory, self.max_gap)

    @cached_property
    def known_groups(self) -> Array:
        return self.rules.groups(len(self.sightings))

    @cached_property
    def twins(self) -> Array:
        """(N,) the share of other objects that look just like each track's."""
        return TWIN_VEHICLES * (self.sightings.family == "vehicle")

    @cached_property
    def _slots(self) -> Array:
        return family_slots(self.sightings.family, self.gates.families)

    def groups(self, earlier: Array, later: Array) -> Array:
        """Each pair's group in `Evidence`."""
        return 2 * self._slots[earlier] + (
            self.sightings.view[earlier] == self.sightings.view[later]
        )

    def linked(self, earlier: Array, later: Array) -> LinkedPairs:
        gate = self.passages.gate
        return LinkedPairs(
            earlier, later, gate[earlier, EXIT] * len(self.gates) + gate[later, ENTRY]
        )


@dataclass(frozen=True, eq=False)
class Solution:
    """The candidates with their probabilities, and what was learned from them."""

    learned: Learned
    pairs: Pairs
    beliefs: Beliefs
    rounds: int = 0
    reunions: tuple[Array, ...] = (np.zeros(0, np.int64),) * 3

    def with_links(self, earlier: Array, later: Array, chance: Array) -> "Solution":
        """With more pairs of tracks that are one object, and the chance of each."""
        added = zip(self.reunions, (earlier, later, chance), strict=True)
        return replace(self, reunions=tuple(map(np.concatenate, added)))

    @cached_property
    def same(self) -> tuple[Pairs, Array]:
        """Pairs of tracks, and the chance that each is one object."""
        linked, chance = same_object(self.pairs, self.beliefs.linked)
        earlier, later, chance = map(
            np.concatenate, zip((linked.earlier, linked.later, chance), self.reunions, strict=True)
        )
        pairs = Pairs.distinct(earlier, later, linked.count)
        best = np.zeros(len(pairs))
        np.maximum.at(best, pairs.find(earlier, later), chance)
        return pairs, best

    def journeys(self, problem: Problem) -> Array:
        pairs, chance = self.same
        gap = problem.sightings.start[pairs.later] - problem.sightings.end[pairs.earlier]
        chance = chance * (gap <= problem.max_gap)
        return join(problem.sightings, problem.rules, pairs, chance, self.learned.overlaps)

    @cached_property
    def successors(self) -> Array:
        following, likely = np.full(self.pairs.count, -1), self.beliefs.linked > 0.5
        following[self.pairs.earlier[likely]] = self.pairs.later[likely]
        return following
