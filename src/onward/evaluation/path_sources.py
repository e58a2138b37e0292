"""Public path data as it is downloaded: VIRAT, KIT AIS, and Huang et al.'s own test sets."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.site import Site
from onward.core.types import Array
from onward.evaluation.path_samples import PathSample
from onward.io.image_folder import natural_order
from onward.io.images import IMAGE_SUFFIXES
from onward.io.inputs import files_in, reading
from onward.io.site_file import read_camera
from onward.io.video import VIDEO_SUFFIXES

VIRAT_TRACKS = "VIRAT_S_*.viratdata.objects.txt"
DAY_S = 86_400


def read_download(folder: Path) -> tuple[Site, list[str]]:
    """The recordings anywhere in a VIRAT or KIT AIS folder, and why any were left out."""
    files = _found(folder, "*")
    videos = {file.stem: file for file in files if file.suffix.lower() in VIDEO_SUFFIXES}
    pictured = {file.parent for file in files if file.suffix.lower() in IMAGE_SUFFIXES}
    recordings, left_out = [], []
    for file in files:
        if file.match(VIRAT_TRACKS):
            name = file.name.partition(".")[0]  # VIRAT_S_, four digits for the scene, and more
            if name in videos:
                recordings.append((name[:12], name, videos[name], file))
            else:
                left_out.append(f"{file}: there is no video named {name}")
        elif file.suffix.lower() == ".xml" and file.parent in pictured:
            recordings.append((file.parent.name, file.stem, file.parent, file))
    cameras = {}
    for number, (scene, name, video, tracks) in enumerate(progress(recordings, "Reading tracks")):
        try:
            camera = read_camera(scene, video, tracks)
        except OnwardError as error:
            left_out.append(str(error))
        else:  # Neither data set says when its recordings were made.
            cameras[scene, name] = replace(camera, recording=name, start=number * DAY_S)
    if not cameras:
        raise OnwardError(
            left_out[0]
            if left_out
            else f"{folder}: this holds no VIRAT or KIT AIS data, nor bb_*.mat files; for other "
            "footage, give the site file that `onward init` writes"
        )
    return Site(list(cameras.values())), left_out


def read_authors_samples(folder: Path) -> list[PathSample]:
    """Every bb_NAME.mat box with its gt_NAME.mat path and picture. A folder is a scene."""
    samples = []
    for file in _found(folder, "bb_*.mat"):
        name = file.stem.removeprefix("bb_")
        box, truth = _matrix(file).ravel(), _matrix(file.with_name(f"gt_{name}.mat"))
        if box.shape != (4,) or (box[2:] < box[:2]).any():
            raise OnwardError(f"{file}: expected one box, as [x1, y1, x2, y2]")
        if truth.ndim != 2 or truth.shape[1] != 2 or len(truth) < 2:
            raise OnwardError(f"{file.with_name(f'gt_{name}.mat')}: expected rows of [y, x]")
        scene = file.parent.relative_to(folder).as_posix().strip(".") or folder.resolve().name
        samples.append(
            PathSample(scene, (scene, name), _picture(file, name), 0, box, truth[:, ::-1])
        )
    return samples


def _found(folder: Path, pattern: str) -> list[Path]:
    files = (file for file in folder.rglob(pattern) if not file.name.startswith("."))
    return sorted(files, key=natural_order)


def _matrix(file: Path) -> Array:
    with reading(file) as opened:
        try:
            [matrix] = (v for name, v in loadmat(opened).items() if not name.startswith("__"))
            numbers = np.asarray(matrix, float)
        except Exception as error:  # SciPy's reader has no one error for a damaged file.
            raise OnwardError(
                f"{file}: expected a MATLAB file, before v7.3, of one matrix"
            ) from error
    if not np.isfinite(numbers).all():
        raise OnwardError(f"{file}: some of its values are not numbers")
    return numbers


def _picture(box_file: Path, name: str) -> Path:
    """The picture of that name, or else with its numbers, or else the folder's only one."""
    pictures = [f for f in files_in(box_file.parent) if f.suffix.lower() in IMAGE_SUFFIXES]
    named = [file for file in pictures if file.stem == name]
    numbered = [file for file in pictures if _numbers(file.stem) == _numbers(name)]
    if len(chosen := named or numbered or pictures) != 1:
        raise OnwardError(f"{box_file}: no single picture, such as {name}.jpg, goes with this box")
    return chosen[0]


def _numbers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]
