"""Time every command and its Python call, small and large, each beside a baseline.

    python benchmarks/speed.py FOLDER [NAME...]

FOLDER keeps the inputs, about 2.5 GB, which are made from a seed on the first run. A NAME picks the
rows that start with it. Every run is a new process whose cache holds no features. A Python call is
timed after its imports, and a command whole.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import footage

SIZES = {"small": (6, 100), "large": (60, 1000)}  # minutes of footage, and pairs of crops
HERE = Path(__file__).resolve().parent
ONWARD = str(Path(sys.executable).with_name("onward"))
BOX = "900,400,72,192"
SHORT_S, SHORT_RUNS = 6, 3  # Short runs are repeated, and the quickest counts.
IMPORTS = """
import time, onward, speed_baselines as baseline
from onward import Forecaster, Matcher, PathPredictor, stitching
from onward.demo.pipeline import run_demo
from onward.evaluation import forecasts, matching, path_dataset, path_splits, paths
from onward.io import discovery, inspection, pair_lists
from onward.matching import explanation
from onward.report import html
"""
DECODE, TORCH, PARSE, EAGER, PYTHON = (
    "decoding",
    "import torch",
    "parsing",
    "eager DINOv2",
    "Python",
)
BASELINES = {
    DECODE: "baseline.decode('west.mp4', 'east.mp4')",
    PARSE: "baseline.parse('west.txt', 'east.txt')",
    EAGER: "baseline.eager_dinov2('a', 'b')",
    TORCH: ["-c", "import torch"],
    PYTHON: ["-c", "pass"],
}


@dataclass(frozen=True)
class Job:
    """Jobs run in order, since later ones read what earlier ones write."""

    command: str
    call: str | None
    baseline: str
    sizes: tuple[str, ...] = tuple(SIZES)
    encoding: str = "camera"
    fresh: str | None = None  # a folder that must not exist beforehand

    @property
    def name(self):
        words = self.command.split()
        name = " ".join(words[: 2 if words[0] in ("paths", "match", "forecast") else 1])
        name += ", one pair" * (words[:3] == ["match", "score", "a/0.jpg"])
        return name + (f", {self.encoding} video" if self.encoding != "camera" else "")


STITCH = (
    "stitch site.toml -o out --max-gap 60",
    "r = onward.stitch('site.toml', max_gap=60); r.save('out'); onward.write_report(r, 'r.html')",
    DECODE,
)
JOBS = [
    Job("--help", None, PYTHON, ("small",)),
    Job("cache", None, PYTHON, ("small",)),
    Job("inspect west.txt", "onward.inspect('west.txt')", PARSE),
    Job("init . -o found.toml --force", "onward.init_site('.', 'found.toml', None, True)", DECODE),
    Job(*STITCH),
    Job(*STITCH, encoding="clean"),
    Job(
        f"next frame.jpg --box {BOX} --camera west --model out/network.safetensors",
        f"onward.where_next('out/network.safetensors', 'west', [{BOX}], 'frame.jpg')",
        TORCH,
    ),
    Job("paths fit site.toml -o paths", "PathPredictor.fit('site.toml')", DECODE),
    Job(
        f"paths predict frame.jpg --box {BOX} --camera west --model paths",
        f"PathPredictor.load('paths').predict('frame.jpg', [{BOX}], camera='west')",
        TORCH,
    ),
    Job(
        "paths dataset site.toml -o set --split time",
        "path_dataset.build_dataset('site.toml', 'set', path_splits.DatasetOptions('time'))",
        TORCH,
        fresh="set",
    ),
    Job(
        "paths evaluate set --model paths",
        "found = path_dataset.read_dataset('set'); site = onward.read_site(found.training_site);"
        "methods = paths.contestants({'onward': PathPredictor.load('paths')}, site);"
        "paths.summarise(paths.score_paths(methods, found.samples))",
        TORCH,
    ),
    Job("match fit a b -o match", "Matcher.fit('a', 'b')", EAGER),
    Job("match update match a b -o more", "Matcher.load('match').update('a', 'b')", EAGER),
    Job(
        "match score a b -o scores.csv --model match",
        "Matcher.load('match').score('a', 'b')",
        EAGER,
    ),
    Job(
        "match score a/0.jpg b/0.jpg -o scores.csv --model match",
        "Matcher.load('match').score('a/0.jpg', 'b/0.jpg')",
        TORCH,
    ),
    Job(
        "match explain match --pair a/0.jpg b/0.jpg -o why.png",
        "m = Matcher.load('match'); explanation.explain(m);"
        "explanation.explain_pair(m, 'a/0.jpg', 'b/0.jpg')",
        TORCH,
    ),
    Job(
        "match evaluate a b --method onward --splits 2",
        "matching.evaluate_matchers(pair_lists.read_pairs('a', 'b'), ['onward'], splits=2)",
        EAGER,
    ),
    Job("forecast fit site.toml -o forecast", "Forecaster.fit('site.toml')", TORCH),
    Job(
        "forecast predict site.toml --model forecast -o futures.jsonl",
        "Forecaster.load('forecast').predict('site.toml')",
        TORCH,
    ),
    Job("forecast evaluate site.toml", "forecasts.evaluate_forecasts('site.toml')", TORCH),
    Job("demo -o demo", "run_demo('demo')", TORCH, ("small",)),
]


def measure(words, folder, fresh=None):
    """A process's seconds, or those that it prints, and its peak memory in GB."""
    runs = []
    while not runs or (len(runs) < SHORT_RUNS and runs[0][2] < SHORT_S):
        cache_folder = folder.parent / "cache"
        shutil.rmtree(cache_folder, ignore_errors=True)
        if fresh:
            shutil.rmtree(folder / fresh, ignore_errors=True)
        shutil.copytree(graphs(folder.parent), cache_folder)
        settings = os.environ | {"ONWARD_CACHE": str(cache_folder), "PYTHONPATH": str(HERE)}
        with (folder.parent / "log").open("w+") as log:
            started = time.perf_counter()
            child = subprocess.Popen(words, cwd=folder, env=settings, stdout=log, stderr=log)
            _, status, usage = os.wait4(child.pid, 0)
            whole = time.perf_counter() - started
            log.seek(0)
            printed = log.read()
        if status:
            sys.exit(f"{shlex.join(words)} failed:\n{printed}")
        _, stated, seconds = printed.rpartition("SECONDS ")
        peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        runs.append((float(seconds) if stated else whole, peak, whole))
    return min(runs)[:2]


def python(code):
    timed = f"{IMPORTS}\nt = time.perf_counter()\n{code}\nprint('SECONDS', time.perf_counter() - t)"
    return [sys.executable, "-c", timed]


@cache
def graphs(root):
    """A cache that holds the backbones' graphs alone, as it does from any first run on."""
    shutil.rmtree(folder := root / "graphs", ignore_errors=True)
    settings = os.environ | {"ONWARD_CACHE": str(folder), "PYTHONPATH": str(HERE)}
    subprocess.run(python("baseline.warm_up()"), env=settings, check=True, capture_output=True)
    return folder


@cache
def baseline_seconds(name, folder):
    work = BASELINES[name]
    if isinstance(work, list):
        return measure([sys.executable, *work], folder)[0]
    return measure([sys.executable, "-c", f"import speed_baselines as baseline; {work}"], folder)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=[""])
    args = parser.parse_args()
    root, names = args.folder.resolve(), tuple(args.names)
    print("| Job | Input | Command, s | Python, s | Peak GB | Baseline, s | Command / baseline |")
    print("|---|---|---|---|---|---|---|")
    for job in (job for job in JOBS if job.name.startswith(names)):
        for size in job.sizes:
            minutes, pairs = SIZES[size]
            folder = footage.site(root, job.encoding, minutes)
            footage.pairs(folder, pairs)
            base = baseline_seconds(job.baseline, folder)
            seconds, peak = measure([ONWARD, *job.command.split()], folder, job.fresh)
            call = f"{measure(python(job.call), folder, job.fresh)[0]:.3g}" if job.call else ""
            print(
                f"| `{job.name}` | {size} | {seconds:.3g} | {call} | {peak:.2f} | "
                f"{base:.3g}, {job.baseline} | {seconds / base:.3g} |",
                flush=True,
            )
    if "features".startswith(names):
        folder = footage.site(root, "camera", SIZES["small"][0])
        footage.pairs(folder, SIZES["small"][1])
        seconds = measure([sys.executable, "-c", "import onward"], folder)[0]
        print(f"\n`import onward`: {seconds:.3f} s, with Python's start", flush=True)
        subprocess.run([sys.executable, HERE / "speed_features.py", folder], check=True)


if __name__ == "__main__":
    main()
