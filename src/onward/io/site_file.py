"""The site file: TOML with a `[[camera]]` table for each recording."""

import tomllib
from pathlib import Path

from onward.core.errors import OnwardError
from onward.core.site import Camera, Site
from onward.core.types import FilePath
from onward.io.frames import open_frames
from onward.io.track_files import read_tracks


def read_site(source: FilePath | Site) -> Site:
    """Read a site file and its tracks. A `Site` passes through."""
    if isinstance(source, Site):
        return source
    path = Path(source)
    cameras, files = [], [path]
    for entry in tomllib.loads(path.read_text(encoding="utf-8-sig"))["camera"]:
        video, tracks = path.parent / entry["video"], path.parent / entry["tracks"]
        fps = entry.get("fps") or open_frames(video).fps
        if fps is None:
            raise OnwardError(f"{path}: camera {entry['name']!r} needs `fps`")
        start = entry.get("start", 0.0)
        regions = entry.get("zones", {}), entry.get("ignore", ())
        found = read_tracks(tracks)
        cameras.append(Camera(entry["name"], video, found, fps, start, tracks.stem, *regions))
        files += [video, tracks]
    return Site(cameras, files)
