"""Public data as sites with known identities, for benchmarks/stitching.py."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from onward import Camera, Site, Tracks, read_tracks
from onward.core.geometry import corners
from onward.evaluation.stitching import TrackTruth
from onward.io.frames import open_frames

# PETS renumbers whoever comes back. These returns are model-labelled, by clothing.
PETS_SAME_PERSON = {9: 5, 10: 6, 11: 3, 12: 4, 13: 2, 14: 8, 15: 8, 18: 8, 19: 1}
# The frame on its camera's clock at which each of Market-1501's recordings starts.
MARKET_STARTS = {
    1: (0, 72681, 147227, 222108, 296769, 371660),
    2: (0, 163691, 328368),
    3: (0, 161708, 323477),
    5: (0, 161095, 322819),
}
MARKET_MAX_GAP_S = 120


def kit(data, scene):
    folder = data / "kit" / scene
    return _pixels(folder / "frames"), read_tracks(folder / "tracks.txt"), 2


def pets(data):
    tracks = read_tracks(data / "pets/tracks.txt", format="mot-results")
    people = [PETS_SAME_PERSON.get(track, track) for track in tracks.id.tolist()]
    return _pixels(data / "pets/S2L1.mp4"), Tracks(tracks.frame, people, tracks.xyxy), 7


def with_blind_strip(frames, tracks, fps, left, right):
    """One view as two cameras, which see what lies to each side of a strip."""
    x = tracks.centre[:, 0]
    east = tracks[x >= right]
    east = Tracks(east.frame, east.id, east.xyxy - [right, 0, right, 0])
    views = {"west": (frames[:, :, :left], tracks[(x >= 0) & (x < left)])}
    return _as_a_tracker_saw(views | {"east": (frames[:, :, right:], east)}, fps)


def with_breaks(frames, tracks, fps, lost, period):
    """One camera whose tracker loses each object for `lost` frames in every `period`."""
    seen = (tracks.frame + 1 + 7 * tracks.id) % period >= lost
    return _as_a_tracker_saw({"view": (frames, tracks[seen])}, fps)


def nlpr(data):
    """Two cameras without images, at 20 frames a second."""
    views = {}
    for name in ("Cam1", "Cam2"):
        with (data / f"nlpr/{name}.csv").open(newline="") as file:
            rows = np.array([row for row in list(csv.reader(file))[1:] if row], float)
        tracks = Tracks(rows[:, 1], rows[:, 2], corners(rows[:, 3:7]))
        views[name] = np.zeros((240, 320, 3), np.uint8), tracks
    return _as_a_tracker_saw(views, 20)


def market(crops, folder):
    """A sightings table. Crops 20 s apart are two tracks, and tracks 120 s apart two journeys."""
    shots = defaultdict(list)
    for file in sorted(Path(crops).resolve().glob("*.jpg")):
        person, camera, recording, frame = map(int, re.findall(r"-?\d+", file.name)[:4])
        if person > 0 and camera in MARKET_STARTS:
            shots[person, camera].append(
                ((MARKET_STARTS[camera][recording - 1] + frame) / 25, file)
            )
    tracks = defaultdict(list)
    for (person, camera), seen in shots.items():
        for run in _runs(seen, 20):
            tracks[person].append(((run[0][0] + run[-1][0]) / 2, f"c{camera}", run))
    journeys = [run for seen in tracks.values() for run in _runs(seen, MARKET_MAX_GAP_S)]
    listed = sorted((*track, number) for number, run in enumerate(journeys) for track in run)
    with (folder / "sightings.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["camera", "track", "time", "image"])
        for track, (_, camera, run, _) in enumerate(listed):
            writer.writerows([camera, track, *shot] for shot in run)
    truth = [(camera, track, number) for track, (_, camera, _, number) in enumerate(listed)]
    return folder / "sightings.csv", _truth(truth)


def _runs(timed, gap):
    ordered = sorted(timed)
    cuts = [0, *np.flatnonzero(np.diff([item[0] for item in ordered]) > gap) + 1, len(ordered)]
    return [ordered[cuts[k] : cuts[k + 1]] for k in range(len(cuts) - 1)]


def _pixels(video):
    frames = open_frames(video)
    return np.stack([image for _, image in frames.read(range(frames.count))])


def _as_a_tracker_saw(views, fps):
    """Every unbroken piece of three frames or more gets a random id of its own."""
    cameras, truth = [], []
    for name, (video, tracks) in views.items():
        begins = np.r_[True, (np.diff(tracks.id) != 0) | (np.diff(tracks.frame) > 1)]
        piece = np.cumsum(begins) - 1
        kept = np.bincount(piece)[piece] >= 3
        ids = np.random.default_rng(0).permutation(begins.sum())[piece] + 1
        pieces = Tracks(tracks.frame[kept], ids[kept], tracks.xyxy[kept])
        cameras.append(Camera(name, video, pieces, fps))
        truth += [(name, ids[row], tracks.id[row]) for row in np.flatnonzero(begins & kept)]
    return Site(cameras), _truth(truth)


def _truth(rows):
    camera, track, identity = np.array(rows, str).T
    return TrackTruth("the truth", camera, track, np.full(len(rows), ""), identity)
