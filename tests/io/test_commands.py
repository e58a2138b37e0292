"""`onward inspect` and `onward init`."""

import json
from datetime import UTC, date, datetime, time

import numpy as np
import pytest

from onward import init_site, inspect, read_site
from onward.io.images import read_image
from onward.io.recording_names import camera_names, start_in_name
from onward.report.inspection import plot_inspection


def test_inspect_a_track_file(cli, write, tmp_path):
    path = write("t.txt", "1,1,30,20,3,8,1,1,1\n2,1,90,20,3,8,1,1,1\n1,2,30,20,3,8,0,7,1\n")
    facts = json.loads(cli("inspect", path, "--json", "--plot", tmp_path / "p.png").out)
    assert (facts["format"], facts["boxes"], facts["tracks"]) == ("mot", 2, 1)
    assert facts["dropped"] == {"ignored": 1}
    assert "changed hands" in cli("inspect", path).out
    assert read_image(tmp_path / "p.png").std() > 0


@pytest.mark.filterwarnings("ignore:Glyph")
def test_inspect_reports_every_cameras_fault(cli, footage, write, mot, tmp_path):
    footage.clip(tmp_path / "v.mp4")
    mot([1, 2, 30], "good.txt"), mot([99], "long.txt"), write("empty.txt", "")
    camera = '[[camera]]\nname = "{0}\\u001b"\nvideo = "v.mp4"\ntracks = "{0}.txt"\nstart = {1}\n'
    text = camera.format("empty", 0) + camera.format("long", 0) + camera.format("good", 500)
    result = cli("inspect", write("site", text), "--plot", tmp_path / "p.png")
    assert result.code == 1
    assert "the file is empty" in result.err and "reach frame 99" in result.err
    assert "96×48, 30 frames, 25 fps" in result.out and "3 boxes in 1 tracks" in result.out
    assert "check its start" in result.out
    assert "\x1b" not in result.out


def test_the_plot_lays_boxes_on_their_own_frames(footage, write, site, tmp_path):
    footage.clip(tmp_path / "v.mp4")
    write("t.txt", "frame,id,left,top,w,h,label\n0,1,0,5,9,9,$\\x$\n20,1,20,5,9,9,$\\x$\n")
    figure = plot_inspection(inspect(site("v.mp4", keys="zones = {a = [[0,0],[9,0],[9,9]]}")))
    figure.savefig(tmp_path / "p.png")
    for axes, frame in zip(figure.axes[1:], (0, 20), strict=True):
        assert footage.number_in(np.asarray(axes.images[0].get_array())) == frame
        assert axes.patches[0].get_xy() == (frame, 5)


def test_the_plot_cannot_replace_a_frame(cli, footage, mot, site, tmp_path):
    frame = footage.folder(tmp_path / "f", [1, 2]) / "1.png"
    mot([1])
    assert "is an input" in cli("inspect", site("f", keys="fps = 2"), "--plot", frame).err
    assert footage.number_in(read_image(frame)) == 1


EIGHT = datetime(2026, 5, 17, 8)


@pytest.mark.parametrize(
    ("name", "camera", "start"),
    [
        ("gate_2026-05-17_08-00-00", "gate", EIGHT),
        ("gate 2026-05-17 08.00.00", "gate", EIGHT),
        ("D01_20260517080000_20260517090000", "D01", EIGHT),
        ("cam2_20260517_08", "cam2", EIGHT),
        ("20260517T080000Z-yard", "yard", EIGHT.replace(tzinfo=UTC)),
        ("videos/gate/2026/05/17/08", "gate", EIGHT),
        ("2026-05-17/gate_08h00", "gate", EIGHT),
        ("2026-05-17/gate_2026-05-17_0800", "gate", EIGHT),
        ("2026-05-17.08-00-00.08-05-00.admin.G329", "admin.G329", EIGHT),
        ("gate-1779004800", "gate", EIGHT.replace(tzinfo=UTC)),
        ("gate_08-30-00", "gate", time(8, 30)),
        ("gate_2026-05-17", "gate", date(2026, 5, 17)),
        ("VIRAT_S_010204_05_000856_000890", "VIRAT_S_010204_05_000856_000890", None),
        ("MOT17-02/img1", "MOT17-02", None),
    ],
)
def test_what_a_name_says(name, camera, start):
    assert (camera_names(name)[-1], start_in_name(name)) == (camera, start)


def test_init_with_hourly_recordings(cli, footage, mot, write, tmp_path):
    for name in ("gate_20260517_080000", "gate_20260517_090000", "yard_20260517_083000"):
        footage.clip(tmp_path / f"videos/{name}.mp4")
        mot([1, 30], f"tracks/{name}.txt")
    footage.clip(tmp_path / "videos/lonely.mp4")
    write("videos/broken.mp4", "junk")
    result = cli("init", tmp_path)
    assert "lonely.mp4" in result.err and "broken.mp4" in result.err
    found = read_site(tmp_path / "site.toml")
    assert [(c.name, found.clock.text(c.start)[11:16]) for c in found] == [
        ("gate", "08:00"),
        ("gate", "09:00"),
        ("yard", "08:30"),
    ]
    assert "--force" in cli("init", tmp_path).err


def test_init_takes_starts_from_metadata(footage, mot, tmp_path):
    for name, hour in (("a", 8), ("b", 9)):
        footage.clip(tmp_path / f"{name}.mp4", created=f"2026-05-17T0{hour}:00:00Z")
        mot([1], f"{name}_bytetrack.txt")
    a, b = read_site(init_site(tmp_path, tmp_path / "elsewhere/s.toml").path)
    assert (a.name, a.start, b.start - a.start) == (
        "a",
        EIGHT.replace(tzinfo=UTC).timestamp(),
        3600,
    )


def test_init_knows_the_usual_layouts(footage, mot, write, tmp_path):
    footage.folder(tmp_path / "MOT17-02/img1", [1, 2])
    mot([1], "MOT17-02/gt/gt.txt"), write("MOT17-02/det/det.txt", "1,-1,30,20,5,5\n")
    write("MOT17-02/seqinfo.ini", "[Sequence]\nframeRate=30\n")
    for name in ("door", "north/cam1", "south/cam1", "c041/vdo", "c042/vdo", "VIRAT_S_01"):
        footage.clip(tmp_path / f"{name}.mp4")
    write("runs/track/labels/door_29.txt", "0 0.5 0.5 0.2 0.2 1\n")
    mot([1], "north/cam1.txt"), mot([1], "south/cam1.txt")
    write("track1.txt", "41 5 0 6 3 12 20 -1 -1\n42 7 0 6 3 12 20 -1 -1\n")
    write("VIRAT_S_01.viratdata.objects.txt", "3 1 0 4 3 6 9 1\n")
    draft = init_site(tmp_path)
    assert {c["name"]: c["tracks"].as_posix() for c in draft.cameras} == {
        "MOT17-02": "MOT17-02/gt/gt.txt",
        "door": "runs/track/labels",
        "north-cam1": "north/cam1.txt",
        "south-cam1": "south/cam1.txt",
        "c041": "track1.txt",
        "c042": "track1.txt",
        "VIRAT_S_01": "VIRAT_S_01.viratdata.objects.txt",
    }
    assert [len(camera.tracks) for camera in read_site(draft.path)] == [1] * 7


def test_init_does_not_pair_strangers(footage, mot, refusal, tmp_path):
    footage.clip(tmp_path / "cam1.mp4")
    mot([1], "cam10.txt"), mot([1], "cam1_2.txt")
    assert "found no video with a track file" in refusal(init_site, tmp_path)
