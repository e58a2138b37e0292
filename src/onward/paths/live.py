"""Following a recording: every tracked object's paths, frame after frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from onward.core.geometry import centres, sizes
from onward.core.progress import progress
from onward.core.site import Camera
from onward.core.tracks import Track
from onward.core.types import Array, Image
from onward.io.frames import open_frames
from onward.paths.predictor import PathPredictor
from onward.paths.query import PredictedPath, Query

REFRESH_S = 0.5
HISTORY_S = 3.0
SCENE_REFRESH_S = 20.0  # the camera is fixed, so an earlier frame still shows the ground


@dataclass(frozen=True, eq=False)
class Marked:
    """One object in one frame. It has no paths while it stands still."""

    track: int | str
    xyxy: Array
    paths: list[PredictedPath]


def follow(
    predictor: PathPredictor, camera: Camera, top: int = 3
) -> Iterator[tuple[Image, list[Marked]]]:
    """Each frame from the first tracked to the last, with paths that use nothing after it."""
    tracks = camera.tracks
    rows_in: dict[int, list[tuple[Track, int]]] = {}
    for track in tracks:
        for row, frame in enumerate(track.frame.tolist()):
            rows_in.setdefault(frame, []).append((track, row))
    numbers = range(min(rows_in, default=0), max(rows_in, default=-1) + 1)
    latest: dict[int | str, tuple[int, list[PredictedPath]]] = {}
    scene_frame = None
    for frame, image in progress(open_frames(camera.video).read(numbers), "Frames", len(numbers)):
        if scene_frame is None or frame - scene_frame >= SCENE_REFRESH_S * camera.fps:
            scene_frame, scene = frame, image
        marked = []
        for track, row in rows_in.get(frame, []):
            made, paths = latest.get(track.id, (None, []))
            if made is None or frame - made >= REFRESH_S * camera.fps:
                made, paths = frame, _paths(predictor, scene, camera, track, row, top)
            latest[track.id] = made, paths
            marked.append(Marked(track.id, track.xyxy[row], paths))
        latest = {mark.track: latest[mark.track] for mark in marked}
        yield image, marked


def _paths(
    predictor: PathPredictor, scene: Image, camera: Camera, track: Track, row: int, top: int
) -> list[PredictedPath]:
    xyxy = track.xyxy[row]
    first = min(
        max(row - 1, 0), np.searchsorted(track.frame, track.frame[row] - HISTORY_S * camera.fps)
    )
    box, history = np.r_[xyxy[:2], sizes(xyxy)], centres(track.xyxy[first:row])
    in_view = (xyxy[2:] > 0).all() and (xyxy[:2] < scene.shape[1::-1]).all()
    if not in_view or Query.of(box, history=history).heading is None:
        return []
    found = predictor.predict(
        scene, box, camera=camera.name, label=track.label, history=history, top=top
    )
    return list(found.paths)
