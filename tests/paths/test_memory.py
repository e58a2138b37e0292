import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward import Camera, OnwardError, Site, Tracks
from onward.core.geometry import arc_lengths
from onward.paths.memory import SiteMemory
from onward.paths.routes import routes_of

STILL = np.zeros((400, 600, 3), np.uint8)
EAST = np.c_[np.arange(20, 500, 8), np.full(60, 100)]


def camera(*ways, labels=None, frames=None, still=STILL):
    centres = np.concatenate(ways)
    ids = np.repeat(range(len(ways)), [len(way) for way in ways])
    frames = np.concatenate([range(len(way)) for way in ways]) if frames is None else frames
    label = np.array(labels)[ids] if labels else ""
    return Camera("gate", still, Tracks(frames, ids, np.c_[centres - 10, centres + 10], label), 4)


def view(*ways, **options):
    return SiteMemory.fit(Site([camera(*ways, **options)])).views["gate"]


def test_a_continuation_keeps_its_lane_and_its_pace():
    [found] = view(EAST).continuations(np.array([100.0, 106]))
    np.testing.assert_allclose(found.points[0], (100, 106))
    assert found.points[-1, 0] == pytest.approx(492)
    assert 104 < found.points[10, 1] < 106
    assert found.seconds[-1] == pytest.approx(392 / 8 / 4, abs=0.2)


def test_heading_and_class_choose_among_routes():
    seen = view(EAST, EAST[::-1], EAST + 2, labels=["car", "car", "person"])
    here = np.array([200.0, 100])
    assert seen.continuations(here, np.pi)[0].route.track == "1"
    assert seen.continuations(here, 0.0, label="person")[0].route.track == "2"
    assert seen.continuations(here, 0.0, without=("0", "0"))[0].route.track == "2"
    assert seen.continuations(np.array([200.0, 300])) == []


def test_standing_adds_no_length_and_parking_no_route():
    jitter = np.random.default_rng(0).normal(0, 0.7, (300, 2))
    [route] = view(np.r_[EAST[:30], EAST[30] + jitter, EAST[31:]], 200 + jitter).routes
    assert arc_lengths(route.points)[-1] == pytest.approx(472, abs=5)


def test_a_track_is_split_where_its_way_is_unknown():
    kept = np.r_[:20, 40:60]
    assert len(view(EAST[kept], frames=kept).routes) == 2


def test_only_a_track_that_ends_before_the_recording_has_ended():
    assert [route.ended for route in view(EAST, EAST[:30]).routes] == [False, True]


def test_footage_given_twice_counts_once_and_storing_loses_nothing():
    site = Site([camera(EAST, EAST[::-1])])
    memory = SiteMemory.fit(site, SiteMemory.from_stored(SiteMemory.fit(site).stored()))
    assert len(memory.views["gate"].routes) == 2
    assert len(SiteMemory.fit(Site([camera(EAST + 50)]), memory).views["gate"].routes) == 3


def test_one_name_for_two_frame_sizes_is_refused():
    with pytest.raises(OnwardError, match="600×300 and 600×400"):
        SiteMemory.fit(
            Site([camera(EAST, still=STILL[:300])]), SiteMemory.fit(Site([camera(EAST)]))
        )


@given(st.lists(st.tuples(st.integers(-50, 650), st.integers(-50, 450)), min_size=1, max_size=30))
def test_any_track_gives_finite_routes_with_rising_times(points):
    for route in routes_of(camera(np.array(points)), 20):
        assert len(route.points) > 2
        assert np.isfinite(route.headings).all()
        assert (np.diff(route.seconds) >= 0).all()
