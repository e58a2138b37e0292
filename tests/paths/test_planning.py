import numpy as np
import pytest

from onward.core.geometry import direction
from onward.paths.alternatives import alternatives
from onward.paths.compass import COARSE, COARSE_ANGLES, FINE, FINE_ANGLES, REFINE, bump
from onward.paths.departure import given_facing
from onward.paths.habits import with_habits
from onward.paths.memory import View
from onward.paths.routes import Route
from onward.paths.walk import Planner, Walks, turn_counts, turn_probabilities

SIZE = (400, 400)
EVEN = np.ones((40, 40, COARSE), np.float32)
CAR = turn_probabilities(np.array([1000.0, 0, 0, 0]))


def walks_from(xy, fine_bin, traffic=EVEN, stops=0 * EVEN):
    led = Walks(np.tile(np.array(xy, float), (400, 1, 1)), np.ones(400, int))
    planner = Planner(traffic, stops, CAR, SIZE)
    return planner.walk(led, np.full(400, fine_bin), np.random.default_rng(0))


def route(points, ended=True):
    points = np.array(points, float)
    return Route(points, np.full_like(points, 20), np.arange(len(points)), "", ended, "0", "1")


def test_refining_is_exact_for_a_smooth_function():
    np.testing.assert_allclose(
        np.cos(3 * COARSE_ANGLES + 1) @ REFINE, np.cos(3 * FINE_ANGLES + 1), atol=1e-5
    )


@pytest.mark.parametrize("fine_bin", range(0, FINE, 13))
def test_walks_on_even_ground_keep_their_heading(fine_bin):
    walks = walks_from((200, 200), fine_bin)
    mean = (walks.points[:, 8] - 200).mean(0)
    assert np.cos(direction(mean) - FINE_ANGLES[fine_bin]) > np.cos(np.radians(3))


def test_the_nearest_edge_has_no_pull():
    walks = walks_from((10, 40), 0)
    assert np.median(walks.points[:, 8, 1]) == pytest.approx(40, abs=4)


def test_walks_turn_with_their_lane():
    traffic = np.full_like(EVEN, 0.01)
    for angle in np.linspace(0, np.pi / 2, 60):
        column, row = np.rint([30 * np.sin(angle), 40 - 30 * np.cos(angle)]).astype(int)
        traffic[row - 1 : row + 1, column : column + 2] += COARSE * bump(COARSE_ANGLES, angle, 0.2)
    [best, *_], _ = alternatives(walks_from((10, 100), 0, traffic), np.full(400, 1 / 400), 20, 10)
    np.testing.assert_allclose(np.hypot(*(best - (10, 400)).T), 300, atol=15)
    assert best[-1, 1] > 380


@pytest.mark.parametrize(
    ("ending", "passing", "stopped"), [(10, 0, 0.97), (10, 10, 0.5), (1, 20, 0.05)]
)
def test_walks_end_as_often_as_tracks_did(ending, passing, stopped):
    routes = [route([(x, 205) for x in range(5, 250, 10)])] * ending
    routes += [route([(x, 205) for x in range(5, 400, 10)])] * passing
    walks = walks_from((20, 205), 0, *with_habits(EVEN, View(SIZE, 20, routes), ""))
    at_door = np.hypot(*(walks.points[:, -1] - (245, 205)).T) < 50
    assert at_door.mean() == pytest.approx(stopped, abs=0.15)


def test_the_end_of_a_recording_is_no_door():
    routes = [route([(x, 205) for x in range(5, 250, 10)], ended=False)] * 10
    assert not with_habits(EVEN, View(SIZE, 20, routes), "")[1].any()


def test_wanderers_learn_wider_turns():
    angles = np.cumsum(np.random.default_rng(0).normal(0, 0.3, 400))
    wandering = turn_counts([route(np.cumsum(np.c_[np.cos(angles), np.sin(angles)], axis=0))])
    straight = turn_counts([route([(x, 0) for x in range(400)])])
    assert straight.argmax() == 0
    assert wandering.argmax() >= 2


@pytest.mark.parametrize("seed", range(5))
def test_a_fork_gives_two_paths_likeliest_first(seed):
    rng = np.random.default_rng(seed)
    slopes = np.where(rng.random(400) < 0.8, 1, -1) + rng.normal(0, 0.005, 400)
    steps = 10.0 * np.arange(20)
    points = np.stack([np.tile(steps, (400, 1)), slopes[:, None] * steps], axis=2)
    paths, chances = alternatives(Walks(points, np.full(400, 20)), np.full(400, 1 / 400), 14, 10)
    np.testing.assert_allclose([path[-1] for path in paths], [(190, 190), (190, -190)], atol=2)
    assert 0.6 < chances[0] < 0.85
    assert chances.sum() == pytest.approx(1)


def test_only_a_heading_across_the_body_is_doubted():
    seen = 0.95 * bump(FINE_ANGLES, 0, 0.05) + 0.05 * bump(FINE_ANGLES, np.pi, 0.05)
    for heading, estimate in ((0.1, seen), (np.pi, seen), (1.5, np.full(FINE, 1 / FINE))):
        assert given_facing(heading, estimate) @ np.cos(FINE_ANGLES - heading) > 0.99
    assert given_facing(1.5, seen) @ np.cos(FINE_ANGLES) > 0.4
