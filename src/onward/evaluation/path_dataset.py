"""An evaluation set on disk: manifest.json, test/ with the samples' frames, and train.toml."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import polars as pl

from onward.core.errors import OnwardError
from onward.core.geometry import sizes
from onward.core.progress import progress
from onward.core.site import Camera, Footage, Site
from onward.core.types import FilePath
from onward.evaluation.path_samples import PathSample, samples_of, with_frames
from onward.evaluation.path_sources import read_authors_samples, read_download
from onward.evaluation.path_splits import DatasetOptions, split_site
from onward.io.frames import open_frames
from onward.io.inputs import files_in, locate
from onward.io.output import atomic_folder, write_table
from onward.io.site_file import read_site
from onward.io.text import read_text
from onward.io.writers import write_site

MANIFEST, TRAINING_SITE, FORMAT = "manifest.json", "train.toml", 1
MAX_MANIFEST_MB = 512


@dataclass(frozen=True, eq=False)
class PathDataset:
    """Test samples, the site file to fit on if there is one, and files that weren't usable."""

    samples: Sequence[PathSample]
    training_site: Path | None = None
    left_out: Sequence[str] = ()


def build_dataset(
    source: Site | FilePath, folder: FilePath, options: DatasetOptions | None = None
) -> PathDataset:
    """Write the paper's kind of evaluation set. The same source and options give the same set.

    Args:
        source: A site; a VIRAT or KIT AIS folder; or a test set in the authors' layout.
    """
    options, folder = options or DatasetOptions(), Path(folder)
    if folder.exists() and files_in(folder):
        raise OnwardError(f"{folder}: this is not empty; a set needs a folder of its own")
    train: list[Camera] = []
    test: list[Camera] = []
    left_out: list[str] = []
    download = None if isinstance(source, Site) or not Path(source).is_dir() else Path(source)
    samples = read_authors_samples(download) if download else []
    if not samples:
        site, left_out = read_download(download) if download else (read_site(source), [])
        train, test = split_site(site, options)
        samples = [sample for camera in test for sample in samples_of(camera, options.least_px)]
    if not samples:
        raise OnwardError(
            f"no test track ends {options.least_px:g} px from its first box in view; ask for less, "
            "or for a larger test share"
        )
    train = [camera for camera in train if len(camera.tracks)]
    with atomic_folder(folder) as scratch:
        if train:
            entries = [_training_entry(c, n, scratch, folder) for n, c in enumerate(train)]
            write_site(scratch / TRAINING_SITE, entries, f"The training part; see {MANIFEST}.")
        manifest = {
            "format": FORMAT,
            "options": asdict(options) if test else None,
            "train": [_identity(camera) for camera in train],
            "test": [_identity(camera) for camera in test],
            "left_out": left_out,
            "samples": _write_samples(samples, scratch),
        }
        (scratch / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
    return read_dataset(folder)


def read_dataset(folder: FilePath) -> PathDataset:
    """A set that `build_dataset` wrote, or a test set in the authors' layout."""
    root, file = Path(folder), Path(folder) / MANIFEST
    if not file.exists():
        if samples := read_authors_samples(root):
            return PathDataset(samples)
        raise OnwardError(f"{root}: this has no {MANIFEST}; make it with `onward paths dataset`")
    try:
        manifest = json.loads(read_text(file, MAX_MANIFEST_MB))
        if manifest["format"] > FORMAT:
            raise OnwardError(f"{file}: made by a newer Onward; upgrade")
        samples = [_sample(record, file) for record in manifest["samples"]]
        site = root / TRAINING_SITE if manifest["train"] else None
        return PathDataset(samples, site, manifest["left_out"])
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise OnwardError(f"{file}: not a manifest of path samples, or a damaged one") from error


def _sample(record: dict[str, Any], manifest: Path) -> PathSample:
    xyxy, truth = (np.array(record[key], float) for key in ("xyxy", "truth"))
    if xyxy.shape != (4,) or truth.shape[1:] != (2,) or not np.isfinite(truth).all():
        raise ValueError(record["image"])
    scene, recording, track, label = (
        str(record[k]) for k in ("scene", "recording", "track", "label")
    )
    image = locate(manifest.parent, record["image"], str(manifest))
    return PathSample(scene, (recording, track), image, int(record["frame"]), xyxy, truth, label)


def _write_samples(samples: Sequence[PathSample], folder: Path) -> list[dict[str, Any]]:
    (folder / "test").mkdir()
    images: dict[int, str] = {}
    last, name = None, ""
    for number, image in progress(with_frames(samples), "Writing the samples", len(samples)):
        if image is not last:
            last, name = image, f"test/{number:05}.jpg"
            PIL.Image.fromarray(image).save(folder / name, quality=95, subsampling=0)
        images[number] = name
    return [
        {"image": images[number], "scene": sample.scene}
        | dict(zip(("recording", "track"), sample.source, strict=True))
        | {"frame": sample.frame, "label": sample.label}
        | {"xyxy": sample.xyxy.tolist(), "truth": sample.truth.round(3).tolist()}
        for number, sample in enumerate(samples)
    ]


def _identity(camera: Camera) -> dict[str, Any]:
    """Enough to tell whether another set was made from the same tracks."""
    rows = np.c_[camera.tracks.frame, camera.tracks.xyxy].round(3).astype("<f8")
    digest = hashlib.sha256(rows.tobytes() + repr(camera.tracks.ids.tolist()).encode()).hexdigest()
    return {"scene": camera.name, "recording": camera.recording, "tracks_sha256": digest}


def _training_entry(camera: Camera, number: int, scratch: Path, folder: Path) -> dict[str, Any]:
    """Copy a recording's tracks as they were read, and point at its pixels where they are."""
    if not isinstance(camera.video, str | os.PathLike):
        raise OnwardError(f"camera {camera.name!r}: a set on disk needs frames on disk, not arrays")
    tracks, frames, file = camera.tracks, open_frames(camera.video), f"train/{number:04}.csv"
    values = np.c_[tracks.xyxy[:, :2], sizes(tracks.xyxy)].T
    names = ("left", "top", "width", "height") if tracks.has_boxes else ("x", "y")
    columns = {"frame": tracks.frame, "id": tracks.id, **dict(zip(names, values, strict=False))}
    write_table(scratch / file, pl.DataFrame(columns | {"label": tracks.label.astype(str)}))
    footage = camera.video if isinstance(camera.video, Footage) else Footage(camera.video)
    in_order = frames.numbers is not None and len(frames.numbers) == frames.count
    return {
        "name": camera.name,
        "recording": camera.recording,
        "video": Path(os.path.relpath(Path(footage).resolve(), folder.resolve())),
        "numbering": footage.numbering
        or ("order" if in_order and footage.first_image is None else None),
        "first_image": footage.first_image,
        "rotate": None if footage.rotate else False,
        "tracks": file,
        "first_frame": 0,
        "tracks_size": frames.size_wh,
        "fps": float(camera.fps),
        "start": float(camera.start),
    }
