"""Lists of crops, as users name them: an image, a folder, a table, or values in Python."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath, Image
from onward.io.image_folder import natural_order
from onward.io.images import IMAGE_SUFFIXES, read_image
from onward.io.inputs import reading
from onward.io.tables import Table, read_table


@dataclass(frozen=True, eq=False)
class Crop:
    """A picture of one object.

    Attributes:
        image: A file, or (H, W, 3) uint8 RGB.
        mask: A file or an (H, W) array of any size, bright or true on the object.
        embedding: The user's own vector for this crop.
    """

    image: FilePath | Array
    mask: FilePath | Array | None = None
    embedding: Array | None = field(default=None, repr=False)

    def pixels(self) -> Image:
        return read_image(self.image)

    def silhouette(self) -> Array | None:
        """(H, W) uint8, 255 on the object. An empty mask says nothing, so it counts as none."""
        if self.mask is None:
            return None
        mask = self.mask if isinstance(self.mask, np.ndarray) else read_image(self.mask).max(axis=2)
        if mask.ndim != 2:
            raise OnwardError(f"a mask is (H, W), not {mask.shape}")
        return 255 * (mask > mask.max() / 2).astype(np.uint8) if mask.any() else None


Track: TypeAlias = tuple[Crop, ...]  # one or more crops of one object, which are scored as one
OneCrop: TypeAlias = Crop | FilePath | Array
Items: TypeAlias = Iterable[OneCrop | Sequence[OneCrop]]


@dataclass(frozen=True)
class CropList:
    """Tracks, each with the name that the user gave it."""

    names: list[str]
    tracks: list[Track]


def as_track(item: OneCrop | Sequence[OneCrop]) -> Track:
    """One crop, a sequence of crops or a folder of crops as a track."""
    if isinstance(item, Crop):
        return (item,)
    if isinstance(item, str | PathLike):
        return _track_at(Path(item), None)
    if isinstance(item, np.ndarray) and item.ndim < 4:
        return (Crop(item),)
    if not len(item):
        raise OnwardError("a track needs at least one crop")
    return tuple(crop for part in item for crop in as_track(part))


def read_crops(source: FilePath, by_track: bool = False) -> CropList:
    """Read an image, a folder, or a table with `image` and optional `mask`.

    A folder inside the folder, or in place of an image, is one track. With `by_track`, so are
    the table's rows that share a value in the column `track`.
    """
    path = Path(source)
    if path.is_dir():
        entries = listed(path)
        return CropList([str(e) for e in entries], [_track_at(e, None) for e in entries])
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return CropList([str(source)], [(Crop(path),)])
    table = read_table(path, ["image", "track"] if by_track else ["image"], ["mask"])
    tracks = tracks_in(table, "image", "mask")
    if not by_track:
        return CropList(table.text("image"), tracks)
    joined: dict[str, Track] = {}
    for name, track in zip(table.text("track"), tracks, strict=True):
        joined[name] = joined.get(name, ()) + track
    return CropList(list(joined), list(joined.values()))


def tracks_in(table: Table, images: str, masks: str) -> list[Track]:
    """A track for each row, after checking that its files are there."""
    tracks = []
    for row, (image, mask) in enumerate(zip(table.files(images), table.files(masks), strict=True)):
        assert image is not None  # The column is required.
        for file in (image, mask):
            if file and not file.exists():
                raise OnwardError(f"{table.place(row)}: no such file: {file}")
        tracks.append(_track_at(image, mask))
    return tracks


def listed(folder: Path) -> list[Path]:
    """The images and the folders in a folder, by name."""
    entries = [
        entry
        for entry in sorted(folder.iterdir(), key=lambda entry: (natural_order(entry), entry))
        if not entry.name.startswith(".")
        and (entry.suffix.lower() in IMAGE_SUFFIXES or entry.is_dir())
    ]
    if not entries:
        raise OnwardError(f"{folder}: no images in this folder")
    return entries


def files_of(tracks: Iterable[Track]) -> list[FilePath]:
    parts = (part for track in tracks for crop in track for part in (crop.image, crop.mask))
    return [part for part in parts if isinstance(part, str | PathLike)]


def with_embeddings(tracks: Iterable[Track], source: FilePath) -> list[Track]:
    """Attach vectors from an .npz file with `image` (N paths) and `embedding` (N, width)."""
    with reading(source) as file:
        try:
            archive = np.load(file)
            rows = zip(archive["image"].tolist(), archive["embedding"], strict=True)
            known = {(Path(source).parent / name).resolve(): vector for name, vector in rows}
        except Exception as error:  # An archive, its arrays and their contents each fail their way.
            wanted = "the arrays `image` (text) and `embedding` (a row for each)"
            raise OnwardError(f"{source}: not an .npz file with {wanted}") from error

    def attached(crop: Crop) -> Crop:
        if (vector := known.get(Path(str(crop.image)).resolve())) is None:
            raise OnwardError(f"{source}: no embedding for {crop.image}")
        return replace(crop, embedding=vector)

    return [tuple(map(attached, track)) for track in tracks]


def _track_at(image: Path, mask: Path | None) -> Track:
    if not image.is_dir():
        return (Crop(image, mask),)
    files = listed(image)
    masks = listed(mask) if mask and mask.is_dir() else [mask] * len(files)
    if len(masks) != len(files):
        raise OnwardError(f"{mask}: {len(masks)} masks for the {len(files)} crops in {image}")
    return tuple(crop for pair in zip(files, masks, strict=True) for crop in _track_at(*pair))
