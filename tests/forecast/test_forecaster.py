import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onward import Camera, OnwardError, Site, Tracks
from onward.forecast import FitOptions, Forecaster
from onward.io.model_file import Stored, write_model

STORED = Path(__file__).parent / "stored"
AHEAD = 0.4 * np.arange(1, 13)
BRIEF = FitOptions(effort=0.02, without=["scene"])


def approaching(fork, frames, fps=5, label="walker", **options):
    """One object that is last seen 2 s before the junction."""
    frames = np.asarray(frames)
    xy = fork.path(10 + (frames - frames[-1]) / fps, 1)
    tracks = Tracks.from_points(frames, np.zeros(len(frames)), xy, label)
    return Site([Camera("fork", fork.picture(), tracks, fps, **({"start": 1000} | options))])


def errors(forecast, truth):
    return np.linalg.norm(forecast.points - truth, axis=-1).mean(1)


@pytest.mark.parametrize(("label", "side"), [("walker", 1), ("cyclist", -1)])
def test_the_likeliest_future_takes_the_turn_of_its_class(forecaster, fork, label, side):
    [forecast] = forecaster.predict(approaching(fork, range(20), label=label))
    assert errors(forecast, fork.path(10 + AHEAD, side))[0] < 5  # Going straight scores 13.


def test_an_unknown_class_gets_both_turns(forecaster, fork):
    [forecast] = forecaster.predict(approaching(fork, range(20), label="horse"))
    assert all(errors(forecast, fork.path(10 + AHEAD, side)).min() < 6 for side in (1, -1))


@pytest.mark.parametrize(
    ("frames", "fps"),
    [
        (range(120), 30),
        (range(4), 1),
        ([0, 1, 7, 8, 15, 29, 30, 41], 12.5),
        ([0, 1], 5),
        ([0, 1], 30),
    ],
)
def test_any_frame_rate_gaps_or_two_points(forecaster, fork, frames, fps):
    [forecast] = forecaster.predict(approaching(fork, frames, fps))
    assert errors(forecast, fork.path(10 + AHEAD, 1)).min() < 5


def test_boxes_date_times_and_a_stale_past_change_nothing(forecaster, fork):
    site = approaching(fork, range(500, 520))
    [camera], [plain] = site.cameras, forecaster.predict(site)
    tracks = camera.tracks
    xyxy = np.vstack([[5, 5, 9, 9], tracks.xyxy + np.array([-4, -9, 4, 9])])
    boxes = Tracks(np.r_[0, tracks.frame], np.zeros(21), xyxy, "walker")
    [other] = forecaster.predict(Site([replace(camera, tracks=boxes, start=1.8e9)]))
    np.testing.assert_allclose(other.points, plain.points, atol=0.01)


def test_one_point_stays_put_and_no_tracks_give_nothing(forecaster, fork):
    site = approaching(fork, [7])
    [forecast] = forecaster.predict(site, samples=30)
    assert (forecast.points == [160, 120]).all()
    assert forecaster.predict(Site([replace(c, tracks=c.tracks[:0]) for c in site])) == []


@settings(max_examples=15)
@given(steps=st.integers(1, 30), samples=st.integers(1, 70), share=st.floats(0.01, 1))
def test_exactly_what_is_asked_for_likeliest_first(forecaster, fork, steps, samples, share):
    [forecast] = forecaster.predict(
        approaching(fork, range(9)), steps, 4.8 * share / steps, samples
    )
    assert forecast.points.shape == (samples, steps, 2)
    assert len(np.unique(forecast.points, axis=0)) == samples
    assert forecast.probabilities.sum() == pytest.approx(1)
    assert (np.diff(forecast.probabilities) <= 0).all()


def test_other_step_lengths_follow_the_same_futures(forecaster, fork):
    site = approaching(fork, range(20))
    [coarse], [fine] = forecaster.predict(site, 3, 0.8), forecaster.predict(site, 48, 0.1)
    np.testing.assert_allclose(coarse.points, fine.points[:, 7:24:8], atol=1e-6)


@settings(max_examples=10)
@given(now=st.integers(20, 250), seed=st.integers(0, 99))
def test_nothing_after_the_last_frame_counts(forecaster, fork, now, seed):
    camera = fork.camera(12, seed)
    frame, xy, label = camera.tracks.frame, camera.tracks.centre, camera.tracks.label
    # The latest object goes on under a new id, and a later recording repeats everything.
    target = camera.tracks.id[frame == now][-1]
    ids = np.where((camera.tracks.id == target) & (frame > now), 99, camera.tracks.id)
    kept = (np.random.default_rng(seed).random(len(frame)) < 0.7) | (frame == now)
    whole = replace(camera, tracks=Tracks.from_points(frame, ids, xy, label)[kept])
    later = replace(camera, recording="later", start=now / 5 + 0.01, video=255 - camera.video)
    so_far = replace(whole, tracks=whole.tracks[whole.tracks.frame <= now])

    def forecast(*cameras):
        found = forecaster.predict(Site(cameras))
        return next(f for f in found if (f.recording, f.track) == ("0", target))

    np.testing.assert_allclose(forecast(later, whole).points, forecast(so_far).points, atol=1e-6)


def test_forecasting_from_a_row_ignores_later_rows_and_frames(forecaster, fork):
    camera = fork.camera(8, seed=3)
    film = np.stack([camera.video, 255 - camera.video])
    row = camera.tracks.bounds[4] + 43
    whole = replace(camera, video=film)
    [midway] = forecaster.predict(Site([whole]), rows={whole: np.array([row])})
    so_far = replace(camera, tracks=camera.tracks[camera.tracks.frame <= midway.frame])
    np.testing.assert_allclose(
        forecaster.predict(Site([so_far]))[4].points, midway.points, atol=1e-6
    )


def test_the_fit_s_traffic_counts_only_once_it_is_past(forecaster, fork):
    def points(**options):
        [camera] = approaching(fork, range(5)).cameras
        return forecaster.predict(Site([replace(camera, **options)]))[0].points

    np.testing.assert_allclose(points(start=-10), points(name="new"), atol=1e-3)
    assert np.abs(points(start=1000) - points(name="new")).max() > 0.5


def test_a_changed_picture_is_read_again(forecaster, fork):
    site = approaching(fork, range(20))
    [before] = forecaster.predict(site)
    site.cameras[0].video[:] = site.cameras[0].video[::-1].copy()
    assert np.abs(forecaster.predict(site)[0].points - before.points).max() > 0.1


def test_a_horizon_past_the_fit_is_refused_with_the_way_to_refit(forecaster, fork):
    with pytest.raises(OnwardError, match=r"horizon of 4\.8 s.*forecast fit SITE --horizon 5\.2 "):
        forecaster.predict(approaching(fork, range(9)), 13, 0.4)


def scaled(camera, factor):
    tracks = camera.tracks
    picture = camera.video.repeat(factor, 0).repeat(factor, 1)
    larger = Tracks(tracks.frame, tracks.id, factor * tracks.xyxy, tracks.label)
    return replace(camera, video=picture, tracks=larger)


def test_the_pixel_scale_changes_nothing(fork):
    small = fork.camera(9)
    large = scaled(small, 4)
    ours, theirs = (Forecaster.fit(Site([camera]), BRIEF) for camera in (small, large))
    expected = 4 * ours.predict(Site([small]))[5].points
    np.testing.assert_allclose(theirs.predict(Site([large]))[5].points, expected, atol=1e-3)
    # A known camera may also change its resolution.
    np.testing.assert_allclose(ours.predict(Site([large]))[5].points, expected, atol=1e-3)


def test_cameras_of_one_site_keep_their_own_scales(fork):
    near, far = scaled(fork.camera(9, name="near"), 4), fork.camera(9, name="far")
    forecasts = Forecaster.fit(Site([near, far]), BRIEF).predict(Site([near, far]))
    np.testing.assert_allclose(forecasts[5].points, 4 * forecasts[14].points, atol=1)


def test_a_site_that_can_t_teach_is_refused(fork):
    parked = Tracks.from_points(range(99), np.zeros(99), np.ones((99, 2)))
    with pytest.raises(OnwardError, match="no track moves"):
        Forecaster.fit(Site([Camera("a", fork.picture(), parked, 5)]))
    with pytest.raises(OnwardError, match=r"longest does for 27\.6 s"):
        Forecaster.fit(Site([fork.camera(3)]), FitOptions(horizon=30))


def test_one_barely_long_enough_track_fits(fork):
    site = approaching(fork, range(26))
    assert np.isfinite(Forecaster.fit(site, BRIEF).predict(site)[0].points).all()


def test_a_saved_model_gives_the_same_answers(forecaster, model, fork):
    site = approaching(fork, range(20))
    assert (
        Forecaster.load(model).predict(site)[0].points == forecaster.predict(site)[0].points
    ).all()


def test_a_damaged_model_is_refused(tmp_path):
    write_model(tmp_path / "m", "forecast", Stored({"labels": []}, {}))
    with pytest.raises(OnwardError, match="damaged"):
        Forecaster.load(tmp_path / "m")


def test_an_object_at_the_edge_goes_on_out_of_the_picture(forecaster, fork):
    frames = np.arange(20)
    tracks = Tracks.from_points(frames, 0 * frames, fork.path(23.6 + frames / 5, 1), "walker")
    [forecast] = forecaster.predict(Site([Camera("fork", fork.picture(), tracks, 5)]))
    assert errors(forecast, fork.path(27.4 + AHEAD, 1))[0] < 5


def test_a_stored_model_gives_the_answers_that_it_gave_when_made(fork):
    [forecast] = Forecaster.load(STORED / "fork.model").predict(approaching(fork, range(20)))
    expected = json.loads((STORED / "fork.json").read_text())
    np.testing.assert_allclose(forecast.points[:3, -1], expected["ends"], atol=0.25)
    np.testing.assert_allclose(forecast.probabilities, expected["probabilities"], atol=0.01)


def test_frames_may_be_a_list(forecaster, fork):
    site = approaching(fork, range(20))
    listed = Site([replace(camera, video=[camera.video] * 20) for camera in site])
    assert (forecaster.predict(listed)[0].points == forecaster.predict(site)[0].points).all()


def test_it_trains_on_a_gpu(fork, trained_on_gpu):
    Forecaster.fit(Site([fork.camera(6)]), BRIEF)
    assert trained_on_gpu == ["Network"]
