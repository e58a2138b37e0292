"""Writing a video one frame at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

import av
import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import FilePath, Image
from onward.io.output import atomic


@contextmanager
def video_writer(path: FilePath, fps: float, crf: int = 20) -> Iterator[Callable[[Image], None]]:
    """Give a function that appends an RGB frame to an H.264 video, which appears when whole.

    A lower `crf` is sharper and larger. H.264 needs even sides, so an odd one gains a pixel.
    """
    with atomic(path) as scratch:
        try:
            with av.open(f"file:{scratch}", "w") as container:
                rate = Fraction(fps).limit_denominator(1001)
                options = {"crf": str(crf), "preset": "superfast"}
                stream = container.add_stream("h264", rate, options)
                stream.pix_fmt = "yuv420p"
                stream.codec_context.thread_count = 1  # More would change the output's bytes.

                def write(image: Image) -> None:
                    height, width = image.shape[:2]
                    if height % 2 or width % 2:
                        image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
                    if not stream.codec_context.is_open:
                        stream.height, stream.width = image.shape[:2]
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))

                yield write
                container.mux(stream.encode())
        except av.FFmpegError as error:
            raise OnwardError(f"{path}: can't write the video: {error.strerror}") from error
