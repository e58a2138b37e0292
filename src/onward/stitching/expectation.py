"""EM over fixed candidates: link probabilities from the model, and the model from those."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from onward.core.types import Array
from onward.stitching.assignment import Pairs, link_probabilities
from onward.stitching.evidence import Evidence
from onward.stitching.journeys import overlapping_views, same_object
from onward.stitching.problem import Learned, Problem, Solution
from onward.stitching.traffic import Beliefs, Crossings, Traffic, unseen_times
from onward.stitching.weaving import woven

STEPS = 6
# The first rounds begin hopeful about links not seen yet, so that a link of few objects can
# gather its evidence before it has to stand on it.
EXPLORING_ROUNDS, EXPLORING_STEPS = 2, 14
HOPE, HOPEFUL_STEPS = 30.0, 6
PRUNING_STEPS = 4
WEAVES = 2
LEAST_HINT = 0.01  # odds of a link that suggests weaving two chains
KNOWN_MATCH_RATIO = 1e5
LARGEST_ODDS = 1e10


@dataclass(frozen=True, eq=False)
class Round:
    """Candidates with their appearance `scores`. `nulls` holds the non-matches' scores."""

    problem: Problem
    pairs: Pairs
    scores: Array
    nulls: Evidence

    def solved(self, learned: Learned, last: Solution) -> Solution:
        problem, pairs = self.problem, self.pairs
        if problem.keep is None:
            return Solution(learned, pairs, self._expected(learned, None), last.rounds + 1)
        exploring = last.rounds < EXPLORING_ROUNDS
        beliefs = None
        if last.rounds:
            chances = last.beliefs.crossed, last.beliefs.resumed, last.beliefs.odds
            beliefs = Beliefs(*(last.pairs.values(x, pairs.earlier, pairs.later) for x in chances))
        count = EXPLORING_STEPS if exploring else STEPS
        # By time alone a link takes many more steps to stand out.
        judging = bool(last.rounds or self._seen.any())
        for step in range(count):
            pruning = judging and (not exploring or step >= count - PRUNING_STEPS)
            learned = self._maximised(learned, beliefs, pruning)
            hope = HOPE ** max(1 - step / HOPEFUL_STEPS, 0) if exploring else 1
            hope = hope if self._seen.any() else 1
            beliefs = self._expected(learned, beliefs, hope, WEAVES if pruning else 0)
        assert beliefs is not None
        overlaps = overlapping_views(problem.sightings, *same_object(pairs, beliefs.linked))
        overlaps |= problem.earlier.overlaps if problem.earlier else set()
        learned = replace(self._maximised(learned, beliefs, judging), overlaps=overlaps)
        return Solution(learned, pairs, beliefs, last.rounds + 1)

    def _expected(
        self, learned: Learned, own: Beliefs | None, hope: float = 1.0, weaves: int = WEAVES
    ) -> Beliefs:
        problem, pairs = self.problem, self.pairs
        unseen = unseen_times(min(problem.max_gap, np.ptp(problem.sightings.seconds)))
        crossing, resumption = learned.traffic.odds(self._crossings, hope * unseen, own)
        density = problem.resumptions.densities(learned.breaks, problem.max_gap)
        resumption *= np.bincount(self._resuming, density, len(pairs))
        motion = (crossing + resumption) * self._ruled

        def ratios(scores: Array, rows: Array | slice) -> Array:
            ratio = learned.evidence.ratios(scores, self._groups[rows])
            return np.where(self._seen[rows], ratio / (1 + ratio * self._twins[rows]), 1)

        odds = np.minimum(motion * ratios(self.scores, slice(None)), LARGEST_ODDS)
        chance, hints = link_probabilities(pairs, odds), pairs[odds > LEAST_HINT]
        for _ in range(weaves):
            chance = woven(
                pairs, hints, problem.sightings.rank, chance, motion, self.scores, ratios
            )
        resumed = resumption / (crossing + resumption + 1e-300)
        return Beliefs(chance * (1 - resumed), chance * resumed, odds * (1 - resumed))

    def _maximised(self, learned: Learned, beliefs: Beliefs | None, prune: bool) -> Learned:
        earlier, keep = self.problem.earlier, self.problem.keep or 0
        matched = (beliefs.linked if beliefs else 0.0) * self._seen
        evidence = self.nulls.with_matches(self.scores, self._groups, matched)
        learned = replace(
            learned, evidence=evidence.after(earlier.evidence, keep) if earlier else evidence
        )
        if beliefs is None:
            return learned
        traffic = Traffic.count(
            self._crossings, beliefs, prune, earlier.traffic if earlier else None
        )
        breaks = self.problem.resumptions.refit(learned.breaks, beliefs.resumed[self._resuming])
        if earlier:
            traffic = traffic.after(earlier.traffic, keep)
            breaks = replace(breaks, times=breaks.times + keep * earlier.breaks.times)
        return replace(learned, traffic=traffic, breaks=breaks)

    @cached_property
    def _crossings(self) -> Crossings:
        problem, pairs = self.problem, self.pairs
        gaps = problem.sightings.start[pairs.later] - problem.sightings.end[pairs.earlier]
        return Crossings(pairs, problem.passages, gaps, len(problem.gates))

    @cached_property
    def _resuming(self) -> Array:
        return self.pairs.find(self.problem.resumptions.earlier, self.problem.resumptions.later)

    @cached_property
    def _seen(self) -> Array:
        known = self.problem.looks.known
        return known[self.pairs.earlier] & known[self.pairs.later]

    @cached_property
    def _groups(self) -> Array:
        return self.problem.groups(self.pairs.earlier, self.pairs.later)

    @cached_property
    def _twins(self) -> Array:
        return self.problem.twins[self.pairs.earlier]

    @cached_property
    def _ruled(self) -> Array:
        """A factor for each pair's odds, from what is known beforehand."""
        group, rules, pairs = self.problem.known_groups, self.problem.rules, self.pairs
        first, second = group[pairs.earlier].astype(np.int64), group[pairs.later]
        settled = np.isin(np.arange(pairs.count), group[list(rules.settled)])
        a, b = group[np.r_[rules.different, rules.different[:, ::-1]]].T
        parted = Pairs.distinct(a, b, pairs.count).find(first, second) >= 0
        parted |= settled[first] & settled[second]
        return np.where(first == second, KNOWN_MATCH_RATIO, ~parted)
