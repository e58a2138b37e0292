import numpy as np
import polars as pl
import pytest

from onward import OnwardError, read_site
from onward.demo import bodies, plan
from onward.demo.ground import ground
from onward.demo.painter import Painter
from onward.demo.render import render_site
from onward.demo.scenery import scenery
from onward.demo.tracker import track
from onward.demo.traffic import FPS, Journey, simulate
from onward.demo.view import View
from onward.io.frames import open_frames


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return render_site(tmp_path_factory.mktemp("site"), seconds=5)


@pytest.fixture(scope="module")
def painters():
    standing = scenery()
    floor = ground(standing)
    return {view.name: Painter(view, floor, standing) for view in plan.VIEWS}


def standing_at(body, x, y, heading=0.0):
    return Journey("person", body, 0, np.array([[x, y]]), np.array([heading]), np.zeros(1))


def test_the_truth_names_every_track_of_the_site(short):
    site = read_site(short.site)
    assert site.names == ["street", "junction", "entrance"]
    assert {label for camera in site for label in camera.tracks.label} == {"person", "car"}
    tracks = [(camera.name, number) for camera in site for number in camera.tracks.ids]
    assert pl.read_csv(short.truth).select("camera", "track").rows() == tracks


def test_boxes_lie_on_what_moves(short, painters):
    for camera in read_site(short.site):
        frame, picture = next(open_frames(camera.video).read([camera.tracks.frame.max()]))
        changed = np.abs(picture - painters[camera.name].background.astype(int)).max(2) > 20
        boxes = camera.tracks.xyxy[camera.tracks.frame == frame].round().clip(0).astype(int)
        assert len(boxes)
        assert changed.mean() < 0.2
        for left, top, right, bottom in boxes:
            assert changed[top:bottom, left:right].mean() > 0.2


def test_the_same_seed_gives_the_same_files(short, tmp_path):
    render_site(tmp_path, seconds=5)
    for file in short.site.parent.iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


def test_the_target_is_at_the_centre_of_the_picture():
    view = View("north", (0, -10, 10), (0, 0), 1.0)
    centre, east = view.project(np.array([(0, 0, 0), (np.hypot(10, 10) / 4, 0, 0)]))
    assert centre == pytest.approx((320, 180))
    assert east == pytest.approx((480, 180))
    assert view.project(view.footprint())[2] == pytest.approx((640, 360), abs=0.01)


def test_nothing_is_near_two_cameras_at_once(painters):
    journeys = simulate(30, np.random.default_rng(1))
    casts = [painter.cast_list(journeys, 30 * FPS) for painter in painters.values()]
    for present in zip(*casts, strict=True):
        everyone = [number for numbers in present for number in numbers]
        assert len(everyone) == len(set(everyone))


def test_the_entrance_hides_the_lower_half(painters):
    painter, body = painters["entrance"], bodies.person(np.random.default_rng(0))
    picture = painter.background.copy()
    behind, share = painter.draw(picture, standing_at(body, 35, 55), 0)
    before, whole = painter.draw(picture, standing_at(body, 35, 53), 0)
    assert whole == 1
    assert 0.35 < share < 0.7
    assert 0.35 < (behind[3] - behind[1]) / (before[3] - before[1]) < 0.65


@pytest.mark.parametrize("make_body", [bodies.person, bodies.car])
def test_front_differs_from_back(painters, make_body):
    painter, body = painters["street"], make_body(np.random.default_rng(0))
    coming, going = painter.background.copy(), painter.background.copy()
    box, _ = painter.draw(coming, standing_at(body, 5, 0, -np.pi / 2), 0)
    painter.draw(going, standing_at(body, 5, 0, np.pi / 2), 0)
    differing = (np.abs(coming - going.astype(int)).max(2) > 40).sum()
    assert differing > 0.05 * np.prod(box[2:] - box[:2])


def test_a_long_absence_breaks_a_track():
    frames = [*range(8), *range(30, 38)]
    seen = {0: dict.fromkeys(frames, np.array([0.0, 0, 10, 20]))}
    tracks, owners = track(seen, ["person"], np.random.default_rng(0))
    assert [piece.frame[0] for piece in tracks] == [0, 30]
    assert owners == [0, 0]


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), 1e9])
def test_an_impossible_duration_is_refused(tmp_path, seconds):
    with pytest.raises(OnwardError, match="5 to 3600 seconds"):
        render_site(tmp_path, seconds)
