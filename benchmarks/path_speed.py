"""How long the default path predictor takes, and its peak memory.

    python benchmarks/path_speed.py DATA [--model MODEL]

Without a model, one is first fitted on five of the seven scenes in DATA/kit, and that is timed.
Queries are on a 1280×720 frame, cut from a scene and its reflection.
"""

import argparse
import resource
import time
from itertools import count
from pathlib import Path

import numpy as np
from path_accuracy import kit_unseen
from timing import best_seconds

from onward import PathPredictor, Site
from onward.io.frames import open_frames


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()

    cameras = list(kit_unseen(args.data))[1][1]
    started = time.perf_counter()
    predictor = PathPredictor.load(args.model) if args.model else PathPredictor.fit(Site(cameras))
    if not args.model:
        print(f"fit: {time.perf_counter() - started:.0f} s")

    camera = max(cameras, key=lambda camera: min(open_frames(camera.video).size_wh))
    [(_, scene)] = open_frames(camera.video).read([0])
    frame = np.pad(scene, ((0, 720), (0, 1280), (0, 0)), "symmetric")[:720, :1280].copy()
    xyxy = camera.tracks.xyxy[(camera.tracks.frame == 0) & (camera.tracks.xyxy[:, 3] < 720)]
    places = xyxy[:, :2]
    for side in (20, 32):
        new_frames = (np.roll(frame, shift, axis=1) for shift in count(1))
        box = [*places[0], side, side]
        first = best_seconds(lambda b=box, f=new_frames: predictor.predict(next(f), b))
        boxes = [[*place, side, side] for place in places]
        further = best_seconds(lambda b=boxes: [predictor.predict(frame, box) for box in b], 3)
        print(
            f"{side} px objects: first query {first:.2f} s, "
            f"each further object {1000 * further / len(boxes):.0f} ms"
        )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    main()
