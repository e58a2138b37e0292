import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from onward import OnwardError, Site, Tracks, read_site
from onward.evaluation.path_dataset import build_dataset, read_dataset
from onward.evaluation.path_samples import samples_of, with_frames
from onward.evaluation.path_splits import DatasetOptions, split_site
from onward.io.frames import open_frames
from onward.io.video_writer import video_writer

ALL = DatasetOptions(test_share=1)


def test_a_sample_starts_in_view_travels_200_px_and_stops_at_a_long_gap(street):
    def found(frames, xs):
        boxes = [(x - 10, 50, x + 10, 60) for x in xs]
        camera = replace(street, tracks=Tracks(frames, [1] * len(xs), boxes))
        return [(s.frame, s.truth[:, 0].tolist(), s.heading) for s in samples_of(camera)]

    assert found([0, 1, 2, 3], [5, 10, 100, 210]) == [(1, [10, 100, 210], 0)]
    assert found([0, 1, 2, 3], [5, 10, 100, 209]) == []
    assert found([0, 1, 3, 9], [300, 200, 100, 20]) == [(0, [300, 200, 100], 180)]


@given(
    st.lists(st.integers(1, 9), min_size=2, max_size=5), st.floats(0.05, 0.95), st.integers(0, 99)
)
def test_splits_part_the_site_and_give_each_scene_its_share(street, counts, share, seed):
    site = Site(
        [
            replace(street, name=str(n), recording=str(k))
            for n, count in enumerate(counts)
            for k in range(count)
        ]
    )
    train, test = split_site(site, DatasetOptions("video", share, seed=seed))
    assert train and test and len({*train, *test}) == len(train) + len(test) == sum(counts)
    for n, count in enumerate(counts):
        assert abs(sum(c.name == str(n) for c in test) - count * len(test) / sum(counts)) <= 1
    train, test = split_site(site, DatasetOptions("scene", share, seed=seed))
    assert train and test and not {c.name for c in train} & {c.name for c in test}


def test_a_split_in_time_shares_no_track(street_site):
    [train], [test] = split_site(street_site, DatasetOptions("time", 0.8))
    assert (train.tracks.ids.tolist(), test.tracks.ids.tolist()) == ([1, 2, 3, 4], [5, 6, 7, 8])
    assert train.tracks.frame.max() < test.tracks.frame.min()
    with pytest.raises(OnwardError, match="only one video"):
        split_site(street_site, DatasetOptions())


def test_a_set_is_repeatable_and_its_training_site_reads_back(site_file, tmp_path):
    built, _ = (
        build_dataset(site_file, tmp_path / n, DatasetOptions(test_share=0.5)) for n in "ab"
    )
    assert (tmp_path / "a/manifest.json").read_bytes() == (
        tmp_path / "b/manifest.json"
    ).read_bytes()
    whole = {camera.recording: camera for camera in read_site(site_file)}
    train = read_site(built.training_site)
    assert train.names == ["north", "south"] and len(built.samples) == 16
    assert {c.recording for c in train} ^ {s.source[0] for s in built.samples} == set(whole)
    for camera in train:
        np.testing.assert_array_equal(camera.tracks.xyxy, whole[camera.recording].tracks.xyxy)
        np.testing.assert_array_equal(camera.tracks.frame, whole[camera.recording].tracks.frame)
    for number, image in with_frames(built.samples):
        sample = built.samples[number]
        [(_, frame)] = open_frames(whole[sample.source[0]].video).read([sample.frame])
        assert np.abs(image - frame.astype(int)).max() < 30


def test_virat_as_downloaded(street, tmp_path):
    names = [
        "VIRAT_S_000001",
        "VIRAT_S_000002",
        "VIRAT_S_010203_09_001010_001036",
        "VIRAT_S_050000",
    ]
    (tmp_path / "annotations").mkdir()
    tracks = street.tracks
    rows = np.c_[tracks.id, np.full(len(tracks), 14), tracks.frame, tracks.xyxy[:, :2]]
    for name in names:
        file = tmp_path / f"annotations/{name}.viratdata.objects.txt"
        np.savetxt(file, rows, "%d %d %d %d %d 28 14 2")
    for name in names[:3]:
        with video_writer(tmp_path / f"videos_original/{name}.mp4", 2) as write:
            for frame in street.video:
                write(frame)
    built = build_dataset(tmp_path, tmp_path / "set", DatasetOptions("scene", 0.5))
    scenes = {sample.scene for sample in built.samples} ^ set(read_site(built.training_site).names)
    assert scenes == {"VIRAT_S_0000", "VIRAT_S_0102"}
    assert {sample.label for sample in built.samples} == {"car"}
    assert ["no video named VIRAT_S_050000" in cause for cause in built.left_out] == [True]


def test_kit_ais_as_downloaded(public_data, write_frames, tmp_path):
    for name, first in (("MunichCrossroad01", 74), ("StuttgartCrossroad01", 54)):
        frames = open_frames(public_data / f"kit/{name}/frames")
        folder = tmp_path / "kit/Training" / name
        write_frames((f for _, f in frames.read(frames.numbers)), folder, first, "MOS")
        (folder / f"{name}.xml").write_bytes(
            (public_data / f"formats/kit-ais/{name}.xml").read_bytes()
        )
    built = build_dataset(tmp_path / "kit", tmp_path / "set", DatasetOptions("scene", 0.5))
    [train] = read_site(built.training_site)
    assert not built.left_out and len(samples_of(train)) + len(built.samples) == 6 + 11


def test_the_authors_layout(street, tmp_path):
    (tmp_path / "3").mkdir()
    for name, frame in (("1", 0), ("10", 6)):
        PIL.Image.fromarray(street.video[frame]).save(tmp_path / f"3/{name}.jpg")
        savemat(tmp_path / f"3/bb_{name}.mat", {"bb": [16, 83, 44, 97]})
        savemat(tmp_path / f"3/gt_{name}.mat", {"gt": [[90, 30], [91, 290]]})
    direct = read_dataset(tmp_path)
    assert [sample.video.name for sample in direct.samples] == ["1.jpg", "10.jpg"]
    for found in (direct, build_dataset(tmp_path, tmp_path / "set")):
        sample = found.samples[1]
        assert (sample.scene, sample.box.tolist(), found.training_site) == (
            "3",
            [16, 83, 28, 14],
            None,
        )
        assert sample.truth.tolist() == [[30, 90], [290, 91]]
    (tmp_path / "3/gt_1.mat").write_text("nonsense")
    with pytest.raises(OnwardError, match=r"gt_1\.mat: expected a MATLAB file"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--split", "day"], "split by video, scene or time"),
        (["--test-share", 0], "above 0"),
        (["--least-px", 900], "no test track ends 900 px"),
    ],
)
def test_mistakes_write_nothing(cli, site_file, tmp_path, words, cause):
    result = cli("paths", "dataset", site_file, "-o", tmp_path / "set", *words)
    assert result.code == 1 and cause in result.err and not (tmp_path / "set").exists()


def test_a_damaged_manifest_and_a_strange_folder_are_refused(site_file, tmp_path):
    with pytest.raises(OnwardError, match="no VIRAT or KIT AIS data"):
        build_dataset(tmp_path, tmp_path / "set")
    build_dataset(site_file, tmp_path, ALL)
    with pytest.raises(OnwardError, match="not empty"):
        build_dataset(site_file, tmp_path, ALL)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    manifest["samples"][0]["truth"] = []
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(OnwardError, match="damaged"):
        read_dataset(tmp_path)
