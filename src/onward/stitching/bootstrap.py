"""Learning a site from its own tracks: match what is unambiguous, learn from that, and repeat."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from onward.core.progress import progress
from onward.core.types import Array
from onward.stitching.assignment import Pairs
from onward.stitching.candidates import best_successors, possible
from onward.stitching.evidence import Evidence, non_matches, standard
from onward.stitching.expectation import EXPLORING_ROUNDS, Round
from onward.stitching.journeys import steps
from onward.stitching.looks import unit
from onward.stitching.metric import Centres, Cohort, Scatter, dots, fold_scatters, likeness
from onward.stitching.problem import Learned, Problem, Solution
from onward.stitching.resumption import Breaks
from onward.stitching.reunion import reunited
from onward.stitching.templates import LinkedPairs, fit_templates, refined
from onward.stitching.traffic import Beliefs, Traffic

MOST_ROUNDS = 6
TEMPLATE_ROUNDS = {"onward": 2, "stauffer": 3}
SETTLED_SHARE = 0.01  # of the tracks, whose next track still changes
CANDIDATES, CANDIDATES_BY_TIME_ALONE = 12, 48
LEAST_REFINED = 1.0  # A pair that scores less is past a template's help.
EARLIER_LIGHT = 0.05  # what earlier footage counts for in each camera's mean look


def solve(problem: Problem) -> Solution:
    """Rounds with the site-wide metric until they settle, then rounds with each link's template."""
    none = np.zeros(0, np.int64)
    nothing = Pairs(none, none, len(problem.sightings)), Beliefs(*np.zeros((3, 0)))
    learned, centred = _starting_point(problem)
    solution = Solution(learned, *nothing)
    paper = problem.method == "stauffer"
    stages = [(False, 1 if paper and problem.looks.described else MOST_ROUNDS)]
    stages += [(True, TEMPLATE_ROUNDS[problem.method])] if problem.looks.described else []
    for templated, rounds in stages:
        for _ in progress(range(rounds), "Stitching"):
            before, solution = solution, _round(problem, solution, centred, templated)
            changed = (before.successors != solution.successors).mean()
            if changed <= SETTLED_SHARE and solution.rounds >= EXPLORING_ROUNDS:
                break
    # Zones and motion judge links better, unless they are unknown or views overlap.
    unordered = solution.learned.overlaps or np.isnan(problem.sightings.size).all()
    if unordered and problem.looks.known.any() and not paper:
        solution = _reunited(problem, solution, centred)
    if problem.looks.described and problem.keep is not None:
        journey = solution.journeys(problem)
        matches = problem.linked(*steps(problem.sightings, journey))
        templates = fit_templates(problem.looks, matches, journey, problem.method, problem.seed)
        learned = replace(solution.learned, templates={**solution.learned.templates, **templates})
        solution = replace(solution, learned=learned)
    return solution


def _starting_point(problem: Problem) -> tuple[Learned, Array]:
    """What is known before any match, and the (N, 2, D) looks with each camera's cast taken off."""
    sightings, earlier = problem.sightings, problem.earlier
    if earlier and problem.keep is None:
        return earlier, earlier.centres.centred(sightings, problem.looks)
    centres = Centres.fit(sightings, problem.looks)
    centres = centres.after(earlier.centres, EARLIER_LIGHT) if earlier else centres
    centred = centres.centred(sightings, problem.looks)
    vectors, start = centred.mean(1), sightings.start
    if earlier:
        vectors, start = np.r_[vectors, earlier.cohort.vectors], np.r_[start, earlier.cohort.start]
        return replace(earlier, centres=centres, cohort=Cohort.draw(vectors, start)), centred
    width = vectors.shape[1]
    learned = Learned(
        Traffic.none(len(problem.gates)),
        Breaks.assumed(),
        centres,
        Cohort.draw(vectors, start),
        Scatter(np.zeros((width, width)), np.array(0.0)),
        np.eye(width, dtype=np.float32),
        np.zeros(2),
        Evidence.none(2 * len(problem.gates.families)),
    )
    return learned, centred


@dataclass(frozen=True, eq=False)
class _Judge:
    """The site-wide metric, as one whitener for each fold that didn't teach it.

    Attributes:
        tracks: (N, D) centred looks.
        fold, common: (N,) each track's fold, and how like strangers it is.
    """

    tracks: Array
    whiteners: list[Array]
    fold: Array
    common: Array
    rank: Array

    def scores(self, journey: Array, earlier: Array, later: Array) -> Array:
        scores = np.zeros(len(earlier))
        for fold, whitener in enumerate(self.whiteners):
            rows = np.flatnonzero(self.fold[earlier] == fold)
            embedded = unit(self.tracks @ whitener)
            scores[rows] = likeness(
                embedded, self.common, self.rank, journey, earlier[rows], later[rows]
            )
        return scores


def _judge(
    problem: Problem, learned: Learned, centred: Array, journey: Array
) -> tuple[Learned, _Judge]:
    """Learn the site-wide metric from the journeys so far."""
    sightings, known, tracks = problem.sightings, problem.looks.known, centred.mean(1)
    whiteners = [learned.whitener]
    if problem.keep is not None and problem.method == "onward" and known.any():
        scatters = fold_scatters(tracks, known, journey)
        total = reduce(Scatter.plus, scatters, Scatter.of_ends(centred))
        if problem.earlier:
            total = total.plus(problem.earlier.scatter, problem.keep)
        whiteners = [total.plus(scatter, -1).whitener(learned.cohort) for scatter in scatters]
        learned = replace(learned, scatter=total, whitener=total.whitener(learned.cohort))
    common = learned.cohort.commonness(tracks, sightings.start, learned.whitener, problem.max_gap)
    return learned, _Judge(tracks, whiteners, journey % len(whiteners), common, sightings.rank)


def _reunited(problem: Problem, solution: Solution, centred: Array) -> Solution:
    learned, judge = _judge(problem, solution.learned, centred, solution.journeys(problem))

    def scores(journey: Array, last: Array, first: Array) -> Array:
        return (judge.scores(journey, last, first) - learned.scale[0]) / learned.scale[1]

    return reunited(problem, solution, scores)


def _round(problem: Problem, last: Solution, centred: Array, templated: bool) -> Solution:
    sightings, looks = problem.sightings, problem.looks
    journey, learning = last.journeys(problem), problem.keep is not None
    learned, judge = _judge(problem, last.learned, centred, journey)
    nulls = np.zeros(0, np.int64), np.zeros(0, np.int64)
    if looks.known.any():
        rng = np.random.default_rng(problem.seed)
        nulls = non_matches(sightings, looks.known, journey, problem.max_gap, rng)
    pairs = _candidates(problem, last, unit(judge.tracks @ learned.whitener), nulls)

    earlier, later = np.r_[pairs.earlier, nulls[0]], np.r_[pairs.later, nulls[1]]
    is_null, scores = np.arange(len(earlier)) >= len(pairs), judge.scores(journey, earlier, later)
    if learning and (is_null.sum() > 100 or not problem.earlier):
        learned = replace(learned, scale=standard(scores, is_null))
    scores = (scores - learned.scale[0]) / learned.scale[1]
    if templated:
        scores = _with_templates(problem, learned, journey, scores, problem.linked(earlier, later))
    counted = learned.evidence.with_nulls(scores[is_null], problem.groups(*nulls))
    return Round(problem, pairs, scores[~is_null], counted).solved(learned, last)


def _candidates(
    problem: Problem, last: Solution, embedded: Array, nulls: tuple[Array, Array]
) -> Pairs:
    sightings, learned, resumptions = problem.sightings, last.learned, problem.resumptions
    spread = standard(dots(embedded, embedded, *nulls), np.arange(len(nulls[0])))[1]
    weighted = embedded * np.float32(np.sqrt(learned.evidence.slope / spread))
    most = CANDIDATES if problem.looks.known.any() else CANDIDATES_BY_TIME_ALONE
    likely = last.pairs[last.beliefs.linked > 1e-3]
    found = [
        best_successors(
            sightings, problem.passages, learned.traffic, weighted, problem.max_gap, most
        ),
        (resumptions.earlier, resumptions.later),
        (likely.earlier, likely.later),
        steps(sightings, problem.known_groups),
    ]
    earlier, later = (np.concatenate(column) for column in zip(*found, strict=True))
    allowed = possible(sightings, earlier, later, problem.max_gap)
    return Pairs.distinct(earlier[allowed], later[allowed], len(sightings))


def _with_templates(
    problem: Problem,
    learned: Learned,
    journey: Array,
    scores: Array,
    pairs: LinkedPairs,
) -> Array:
    """Each half of the journeys is scored by templates that the other half taught."""
    # Non-matches get the same treatment, or their tail would understate look-alikes.
    wanted = (scores > LEAST_REFINED) | (problem.method == "stauffer")
    matches, scores = problem.linked(*steps(problem.sightings, journey)), scores.copy()
    for half in range(2):
        templates = dict(learned.templates)
        if problem.keep is not None:
            others = matches[journey[matches.earlier] % 2 != half]
            templates |= fit_templates(problem.looks, others, journey, problem.method, problem.seed)
        rows = np.flatnonzero(wanted & (journey[pairs.earlier] % 2 == half))
        scores[rows] = refined(scores[rows], templates, problem.looks, pairs[rows])
    return scores
