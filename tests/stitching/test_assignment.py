from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward import OnwardError
from onward.stitching import Sightings
from onward.stitching.assignment import Pairs, link_probabilities
from onward.stitching.journeys import Rules, check_rules, join, same_object
from onward.stitching.weaving import woven


def pairs_of(*listed, count):
    return Pairs.distinct(*np.array(listed).T, count)


def exact(pairs, odds):
    sums, total = np.zeros(len(pairs)), 0
    for taken in map(np.array, product([False, True], repeat=len(pairs))):
        if all(len(set(side[taken])) == taken.sum() for side in (pairs.earlier, pairs.later)):
            sums, total = sums + taken * odds[taken].prod(), total + odds[taken].prod()
    return sums / total


def test_probabilities_are_exact_without_loops():
    pairs, odds = pairs_of((0, 2), (0, 3), (1, 3), count=4), np.array([2.0, 5, 3])
    assert link_probabilities(pairs, odds) == pytest.approx(exact(pairs, odds), abs=2e-3)


def test_two_objects_that_could_trade_places_stay_in_doubt():
    pairs = pairs_of((0, 2), (0, 3), (1, 2), (1, 3), count=4)
    odds = 1e3 * np.array([2.0, 1, 1, 1.5])
    assert link_probabilities(pairs, odds) == pytest.approx([0.75, 0.25, 0.25, 0.75], abs=0.03)


@given(st.integers(0, 10_000))
def test_no_exit_or_entry_is_used_more_than_once(seed):
    rng = np.random.default_rng(seed)
    pairs = Pairs.distinct(rng.integers(0, 6, 25), rng.integers(6, 12, 25), 12)
    chance = link_probabilities(pairs, rng.lognormal(1, 4, len(pairs)))
    assert chance.min() >= 0
    assert max(np.bincount(side, chance).max() for side in (pairs.earlier, pairs.later)) < 1 + 1e-6


def test_doubt_about_a_track_in_between_does_not_part_its_neighbours():
    pairs = pairs_of((0, 1), (0, 2), (1, 2), count=3)
    joined, chance = same_object(pairs, np.array([0.5, 0.45, 0.5]))
    assert chance[joined.find(np.array([0]), np.array([2]))] == pytest.approx(0.7)


@pytest.mark.parametrize(("cross", "one_chain"), [(0.5, True), (0.001, False)])
def test_interleaved_chains_are_compared_once(cross, one_chain):
    pairs = pairs_of((0, 1), (0, 2), (1, 2), (1, 3), (2, 3), count=4)
    apart, scores = np.array([0, 1.0, 0, 1, 0]), np.array([cross, 99, cross, 99, cross])
    chance = woven(pairs, pairs, np.arange(4), apart, np.full(5, 20.0), scores, lambda s, _: s)
    assert list(chance > 0.5) == list(apart == 0 if one_chain else apart == 1)


def three(cameras, seconds, labels=("", "", "")):
    return Sightings.without_positions(list(cameras), [1, 2, 3], seconds, labels)


IN_TURN, LONG_FIRST = [[0, 1], [2, 3], [4, 5]], [[0, 9], [2, 3], [4, 5]]
OVERLAPS = {("a", "b"), ("b", "c")}


@pytest.mark.parametrize(
    ("sightings", "rules", "overlaps", "expected"),
    [
        (three("abc", IN_TURN), Rules(), set(), [0, 0, 0]),
        (three("abc", IN_TURN, ["car", "", "truck"]), Rules(), set(), [0, 0, 0]),
        (three("abc", IN_TURN, ["person", "", "car"]), Rules(), set(), [0, 0, 1]),
        (three("aba", LONG_FIRST), Rules(), OVERLAPS, [0, 0, 1]),
        (three("abc", LONG_FIRST), Rules(), OVERLAPS, [0, 0, 1]),
        (three("abb", LONG_FIRST), Rules(), OVERLAPS, [0, 0, 0]),
        (three("abb", LONG_FIRST), Rules(), set(), [0, 1, 1]),
        (three("abc", IN_TURN), Rules(different=np.array([[0, 2]])), set(), [0, 0, 1]),
        (three("abc", IN_TURN), Rules(settled={0: 7, 2: 8}), set(), [0, 0, 1]),
    ],
)
def test_rules_hold_along_a_whole_journey(sightings, rules, overlaps, expected):
    journey = join(
        sightings, rules, pairs_of((0, 1), (1, 2), count=3), np.array([0.9, 0.8]), overlaps
    )
    assert np.equal.outer(journey, journey).tolist() == np.equal.outer(expected, expected).tolist()


def test_known_pairs_that_contradict_are_refused():
    with pytest.raises(OnwardError, match="a known non-match parts them"):
        check_rules(three("abc", IN_TURN), Rules(np.array([[0, 1], [1, 2]]), np.array([[0, 2]])))
