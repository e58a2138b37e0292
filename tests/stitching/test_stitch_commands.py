import json
from dataclasses import replace

import numpy as np
import PIL.Image
import polars as pl
import pytest

from onward import Camera, Site, Tracks, read_tracks, stitch
from onward.evaluation.stitching import evaluate_stitching
from onward.io.frames import Frames
from onward.io.writers import write_mot, write_site
from onward.stitching.crops import chosen_rows

EAST = [[70, 0], [100, 0], [100, 60], [70, 60]]
WEST = [[0, 0], [30, 0], [30, 60], [0, 60]]


@pytest.fixture(scope="module")
def folder(painted, tmp_path_factory):
    """The painted site as files: with stills, and as a table of crops."""
    folder, (site, true) = tmp_path_factory.mktemp("site"), painted
    cameras, crops = [], []
    for camera, zones in zip(site, ({"gate": WEST}, {"door": EAST}), strict=True):
        name = camera.name
        PIL.Image.fromarray(camera.video[0]).save(folder / f"{name}.png")
        write_mot(folder / f"{name}.txt", camera.tracks)
        files = {"video": f"{name}.png", "tracks": f"{name}.txt"}
        cameras.append(
            {"name": name, **files, "fps": 4, "start": "2024-05-01T08:00:00", "zones": zones}
        )
        for track in camera.tracks:
            frame, image = track.frame[4], f"{name}{track.id}.png"
            PIL.Image.fromarray(camera.video[frame]).crop(tuple(track.xyxy[4])).save(folder / image)
            crops.append((name, track.id, frame / 4, image))
    write_site(folder / "site.toml", cameras)
    table = pl.DataFrame(crops, ["camera", "track", "time", "image"], orient="row")
    table.write_csv(folder / "sightings.csv")
    table.select("camera", "track", identity=true).write_csv(folder / "truth.csv")
    return folder


def test_a_site_gives_every_output(cli, folder, painted, tmp_path):
    run = cli(
        "stitch", folder / "site.toml", "-o", tmp_path, "--truth", folder / "truth.csv", "--json"
    )
    summary = json.loads(run.out)
    assert (summary["identities"], summary["idf1"], summary["idf1_unstitched"]) == (14, 1, 0.5)
    identities = pl.read_csv(tmp_path / "identities.csv")
    assert identities.columns[:4] == ["camera", "track", "identity", "recording"]
    assert identities["start"].str.starts_with("2024-05-01T08:0").all()
    links = pl.read_csv(tmp_path / "links.csv")
    assert links["seconds"].to_list() == [1.25] * 14
    assert links["probability"].min() > 0.5
    assert pl.read_csv(tmp_path / "journeys.csv")["cameras"].to_list() == ["a > b"] * 14
    trips = pl.read_csv(tmp_path / "origin_destination.csv")
    assert trips.select("origin", "destination", "journeys", "seconds_50").rows() == [
        ("a: entry 1", "b: exit 1", 14, 4.75),
        ("gate", "door", 14, 4.75),
    ]
    assert pl.read_csv(tmp_path / "counts.csv")["objects"].to_list() == [14] * 5
    exported = read_tracks(tmp_path / pl.read_csv(tmp_path / "recordings.csv")["mot"][1])
    assert exported.ids.tolist() == list(range(1, 15))
    assert sorted(exported.frame) == sorted(painted[0].cameras[1].tracks.frame)
    tracks = painted[0].cameras[0].tracks
    first, top = tracks.frame.min() + 1, int(tracks.xyxy[tracks.frame.argmin(), 1])
    assert (tmp_path / "aicity.txt").read_text().splitlines()[
        0
    ] == f"1 1 {first} 2 {top} 10 16 -1 -1"

    model = tmp_path / "network.safetensors"
    run = cli(
        "next",
        folder / "a.png",
        "--box",
        "38,22,10,16",
        "--camera",
        "a",
        "--model",
        model,
        "--json",
    )
    arrival = json.loads(run.out)["arrivals"][0]
    assert (arrival["camera"], arrival["seconds"][1]) == ("b", pytest.approx(2.25, abs=0.3))
    run = cli("stitch", folder / "site.toml", "-o", tmp_path, "--model", model)
    assert (run.code, "this is an input" in run.err) == (1, True)


def test_a_table_of_sightings_with_a_known_non_match(cli, folder, tmp_path):
    pair = pl.read_csv(folder / "truth.csv").filter(identity=0)["track"]
    (tmp_path / "known.csv").write_text(
        f"camera_a,track_a,camera_b,track_b,same\na,{pair[0]},b,{pair[1]},0\n"
    )
    run = cli(
        "stitch",
        folder / "sightings.csv",
        "-o",
        tmp_path / "out",
        "--known",
        tmp_path / "known.csv",
    )
    assert "28 tracks make 15 journeys" in run.out
    assert "a (view) > b (view): 13 in 3.0 s" in run.out


def test_truth_may_be_boxes_with_global_ids(painted):
    site, true = painted
    blind = Site([replace(camera, video=camera.video[0]) for camera in site])
    real = [
        replace(c, tracks=Tracks(c.tracks.frame, ids[c.tracks.id - 1], c.tracks.xyxy)[::2])
        for c, ids in zip(blind, np.split(true, 2), strict=True)
    ]
    scores = evaluate_stitching(stitch(blind), Site(real)).boxes
    assert (scores.idp, scores.idr) == (0.5, 1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--max-gap", "0"], "above 0"),
        (["--interval", "0"], "interval"),
        (["--adapt"], "needs a model"),
        (["--truth", "absent.csv"], "absent.csv"),
    ],
)
def test_a_mistake_gives_one_line_and_no_output(cli, folder, tmp_path, words, cause):
    run = cli("stitch", folder / "site.toml", "-o", tmp_path / "out", *words)
    assert (run.code, run.err.count("\n"), cause in run.err) == (1, 1, True)
    assert not (tmp_path / "out").exists()


def test_crops_come_from_keyframes_where_those_are_as_clear():
    numbers = np.arange(300)
    tracks = Tracks(numbers, 0 * numbers, [20, 20, 40, 60] + numbers[:, None] * [1, 0, 1, 0])
    frames = Frames("clip", (400, 100), list, numbers, keyframes=numbers[7::50])
    [rows] = chosen_rows(Camera("gate", "clip", tracks, 25), frames)
    assert rows.tolist() == [7, 57, 107, 157, 207, 257]
