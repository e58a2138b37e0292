"""Choosing the crops that stand for a track: clear ones, near its entry and near its exit."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TypeAlias, TypeVar

import numpy as np

from onward.core.geometry import sizes
from onward.core.site import Camera
from onward.core.tracks import Tracks
from onward.core.types import Array
from onward.features.silhouettes import background, silhouette
from onward.io.crop_lists import Crop
from onward.io.frames import Frames
from onward.stitching.sightings import ENTRY, EXIT

# A track's row in the sightings, the ends that the crops stand for, and the crops.
Shots: TypeAlias = tuple[int, tuple[int, ...], Sequence[Crop]]
# The same before decoding, with each crop as its frame and its box.
Cut: TypeAlias = tuple[int, tuple[int, ...], Sequence[tuple[int, list[int]]]]
# Gives some of a site's shots, on any thread or worker.
Reel: TypeAlias = Callable[[], Iterable[Shots]]
Item = TypeVar("Item")

CROPS_PER_END = 3
END_S = 6.0  # how far from an end a crop is still near it
CROP_EVERY_S = 0.7  # closer crops show nothing new
LEAST_SIDE_PX = 2
# Keyframes are the sharpest frames, and the further a frame is past one, the more must be decoded.
KEYFRAME_FAVOUR, FAVOUR_FRAMES = 0.4, 20
BACKGROUND_FRAMES = 15
STRETCH_S = 240.0  # A few seconds are decoded twice where stretches meet.
REEL_ENDS = 256  # bounds a job's result, at about 26 MB


def halves(row: int, crops: Sequence[Item]) -> list[tuple[int, tuple[int, ...], Sequence[Item]]]:
    """A track's crops, in time order, shared between its two ends."""
    if len(crops) < 2:
        return [(row, (ENTRY, EXIT), crops)] * len(crops)
    middle = len(crops) // 2
    return [(row, (ENTRY,), crops[:middle]), (row, (EXIT,), crops[middle:])]


def chosen_rows(camera: Camera, frames: Frames) -> list[Array]:
    """For each track, the rows to crop: the clearest of each stretch near either end."""
    tracks, size_wh = camera.tracks, frames.size_wh
    seen = _clipped(tracks.xyxy, size_wh)
    usable = sizes(seen).min(1) >= LEAST_SIDE_PX
    # Trackers clip boxes to the frame, so one that touches the edge may show half an object.
    whole = np.where(((seen[:, :2] > 0) & (seen[:, 2:] < size_wh)).all(1), 1, 0.4)
    area = sizes(seen).prod(1)
    quality = whole * np.sqrt(area) * (1 - _covered(tracks, seen)) ** 3
    keyframes = np.r_[-np.inf, frames.keyframes]
    to_decode = tracks.frame - keyframes[np.searchsorted(keyframes, tracks.frame, "right") - 1]
    quality *= 1 + KEYFRAME_FAVOUR * np.exp(-to_decode / FAVOUR_FRAMES)
    seconds, chosen = camera.seconds(tracks.frame), []
    for first, end in zip(tracks.bounds[:-1], tracks.bounds[1:], strict=True):
        rows = first + np.flatnonzero(usable[first:end])
        if not len(rows):
            chosen.append(rows)
            continue
        time = seconds[rows] - seconds[rows[0]]
        near = rows[(time <= END_S) | (time >= time[-1] - END_S)]
        count = min(2 * CROPS_PER_END, len(near), int(time[-1] / CROP_EVERY_S) + 1)
        best = np.array([part[quality[part].argmax()] for part in np.array_split(near, count)])
        chosen.append(best[quality[best] >= 0.2 * quality[best].max()])
    return chosen


def recording_reels(camera: Camera, frames: Frames, first_row: int, masked: bool) -> Iterator[Reel]:
    """A reel for each stretch of a recording, or several where it is busy."""
    tracks, count = camera.tracks, frames.count or 1
    boxes = _clipped(tracks.xyxy, frames.size_wh).round().astype(int)
    cuts = [
        (row, ends, [(int(tracks.frame[k]), boxes[k].tolist()) for k in rows])
        for number, chosen in enumerate(chosen_rows(camera, frames))
        for row, ends, rows in halves(first_row + number, chosen.tolist())
    ]
    cuts.sort(key=lambda cut: cut[2][0][0])
    length = math.ceil(count / math.ceil(count / camera.fps / STRETCH_S))
    for stretch, group in groupby(cuts, lambda cut: cut[2][0][0] // length):
        last = min((stretch + 1) * length, count) - 1
        empty = np.linspace(stretch * length, last, BACKGROUND_FRAMES if masked else 0)
        for part in even_parts(list(group)):
            yield partial(_cut_out, frames, part, empty)


def even_parts(ends: list[Item]) -> list[list[Item]]:
    parts = math.ceil(len(ends) / REEL_ENDS)
    return [ends[k * len(ends) // parts : (k + 1) * len(ends) // parts] for k in range(parts)]


def _cut_out(frames: Frames, cuts: Sequence[Cut], background_frames: Array) -> Iterator[Shots]:
    """Decode in one pass, and give each end's crops once it has them all."""
    wanted = defaultdict(list)
    for number, (_, _, boxes) in enumerate(cuts):
        for frame, box in boxes:
            wanted[frame].append((number, box))
    behind = None
    if len(background_frames):
        behind = background([image for _, image in frames.read(background_frames)])
    waiting: dict[int, list[Crop]] = defaultdict(list)
    for frame, image in frames.read(wanted):
        for number, (left, top, right, bottom) in wanted[frame]:
            pixels = image[top:bottom, left:right].copy()
            mask = None if behind is None else silhouette(pixels, behind[top:bottom, left:right])
            waiting[number].append(Crop(pixels, mask))
            row, ends, boxes = cuts[number]
            if len(waiting[number]) == len(boxes):
                yield row, ends, waiting.pop(number)


def _clipped(xyxy: Array, size_wh: tuple[int, int]) -> Array:
    return xyxy.clip(0, np.tile(size_wh, 2))


def _covered(tracks: Tracks, xyxy: Array) -> Array:
    """The largest share of each box that another box of its frame lies over."""
    order = np.argsort(tracks.frame, kind="stable")
    frame, boxes, covered = tracks.frame[order], xyxy[order], np.zeros(len(order))
    a, step = np.arange(len(order) - 1), 1
    while len(a := a[frame[a] == frame[a + step]]):
        b = a + step
        shared = np.minimum(boxes[a, 2:], boxes[b, 2:]) - np.maximum(boxes[a, :2], boxes[b, :2])
        for rows in (a, b):
            covered[rows] = np.maximum(covered[rows], shared.clip(0).prod(1))
        step += 1
        a = a[a + step < len(order)]
    return covered[np.argsort(order)] / np.maximum(sizes(xyxy).prod(1), 1) * 0.9
