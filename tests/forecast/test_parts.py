from dataclasses import replace

import numpy as np
import pytest
import torch

from onward import Camera, Tracks
from onward.features.scene import SceneFeatures
from onward.forecast.futures import ranked, retimed
from onward.forecast.inputs import COLUMNS, Context, describe, mirror
from onward.forecast.motion import Motion, typical_step
from onward.forecast.traffic import Traffic, flow, neighbours
from onward.metrics.forecasts import constant_velocity, score_forecasts

PICTURE = np.zeros((200, 200, 3), np.uint8)


def motion_of(*tracks):
    """Tracks of (frames, complex positions), at a frame a step."""
    frames, points = (np.concatenate(column) for column in zip(*tracks, strict=True))
    ids = np.repeat(range(len(tracks)), [len(track[0]) for track in tracks])
    table = Tracks.from_points(frames, ids, np.c_[points.real, points.imag])
    return Motion.of([Camera("a", PICTURE, table, 1)], 1.0)


def eastward(first, end, y=0, speed=10):
    frames = np.arange(first, end)
    return frames, speed * frames + 1j * y


def test_mending_joins_a_changed_id_and_cuts_a_long_gap():
    gapped = np.r_[0:5, 20:25]
    motion = motion_of(eastward(5, 9), eastward(0, 5), eastward(5, 8, y=50), (gapped, gapped + 99j))
    mended = motion.mended(10.0)
    assert np.diff(mended.bounds).tolist() == [9, 3, 5, 5]
    assert mended.position[:9].tolist() == list(range(0, 90, 10))


def test_the_typical_step_ignores_a_jittering_car_park_and_a_jump():
    jitter = np.random.default_rng(0).normal(size=(100, 200, 2)) @ [1, 1j]
    parked = [(np.arange(200), points) for points in jitter]
    jump = np.arange(20), np.repeat([0, 5000j], 10)
    assert typical_step([motion_of(eastward(0, 200), jump, *parked)]) == 10


def test_neighbours_are_the_others_present_now_each_once():
    motion = motion_of(
        eastward(0, 9), eastward(0, 20, y=20), eastward(0, 6, y=5), eastward(9, 20, y=5)
    )
    query = Traffic.of(motion, np.array([8]))
    [found] = neighbours(
        Traffic.of(motion, motion.sampled), query, query.velocity, np.array([10.0])
    )
    np.testing.assert_allclose(found[0, 4:], [0, 0, 1, 0])  # two steps to the right, in step
    assert not found[1:].any()


def test_streamlines_bend_with_earlier_traffic_only():
    frames = np.arange(15)
    bend = 60 + 10 * np.cumsum(np.exp(0.1j * frames))

    def turn(when):
        motion = motion_of((100 + np.arange(7), 10 * np.arange(7) + 0j), (when + frames, bend))
        query = Traffic.of(motion, np.array([6]))
        return flow(Traffic.of(motion, motion.sampled), query, query.velocity)[1][0, 1, -1, 2]

    assert turn(when=0) > 2
    assert turn(when=107) == 0


@pytest.mark.parametrize("seed", range(3))
def test_mirroring_the_inputs_equals_mirroring_the_world(seed):
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, 6, (4, 30)) + 1j * rng.normal(0, 6, (4, 30))
    motion = motion_of(*((np.arange(30), 100 + 100j + walk) for walk in steps.cumsum(1)))
    ground = SceneFeatures(torch.tensor(rng.random((4, 9, 9), np.float32)), (200, 200), PICTURE)

    def inputs(motion, ground):
        traffic, rows = Traffic.of(motion, motion.sampled), np.arange(5, 120, 10)
        context = Context(traffic, traffic, ground, [])
        return describe(motion, rows, motion.since[rows], np.full(len(rows), 6.0), context)[0]

    flipped = replace(motion, position=motion.position.conj() + 200j)
    plain, (order, signs) = inputs(motion, ground), mirror()
    assert all(
        plain[:, COLUMNS[part]].any() for part in ("flow", "streams", "ground", "neighbours")
    )
    expected = inputs(flipped, replace(ground, map=ground.map.flip(1)))
    np.testing.assert_allclose(plain[:, order] * signs, expected, atol=1e-4)


def test_fewer_futures_keep_distinct_routes_and_pool_their_probability():
    futures = np.array([[0, 1, 2, 100, 101]])[..., None] + 0j
    kept, chances = ranked(futures, np.array([[0.1, 0.3, 0.2, 0.35, 0.05]]), 2)
    assert kept[0, 0, 0].real <= 2
    assert kept[0, 1, 0] == 100
    np.testing.assert_allclose(chances, [[0.6, 0.4]])


def test_more_futures_keep_the_originals_and_the_likeliest():
    futures = np.array([[0, 10, 30]])[..., None] + 0j
    more, _ = ranked(futures, np.array([[0.3, 0.36, 0.34]]), 7)
    assert more[0, 0, 0] == 10
    assert {0, 10, 30} < set(more[0, :, 0])


def test_retiming_starts_from_the_object():
    assert retimed(np.array([[[4, 4 + 2j]]]), np.array([0.5, 1.5])).tolist() == [[[2, 4 + 1j]]]


def test_scores_by_hand():
    futures = np.array([[[[0, 1], [0, 3]], [[3, 4], [0, 1]]]], float)
    scores = score_forecasts(futures, np.array([[0.25, 0.75]]), np.zeros((1, 2, 2)))
    assert (scores.min_ade, scores.min_fde, scores.top1_ade, scores.top1_fde) == (2, 1, 3, 1)
    assert (scores.weighted_ade, scores.calibration_error) == (2.75, 0.75)
    assert scores.log_loss == pytest.approx(np.log(4))


def test_honest_probabilities_have_no_calibration_error():
    futures = np.tile(np.array([0.0, 9.0])[:, None, None], (10, 1, 1, 2))
    truth = np.repeat([0.0, 9.0], [8, 2])[:, None, None] * np.ones(2)
    scores = score_forecasts(futures, np.tile([0.8, 0.2], (10, 1)), truth)
    assert scores.calibration_error == pytest.approx(0)


def test_constant_velocity():
    found = constant_velocity(np.zeros((1, 2)), np.array([[1.0, 2]]), 0.5, np.array([0.5, 2]))
    assert found.tolist() == [[[2, 4], [5, 10]]]


def test_only_tracks_that_run_into_the_edge_go_on():
    motion = motion_of(eastward(0, 19, y=50), eastward(0, 9, y=50), eastward(0, 19, y=-50))
    assert motion.exits((200, 200)).tolist() == [10, 0, 0]
