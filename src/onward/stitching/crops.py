"""Choosing the crops that stand for a track: clear ones, near its entry and near its exit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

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
Shots: TypeAlias = tuple[int, tuple[int, ...], list[Crop]]

CROPS_PER_END = 3
END_S = 6.0  # how far from an end a crop is still near it
CROP_EVERY_S = 0.7  # closer crops show nothing new
LEAST_SIDE_PX = 2
BACKGROUND_FRAMES = 15


def halves(row: int, crops: list[Crop]) -> list[Shots]:
    """A track's crops, in time order, shared between its two ends."""
    if len(crops) == 1:
        return [(row, (ENTRY, EXIT), crops)]
    middle = len(crops) // 2
    return [(row, (ENTRY,), crops[:middle]), (row, (EXIT,), crops[middle:])]


def chosen_rows(camera: Camera, size_wh: tuple[int, int]) -> list[Array]:
    """For each track, the rows to crop: the clearest of each stretch near either end."""
    tracks = camera.tracks
    seen = _clipped(tracks.xyxy, size_wh)
    usable = sizes(seen).min(1) >= LEAST_SIDE_PX
    # Trackers clip boxes to the frame, so one that touches the edge may show half an object.
    whole = np.where(((seen[:, :2] > 0) & (seen[:, 2:] < size_wh)).all(1), 1, 0.4)
    area = sizes(seen).prod(1)
    quality = whole * np.sqrt(area) * (1 - _covered(tracks, seen)) ** 3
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


def recording_shots(
    camera: Camera, frames: Frames, chosen: list[Array], first_row: int, masked: bool
) -> Iterator[Shots]:
    """Cut the chosen rows out in one pass, and give each track's crops once it has them all."""
    tracks, wanted = camera.tracks, defaultdict(list)
    for number, rows in enumerate(chosen):
        for row in rows:
            wanted[int(tracks.frame[row])].append((number, row))
    behind = None
    if masked and wanted:
        spread = np.linspace(0, max(wanted), BACKGROUND_FRAMES)
        behind = background([image for _, image in frames.read(spread)])
    boxes = _clipped(tracks.xyxy, frames.size_wh).round().astype(int)
    waiting: dict[int, list[Crop]] = defaultdict(list)
    for frame, image in frames.read(wanted):
        for number, row in wanted[frame]:
            left, top, right, bottom = boxes[row]
            pixels = image[top:bottom, left:right].copy()
            mask = None if behind is None else silhouette(pixels, behind[top:bottom, left:right])
            waiting[number].append(Crop(pixels, mask))
            if len(waiting[number]) == len(chosen[number]):
                yield from halves(first_row + number, waiting.pop(number))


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
