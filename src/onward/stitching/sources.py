"""What can be stitched, a site or a table of sightings, brought to one form."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from onward.compute.cluster import for_workers
from onward.core.clock import Clock
from onward.core.errors import OnwardError
from onward.core.site import Camera, Footage, Site
from onward.core.types import FilePath
from onward.io.crop_lists import Crop
from onward.io.frames import Frames, open_frames
from onward.io.site_file import read_site
from onward.io.tables import read_table
from onward.stitching.album import Album
from onward.stitching.crops import CROPS_PER_END, Reel, even_parts, halves, recording_reels
from onward.stitching.sightings import Sightings
from onward.stitching.zones import FrameSizes

POINTS_MARGIN = 1.02


@dataclass(frozen=True, eq=False)
class Source:
    """Tracks, and a way to get their crops.

    Attributes:
        reels: Takes whether silhouettes are wanted. Gives none if no object's pixels are known.
        files: What was read, which no output may overwrite.
    """

    sightings: Sightings
    sizes: FrameSizes
    reels: Callable[[bool], Iterator[Reel]] = lambda _: iter(())
    site: Site | None = None
    clock: Clock = field(default_factory=Clock)
    files: Sequence[FilePath] = ()
    album: Album = field(default_factory=Album)


def open_source(source: FilePath | Site | Sightings) -> Source:
    """A path that ends in .toml is a site file, and any other a table of sightings."""
    if isinstance(source, Sightings):
        return Source(source, _extents(source))
    if isinstance(source, Site) or Path(source).suffix.lower() == ".toml":
        return _of_site(read_site(source))
    return _of_table(for_workers(source))


def _extents(sightings: Sightings) -> FrameSizes:
    """Frames that just hold each camera's positions."""
    sizes: dict[str, tuple[int, int] | None] = {}
    for name in dict.fromkeys(sightings.camera.tolist()):
        far = sightings.xy[sightings.camera == name].max((0, 1)) * POINTS_MARGIN + 1
        sizes[name] = (int(far[0]), int(far[1])) if np.isfinite(far).all() else None
    return sizes


def _of_site(site: Site) -> Source:
    opened = [(camera, _opened(camera)) for camera in site]
    sizes: dict[str, tuple[int, int] | None] = {}
    for camera, frames in opened:
        if sizes.setdefault(camera.name, frames.size_wh) != frames.size_wh:
            raise OnwardError(f"camera {camera.name!r} has recordings of different frame sizes")
    parts = [
        Sightings.of_recording(camera, frames.size_wh, frames.count) for camera, frames in opened
    ]

    def reels(masked: bool) -> Iterator[Reel]:
        firsts = np.cumsum([0, *map(len, parts)]).tolist()
        for (camera, frames), first in zip(opened, firsts, strict=False):
            for reel in () if frames.still else recording_reels(camera, frames, first, masked):
                # Frames in memory are cut here: they are too many to send, and may be lazy.
                yield reel if isinstance(camera.video, str | PathLike) else partial(iter, [*reel()])

    return Source(Sightings.joined(parts), sizes, reels, site, site.clock, site.files)


def _opened(camera: Camera) -> Frames:
    video = camera.video
    if isinstance(video, Footage):
        return open_frames(replace(video, path=for_workers(video)))
    return open_frames(for_workers(video) if isinstance(video, str | PathLike) else video)


def _of_table(path: Path) -> Source:
    table = read_table(path, ("camera", "track", "time", "image"), ("recording", "label", "mask"))
    seconds, clock = table.times("time")
    images, masks, labels = table.files("image"), table.files("mask"), table.text("label")
    names = list(zip(*map(table.text, ("camera", "recording", "track")), strict=True))
    by_track = defaultdict(list)
    for row in np.argsort(seconds, kind="stable").tolist():
        by_track[names[row]].append(row)
    tracks = list(by_track.values())
    camera, recording, track = np.array(list(by_track), str).reshape(-1, 3).T
    spans = np.array([seconds[[rows[0], rows[-1]]] for rows in tracks]).reshape(-1, 2)
    named = ([labels[row] for row in rows if labels[row]] for rows in tracks)
    label = np.array([max(found, key=found.count, default="") for found in named], str)
    sightings = replace(
        Sightings.without_positions(camera, track, spans, label),
        recording=np.where(recording == "", "0", recording),
        rows=np.array(list(map(len, tracks)), np.int64),
    )

    def reels(_: bool) -> Iterator[Reel]:
        shots = []
        for number, rows in enumerate(tracks):
            spread = np.unique(np.linspace(0, len(rows) - 1, 2 * CROPS_PER_END).round().astype(int))
            kept = [rows[k] for k in spread]
            shots += halves(number, [Crop(images[row] or "", masks[row]) for row in kept])
        return (partial(iter, part) for part in even_parts(shots))

    return Source(sightings, _extents(sightings), reels, None, clock, [path])
