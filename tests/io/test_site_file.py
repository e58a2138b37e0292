"""Site files, and the agreement of tracks with their footage."""

import numpy as np
import pytest

from onward import read_site
from onward.io.frames import open_frames
from onward.io.site_file import read_camera
from onward.io.writers import write_site

SQUARE = [[0, 0], [50, 0], [50, 50], [0, 50]]
CAMERA = '[[camera]]\nname = "{}"\nvideo = "v.mp4"\ntracks = "{}"\n{}\n'.format


@pytest.fixture
def shown(footage):
    """The number that the picture under each box shows."""

    def shown(path):
        [camera] = read_site(path)
        return [
            footage.number_in(i) for _, i in open_frames(camera.video).read(camera.tracks.frame)
        ]

    return shown


@pytest.fixture
def gate(footage, tmp_path, mot):
    footage.clip(tmp_path / "v.mp4", rate=7)
    mot([1, 2, 30])


def test_a_video_states_its_rate(gate, site, shown, tmp_path):
    [camera] = found = read_site(site("v.mp4", keys="start = 10"))
    assert (camera.recording, camera.fps, camera.seconds(np.array(14))) == ("t", 7, 12)
    assert not found.clock.dated
    assert shown(site("v.mp4")) == [0, 1, 29]
    assert read_camera("", tmp_path / "v.mp4", tmp_path / "t.txt").fps == 7


def test_a_variable_rate_gives_each_frames_own_time(footage, tmp_path, mot, site):
    footage.clip(tmp_path / "v.mp4", [0, 1, 2, 3, 4, 14, 15, 30], rate=10)
    mot([1, 8])
    for keys, expected in (("", [1.4, 3]), ("fps = 10", [1.4, 3]), ("fps = 1", [5, 7])):
        [camera] = read_site(site("v.mp4", keys=keys))
        np.testing.assert_allclose(camera.seconds(np.array([5, 7])), expected)


def test_dropped_frames_are_numbered_to_fit_the_tracks(footage, tmp_path, mot, site, shown, caplog):
    footage.clip(tmp_path / "v.avi", [0, 1, 2, 5, 6, 7, 8], codec="mjpeg", options={})
    mot([3, 6])
    assert shown(site("v.avi")) == [2, 5]
    assert 'numbering = "slots"' in caplog.text
    assert shown(site("v.avi", keys='numbering = "slots"')) == [2, 3]
    mot([3, 4, 6, 9])
    assert shown(site("v.avi")) == [2, 3, 6]
    assert read_site(site("v.avi")).cameras[0].tracks.dropped == {"on a frame with no picture": 1}


@pytest.mark.parametrize(
    ("names", "frames", "keys", "expected"),
    [
        ([1, 2, 3], [1, 3], "", [1, 3]),
        ([0, 1, 2], [1, 3], "", [0, 2]),
        ([1, 2, 3], [0, 2], "", [1, 3]),
        ([1, 2, 3], [2, 3], "first_frame = 0", [2, 3]),
        ([1, 2, 5, 10], [2, 3, 5, 10], "", [2, 5, 10]),
        ([1, 2, 5, 10], [2, 3, 4], "", None),
        ([1, 2, 5, 10], [2, 3, 4], 'numbering = "order"', [2, 5, 10]),
        ([1, 2, 5, 10], [2, 3, 4], "first_image = 1", [2]),
        ([74, 75, 76], [1, 3], "", [74, 76]),
        ([74, 75, 76], [73, 75, 76], "", [75, 76]),
        ([2, 3, 4, 5], [2, 3], "", None),
        ([2, 3, 4, 5], [1, 2, 5], "", [2, 5]),
    ],
)
def test_boxes_land_on_a_folders_right_images(
    footage, tmp_path, mot, site, shown, refusal, names, frames, keys, expected
):
    footage.folder(tmp_path / "f", names)
    mot(frames)
    path = site("f", keys=f"fps = 2\n{keys}")
    if expected:
        assert shown(path) == expected
    else:
        assert 'numbering = "order"' in refusal(read_site, path)


def test_kit_frames_go_by_file_name_and_utc(footage, tmp_path, write, site, shown):
    footage.folder(tmp_path / "f", range(72, 77), "MOS{}.png")
    frames = "".join(
        f'<frame number="{n}" file="C:\\T\\MOS{74 + n}.jpg" utc="2011-Jul-07 12:46:{time}">'
        '<objectlist><object id="1"><box xc="9" yc="9" w="4" h="4"/></object></objectlist></frame>'
        for n, time in enumerate(["23.5", "24", "25.5"])
    )
    write("t.txt", f"<dataset>{frames}</dataset>")
    assert shown(site("f")) == [74, 75, 76]
    [camera] = read_site(site("f"))
    assert np.diff(camera.seconds(camera.tracks.frame)).tolist() == [0.5, 1.5]


def test_ultralytics_on_a_strided_video_and_on_images(
    gate, footage, tmp_path, write, site, shown, refusal
):
    for name in ("a/v_1", "a/v_10", "a/other_3", "b/img7", "b/img9"):
        write(f"{name}.txt", "0 0.5 0.5 0.2 0.2 1\n")
    assert "vid_stride" in refusal(read_site, site("v.mp4", "a"))
    assert shown(site("v.mp4", "a", "vid_stride = 3")) == [2, 29]
    footage.folder(tmp_path / "f", range(5, 10), "img{}.png")
    assert shown(site("f", "b", "fps = 2")) == [7, 9]


def test_a_table_that_ends_on_the_videos_length_counts_from_1(gate, write, site, shown):
    write("t.csv", "frame,id,left,top,w,h\n1,1,5,5,9,9\n30,1,5,5,9,9\n")
    assert shown(site("v.mp4", "t.csv")) == [0, 29]


def test_tracks_longer_than_their_video_are_caught(gate, mot, site, refusal):
    mot([1, 31])
    assert "reach frame 31" in refusal(read_site, site("v.mp4"))


@pytest.mark.parametrize("scale", [0.5, 1, 1.5])
def test_tracks_of_another_resolution_are_caught(gate, write, site, refusal, scale):
    corners = np.random.default_rng(0).uniform((-3, -3), (89, 41), (200, 2))
    corners[0] = (120, 20) if scale == 1 else (88, 40)
    boxes = np.c_[corners, np.full((200, 2), 8)] * scale
    write("t.txt", "".join(f"1,{n},{','.join(map(str, box))}\n" for n, box in enumerate(boxes)))
    if scale != 1:
        assert "tracks_size" in refusal(read_site, site("v.mp4"))
    keys = f"tracks_size = [{96 * scale}, {48 * scale}]" if scale != 1 else ""
    [camera] = read_site(site("v.mp4", keys=keys))
    np.testing.assert_allclose(camera.tracks.xyxy[:, :2], corners)


def test_a_site_as_people_type_it(footage, tmp_path, mot, write):
    footage.clip(tmp_path / "vide\u0301os/porte nord.mp4")
    mot([1])
    text = (
        "\ufeff[[Camera]]\r\nName = 1\r\nVIDEO = 'vidéos\\porte nord.mp4'\r\ntracks = 't.txt'\r\n"
    )
    found = read_site(write("s.toml", f'{text}FPS = "29,97"\r\nstart = "17.05.2026 08:30"\r\n'))
    [camera] = found
    assert (camera.name, camera.fps) == ("1", 29.97)
    assert found.clock.text(camera.start) == "2026-05-17T08:30:00.000"


def test_zones_of_time_and_place(gate, tmp_path, mot):
    mot([1], "b/t.txt")
    first = {"name": "a", "video": "v.mp4", "tracks": "t.txt", "start": "2026-05-17T10:00+02:00"}
    second = first | {"tracks": "b/t.txt", "start": "2026-05-17T09:00:00Z", "ignore": [SQUARE]}
    write_site(tmp_path / "s.toml", [first | {"zones": {"way in": np.array(SQUARE)}}, second])
    a, b = found = read_site(tmp_path / "s.toml")
    assert found.clock.text(b.start) == "2026-05-17T11:00:00.000+02:00"
    assert (a.recording, b.recording, b.start - a.start) == ("t.txt", "b/t.txt", 3600)
    assert b.zones["way in"].tolist() == SQUARE
    assert a.tracks.dropped == {"in an ignored region": 3}


def test_one_file_serves_several_cameras(gate, write):
    write("all.txt", "41 5 0 6 3 12 20 -1 -1\n42 7 0 6 3 12 20 -1 -1\n")
    text = CAMERA("c041", "all.txt", "") + CAMERA("yard", "all.txt", "camera_id = 42")
    assert [c.tracks.ids.tolist() for c in read_site(write("s.toml", text))] == [[5], [7]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CAMERA("a", "t.txt", "fsp = 3"), "unknown key 'fsp'; did you mean 'fps'?"),
        (CAMERA("a", "t.txt", 'format = "virrat"'), "did you mean 'virat'?"),
        (CAMERA("a", "t.txt", "fps = 0"), "fps: expected a number above 0"),
        (CAMERA("a", "t.txt", "fps = nan"), "fps: expected"),
        (CAMERA("a", "t.txt", "start = nan"), "start: expected"),
        (CAMERA("a", "t.txt", 'start = "01/02/2026 08:00"'), "day or month first"),
        (CAMERA("a", "t.txt", "ignore = [[1, 2], [3, 4]]"), "a polygon is"),
        (CAMERA("a", "absent.txt", ""), "absent.txt: can't read"),
        (CAMERA("a", "rtsp://camera.invalid/1", ""), "not a local path"),
        (CAMERA("a", "t.txt", "").replace("v.mp4", "concat:v.mp4"), "can't read"),
        (CAMERA("a", "C:\\Users\\t.txt", ""), "single quotes"),
        (CAMERA("a", "t.txt", "") * 2, "needs its own start"),
        (CAMERA("a", "t.txt", "") + CAMERA("A", "t.txt", ""), "letter case"),
        (CAMERA("a", "t.txt", "") + CAMERA("b", "t.txt", "start = 2026-05-17"), "one clock"),
        (
            CAMERA("a", "t.txt", "start = 2026-05-17 08:00:00")
            + CAMERA("b", "t.txt", "start = 2026-05-17 08:00:00Z"),
            "a zone",
        ),
        ('[[cameras]]\nname = "a"', "did you mean '[[camera]]'?"),
        ('[[camera]]\nname = "a"', "add video"),
        ("# nothing", "needs a [[camera]]"),
        ("a = " + "[" * 5000, "not a valid TOML"),
    ],
    ids=lambda value: value[-25:],
)
def test_mistakes_in_a_site_file(gate, write, refusal, text, message):
    assert message in refusal(read_site, write("s.toml", text))


def test_a_folder_needs_a_rate_from_somewhere(footage, tmp_path, mot, write, site, refusal):
    footage.folder(tmp_path / "seq/img1", [1, 2])
    mot([1])
    assert "set fps" in refusal(read_site, site("seq/img1"))
    write("seq/seqinfo.ini", "[Sequence]\nframeRate=14\n")
    assert read_site(site("seq/img1")).cameras[0].fps == 14
