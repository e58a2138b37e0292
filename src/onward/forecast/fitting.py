"""From a site to everything that a forecaster keeps."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onward.compute.cache import digest
from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.site import Camera, Site
from onward.core.types import Array
from onward.forecast.examples import FOLDS, View, draw_examples, usable
from onward.forecast.ground import GroundReader, encode, fit_readers
from onward.forecast.learning import learn
from onward.forecast.motion import FUTURE_STEPS, TOLERANCE, Motion, typical_step
from onward.forecast.network import Network
from onward.forecast.options import FitOptions
from onward.forecast.traffic import Traffic
from onward.io.frames import open_frames

OWN_SCALE_RATIO = 1.5  # a camera whose typical step differs more from the site's keeps its own
OWN_SCALE_ROWS = 200
LEAST_LABEL_TRACKS = 3
MOST_LABELS = 255
HELD_OUT_EVERY = 8  # tracks
MOST_HELD_OUT = 150


@dataclass(frozen=True)
class KnownCamera:
    """
    Attributes:
        unit: A typical step in pixels, at `size_wh`.
        traffic: The latest movement that the fit saw, from `Traffic.packed`.
    """

    unit: float
    size_wh: tuple[int, int]
    traffic: Array


@dataclass(frozen=True)
class Fitted:
    """
    Attributes:
        unit: The site's typical step in pixels, which a new camera is taken to share.
        recordings: The `fingerprint` of each recording in the fit.
    """

    options: FitOptions
    network: Network
    reader: GroundReader | None
    labels: Sequence[str]
    unit: float
    cameras: Mapping[str, KnownCamera]
    recordings: Sequence[str]


def recordings_of(site: Site) -> dict[str, list[Camera]]:
    """The recordings that have tracks, by camera, earliest first."""
    grouped: dict[str, list[Camera]] = {}
    for recording in site:
        if len(recording.tracks):
            grouped.setdefault(recording.name, []).append(recording)
    return {name: sorted(group, key=lambda each: each.start) for name, group in grouped.items()}


def fingerprint(recording: Camera) -> str:
    return digest(recording.tracks.frame, recording.tracks.xyxy)[:16]


def fit(site: Site, options: FitOptions) -> Fitted:
    rng = np.random.default_rng(options.seed)
    grouped = recordings_of(site)
    motions = [Motion.of(each, options.horizon / FUTURE_STEPS) for each in grouped.values()]
    site_unit = typical_step(motions) if motions else 0.0
    if not site_unit:
        raise OnwardError(f"{_name(site)}: no track moves, so there is nothing to learn from")
    units = [_camera_unit(motion, site_unit) for motion in motions]
    motions = [motion.mended(unit) for motion, unit in zip(motions, units, strict=True)]
    _check_horizon(site, motions, options.horizon)

    views, cameras = [], {}
    for (name, recordings), motion, unit, held_out in zip(
        progress(grouped.items(), "Reading scenes"),
        motions,
        units,
        _held_out(motions, rng),
        strict=True,
    ):
        frames, scene = open_frames(recordings[0].video), None
        if "scene" not in options.without:
            scene = encode(frames, unit)
            scene = replace(scene, map=scene.map.half())
        views.append(View(motion, unit, frames.size_wh, scene, motion.owner % FOLDS, held_out))
        traffic = Traffic.of(motion, motion.sampled).moving(unit).packed()
        cameras[name] = KnownCamera(
            unit, frames.size_wh, traffic[: 0 if "traffic" in options.without else None]
        )

    reader, fold_readers = None, []
    if scenes := [view.scene for view in views if view.scene]:
        visits = [[view.visits(fold) for view in views] for fold in (None, *range(FOLDS))]
        reader, *fold_readers = fit_readers(scenes, visits)
    labels = [] if "class" in options.without else _common_labels(motions)
    examples = draw_examples(views, fold_readers, labels, options.without, rng)
    steps_seen = sum(int(usable(m)[m.sampled].sum()) for m in motions)
    network = learn(examples, steps_seen, len(labels), options)
    fingerprints = [fingerprint(each) for group in grouped.values() for each in group]
    return Fitted(options, network, reader, labels, site_unit, cameras, fingerprints)


def _name(site: Site) -> str:
    return str(site.files[0]) if site.files else "the site"


def _camera_unit(motion: Motion, site_unit: float) -> float:
    """The site's typical step, unless enough movement shows this camera's to be another."""
    own = typical_step([motion])
    if not own or 1 / OWN_SCALE_RATIO < own / site_unit < OWN_SCALE_RATIO:
        return site_unit
    # Jitter and shuffling go nowhere, however long they last.
    travelling = np.abs(motion.velocity(motion.sampled, FUTURE_STEPS)) > own / 2
    aged = (motion.time - motion.since)[motion.sampled] > FUTURE_STEPS / 2
    enough = (travelling & aged).sum() >= max(OWN_SCALE_ROWS, 0.2 * aged.sum())
    return own if enough else site_unit


def _check_horizon(site: Site, motions: Sequence[Motion], horizon: float) -> None:
    ahead = max(m.remaining[m.since < m.time].max(initial=0) for m in motions)
    if ahead < FUTURE_STEPS - TOLERANCE:
        raise OnwardError(
            f"{_name(site)}: no track runs on for the horizon of {horizon:g} s after its second "
            f"point (the longest does for {ahead * horizon / FUTURE_STEPS:.3g} s); "
            "choose a shorter --horizon"
        )


def _held_out(motions: Sequence[Motion], rng: np.random.Generator) -> list[Array]:
    """For each camera, the rows of a few tracks that are long enough to judge a forecast."""
    tracks = [
        (camera, track)
        for camera, motion in enumerate(motions)
        for track in np.flatnonzero(motion.remaining[motion.bounds[:-1]] > FUTURE_STEPS)
    ]
    chosen = [np.zeros(len(motion.bounds), bool) for motion in motions]
    for index in rng.permutation(len(tracks))[: min(len(tracks) // HELD_OUT_EVERY, MOST_HELD_OUT)]:
        camera, track = tracks[index]
        chosen[camera][track] = True
    return [mask[motion.owner] for mask, motion in zip(chosen, motions, strict=True)]


def _common_labels(motions: Sequence[Motion]) -> list[str]:
    counts = Counter(label for m in motions for label in m.label[m.bounds[:-1]])
    common = [label for label, n in counts.most_common(MOST_LABELS) if n >= LEAST_LABEL_TRACKS]
    return sorted(set(common) - {""}) if len(counts) > 1 else []
