import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from onward import OnwardError, Site, Tracks
from onward.paths import PathPredictor
from onward.paths.published.copying import copy_nearest
from onward.paths.published.descriptors import gist
from onward.paths.published.patches import _transitions
from onward.paths.published.sift_flow import sift_flow, sift_pyramid

STORED = Path(__file__).with_name("stored")


def texture(seed=0):
    smooth = gaussian_filter(np.random.default_rng(seed).normal(size=(256, 256)), 5, mode="wrap")
    return (128 + 40 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def test_gist_tells_stripes_from_turned_stripes_but_not_from_moved_ones():
    stripes = np.tile(128 + 90 * np.sin(np.arange(256) * np.pi / 8), (256, 1))
    first, moved, turned = (gist(s) for s in (stripes, np.roll(stripes, 5, 1), stripes.T))
    assert first.shape == (512,)
    assert 10 * np.linalg.norm(first - moved) < np.linalg.norm(first - turned)


@pytest.mark.parametrize("shift_xy", [(0, 0), (20, -12), (-44, 8)])
def test_sift_flow_recovers_a_shift(shift_xy):
    flow = sift_flow(sift_pyramid(texture()), sift_pyramid(np.roll(texture(), shift_xy, (1, 0))))
    assert (flow[16:48, 16:48] == shift_xy).all(-1).mean() > 0.95


def test_sift_flow_lets_two_halves_move_apart():
    moved = np.vstack([np.roll(texture()[:128], 16, 1), np.roll(texture()[128:], -16, 1)])
    flow = sift_flow(sift_pyramid(texture()), sift_pyramid(moved))
    assert (np.median(flow[:24, :, 0]), np.median(flow[40:, :, 0])) == (16, -16)


def test_the_nearest_route_is_copied_unless_the_heading_is_against_it():
    east = np.c_[np.arange(0, 601, 100), np.zeros(7)]
    routes, xy = [east, east[::-1] + np.array([0, 50])], np.array([300.0, 10])
    assert copy_nearest(routes, xy, None)[[0, -1]].tolist() == [[300, 10], [600, 10]]
    assert copy_nearest(routes, xy, np.pi)[[0, -1]].tolist() == [[300, 10], [0, 10]]


def test_gist_flow_picks_the_like_scene_and_carries_its_track(make_camera):
    ground, other = (np.repeat(t[..., None], 3, 2) for t in (texture(), texture(1) // 4))
    along = np.linspace(10, 230, 12)
    across, down = (
        Tracks.from_points(range(12), [1] * 12, xy)
        for xy in (np.c_[along, np.full(12, 100)], np.c_[np.full(12, 20), along])
    )
    cameras = [
        replace(make_camera(name), video=still, tracks=tracks)
        for name, still, tracks in (("b", other, down), ("a", ground, across))
    ]
    predictor = PathPredictor.fit(Site(cameras), "gist-flow")
    bent = np.hstack([ground[:, :128], np.roll(ground[:, 128:], 24, 0)])
    first, second = predictor.predict(bent, (15, 95, 10, 10)).paths
    assert first.points[0].tolist() == [20, 100]
    assert first.points[-1] == pytest.approx((230, 124), abs=6)
    assert second.points[-1, 1] > 200


def test_moves_and_changes_are_counted_within_each_track():
    element, tracks = np.array([0, 1, 0, 1, 1]), np.array([7, 8, 7, 7, 8])
    chances = _transitions(element, np.radians([0, 90, 10, 180, 85]), tracks)
    np.testing.assert_allclose(chances[0] * 3.8, [2.1, *[0.1] * 7, 0, 1])
    np.testing.assert_allclose(chances[1] * 3.8, [0.1, 0.1, 2.1, 0.1, 1.1, 0.1, 0.1, 0.1, 0, 0])


def test_patches_sends_each_car_along_the_road_the_way_it_faces(street_site, street):
    predictor = PathPredictor.fit(street_site, "patches")
    for box, end in (((136, 83, 28, 14), (314, 90)), ((156, 63, 28, 14), (6, 70))):
        found = predictor.predict(street.video[6], box)
        assert found.paths[0].points[-1] == pytest.approx(end, abs=12)
        assert sum(path.probability for path in found.paths) == pytest.approx(1)
        assert found.reward[len(found.reward) // 2].mean() > 2 * found.reward[0].mean()


@pytest.mark.parametrize("method", ["huang2016", "patches"])
def test_methods_that_need_objects_pixels_say_so(street, method):
    with pytest.raises(OnwardError, match="not a still"):
        PathPredictor.fit(Site([replace(street, video=street.video[0])]), method)


@pytest.mark.parametrize("method", ["huang2016", "gist-flow", "patches"])
def test_stored_models_give_the_same_answers(method, street, street_site):
    predictor = PathPredictor.load(STORED / f"{method}.safetensors")
    found = predictor.predict(street.video[6], (136, 83, 28, 14))
    wanted = json.loads((STORED / "answers.json").read_text())[method]
    assert found.heading == pytest.approx(wanted["heading"], abs=0.1)
    assert found.reward.mean() == pytest.approx(wanted["reward"], abs=1e-3)
    assert found.paths[0].points[-1] == pytest.approx(wanted["end"], abs=0.1)
    with pytest.raises(OnwardError, match="can't add to a fitted model"):
        PathPredictor.fit(street_site, method, init=predictor)
