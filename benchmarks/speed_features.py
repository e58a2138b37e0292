"""The cost of a reward map and of a crop's features, beside the plain way of getting each.

    python benchmarks/speed_features.py FOLDER

FOLDER holds frame.jpg and a folder of crops named a, as `speed.py` makes them.
"""

import os
import sys
from pathlib import Path

import cv2
import torch
from speed_baselines import eager_seconds_per_crop
from timing import best_seconds

from onward import PathPredictor
from onward.features.scene import STRIDE, encode_scene
from onward.io.images import read_image
from onward.matching import describe
from onward.paths.outlook import sharing_cores
from onward.paths.published.networks import MatchingNetwork
from onward.paths.published.presets import PUBLISHED

SIZE_WH, SAMPLE_WINDOWS = (640, 360), 128


@torch.no_grad()
def main(folder):
    frame = cv2.resize(read_image(folder / "frame.jpg"), SIZE_WH)
    scene = PathPredictor.bundled().fitted.knowledge.scene
    with sharing_cores():
        ours = best_seconds(lambda: scene.traffic(scene.look(encode_scene(frame, 1.0)), 0), 15)
    shape = PUBLISHED.shape
    tower = MatchingNetwork(shape).scene.eval()
    sample = torch.randn(SAMPLE_WINDOWS, shape.side, shape.side, 3).permute(0, 3, 1, 2)
    windows = SIZE_WH[0] * SIZE_WH[1] / STRIDE**2
    theirs = best_seconds(lambda: tower(sample)) * windows / SAMPLE_WINDOWS
    print(
        f"Reward map, 640×360: {1000 * ours:.0f} ms; AlexNet on each of {windows:.0f} windows: "
        f"{theirs:.1f} s; {theirs / ours:.0f} times as fast"
    )

    os.environ["ONWARD_CACHE_GB"] = "0"
    files = sorted((folder / "a").iterdir())
    crops = [read_image(file) for file in files]
    ours, theirs = best_seconds(lambda: describe(crops)) / len(crops), eager_seconds_per_crop(files)
    print(
        f"All features of a crop: {1000 * ours:.1f} ms; DINOv2-small in transformers: "
        f"{1000 * theirs:.1f} ms; {theirs / ours:.1f} times as fast"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
