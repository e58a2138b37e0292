from dataclasses import replace

import numpy as np
import pytest

from onward.metrics.identities import track_identity_scores
from onward.stitching import Sightings
from onward.stitching.bootstrap import _reunited, solve
from onward.stitching.gates import Gates
from onward.stitching.journeys import Rules
from onward.stitching.looks import Looks
from onward.stitching.problem import Problem, Solution
from onward.stitching.zones import Zones


@pytest.mark.parametrize("returning", [True, False])
def test_parted_journeys_are_joined_and_strangers_are_not(returning):
    """Every object goes from a to b. Thirty of them, or thirty strangers, are then seen by c."""
    rng, count = np.random.default_rng(0), 300
    identity = np.r_[np.arange(count).repeat(2), np.arange(30) + (0 if returning else count)]
    begins = rng.uniform(0, 30_000, count)
    start = np.r_[(begins[:, None] + [0, 20]).ravel(), begins[:30] + rng.uniform(30, 110, 30)]
    camera = np.r_[np.tile(["a", "b"], count), ["c"] * 30]
    tracks = Sightings.without_positions(camera, np.arange(len(start)), start[:, None] + [0, 1])
    looks = rng.normal(size=(count + 30, 64))[identity] + 0.5 * rng.normal(size=(len(start), 64))
    problem = Problem(
        tracks,
        Looks.of_embeddings(looks, len(looks)),
        Gates.fit(tracks, Zones.fit(tracks, dict.fromkeys("abc"))),
        None,
        Rules(),
        120,
    )
    solved = solve(problem)
    to_c = (camera[solved.pairs.earlier] == "c") | (camera[solved.pairs.later] == "c")
    beliefs = replace(solved.beliefs, crossed=solved.beliefs.crossed * ~to_c)
    parted = Solution(solved.learned, solved.pairs, beliefs)
    assert len(set(parted.journeys(problem))) == count + 30
    centred = solved.learned.centres.centred(tracks, problem.looks)
    joined = _reunited(problem, parted, centred).journeys(problem)
    assert track_identity_scores(identity, joined).idf1 == 1
