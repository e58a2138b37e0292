"""Making sure that each box lands on the right frame of the right picture."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from onward.core.site import Footage
from onward.core.tracks import Tracks
from onward.core.types import Array
from onward.io.formats.rows import Rows, TrackOptions
from onward.io.frames import Frames, open_frames
from onward.io.image_folder import frame_numbers
from onward.io.track_files import Reading, interpret

NO_PICTURE = "on a frame with no picture"


@dataclass(frozen=True, eq=False)
class Aligned:
    """Tracks, and the footage numbered so that it agrees with them."""

    reading: Reading
    footage: Footage
    frames: Frames
    frame_times: Array | None


def align(path: Path, rows: Rows, options: TrackOptions, footage: Footage) -> Aligned:
    frames = open_frames(footage)
    by_name = _by_image_name(rows, frames) if options.first_frame is None else None
    rows = by_name or rows
    reading = interpret(path, rows, options, frames.size_wh)
    if not len(reading.tracks):
        return Aligned(reading, footage, frames, None)
    if _counts_from_one(rows, options, reading.tracks, frames):
        reading = interpret(path, rows, replace(options, first_frame=1), frames.size_wh)
        evidence = "frames count from 1: there is no frame 0, and the last is the video's length"
        reading = replace(reading, assumed=[*reading.assumed, evidence])
    tracks, assumed, doubts = reading.tracks, list(reading.assumed), list(reading.doubts)
    if not (frames.still or by_name or footage.numbering or footage.first_image is not None):
        if frames.images:
            footage = _number_folder(footage, frames, reading, doubts)
        else:
            footage = _number_video(footage, frames, tracks, assumed)
        frames = open_frames(footage)
    if frames.numbers is not None:
        last, count = int(tracks.frame.max()), int(frames.numbers[-1]) + 1
        if last >= count:
            doubts.append(
                f"the tracks reach frame {last + reading.first_frame}, counting from "
                f"{reading.first_frame}, but {footage} has {count} frames; check that they "
                "belong together, and first_frame"
            )
        elif len(frames.numbers) < count:
            tracks = tracks.without(~np.isin(tracks.frame, frames.numbers), NO_PICTURE)
        if rows.format == "ultralytics" and not (by_name or options.vid_stride):
            doubts += _stride_doubts(int(rows.frame.max()), count)
    if rows.units == "pixels" and not (options.tracks_size or rows.size_wh) and len(tracks):
        _check_extent(tracks, frames.size_wh, assumed, doubts)
    reading = replace(reading, tracks=tracks, assumed=assumed, doubts=doubts)
    times = frames.times if frames.times is not None else rows.frame_times
    return Aligned(reading, footage, frames, times)


def _by_image_name(rows: Rows, frames: Frames) -> Rows | None:
    """Rows renumbered to the folder's frames, if the track file names those very images."""
    if not rows.image_names or not frames.images or frames.numbers is None:
        return None
    numbers = dict(zip((i.stem for i in frames.images), frames.numbers.tolist(), strict=True))
    if not any(name in numbers for name in rows.image_names.values()):
        return None
    to = {frame: numbers.get(name, -1) for frame, name in rows.image_names.items()}
    frame = np.array([to.get(written, -1) for written in rows.frame.tolist()])
    times = None
    if rows.frame_times is not None:
        known = sorted((new, rows.frame_times[old]) for old, new in to.items() if new >= 0)
        at, seconds = np.array(known).T
        # Before the first named image, the mean rate is all that is known.
        before = np.maximum(at[0] - np.arange(at[-1] + 1), 0) / (rows.fps or 1)
        times = np.interp(np.arange(at[-1] + 1), at, seconds) - before
        times -= times[0]
    drop = {**rows.drop, NO_PICTURE: frame < 0}
    return replace(rows, frame=frame, first_frame=0, drop=drop, frame_times=times)


def _counts_from_one(rows: Rows, options: TrackOptions, tracks: Tracks, frames: Frames) -> bool:
    unstated = options.first_frame is None and not rows.base_is_usual and rows.first_frame == 0
    return unstated and tracks.frame.min() > 0 and tracks.frame.max() == frames.count


def _number_folder(
    footage: Footage, frames: Frames, reading: Reading, doubts: list[str]
) -> Footage:
    """Frames may be counted by the images' order or by the numbers in their names."""
    names, used = frame_numbers(frames.images), np.unique(reading.tracks.frame)
    if names is None:
        return footage
    first = int(names[0])
    first_image = min(first, 1) if first <= 1 else reading.first_frame
    # Images from 1 beside frames from 0 are what FFmpeg writes, unless 0.jpg is just missing.
    if first == 1 and reading.first_frame == 0 and used[-1] == names[-1]:
        first_image = 0
    slots = names - first_image
    if (slots == np.arange(len(names))).all():
        return footage
    by_order, by_slots = used[-1] < len(names), used[-1] <= slots[-1]
    covered = bool(np.isin(used, slots).all())
    if by_order and not covered and first > 1 and used[0] < slots[0]:
        if (np.diff(names) == np.diff(names)[:1]).all():  # An excerpt, tracked on its own.
            return replace(footage, numbering="order")
    elif by_slots and (not by_order or (covered and first <= 1)):
        return replace(footage, numbering="slots", first_image=first_image)
    if by_order:
        doubts.append(
            f"the {len(names)} images in {footage} are numbered {first} to {names[-1]}; set "
            f'numbering = "order" if the tracker counted them as they came, or first_image = '
            f"{first_image} if its frames are those numbers"
        )
    return footage


def _number_video(footage: Footage, frames: Frames, tracks: Tracks, assumed: list[str]) -> Footage:
    """Trackers count the pictures decoded, but some annotation tools count clock ticks."""
    slotted = replace(footage, numbering="slots")
    count, slots = frames.count or 0, open_frames(slotted).count or 0
    if slots == count:
        return footage
    if count <= tracks.frame.max() < slots:
        assumed.append(
            f"the video has {count} pictures in {slots} time slots, and only slots fit the tracks"
        )
        return slotted
    assumed.append(
        f"the video has {count} pictures in {slots} time slots; frames are taken to count "
        'pictures, as trackers do; if not, set numbering = "slots"'
    )
    return footage


def _stride_doubts(last: int, count: int) -> list[str]:
    if not 0 < last <= count / 2:
        return []
    return [
        f"the labels stop at frame {last} of {count}; set vid_stride to what the tracker used "
        "(1 if it saw every frame)"
    ]


def _check_extent(
    tracks: Tracks, size_wh: tuple[int, int], assumed: list[str], doubts: list[str]
) -> None:
    """Tracks from larger pictures run off the right and bottom; from smaller ones, stop short."""
    reach = tracks.xyxy[:, 2:].max(0)
    finding = (
        f"the tracks reach ({reach[0]:.0f}, {reach[1]:.0f}) in pictures of {size_wh[0]}×"
        f"{size_wh[1]}; set tracks_size = [width, height] to the size that the tracker saw"
    )
    beyond = (tracks.xyxy[:, 0] > size_wh[0]) | (tracks.xyxy[:, 1] > size_wh[1])
    share = reach / size_wh
    if beyond.mean() > (0.15 if beyond.sum() >= 10 else 0.5):
        doubts.append(f"{beyond.mean():.0%} of the rows are outside the frame: {finding}")
    elif share.max() < 0.8 and len(tracks.ids) >= 5 and tracks.has_boxes:
        # Filling a smaller frame of the same shape, edge to edge, is hardly chance.
        fills = np.ptp(share) < 0.02 and (tracks.xyxy[:, :2].min(0) < 0.05 * reach).all()
        (doubts if fills else assumed).append(f"were they made at a lower resolution? {finding}")
