"""What can be stitched, a site or a table of sightings, brought to one form."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from onward.core.clock import Clock
from onward.core.errors import OnwardError
from onward.core.site import Site
from onward.core.types import FilePath
from onward.io.crop_lists import Crop
from onward.io.frames import open_frames
from onward.io.site_file import read_site
from onward.io.tables import read_table
from onward.stitching.album import Album
from onward.stitching.crops import CROPS_PER_END, Shots, chosen_rows, halves, recording_shots
from onward.stitching.sightings import Sightings
from onward.stitching.zones import FrameSizes

POINTS_MARGIN = 1.02


@dataclass(frozen=True, eq=False)
class Source:
    """Tracks, and a way to get their crops.

    Attributes:
        shots: Takes whether silhouettes are wanted. Gives nothing if no object's pixels are known.
        files: What was read, which no output may overwrite.
    """

    sightings: Sightings
    sizes: FrameSizes
    shots: Callable[[bool], Iterator[Shots]] = lambda _: iter(())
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
    return _of_table(Path(source))


def _extents(sightings: Sightings) -> FrameSizes:
    """Frames that just hold each camera's positions."""
    sizes: dict[str, tuple[int, int] | None] = {}
    for name in dict.fromkeys(sightings.camera.tolist()):
        far = sightings.xy[sightings.camera == name].max((0, 1)) * POINTS_MARGIN + 1
        sizes[name] = (int(far[0]), int(far[1])) if np.isfinite(far).all() else None
    return sizes


def _of_site(site: Site) -> Source:
    opened = [(camera, open_frames(camera.video)) for camera in site]
    sizes: dict[str, tuple[int, int] | None] = {}
    for camera, frames in opened:
        if sizes.setdefault(camera.name, frames.size_wh) != frames.size_wh:
            raise OnwardError(f"camera {camera.name!r} has recordings of different frame sizes")
    parts = [
        Sightings.of_recording(camera, frames.size_wh, frames.count) for camera, frames in opened
    ]

    def shots(masked: bool) -> Iterator[Shots]:
        firsts = np.cumsum([0, *map(len, parts)]).tolist()
        for (camera, frames), first in zip(opened, firsts, strict=False):
            if not frames.still:
                chosen = chosen_rows(camera, frames.size_wh)
                yield from recording_shots(camera, frames, chosen, first, masked)

    return Source(Sightings.joined(parts), sizes, shots, site, site.clock, site.files)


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

    def shots(_: bool) -> Iterator[Shots]:
        for number, rows in enumerate(tracks):
            spread = np.unique(np.linspace(0, len(rows) - 1, 2 * CROPS_PER_END).round().astype(int))
            kept = [rows[k] for k in spread]
            yield from halves(number, [Crop(images[row] or "", masks[row]) for row in kept])

    return Source(sightings, _extents(sightings), shots, None, clock, [path])
