"""Learning a site from its own tracks: match what is unambiguous, learn from that, and repeat."""

from dataclasses import replace
from functools import reduce

import numpy as np

from onward.core.progress import progress
from onward.core.types import Array
from onward.stitching.assignment import Pairs, link_probabilities
from onward.stitching.candidates import best_successors, possible
from onward.stitching.evidence import Evidence, non_matches, standard
from onward.stitching.journeys import overlapping_views, same_object, steps
from onward.stitching.looks import unit
from onward.stitching.metric import Centres, Scatter, dots, fold_scatters, likeness
from onward.stitching.problem import Learned, Problem, Solution
from onward.stitching.resumption import Breaks
from onward.stitching.templates import LinkedPairs, fit_templates, refined
from onward.stitching.traffic import Beliefs, Crossings, Traffic

MOST_ROUNDS = 7
TEMPLATE_ROUNDS = {"onward": 1, "stauffer": 3}
EM_STEPS = 8
SETTLED_SHARE = 0.003  # of the tracks, whose next track still changes
SURE = 0.7
CANDIDATES, CANDIDATES_BY_TIME_ALONE = 12, 48
KNOWN_MATCH_RATIO = 1e5
LARGEST_ODDS = 1e10


def solve(problem: Problem) -> Solution:
    """Rounds with the site-wide metric until they settle, then rounds with each link's template."""
    none = np.zeros(0, np.int64)
    nothing = Pairs(none, none, len(problem.sightings)), Beliefs(np.zeros(0), np.zeros(0))
    solution = Solution(_starting_point(problem), *nothing)
    centred = solution.learned.centres.centred(problem.sightings, problem.looks)
    paper = problem.method == "stauffer"
    stages = [(False, 1 if paper and problem.looks.described else MOST_ROUNDS)]
    stages += [(True, TEMPLATE_ROUNDS[problem.method])] if problem.looks.described else []
    for templated, rounds in stages:
        for _ in progress(range(rounds), "Stitching"):
            before, solution = solution, _round(problem, solution, centred, templated)
            if (
                (before.successors != solution.successors).mean()
                <= SETTLED_SHARE
                < len(before.pairs)
            ):
                break
    if problem.looks.described and problem.keep is not None:
        journey = solution.journeys(problem, SURE)
        matches = problem.linked(*steps(problem.sightings, journey))
        templates = fit_templates(problem.looks, matches, journey, problem.method, problem.seed)
        learned = replace(solution.learned, templates={**solution.learned.templates, **templates})
        solution = replace(solution, learned=learned)
    return solution


def _starting_point(problem: Problem) -> Learned:
    centres, earlier = Centres.fit(problem.sightings, problem.looks), problem.earlier
    if earlier:
        adapted = None if problem.keep is None else centres.after(earlier.centres, problem.keep**3)
        return replace(earlier, centres=adapted or earlier.centres)
    width = problem.looks.vectors.shape[2]
    scatter = Scatter(np.zeros((width, width)), np.array(0.0))
    evidence = Evidence.none(2 * len(problem.gates.families))
    traffic = Traffic.none(len(problem.gates))
    return Learned(
        traffic, Breaks.assumed(), centres, scatter, scatter.whitener(), np.zeros(2), evidence
    )


def _round(problem: Problem, last: Solution, centred: Array, templated: bool) -> Solution:
    sightings, looks, learned = problem.sightings, problem.looks, last.learned
    journey, learning = last.journeys(problem, SURE), problem.keep is not None
    whiteners = [learned.whitener]
    if learning and problem.method == "onward" and looks.known.any():
        scatters = fold_scatters(centred, looks.known, journey)
        total = reduce(Scatter.plus, scatters)
        if problem.earlier:
            total = total.plus(problem.earlier.scatter, problem.keep or 0)
        whiteners = [total.plus(scatter, -1).whitener() for scatter in scatters]
        learned = replace(learned, scatter=total, whitener=total.whitener())
    tracks, rng = centred.mean(1), np.random.default_rng(problem.seed)
    nulls = np.zeros(0, np.int64), np.zeros(0, np.int64)
    if looks.known.any():
        nulls = non_matches(sightings, looks.known, journey, problem.max_gap, rng)
    pairs = _candidates(problem, last, unit(tracks @ learned.whitener), nulls)

    earlier, later = np.r_[pairs.earlier, nulls[0]], np.r_[pairs.later, nulls[1]]
    is_null, scores = np.arange(len(earlier)) >= len(pairs), np.zeros(len(earlier))
    for fold, whitener in enumerate(whiteners):
        rows = np.flatnonzero(journey[earlier] % len(whiteners) == fold)
        scores[rows] = likeness(
            unit(tracks @ whitener), sightings.rank, journey, earlier[rows], later[rows]
        )
    if learning and (is_null.sum() > 100 or not problem.earlier):
        learned = replace(learned, scale=standard(scores, is_null))
    scores = (scores - learned.scale[0]) / learned.scale[1]
    if templated:
        scores = _with_templates(
            problem, learned, journey, scores, problem.linked(earlier, later), is_null
        )
    counted = learned.evidence.with_nulls(scores[is_null], problem.groups(*nulls))
    return _expect_and_maximise(problem, learned, counted, pairs, scores[~is_null], last)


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
    is_null: Array,
) -> Array:
    """Each half of the journeys is scored by templates that the other half taught."""
    # Non-matches need scoring only where the templates replace the site-wide score.
    wanted = (~is_null & (scores > 0)) | (problem.method == "stauffer")
    matches, scores = problem.linked(*steps(problem.sightings, journey)), scores.copy()
    for half in range(2):
        templates = dict(learned.templates)
        if problem.keep is not None:
            others = matches[journey[matches.earlier] % 2 != half]
            templates |= fit_templates(problem.looks, others, journey, problem.method, problem.seed)
        rows = np.flatnonzero(wanted & (journey[pairs.earlier] % 2 == half))
        scores[rows] = refined(scores[rows], templates, problem.looks, pairs[rows])
    return scores


def _expect_and_maximise(
    problem: Problem,
    learned: Learned,
    counted: Evidence,
    pairs: Pairs,
    scores: Array,
    last: Solution,
) -> Solution:
    sightings, earlier, later = problem.sightings, pairs.earlier, pairs.later
    gaps = sightings.start[later] - sightings.end[earlier]
    crossings = Crossings(pairs, problem.passages, gaps, len(problem.gates))
    resuming = pairs.find(problem.resumptions.earlier, problem.resumptions.later)
    seen = np.flatnonzero(problem.looks.known[earlier] & problem.looks.known[later])
    scores, groups = scores[seen], problem.groups(earlier[seen], later[seen])
    ruled = _ruled(problem, pairs)
    carried = (
        last.pairs.values(x, earlier, later) for x in (last.beliefs.crossed, last.beliefs.resumed)
    )
    beliefs, learning = Beliefs(*carried), problem.keep is not None
    for step in range(EM_STEPS if learning else 1):
        own = beliefs if learning and (step or len(last.pairs)) else None
        if learning:
            matched = counted.with_matches(scores, groups, beliefs.linked[seen])
            learned = _maximised(
                problem, learned, matched, crossings, own, resuming, step > 2 or len(last.pairs) > 0
            )
        crossing, resumption = learned.traffic.odds(crossings, problem.max_gap, own)
        density = problem.resumptions.densities(learned.breaks, problem.max_gap)
        resumption *= np.bincount(resuming, density, len(pairs))
        odds = crossing + resumption
        resumed_share = resumption / (odds + 1e-300)
        odds[seen] *= learned.evidence.ratios(scores, groups)
        chance = link_probabilities(pairs, np.minimum(odds * ruled, LARGEST_ODDS))
        beliefs = Beliefs(chance * (1 - resumed_share), chance * resumed_share)
    if learning:
        overlaps = overlapping_views(sightings, *same_object(pairs, beliefs.linked))
        overlaps |= problem.earlier.overlaps if problem.earlier else set()
        learned = _maximised(problem, learned, matched, crossings, beliefs, resuming, True)
        learned = replace(learned, overlaps=overlaps)
    return Solution(learned, pairs, beliefs)


def _maximised(
    problem: Problem,
    learned: Learned,
    evidence: Evidence,
    crossings: Crossings,
    beliefs: Beliefs | None,
    resuming: Array,
    prune: bool,
) -> Learned:
    earlier, keep = problem.earlier, problem.keep or 0
    learned = replace(
        learned, evidence=evidence.after(earlier.evidence, keep) if earlier else evidence
    )
    if beliefs is None:
        return learned
    traffic = Traffic.count(crossings, beliefs, prune)
    breaks = problem.resumptions.refit(learned.breaks, beliefs.resumed[resuming])
    if earlier:
        traffic = traffic.after(earlier.traffic, keep)
        breaks = replace(breaks, times=breaks.times + keep * earlier.breaks.times)
    return replace(learned, traffic=traffic, breaks=breaks)


def _ruled(problem: Problem, pairs: Pairs) -> Array:
    """A factor for each pair's odds, from what is known beforehand."""
    group, rules = problem.known_groups, problem.rules
    first, second = group[pairs.earlier], group[pairs.later]
    settled = np.isin(np.arange(pairs.count), group[list(rules.settled)])
    a, b = group[np.r_[rules.different, rules.different[:, ::-1]]].T
    parted = Pairs.distinct(a, b, pairs.count).find(first.astype(np.int64), second) >= 0
    return np.where(
        first == second, KNOWN_MATCH_RATIO, ~(parted | settled[first] & settled[second])
    )
