"""Joining whole journeys that look like one object, though no single link between them held.

Links are judged a pair of tracks at a time, so one poor crop, or an order of cameras that is rare,
can part a journey. The two parts, each averaged over its tracks, are then far more alike than
neighbours in time usually are. How often that happens is learned from the site itself.
"""

from collections.abc import Callable

import numpy as np

from onward.core.types import Array
from onward.stitching.assignment import Pairs
from onward.stitching.evidence import non_matches
from onward.stitching.journeys import compatible, steps
from onward.stitching.problem import Problem, Solution

ROUNDS, EM_STEPS = 3, 20
GAPS_S = 5.0 * np.r_[0, 3 ** np.arange(12)]  # The share of parted journeys is learned up to each.
PRIOR_PARTED, PRIOR_PAIRS = 0.1, 100
# Of the links that held. Where few did, look-alikes would vouch for one another.
MOST_PARTED = 0.1

# From each track's journey, one journey's last track and another's first: their standard score.
Scores = Callable[[Array, Array, Array], Array]


def reunited(problem: Problem, solution: Solution, scores: Scores) -> Solution:
    """The solution, with chances for the links that would join its parted journeys."""
    for _ in range(ROUNDS):
        journey = solution.journeys(problem)
        both, chance = _parted(problem, solution, journey, scores)
        if not len(both):
            break
        solution = solution.with_links(*_links(problem, journey, both, chance))
    return solution


def _parted(
    problem: Problem, solution: Solution, journey: Array, scores: Scores
) -> tuple[Pairs, Array]:
    """Pairs of journeys that are likelier one than two, and the chance of it."""
    sightings, known, learned = problem.sightings, problem.looks.known, solution.learned
    order, lengths = np.lexsort((sightings.rank, journey)), np.bincount(journey)
    first, last = order[np.cumsum(lengths) - lengths], order[np.cumsum(lengths) - 1]
    start, end = sightings.start[first], np.full(len(first), -np.inf)
    np.maximum.at(end, journey, sightings.end)

    def judged(*tracks: Array) -> tuple[Pairs, Array, Array]:
        a, b = journey[np.array(tracks)]
        a, b = np.where(sightings.rank[first[a]] < sightings.rank[first[b]], [a, b], [b, a])
        pairs = Pairs.distinct(a[a != b], b[a != b], len(first))
        ends = last[pairs.earlier], first[pairs.later]
        return pairs, scores(journey, *ends), problem.groups(*ends)

    # Whole journeys resemble each other by chance less often than single tracks do.
    rng = np.random.default_rng(problem.seed)
    nulls = judged(*non_matches(sightings, known, journey, problem.max_gap, rng))
    tried = solution.pairs[known[solution.pairs.earlier] & known[solution.pairs.later]]
    both, *scored = judged(tried.earlier, tried.later)
    ratio = learned.evidence.with_nulls(*nulls[1:]).ratios(*scored)
    ratio /= 1 + ratio * problem.twins[last[both.earlier]]
    both, ratio = both[ratio > 1], ratio[ratio > 1]
    tracks = first[both.earlier], first[both.later]
    free = compatible(sightings, problem.rules, learned.overlaps, journey, *tracks)
    both, ratio = both[free], ratio[free]
    gap = np.searchsorted(GAPS_S, start[both.later] - end[both.earlier])
    most = MOST_PARTED * (len(journey) - len(first))
    chance = _chances(ratio, gap, _neighbours(start, end, problem.max_gap), most)
    taken = _best_first(both, chance, ratio)
    return both[taken], chance[taken]


def _neighbours(start: Array, end: Array, max_gap: float) -> Array:
    """How many pairs of journeys are apart by each range of GAPS_S."""
    starts, count = np.sort(start), len(start)
    within = [np.searchsorted(starts, end + min(gap, max_gap), "right").sum() for gap in GAPS_S]
    return np.diff(np.r_[count * (count + 1) // 2, within, within[-1]])


def _chances(ratio: Array, gap: Array, neighbours: Array, most: float) -> Array:
    """By EM, with each pair left out of the share that judges it, and `most` expected in all."""
    chance = np.zeros(len(ratio))
    for _ in range(EM_STEPS):
        others = np.bincount(gap, chance, len(neighbours))[gap] - chance
        odds = ratio * (others + PRIOR_PARTED) / (neighbours[gap] + PRIOR_PAIRS)
        odds *= min(1, most / (chance.sum() + 1))
        chance = odds / (1 + odds)
    return chance


def _best_first(both: Pairs, chance: Array, ratio: Array) -> Array:
    """Likely pairs, one at most for a journey. Its others come up again for the joined journey."""
    used: set[int] = set()
    taken = []
    for row in np.lexsort((-ratio, -chance))[: (chance > 0.5).sum()].tolist():
        if used.isdisjoint(pair := (int(both.earlier[row]), int(both.later[row]))):
            used.update(pair)
            taken.append(row)
    return np.array(taken, np.int64)


def _links(
    problem: Problem, journey: Array, both: Pairs, chance: Array
) -> tuple[Array, Array, Array]:
    """Each step of the joined journeys that goes from one part to the other, and its chance."""
    joined, chances = np.arange(both.count), np.zeros(both.count)
    joined[both.later], chances[both.earlier] = both.earlier, chance
    earlier, later = steps(problem.sightings, joined[journey])
    new = journey[earlier] != journey[later]
    return earlier[new], later[new], chances[joined[journey[earlier[new]]]]
