import numpy as np
import pytest

from aerial import networks, vehicles
from aerial.roads import Road
from aerial.scenes import aerial_camera
from onward.core.geometry import direction, wrap
from onward.io.frames import open_frames

CENTRE = np.array([50.0, 50.0])


@pytest.fixture(scope="module", params=range(4))
def camera(request):
    return aerial_camera(request.param)


def test_moving_cars_leave_by_an_edge(camera):
    size = open_frames(camera.video).size_wh
    moving = [track for track in camera.tracks if np.ptp(track.centre, axis=0).max() > 200]
    assert len(moving) >= 3
    for track in moving:
        assert np.r_[track.centre[-1], size - track.centre[-1]].min() < 130
        assert track.frame[-1] < len(camera.video) - 1


def test_boxes_lie_on_what_moves(camera):
    change = np.abs(camera.video[5] - camera.video[-1].astype(int)).max(2)
    moving = [track.id for track in camera.tracks if np.ptp(track.centre, axis=0).max() > 50]
    rows = np.isin(camera.tracks.id, moving) & (camera.tracks.frame == 5)
    inside = np.zeros(change.shape, bool)
    for left, top, right, bottom in camera.tracks.xyxy[rows].clip(0).astype(int):
        inside[top:bottom, left:right] = True
    assert change[inside].mean() > 3 * change[~inside].mean()


def test_the_same_seed_gives_the_same_scene():
    first, second = aerial_camera(9), aerial_camera(9)
    assert np.array_equal(first.video[3], second.video[3])
    assert np.array_equal(first.tracks.xyxy, second.tracks.xyxy)


def test_traffic_keeps_right():
    eastwards = Road(np.c_[np.arange(10.0), np.zeros(10)], (1, 1), lane_width=3)
    assert eastwards.lane(0, 0)[0] == pytest.approx((0, 1.5))
    assert eastwards.lane(1, 0)[0] == pytest.approx((9, -1.5))


@pytest.mark.parametrize("seed", range(8))
def test_routes_have_no_kinks(seed):
    rng = np.random.default_rng(seed)
    for network in (
        networks.street(rng, CENTRE, 0, seed % 3),
        networks.motorway(rng, CENTRE, 0),
        networks.roundabout(rng, CENTRE, 0),
    ):
        for entry in network.entries:
            for route, _ in entry.routes:
                assert np.abs(wrap(np.diff(direction(np.diff(route, axis=0))))).max() < 0.8


def test_the_windscreen_lies_ahead_of_the_roof():
    rng = np.random.default_rng(0)
    sprites = [vehicles.car(rng, 20).sprite for _ in range(60)]
    spines = [sprite[len(sprite) // 2, 14:-14, :3].mean(1) for sprite in sprites]
    light = [spine < 0.5 * spine.max() for spine in spines if np.median(spine) > 170]
    assert len(light) > 10
    assert (
        np.mean([dark[len(dark) // 2 :].sum() > dark[: len(dark) // 2].sum() for dark in light])
        > 0.8  # a few have glass roofs
    )
