"""Forecast errors and speed on Stanford Drone's TrajNet split: 8 points in, 12 out, at 0.4 s.

    python benchmarks/forecast.py DATA [--validate] [--without scene] [--model MODEL]

DATA/sdd/{train,test}/VIDEO/ holds `reference.jpg` and `windows.csv`: `frame,id,x,y` in pixels,
20 rows a track. The forecaster is shown only the first 8 rows of each scored window.
"""

import argparse
import json
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from timing import best_seconds

from onward import Camera, Site, read_tracks
from onward.forecast import FitOptions, Forecaster, write_forecasts
from onward.metrics.forecasts import constant_velocity, score_forecasts

OBSERVED, STEPS, STEP_SECONDS = 8, 12, 0.4
# The training videos on which settings are chosen.
VALIDATION = (
    *("bookstore_3", "gates_1", "gates_3", "hyang_4"),
    *("hyang_5", "hyang_6", "nexus_0", "nexus_8"),
)


def cameras(folders):
    return [
        Camera(f.name, f / "reference.jpg", read_tracks(f / "windows.csv"), fps=30) for f in folders
    ]


def split(data, validate):
    """The site to fit on, the observed rows to forecast from, and the (N, 20, 2) windows."""
    fitted, scored = (
        sorted(file.parent for file in data.glob(f"sdd/{part}/*/windows.csv"))
        for part in ("train", "test")
    )
    if validate:
        scored = [folder for folder in fitted if folder.name in VALIDATION]
        fitted = [folder for folder in fitted if folder.name not in VALIDATION]
    whole = cameras(scored)
    observed = [
        replace(c, tracks=c.tracks[np.arange(len(c.tracks)) % (OBSERVED + STEPS) < OBSERVED])
        for c in whole
    ]
    windows = np.concatenate([c.tracks.centre for c in whole]).reshape(-1, OBSERVED + STEPS, 2)
    return Site(cameras(fitted)), Site(observed), windows


def errors(futures, probabilities, windows):
    scores = asdict(score_forecasts(futures, probabilities, windows[:, OBSERVED:]))
    return {name: round(value, 3) for name, value in scores.items() if name != "reliability"}


def score(forecaster, site, windows, samples=20):
    forecasts = forecaster.predict(site, STEPS, STEP_SECONDS, samples)
    futures = np.stack([forecast.points for forecast in forecasts])
    return errors(futures, np.stack([forecast.probabilities for forecast in forecasts]), windows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--validate", action="store_true", help="score held-out training videos")
    parser.add_argument("--without", action="append", default=[], help="an input to leave out")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--samples", type=int, nargs="+", default=[20])
    parser.add_argument("--model", type=Path, help="load this model, or save the fit there")
    args = parser.parse_args()
    fitted, observed, windows = split(args.data, args.validate)
    figures = {"windows": len(windows)}
    if args.model and args.model.exists():
        forecaster = Forecaster.load(args.model)
    else:
        started = time.perf_counter()
        forecaster = Forecaster.fit(fitted, FitOptions(without=args.without, effort=args.effort))
        figures["fit_seconds"] = round(time.perf_counter() - started)
        if args.model:
            forecaster.save(args.model)
    for samples in args.samples:
        figures[f"best_of_{samples}"] = score(forecaster, observed, windows, samples)
    last_two = [
        replace(c, tracks=c.tracks[np.arange(len(c.tracks)) % OBSERVED >= OBSERVED - 2])
        for c in observed
    ]
    figures["from_two_points"] = score(forecaster, Site(last_two), windows)
    before, now = windows[:, OBSERVED - 2], windows[:, OBSERVED - 1]
    straight = constant_velocity(before, now, 1, np.arange(1, STEPS + 1))[:, None]
    figures["constant_velocity"] = errors(straight, np.ones((len(windows), 1)), windows)
    warm = best_seconds(lambda: forecaster.predict(observed))
    figures["tracks_a_second"] = round(len(windows) / warm)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "forecasts.jsonl")
        written = best_seconds(lambda: write_forecasts(output, forecaster.stream(observed)))
    figures["tracks_a_second_to_a_file"] = round(len(windows) / written)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
