"""Video files: an index of their pictures, and exact decoding of chosen ones."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from onward.core.errors import OnwardError
from onward.core.types import Array, Image
from onward.io.images import check_pixels
from onward.io.inputs import reading
from onward.io.threads import free_threads

_SUFFIXES = (
    "264 3gp asf avi dav flv h264 h265 hevc m2ts m4v mjpeg mkv mov mp4 mpeg mpg mts mxf ogv ts "
    "webm wmv y4m"
)
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
_UNTIMED = ("h264", "hevc", "mjpeg", "m4v")  # Bare streams, for which FFmpeg makes up a rate.
_CONTAINERS = "mov matroska avi mpegts mpeg mpegvideo flv asf ogg nut dhav mxf ivf yuv4mpegpipe"
# Playlists are left out, since they name other files and URLs.
_OPTIONS = {
    "format_whitelist": ",".join([*_CONTAINERS.split(), *_UNTIMED]),
    "protocol_whitelist": "file",
}
MIN_SEEK_FRAMES = 8  # Decoding through a shorter gap is quicker than seeking.


@dataclass(frozen=True, eq=False)
class Video:
    """What one pass over a file's packets tells. Pictures are counted in the order shown.

    Attributes:
        size_wh: As stored, before `quarter_turns` anticlockwise.
        rate: Frames a second where none is missing.
        times: (count,) seconds after the first picture, if the file has timestamps.
        stamps: (count,) timestamps, if the decoder's can be trusted to name each picture.
        keyframes: The pictures at which decoding can start.
    """

    path: Path
    count: int
    size_wh: tuple[int, int]
    quarter_turns: int
    rate: float | None
    times: Array | None
    stamps: Array | None
    keyframes: Array
    created: str | None

    def pictures(self, wanted: Sequence[int], rotate: bool) -> Iterator[Image]:
        """The pictures at these distinct, rising positions."""
        threads, converter = free_threads(), VideoReformatter()
        frames = self._by_count(wanted) if self.stamps is None else self._by_stamp(wanted)
        for position, frame in zip(wanted, frames, strict=True):
            if (frame.width, frame.height) != self.size_wh:
                raise OnwardError(f"{self.path}: the picture's size changes by frame {position}")
            image = converter.reformat(frame, format="rgb24", threads=threads).to_ndarray()
            yield np.ascontiguousarray(np.rot90(image, self.quarter_turns * rotate), np.uint8)

    def _by_count(self, wanted: Sequence[int]) -> Iterator[av.VideoFrame]:
        pending = deque(wanted)
        with _opened(self.path) as (container, stream):
            for position, frame in enumerate(container.decode(stream)):
                if frame.is_corrupt:
                    raise self._damaged(position)
                if position == pending[0]:
                    pending.popleft()
                    yield frame
                    if not pending:
                        return
        raise self._damaged(pending[0])

    def _by_stamp(self, wanted: Sequence[int]) -> Iterator[av.VideoFrame]:
        assert self.stamps is not None
        keys = np.searchsorted(self.keyframes, wanted, "right") - 1
        jumps = np.flatnonzero(self.keyframes[keys[1:]] - wanted[:-1] > MIN_SEEK_FRAMES) + 1
        done = 0
        with _opened(self.path) as (container, stream):
            for end in (*jumps, len(wanted)):
                # A seek can land late, or where decoding can't start. Then go further back.
                for back in (0, 1, 4):
                    key = keys[done] - back
                    if done or back or key:
                        start = int(self.stamps[self.keyframes[max(key, 0)]])
                        container.seek(start, stream=stream)
                    for frame in _decode(container, stream, self.stamps[wanted[done:end]]):
                        done += 1
                        yield frame
                    if done == end:
                        break
                else:
                    break
        if done < len(wanted):
            with _opened(self.path) as (container, stream):
                for frame in _decode(container, stream, self.stamps[wanted[done:]]):
                    done += 1
                    yield frame
        if done < len(wanted):
            raise self._damaged(wanted[done])

    def _damaged(self, position: int) -> OnwardError:
        return OnwardError(
            f"{self.path}: the video is damaged or cut off, at or before frame {position}"
        )


def _decode(
    container: InputContainer, stream: VideoStream, stamps: Array
) -> Iterator[av.VideoFrame]:
    """The frames with these timestamps, stopping at the first that is missed or unsound."""
    pending, wanted, sound = deque(stamps.tolist()), set(stamps.tolist()), True
    codec = stream.codec_context
    can_skip = codec.name == "h264"
    for packet in container.demux(stream):
        if can_skip:  # A frame that no other refers to need only be decoded if it is wanted.
            codec.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
        try:
            frames = codec.decode(packet)
        except av.InvalidDataError:
            sound = False
            continue
        for frame in frames:
            sound = (sound or frame.key_frame) and not frame.is_corrupt
            if frame.pts is None or frame.pts < pending[0]:
                continue
            if frame.pts > pending.popleft() or not sound:
                return
            yield frame
            if not pending:
                return


def index_video(path: Path) -> Video:
    with reading(path):
        status = path.stat()
    version = str(path.absolute()), status.st_ino, status.st_size, status.st_mtime_ns
    return replace(_index(_File(version, path)), path=path)


@dataclass(frozen=True)
class _File:
    """One state of a file, however its path is written."""

    version: tuple[str, int, int, int]
    path: Path = field(compare=False)


@lru_cache(maxsize=4096)  # A site's recordings are opened in turn, several times over.
def _index(file: _File) -> Video:
    path = file.path
    with _opened(path) as (container, stream):
        kind = container.format.name.split(",")[0]
        reordered = stream.codec_context.has_b_frames
        packets: list[tuple[Any, bool, bool]] = []
        first, total, cut = None, 0, False
        stream.codec_context.thread_count = 1
        for packet in container.demux(stream):
            first = first or next(iter(packet.decode()), None)
            if packet.size:
                total, cut = total + 1, packet.is_corrupt
                stamp = packet.dts if kind == "avi" or packet.pts is None else packet.pts
                # Nothing before the first keyframe can be decoded.
                if packets or packet.is_keyframe:
                    packets.append((stamp, packet.is_keyframe, packet.is_discard))
        shown = [(stamp, key) for stamp, key, hidden in packets if not hidden]
        if first is None or not shown:
            raise OnwardError(f"{path}: the video is damaged or cut off: it has no pictures")
        stamps = times = rate = None
        keyframes = np.zeros(1, np.int64)
        if kind not in _UNTIMED and stream.time_base and all(s is not None for s, _ in shown):
            exact = kind in ("mov", "matroska") or (kind == "avi" and not reordered)
            ticks = np.sort([stamp for stamp, _ in shown])
            if kind != "avi" and first.pts is not None:
                ticks = ticks[ticks >= min(first.pts, ticks[-1])]
            if np.diff(ticks).all():
                times = (ticks - ticks[0]) * float(stream.time_base)
                stamps = ticks if exact else None
                keyframes = np.union1d(
                    0, np.flatnonzero(np.isin(ticks, [s for s, k in shown if k]))
                )
        if kind not in _UNTIMED:
            rate = _rate(stream, times)
        count = len(shown) if times is None else len(times)
        # A transport stream may end anywhere.
        if (cut and kind != "mpegts") or _ends_early(container, stream, kind, total, times):
            raise OnwardError(
                f"{path}: the video is cut off after {count} frames; to use those, re-encode it"
            )
        size, turns = (first.width, first.height), round(first.rotation / 90) % 4
        created = container.metadata.get("creation_time")
        return Video(path, count, size, turns, rate, times, stamps, keyframes, created)


def _rate(stream: VideoStream, times: Array | None) -> float | None:
    """The stated rate that the timestamps bear out, or else their usual one."""
    stated = [float(rate) for rate in (stream.average_rate, stream.guessed_rate) if rate]
    if times is None or len(times) < 2:
        return stated[0] if stated else None
    steps = np.diff(times)
    usual = np.quantile(steps, 0.5, method="lower")
    # A mean, because timestamps are often rounded to the millisecond.
    measured = float(1 / steps[np.abs(steps - usual) < 0.25 * usual].mean())
    closest = min(stated, key=lambda rate: abs(rate - measured), default=measured)
    return closest if abs(closest - measured) < 0.01 * measured else measured


def _ends_early(
    container: InputContainer, stream: VideoStream, kind: str, packets: int, times: Array | None
) -> bool:
    """Whether the file holds less than its header promises."""
    if kind == "mov":  # An edit list can hide whole runs of frames, so go by the bytes.
        entries = stream.index_entries
        return len(entries) > packets and entries[-1].pos + entries[-1].size > (container.size or 0)
    if times is None or len(times) < 2:
        return False
    promised = 0.0
    if kind == "avi":
        promised = stream.frames * float(stream.time_base or 0)
    elif tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        promised = int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3])
        promised -= float((stream.start_time or 0) * (stream.time_base or 0))
    return promised > times[-1] + 3 * np.diff(times).max() + 0.1


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        name = f"file:{path}"
        with av.open(name, container_options=_OPTIONS, metadata_errors="replace") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, VideoStream) or stream.codec_context is None:
                raise OnwardError(f"{path}: the file has no video that can be decoded")
            check_pixels(stream.codec_context.width, stream.codec_context.height, path)
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.thread_count = free_threads()
            yield container, stream
    except av.FFmpegError as error:
        raise OnwardError(
            f"{path}: not a video, or a damaged or cut-off one ({error.strerror})"
        ) from error
