"""A recording written out again with each object's predicted paths drawn on it."""

import cv2
import numpy as np
from matplotlib.colors import to_rgb

from onward.core.geometry import centres
from onward.core.site import Camera
from onward.core.types import FilePath, Image
from onward.io.video_writer import video_writer
from onward.paths.live import Marked, follow
from onward.paths.predictor import PathPredictor
from onward.report.paths import BEST, OTHER


def write_path_video(
    path: FilePath, predictor: PathPredictor, camera: Camera, top: int = 3
) -> None:
    with video_writer(path, camera.fps) as write:
        for image, marked in follow(predictor, camera, top):
            write(_drawn(image.copy(), marked, f"Model: {predictor.source}"))


def _drawn(image: Image, marked: list[Marked], caption: str) -> Image:
    thickness = max(1, round(len(image) / 400))
    for mark in marked:
        left, top, right, bottom = mark.xyxy.astype(int).tolist()
        cv2.rectangle(image, (left, top), (right, bottom), (0, 255, 255), thickness)
        centre = centres(mark.xyxy)
        for rank, path in reversed(list(enumerate(mark.paths))):
            # A path lasts for several frames, so the part already travelled is left out.
            passed = np.hypot(*(path.points[:4] - centre).T).argmin()
            points = np.r_[[centre], path.points[passed + 1 :]].round().astype(np.int32)
            colour = [255 * channel for channel in to_rgb(OTHER if rank else BEST)]
            cv2.polylines(image, [points], False, colour, thickness + (not rank), cv2.LINE_AA)
    for grey, weight in ((0, 3), (255, 1)):
        cv2.putText(
            image, caption, (8, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, [grey] * 3, weight, cv2.LINE_AA
        )
    return image
