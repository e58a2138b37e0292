"""Path prediction's accuracy on public data: modified Hausdorff distance in pixels.

    python benchmarks/path_accuracy.py DATA kit-known --method onward --method huang2016

DATA holds kit/SCENE/{frames,tracks.txt}, pets/{S2L1.mp4,tracks.txt} and
sdd/{train,test}/VIDEO/{reference.jpg,annotations.txt}. Each method is scored with its own
estimate of the heading and with the true one, except on sdd-unseen, whose stills show no objects.
"""

import argparse
import json
import math
from dataclasses import replace
from pathlib import Path

from onward import Camera, Site, Tracks, read_tracks
from onward.cli.progress import show_progress
from onward.core.progress import shown_by
from onward.evaluation.path_samples import sample_at, samples_of
from onward.evaluation.paths import contestants, score_paths, summarise
from onward.io.frames import open_frames
from onward.paths import PathPredictor

COLUMNS = ["samples", "top1", "top1_median", "top5_mean", "top10_mean", "best_of_10"]
COLUMNS += ["probability_weighted", "top1_uncut", "heading_error_deg", "heading_flipped"]
COLUMNS += ["first_probability", "first_was_nearest"]


def unlabelled(file):
    """Tracks as a tracker without classes would give them."""
    tracks = read_tracks(file)
    return Tracks(tracks.frame, tracks.id, tracks.xyxy)


def kit_cameras(data):
    scenes = sorted((data / "kit").iterdir())
    return [Camera(s.name, s / "frames", unlabelled(s / "tracks.txt"), 2) for s in scenes]


def pets_camera(data):
    video = data / "pets/S2L1.mp4"
    return Camera("pets", video, unlabelled(data / "pets/tracks.txt"), open_frames(video).fps)


def only(camera, rows):
    return replace(camera, tracks=camera.tracks[rows])


def samples(cameras, **options):
    return [sample for camera in cameras for sample in samples_of(camera, **options)]


def kit_known(data):
    """Fit on the even or the odd track ids, and ask about the others."""
    cameras = kit_cameras(data)
    for fold in range(2):
        fitted = [only(c, c.tracks.id % 2 == fold) for c in cameras]
        asked = [only(c, c.tracks.id % 2 != fold) for c in cameras]
        yield f"kit-known-{fold}", fitted, samples(asked)


def kit_unseen(data):
    """Ask about every third scene, and fit on the others."""
    cameras = kit_cameras(data)
    for fold in range(3):
        held = cameras[fold::3]
        yield f"kit-unseen-{fold}", [c for c in cameras if c not in held], samples(held)


def pets_known(data):
    """Fit on the first 400 frames, and ask about everyone in every 15th later frame."""
    camera = pets_camera(data)
    asked = [
        sample_at(camera, track, row)
        for track in camera.tracks
        for row, frame in enumerate(track.frame)
        if frame >= 400 and (frame + 1) % 15 == 0
    ]
    yield "pets", [only(camera, camera.tracks.frame < 400)], list(filter(None, asked))


def pets_to_kit(data):
    """Ask pets-known's models about every KIT scene, with no retraining."""
    [(name, fitted, _)] = pets_known(data)
    yield name, fitted, samples(kit_cameras(data))


def sdd_unseen(data):
    """Fit on the training videos' stills, and ask about the test videos'."""
    fitted, asked = (
        [
            Camera(file.parent.name, file.with_name("reference.jpg"), read_tracks(file), 30)
            for file in sorted(data.glob(f"sdd/{part}/*/annotations.txt"))
        ]
        for part in ("train", "test")
    )
    # Both the whole track and its first unbroken part must end far enough away.
    far = {(sample.scene, sample.source) for sample in samples(asked, longest_gap_s=math.inf)}
    yield "sdd", fitted, [s for s in samples(asked, longest_gap_s=0) if (s.scene, s.source) in far]


BENCHMARKS = {
    protocol.__name__.replace("_", "-"): protocol
    for protocol in (kit_known, kit_unseen, pets_known, pets_to_kit, sdd_unseen)
}


def model(method, fold, site, args):
    file = args.keep and args.keep / f"{fold}-{method}.safetensors"
    if file and file.exists():
        return PathPredictor.load(file)
    predictor = PathPredictor.fit(site, method, seed=args.seed)
    if file:
        predictor.save(file)
    return predictor


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("benchmark", choices=BENCHMARKS)
    parser.add_argument("--method", action="append", default=[], help="none: baselines alone")
    parser.add_argument("--keep", type=Path, help="a folder to keep models in, and to reuse")
    parser.add_argument("--folds", type=int, help="stop after so many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, help="write every figure, by scene too")
    args = parser.parse_args()

    scores = []
    for fold, cameras, asked in list(BENCHMARKS[args.benchmark](args.data))[: args.folds]:
        site = Site(cameras)
        models = {method: model(method, fold, site, args) for method in args.method}
        methods = {} if args.benchmark == "sdd-unseen" else contestants(models, site)
        for name, told in contestants(models, site, heading=True).items():
            if "rewards only" not in name:  # which has no use for a heading
                methods[name if "heading" in name else f"{name} (true heading)"] = told
        scores += score_paths(methods, asked)
    summary = summarise(scores, args.seed)
    if args.json:
        args.json.write_text(json.dumps(summary, indent=1))
    print(f"| Method | {' | '.join(COLUMNS)} | top1, 95% |\n{'|---' * (len(COLUMNS) + 2)}|")
    for record in summary:
        total = record["total"]
        cells = [f"{total[name]:.4g}" if name in total else "" for name in COLUMNS]
        low, high = total["intervals"]["top1"]
        print(f"| {record['method']} | {' | '.join(cells)} | {low:.0f}–{high:.0f} |")


if __name__ == "__main__":
    with shown_by(show_progress):
        main()
