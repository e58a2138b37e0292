from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward import Camera, OnwardError, Site, Tracks

BOX = [1, 2, 3, 4]
ids = st.integers(0, 5) | st.integers(-(2**62), -2)


@given(st.lists(st.tuples(ids, st.integers(0, 2**30)), unique=True))
def test_rows_are_sorted_and_stay_together(keys):
    boxes = [[n, 0, n + 1, 1] for n in range(len(keys))]
    tracks = Tracks([f for _, f in keys], [i for i, _ in keys], boxes)
    assert [(t.id, f) for t in tracks for f in t.frame] == sorted(keys)
    assert [keys[int(left)] for left in tracks.xyxy[:, 0]] == sorted(keys)
    assert tracks.ids.tolist() == sorted({i for i, _ in keys})


def test_a_flickering_track_takes_its_commonest_known_label():
    labels = ["truck", "Car", " car", "", "", "", None, 2.0]
    tracks = Tracks(range(8), [1] * 6 + [2, 3], [BOX] * 8, labels)
    assert [track.label for track in tracks] == ["car", "", "2"]


@pytest.mark.parametrize("ids", [[-1, 7], [np.nan, 7.0], [None, 7], ["", "7"], [None, "7"]])
def test_untracked_rows_are_dropped_unchecked_and_counted(ids):
    tracks = Tracks([0, 0], ids, [[np.nan] * 4, BOX])
    assert ([str(i) for i in tracks.ids], tracks.dropped) == (["7"], {"untracked": 1})


@pytest.mark.parametrize(
    ("frames", "ids", "box", "message"),
    [
        ([0, -1], [1, 1], BOX, "row 1 .* before"),
        ([0, np.nan], [1, 1], BOX, "not a frame number"),
        ([0, 1], [1, 1.5], BOX, "whole number or a name"),
        ([0, 0], ["a", "a"], BOX, "used twice"),
        ([0, 1], [1, 1], [1, 2, np.inf, 4], "infinite"),
        ([0, 1], [1, 1], [3, 2, 1, 4], "inverted"),
        ([0], [1, 1], BOX, r"got \(1,\), \(2,\), \(2, 4\)"),
        (["a", "b"], [1, 1], BOX, "numbers for frame"),
    ],
)
def test_unsound_rows_are_refused(frames, ids, box, message):
    with pytest.raises(OnwardError, match=message):
        Tracks(frames, ids, [BOX, box])


def test_the_callers_arrays_are_not_shared():
    frames, boxes = np.array([0]), np.array([BOX], float)
    tracks = Tracks(frames, [1], boxes)
    frames[:], boxes[:] = 9, 9
    assert (tracks.frame.tolist(), tracks.xyxy.tolist()) == ([0], [BOX])


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_from_a_data_frame(library):
    columns = {"Frame": [0, 0], "track_id": [4, None], "x": [50, 1], "y": [60, 1], "w": [4, 1]}
    table = pytest.importorskip(library).DataFrame(columns | {"h": [8, 1], "class": ["Car", None]})
    [track] = Tracks.from_dataframe(table, box="cxcywh")
    assert (track.id, track.label, track.xyxy.tolist()) == (4, "car", [[48, 56, 52, 64]])
    with pytest.raises(OnwardError, match="corner or the centre"):
        Tracks.from_dataframe(table[:1])


def test_a_data_frame_of_several_cameras_is_refused():
    table = pl.DataFrame({"camera": ["a", "b"], "frame": [0, 1], "id": 1, "x": 2, "y": 3})
    with pytest.raises(OnwardError, match="several cameras"):
        Tracks.from_dataframe(table)


def detections(rows, ids, **data):
    boxes = np.tile(np.float32(BOX), (rows, 1))
    return SimpleNamespace(xyxy=boxes, tracker_id=ids, class_id=np.zeros(rows, int), data=data)


def test_from_a_stream_of_detections():
    car = detections(2, np.array([5, -1]), class_name=np.array(["car", "bus"]))
    tracks = Tracks.from_detections(iter([detections(0, None), detections(1, None), car, (9, car)]))
    assert (tracks.frame.tolist(), tracks.label.tolist()) == ([2, 9], ["car", "car"])
    assert tracks.dropped == {"untracked": 3}
    assert len(Tracks.from_detections([])) == 0


def test_a_camera_ignores_regions_and_keeps_time():
    tracks = Tracks.from_points([0, 1], [1, 1], [[1, 1], [9, 9]])
    triangle, times = [[0, 0], [5, 0], [0, 5]], np.array([0, 1, 5])
    camera = Camera("a", "a.mp4", tracks, 2, 100, ignore=[triangle], frame_times=times)
    assert camera.tracks.frame.tolist() == [1]
    assert camera.seconds(np.array([-2, 1, 1.5, 2, 4])).tolist() == [99, 101, 103, 105, 106]
    with pytest.raises(OnwardError, match="two recordings"):
        Site([camera, camera])
