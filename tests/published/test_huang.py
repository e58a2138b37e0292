from dataclasses import replace

import numpy as np
import pytest
import torch

from onward import OnwardError, on_device
from onward.core.geometry import direction, unit_vectors, wrap
from onward.paths import PathPredictor
from onward.paths.method import FitOptions
from onward.paths.published import learning, networks
from onward.paths.published.grid import Grid
from onward.paths.published.planning import Planner
from onward.paths.published.presets import PUBLISHED, SMALL, choose_preset
from onward.paths.query import Query

RIGHTWARDS, LEFTWARDS = (136, 83, 28, 14), (156, 63, 28, 14)  # in frame 6
GRID = Grid((210, 110), 21, 11)
MIDDLE = Query.of((95, 45, 20, 20))  # cell (10, 5), with a diagonal of 2.8 cells


@pytest.fixture(scope="module")
def fitted(street_site):
    with on_device("cpu"):
        return PathPredictor.fit(street_site, "huang2016", effort=0.1)


def test_cost_falls_as_reward_rises():
    costs = Planner(10, 10).costs(np.tile([0, 0.5, 1], (2, 1)), Grid((30, 20), 3, 2), MIDDLE, None)
    np.testing.assert_allclose(costs[0], [1 / (1 + np.exp(-5)), 0.5, 1 / (1 + np.exp(5))])


def test_both_rings_charge_five_times_the_angle():
    extra = Planner(10, 10).costs(np.full((2, 2), 0.5), GRID, MIDDLE, 0.0) - 0.5
    np.testing.assert_allclose(extra[5, 6:15] / np.pi, [0, 5, 5, 0, 0, 0, 0, 0, 0])
    np.testing.assert_allclose(extra[1:10, 10] / np.pi, [0, 2.5, 2.5, 0, 0, 0, 2.5, 2.5, 0])
    assert extra[6, 11] == pytest.approx(5 * np.pi / 4)
    assert np.count_nonzero(extra) == 8 + 12 - 2


def test_rewards_alone_run_for_the_nearest_edge_and_a_heading_turns_them():
    planner, reward = Planner(10, 10), np.full((2, 2), 0.8)
    assert planner.plan(reward, GRID, MIDDLE, None, 1)[0][0][-1, 1] in (5, 105)
    paths, costs = planner.plan(reward, GRID, MIDDLE, np.pi, 10)
    assert paths[0][:3].tolist() == [[105, 55], [95, 55], [85, 55]]
    assert len({tuple(path[-1]) for path in paths}) == 10
    assert (np.diff(costs) >= 0).all()


@pytest.mark.parametrize(
    "box", [(0, 45, 20, 20), (-15, -15, 20, 20), (0, 0, 900, 900), (5, 5, 0, 0)]
)
def test_a_box_at_the_edge_still_gets_a_path_that_goes_somewhere(box):
    [path], _ = Planner(10, 10).plan(np.ones((2, 2)), GRID, Query.of(box), 0.0, 1)
    assert len(path) >= 2


def test_the_orientation_loss_wraps():
    loss = networks.orientation_loss(torch.tensor([3.0, 1.0]), torch.tensor([-3.0, 0.5]))
    assert float(loss) == pytest.approx(((2 * np.pi - 6) ** 2 + 0.25) / 2, rel=1e-5)


def test_the_quick_normalisation_is_alexnets():
    maps = torch.rand(2, 12, 3, 3, generator=torch.Generator().manual_seed(0)) * 4
    wanted = torch.nn.LocalResponseNorm(5)(maps * networks.GREY_LEVELS) / networks.GREY_LEVELS
    torch.testing.assert_close(networks.LocalResponseNorm(12)(maps), wanted)


@pytest.mark.parametrize("way", range(8))
def test_a_heading_turns_with_its_picture(way):
    picture = np.zeros((1, 5, 5, 3))
    picture[0, 3, 4] = 1
    y, x = np.argwhere(learning._turned(picture, way)[0, ..., 0])[0] - 2
    turned = learning._turned_headings(unit_vectors(direction(np.array([[2, 1]]))), way)
    assert turned[0] == pytest.approx(np.arctan2(y, x))


def test_the_published_preset_has_alexnets_sizes_and_trains(pretend_gpu):
    assert (choose_preset(None, True), choose_preset(None, False)) == (PUBLISHED, SMALL)
    matching, orientation = (
        replace(schedule, steps=1, batch=8)
        for schedule in (PUBLISHED.matching, PUBLISHED.orientation)
    )
    rng = np.random.default_rng(0)
    pictures = rng.integers(0, 255, (6, 80, 80, 3), np.uint8)
    preset = replace(PUBLISHED, matching=replace(matching, batch=1), orientation=orientation)
    lessons = learning.Lessons(preset, 80, 30, [pictures[0]], [1.0], [pictures])
    arguments = lessons, FitOptions(), rng
    network = learning.fit_matching(*arguments)
    for tower in (network.object, network.scene, learning.fit_orientation(*arguments).tower):
        assert sum(weights.numel() for weights in tower[:20].parameters()) == 56_868_224
        assert tower[0].weight.grad is not None


def test_it_learns_the_road_and_which_end_is_the_front(fitted, street):
    for box, heading in ((RIGHTWARDS, 0), (LEFTWARDS, 180)):
        found = fitted.predict(street.video[6], box)
        assert abs(wrap(np.radians(found.heading - heading))) < 0.6
        x, y = found.paths[0].points[-1]
        assert (x > 300 if heading == 0 else x < 20) and 50 < y < 110
        middle = len(found.reward) // 2
        assert found.reward[middle].mean() > 0.8 > 0.2 > found.reward[[0, -1]].mean()
    assert "huang2016, small preset at effort 0.1" in found.model
    assert found.passing.shape == found.reward.shape


def test_the_scene_tower_runs_once_a_frame_and_the_objects_once_a_query(fitted, street):
    network, seen = fitted.fitted.rewarder.network, {"object": 0, "scene": 0}

    def counter(name):
        return lambda _, inputs, output: seen.update({name: seen[name] + len(output)})

    hooks = [getattr(network, name).register_forward_hook(counter(name)) for name in seen]
    ablated = PathPredictor("huang2016", fitted.fitted.variants()["rewards only"])
    found = [p.predict(street.video[7], RIGHTWARDS) for p in (fitted, fitted, ablated)]
    for hook in hooks:
        hook.remove()
    assert seen == {"object": 3, "scene": found[0].reward.size}
    assert "rewards only" in found[2].model


def test_a_saved_model_answers_alike(fitted, street, tmp_path):
    fitted.save(tmp_path / "model")
    first, second = (
        p.predict(street.video[6], LEFTWARDS).as_json()["paths"]
        for p in (fitted, PathPredictor.load(tmp_path / "model"))
    )
    assert first == second


def test_rewards_only_from_the_command_line(cli, site_file, tmp_path):
    words = "--method", "huang2016", "--rewards-only", "--preset", "small", "--effort", 0.005
    assert cli("paths", "fit", site_file, "-o", tmp_path / "m", *words).code == 0
    assert PathPredictor.load(tmp_path / "m").fitted.orientation is None


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("huang2016", {"preset": "huge"}, "no preset is named 'huge'"),
        ("patches", {"preset": "small"}, "for huang2016, not patches"),
    ],
)
def test_wrong_options_are_refused(street_site, method, options, cause):
    with pytest.raises(OnwardError, match=cause):
        PathPredictor.fit(street_site, method, **options)
