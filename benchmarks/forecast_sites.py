"""Forecast errors on small sites with default settings: `onward forecast evaluate` on each.

    python benchmarks/forecast_sites.py DATA [SITE ...]

Each is fitted on the first 70% of every camera's rows and scored on the rest.
"""

import argparse
import time
from pathlib import Path

from onward import Camera, Site, read_tracks
from onward.evaluation.forecasts import evaluate_forecasts
from onward.forecast import FitOptions


def pets(data):
    tracks = read_tracks(data / "pets/tracks.txt")
    return [Camera("pets", data / "pets/S2L1.mp4", tracks, fps=7)], 4.8


def kit(data):
    scenes = sorted(file.parent for file in data.glob("kit/*/tracks.txt"))
    return [Camera(s.name, s / "frames", read_tracks(s / "tracks.txt"), fps=2) for s in scenes], 2.4


def drone_gates(data):
    folder = data / "sdd/train/gates_4"
    tracks = read_tracks(folder / "annotations.txt")
    return [Camera("gates", folder / "reference.jpg", tracks, fps=30)], 4.8


def main():
    sites = {site.__name__: site for site in (pets, kit, drone_gates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sites", nargs="*", default=list(sites))
    parser.add_argument("--without", action="append", default=[], help="an input to leave out")
    args = parser.parse_args()
    for name in args.sites:
        cameras, horizon = sites[name](args.data)
        started = time.perf_counter()
        result = evaluate_forecasts(Site(cameras), FitOptions(horizon, args.without))
        ours = result.onward
        print(
            f"{name}: {result.windows} windows, min {ours.min_ade:.2f} / {ours.min_fde:.2f}, "
            f"top ADE {ours.top1_ade:.2f} against {result.constant_velocity.top1_ade:.2f}, "
            f"log loss {ours.log_loss:.2f}, {time.perf_counter() - started:.0f} s"
        )


if __name__ == "__main__":
    main()
