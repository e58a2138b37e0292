"""Frames come back under the right numbers, the right way up."""

import os
from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onward.core.site import Footage
from onward.io import images
from onward.io.frames import open_frames
from onward.io.images import image_size, read_image
from onward.io.video_writer import video_writer

UNEVEN = np.cumsum([0, *np.random.default_rng(0).integers(1, 5, 119)])
DROPPED = [tick for tick in range(125) if tick not in (20, 21, 50, 51, 52)]
CLIPS = {
    "steady.mp4": {},
    "late.mp4": {"ticks": range(70, 190)},
    "trimmed.mp4": {"ticks": range(-13, 120)},
    "uneven.mp4": {"ticks": UNEVEN},
    "uneven.mkv": {"ticks": UNEVEN},
    "ntsc.mkv": {"rate": Fraction(30000, 1001)},
    "fragments.mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "open-gop.mp4": {"options": {"x264-params": "keyint=12:open-gop=1:bframes=3:b-adapt=0"}},
    "refresh.mp4": {"options": {"x264-params": "keyint=12:intra-refresh=1"}},
    "hevc.mp4": {"codec": "hevc", "options": {"x265-params": "keyint=12:log-level=none"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "10", "deadline": "realtime"}},
    "dropped.avi": {"ticks": DROPPED, "codec": "mjpeg", "options": {}},
    "reordered.avi": {"codec": "mpeg4"},
    "h264.avi": {},
    "stream.ts": {},
    "bare.h264": {},
}


@pytest.fixture(scope="module")
def clips(footage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return {name: footage.clip(folder / name, **{"ticks": 120} | o) for name, o in CLIPS.items()}


@pytest.mark.parametrize("name", CLIPS)
@settings(max_examples=12)
@given(wanted=st.lists(st.integers(0, 119), max_size=8))
def test_any_frames_show_their_own_numbers(clips, footage, name, wanted):
    hidden = 13 if name == "trimmed.mp4" else 0
    shown = [(n, footage.number_in(i) - hidden) for n, i in open_frames(clips[name]).read(wanted)]
    assert shown == [(n, n) for n in sorted(set(wanted))]


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("name", CLIPS)
def test_pixels_equal_those_of_plain_decoding(clips, name, threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    with av.open(str(clips[name])) as container:
        plain = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    frames = open_frames(clips[name])
    assert frames.count == len(plain) == 120
    for step in (1, 7, 29):
        assert all(np.array_equal(i, plain[n]) for n, i in frames.read(range(0, 120, step)))


def test_rates_and_times(clips):
    for name in ("steady.mp4", "late.mp4", "trimmed.mp4", "stream.ts", "reordered.avi", "h264.avi"):
        assert (open_frames(clips[name]).fps, open_frames(clips[name]).times) == (25, None)
    ntsc = open_frames(clips["ntsc.mkv"])
    assert (ntsc.fps, ntsc.times) == (30000 / 1001, None)
    assert open_frames(clips["bare.h264"]).fps is None
    for name in ("uneven.mp4", "uneven.mkv"):
        np.testing.assert_allclose(open_frames(clips[name]).times, UNEVEN / 25, atol=1e-3)


def test_dropped_frames_can_keep_their_slots(clips, footage):
    frames = open_frames(Footage(clips["dropped.avi"], numbering="slots"))
    assert frames.numbers.tolist() == DROPPED
    assert [footage.number_in(i) for _, i in frames.read([19, 20, 22, 124])] == [19, 19, 20, 119]


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_turned_video_is_upright(footage, tmp_path, turn):
    path = footage.clip(tmp_path / "a.mp4", turn=turn)
    frames = open_frames(path)
    [(_, image)] = frames.read([21])
    assert np.abs(image - footage.picture(21, frames.size_wh).astype(int)).mean() < 12
    assert open_frames(Footage(path, rotate=False)).size_wh == (96, 48)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"muxer": {"movflags": "faststart"}}),
        ("a.mkv", {}),
        ("a.avi", {"codec": "mjpeg", "options": {}}),
    ],
)
@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
def test_a_cut_off_video_is_refused(footage, tmp_path, refusal, name, options, kept):
    path = footage.clip(tmp_path / name, 200, **options)
    os.truncate(path, int(kept * path.stat().st_size))
    message = refusal(open_frames, path)
    assert message.startswith(str(path))
    assert ("cut" if kept else "empty") in message


@pytest.mark.parametrize("threads", ["1", "3"])
def test_damage_is_refused_where_it_shows(footage, tmp_path, refusal, monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    path = footage.clip(tmp_path / "a.mp4", 60, options={"x264-params": "keyint=20:scenecut=0"})
    with av.open(str(path)) as container:
        key = [(p.pos, p.size) for p in container.demux(video=0) if p.is_keyframe][1]
    with path.open("r+b") as file:
        file.seek(key[0] + key[1] // 4)
        file.write(bytes(key[1] // 2))
    frames = open_frames(path)
    assert "damaged" in refusal(list, frames.read([25]))
    assert [footage.number_in(image) for _, image in frames.read([5, 55])] == [5, 55]


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_is_not_followed(footage, write, refusal, tmp_path, playlist, name):
    footage.clip(tmp_path / "real.mp4")
    assert "not a video" in refusal(open_frames, write(name, playlist))


def test_a_pipe_is_refused_without_waiting(tmp_path, refusal):
    os.mkfifo(tmp_path / "a.mp4")
    assert "a pipe" in refusal(open_frames, tmp_path / "a.mp4")


def test_a_written_video_reads_back(footage, tmp_path):
    with video_writer(tmp_path / "a:b.mp4", 30000 / 1001) as append:
        for number in range(9):
            append(footage.picture(number, (97, 49)))
    frames = open_frames(tmp_path / "a:b.mp4")
    assert (frames.fps, frames.size_wh) == (30000 / 1001, (98, 50))
    assert [footage.number_in(image) for _, image in frames.read(range(9))] == [*range(9)]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_exif_orientation(footage, tmp_path, suffix, orientation, turns):
    upright, exif, path = footage.picture(1234), PIL.Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    PIL.Image.fromarray(np.rot90(upright, turns)).save(path, exif=exif, quality=95)
    assert image_size(path) == (96, 48)
    assert np.abs(read_image(path) - upright.astype(int)).mean() < 8


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (77, np.uint8, [77, 77, 77]),
        (77 * 257, np.uint16, [77, 77, 77]),
        ([77, 128], np.uint8, [77, 77, 77]),
        ([1, 2, 3, 128], np.uint8, [1, 2, 3]),
        (True, bool, [255, 255, 255]),
    ],
)
def test_grey_deep_and_alpha_images(tmp_path, value, dtype, expected):
    PIL.Image.fromarray(np.full((4, 5, *np.shape(value)), value, dtype)).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), np.full((4, 5, 3), expected))


def test_bad_images(footage, write, refusal, tmp_path, monkeypatch):
    whole = footage.folder(tmp_path / "f", [1234], "{}.jpg") / "1234.jpg"
    assert "cut off" in refusal(read_image, write("cut.jpg", whole.read_bytes()[:-200]))
    assert "not a JPEG" in refusal(read_image, write("a.jpg", "%!PS-Adobe-3.0 EPSF-3.0\n"))
    assert "over the limit" in refusal(read_image, write("a.ppm", "P6 13000 13000 255 "))
    assert "over the limit" in refusal(read_image, write("b.ppm", "P6 90000 90000 255 "))
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    assert "over the limit" in refusal(open_frames, footage.clip(tmp_path / "a.mp4"))


@pytest.mark.parametrize(
    ("names", "pattern", "numbers"),
    [
        (range(1, 12), "{}.png", range(11)),
        (range(3), "cam2_{:04}.PNG", range(3)),
        ([1, 2, 5, 10], "{}_cam7.png", [0, 1, 4, 9]),
        (range(98, 102), "MOS{}.png", range(4)),
    ],
)
def test_a_folder_is_in_numeric_order(footage, tmp_path, names, pattern, numbers):
    folder = footage.folder(tmp_path / "f", names, pattern)
    (folder / "._1.png").write_text("a resource fork")
    frames = open_frames(folder)
    assert frames.numbers.tolist() == list(numbers)
    assert [footage.number_in(image) for _, image in frames.read(numbers)] == list(names)


def test_a_folder_with_strays_is_refused(footage, tmp_path, refusal):
    folder = footage.folder(tmp_path / "f", range(4), "frame{}.png")
    assert "no frame 4" in refusal(list, open_frames(folder).read([4]))
    PIL.Image.new("RGB", (8, 8)).save(folder / "frame4.png")
    assert "8×8" in refusal(list, open_frames(folder).read([4]))
    (folder / "frame4.png").rename(folder / "background.png")
    assert "background.png" in refusal(open_frames, folder)
    (folder / "background.png").rename(folder / "frame03.jpg")
    assert "same frame number" in refusal(open_frames, folder)


def test_arrays_stills_and_lazy_sequences(footage):
    class Lazy:
        asked = ()

        def __len__(self):
            return 1000

        def __getitem__(self, number):
            self.asked += (number,)
            return footage.picture(number)

    lazy = Lazy()
    assert [footage.number_in(image) for _, image in open_frames(lazy).read([9, 4])] == [4, 9]
    assert lazy.asked == (0, 4, 9)
    still = open_frames(footage.picture(7))
    assert still.still
    assert [(n, footage.number_in(i)) for n, i in still.read([500, 2])] == [(2, 7), (500, 7)]
