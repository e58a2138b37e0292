"""Inputs for timing, made from a seed: a two-camera site in 1080p H.264, and pairs of crops."""

from pathlib import Path

import av
import cv2
import numpy as np

from onward import Tracks
from onward.io.writers import write_mot, write_site

WIDTH, HEIGHT, FPS = 1920, 1080, 25
CLIP_S, EVERY_S, CROSSING_S, TRAVEL_S = 180, 5, (8, 16), 25
CAMERAS = ("west", "east")
ENCODINGS = {
    # As network cameras are usually set: 4 Mbit/s, a keyframe every 2 s, and no B-frames.
    "camera": {"preset": "veryfast", "b": "4M", "g": "50", "bf": "0"},
    # The hard case: so little changes that decoding is quick, and keyframes are 10 s apart.
    "clean": {"preset": "veryfast", "crf": "23", "g": "250", "bf": "0"},
}


def figure(seed, view=0):
    """A (192, 72, 3) patchwork whose colours are its own, under each view's light."""
    patches = np.random.default_rng([seed, 1]).uniform(20, 220, (6, 2, 3))
    grain = np.random.default_rng([seed, 2 + view]).normal(0, 8, (48, 18, 3))
    picture = cv2.resize(patches, (72, 192), interpolation=cv2.INTER_NEAREST) * (1 + view / 10)
    return (picture + cv2.resize(grain, (72, 192))).clip(0, 255).astype(np.uint8)


def crossings(view):
    """Rows of frame, object, left and top. Frames past the clip's end show at its start."""
    rng, rows = np.random.default_rng(7), []
    for number in range(CLIP_S // EVERY_S):
        start = (number + rng.random()) * EVERY_S + view * (TRAVEL_S + rng.normal(0, 2))
        along = np.linspace(0, 1, round(FPS * rng.uniform(*CROSSING_S)))
        top = 200 + 150 * rng.integers(4) + 120 * np.sin(3 * along + view)
        frames = round(start * FPS) + np.arange(len(along))
        rows.append(np.c_[frames, 0 * along + number, along * (WIDTH - 72), top])
    return np.concatenate(rows).astype(int)


def film(file, view, encoding):
    rng, rows = np.random.default_rng(view), crossings(view)
    octaves = (rng.normal(0, 14, (HEIGHT // k, WIDTH // k, 3)) for k in (4, 20, 120))
    ground = 120 + sum(cv2.resize(octave, (WIDTH, HEIGHT)) for octave in octaves)
    noise = 3 if encoding == "camera" else 0
    grounds = [(ground + rng.normal(0, noise, (HEIGHT, WIDTH, 1))).clip(0, 255) for _ in range(7)]
    grounds = [picture.astype(np.uint8) for picture in grounds]
    figures = [figure(number, view) for number in range(rows[:, 1].max() + 1)]
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("h264", FPS, ENCODINGS[encoding], width=WIDTH, height=HEIGHT)
        stream.codec_context.thread_type = "FRAME"
        for frame in range(CLIP_S * FPS):
            picture = grounds[frame % len(grounds)].copy()
            for _, number, left, top in rows[rows[:, 0] % (CLIP_S * FPS) == frame]:
                picture[top : top + 192, left : left + 72] = figures[number]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def repeat(clip, file, loops):
    """Copy the clip's packets end to end, which spares encoding an hour."""
    with av.open(file, "w") as container:
        stream = None
        for loop in range(loops):
            with av.open(clip) as source:
                stream = stream or container.add_stream_from_template(source.streams.video[0])
                for packet in filter(lambda packet: packet.size, source.demux(video=0)):
                    packet.pts = packet.dts = packet.pts + int(loop * CLIP_S / packet.time_base)
                    packet.stream = stream
                    container.mux(packet)


def site(root: Path, encoding: str, minutes: int) -> Path:
    """A folder with site.toml and `minutes` of footage in all: a multiple of 6. Made once."""
    folder, loops = root / f"{encoding}-{minutes}", 60 * minutes // CLIP_S // len(CAMERAS)
    if (folder / "site.toml").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    rng, length = np.random.default_rng(0), CLIP_S * FPS
    for view, name in enumerate(CAMERAS):
        if not (clip := root / f"{encoding}-{name}.mp4").exists():
            film(clip.with_suffix(".part"), view, encoding)
            clip.with_suffix(".part").rename(clip)
        repeat(clip, folder / f"{name}.mp4", loops)
        shifts = ([loop * length, (loop + 1) * 100, 0, 0] for loop in range(-1, loops))
        rows = np.concatenate([crossings(view) + shift for shift in shifts])
        rows = rows[(rows[:, 0] >= 0) & (rows[:, 0] < loops * length)]
        # Boxes shake, so no crop repeats and the feature cache is no help.
        xyxy = np.c_[rows[:, 2:], rows[:, 2:] + (72, 192)] + rng.normal(0, 3, (len(rows), 4))
        write_mot(folder / f"{name}.txt", Tracks(rows[:, 0], rows[:, 1] + 1, xyxy))
    with av.open(folder / "west.mp4") as container:
        next(container.decode(video=0)).to_image().save(folder / "frame.jpg")
    cameras = [{"name": n, "video": f"{n}.mp4", "tracks": f"{n}.txt"} for n in CAMERAS]
    write_site(folder / "site.toml", cameras)
    return folder


def pairs(folder: Path, count: int) -> None:
    """Folders a and b of `count` crops with matching names."""
    for view, side in enumerate("ab"):
        (folder / side).mkdir(exist_ok=True)
        for number in range(count):
            cv2.imwrite(str(folder / side / f"{number}.jpg"), figure(1000 + number, view))
