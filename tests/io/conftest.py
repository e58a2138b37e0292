from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import PIL.Image
import pytest

from onward import OnwardError


def picture(number, size=(96, 48)):
    """Twelve stripes that spell `number` in binary, over a lower half that is red on the left."""
    width, height = size
    image = np.zeros((height, width, 3), np.uint8)
    image[: height // 2] = (255 * (number >> (np.arange(width) * 12 // width) & 1))[:, None]
    image[height // 2 :, : width // 2, 0] = 255
    return image


def number_in(image):
    height, width = image.shape[:2]
    stripes = image[height // 4, (2 * np.arange(12) + 1) * width // 24, 1] > 127
    return int(stripes @ 2 ** np.arange(12))


def write_clip(
    path, ticks=30, rate=25, codec="h264", options=None, muxer=None, turn=0, created=None
):
    """A clip whose nth picture shows n, at the nth of `ticks` on a clock of `rate` a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=muxer or {}) as container:
        stream = container.add_stream(
            codec, rate, {"g": "10", "bf": "2"} if options is None else options
        )
        stream.width, stream.height = 96, 48
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if turn:
            stream.set_display_rotation(turn)
        if created:
            container.metadata["creation_time"] = created
        for number, tick in enumerate(range(ticks) if isinstance(ticks, int) else ticks):
            stored = np.rot90(picture(number, (48, 96) if turn % 180 else (96, 48)), -turn // 90)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), "rgb24")
            frame.pts, frame.time_base = int(tick), 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_folder(path, numbers, pattern="{}.png"):
    """Images that each show the number in their name."""
    path.mkdir(parents=True)
    for number in numbers:
        PIL.Image.fromarray(picture(number)).save(path / pattern.format(number))
    return path


@pytest.fixture(scope="session")
def footage():
    return SimpleNamespace(
        picture=picture, number_in=number_in, clip=write_clip, folder=write_folder
    )


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def mot(write):
    """Write a MOT file with one box on each of these frames."""
    return lambda frames, name="t.txt": write(
        name, "".join(f"{frame},1,30,20,10,20,0.9,-1,-1,-1\n" for frame in frames)
    )


@pytest.fixture
def site(write):
    """Write a site file of one camera."""
    return lambda video, tracks="t.txt", keys="": write(
        "site.toml", f'[[camera]]\nname = "gate"\nvideo = "{video}"\ntracks = "{tracks}"\n{keys}\n'
    )


@pytest.fixture(scope="session")
def refusal():
    """The message, of one line, with which a call is refused."""

    def refusal(call, *args, **options):
        with pytest.raises(OnwardError) as caught:
            call(*args, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal
