"""Known pairs of crops: from a table, two folders, or Market and VeRi style names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.core.types import Array, FilePath
from onward.io.crop_lists import Crop, Track, as_track, listed, tracks_in
from onward.io.inputs import reading
from onward.io.tables import read_table

_IDENTITY_AND_CAMERA = re.compile(r"(-?\d+)_c(\d+)")


@dataclass(frozen=True)
class Pairs:
    """Rows of two tracks, one from each camera.

    Attributes:
        identities: (N, 2) numbers of the two objects: equal in a match, else a known non-match.
        cameras: The two cameras' numbers, where file names give them.
    """

    a: list[Track]
    b: list[Track]
    identities: Array
    cameras: tuple[int, int] | None = None

    def without_first_match(self) -> tuple[list[Track], "Pairs"]:
        """The first match's two tracks, and the pairs of all other objects."""
        first = int((self.identities[:, 0] == self.identities[:, 1]).argmax())
        others = np.flatnonzero((self.identities != self.identities[first, 0]).all(axis=1))
        return [self.a[first], self.b[first]], self._only(others)

    def thinned(self, most: int) -> "Pairs":
        """At most `most` matches and as many non-matches, evenly spread over the rows."""
        same = self.identities[:, 0] == self.identities[:, 1]
        kinds = np.flatnonzero(same), np.flatnonzero(~same)
        kept = [r[np.linspace(0, len(r) - 1, min(most, len(r))).round().astype(int)] for r in kinds]
        return self._only(np.sort(np.concatenate(kept)))

    def _only(self, rows: Array) -> "Pairs":
        a, b = ([tracks[row] for row in rows] for tracks in (self.a, self.b))
        return Pairs(a, b, self.identities[rows], self.cameras)


def read_pairs(
    source: FilePath, other: FilePath | None = None, cameras: tuple[int, int] | None = None
) -> Pairs:
    """Read a table of pairs, two folders whose names match, or folders of Market or VeRi names.

    Such names begin with the identity and the camera: `0002_c1s1_000451_03.jpg`. `cameras`
    chooses two of them; by default they are the two that share the most identities.
    """
    pairs = (
        _from_folders(source, other, cameras)
        if other or Path(source).is_dir()
        else _from_table(source)
    )
    if cameras and not pairs.cameras:
        raise OnwardError(f"{source}: these names give no cameras to choose from")
    return pairs


def _from_folders(
    source: FilePath, other: FilePath | None, cameras: tuple[int, int] | None
) -> Pairs:
    folders = [Path(folder) for folder in (source, other) if folder is not None]
    for folder in folders:
        if not folder.is_dir():
            raise OnwardError(f"{folder}: not a folder; give two folders, or one table of pairs")
    entries = [listed(folder) for folder in folders]
    if all(_IDENTITY_AND_CAMERA.match(entry.name) for found in entries for entry in found):
        return _from_names(entries, cameras)
    if other is None:
        raise OnwardError(f"{source}: give a second folder, or use names such as 0002_c1s1_51.jpg")
    a, b = ({e.name if e.is_dir() else e.stem: e for e in found} for found in entries)
    if not (shared := [name for name in a if name in b]):
        raise OnwardError(f"{source} and {other}: no name is in both folders")
    identities = np.arange(len(shared)).repeat(2).reshape(-1, 2)
    return Pairs([as_track(a[n]) for n in shared], [as_track(b[n]) for n in shared], identities)


def is_model(source: Path) -> bool:
    """Whether a path that may be either names a model file, and not pairs."""
    if source.is_dir():
        return False
    with reading(source) as file:
        return file.read(9)[5:] == b"\0\0\0{"  # safetensors begins with its JSON header's length.


def _from_table(source: FilePath) -> Pairs:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    table = read_table(source, ["a", "b"], ["a_mask", "b_mask", "same"])
    a, b = (tracks_in(table, side, f"{side}_mask") for side in "ab")
    same = table.flags("same", default=True)
    if not same.any():
        raise OnwardError(f"{source}: no row is a match, so there is nothing to learn from")
    # Matches that share a crop show one object, and must never be taken for non-matches.
    files, nodes = np.unique([table.text("a"), table.text("b")], return_inverse=True)
    nodes = nodes.reshape(2, -1)
    links = coo_array((np.ones(same.sum()), tuple(nodes[:, same])), (len(files), len(files)))
    identities = connected_components(links, directed=False)[1][nodes.T]
    for row in np.flatnonzero(~same & (identities[:, 0] == identities[:, 1])).tolist():
        raise OnwardError(f"{table.place(row)}: marked as different, but matches join these crops")
    return Pairs(a, b, identities)


def _from_names(entries: Sequence[list[Path]], cameras: tuple[int, int] | None) -> Pairs:
    seen: dict[int, dict[int, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in (entry for found in entries for entry in found):
        named = _IDENTITY_AND_CAMERA.match(file.name)
        if named and int(named[1]) > 0:  # Market gives 0 and -1 to crops of nobody.
            seen[int(named[1])][int(named[2])].append(file)
    shared = Counter(pair for views in seen.values() for pair in combinations(sorted(views), 2))
    first, second = cameras or max(sorted(shared), key=shared.__getitem__, default=(0, 0))
    if not shared[min(first, second), max(first, second)]:
        which = f"cameras {first} and {second}" if cameras else "two cameras"
        raise OnwardError(f"{entries[0][0].parent}: no identity is seen by {which}")
    a, b, identities = [], [], []
    for identity, views in sorted(seen.items()):
        if first in views and second in views:
            here, there = ([(Crop(file),) for file in views[c]] for c in (first, second))
            for shot in range(max(len(here), len(there))):  # Every crop is in some row.
                a.append(here[shot % len(here)])
                b.append(there[shot % len(there)])
                identities.append((identity, identity))
    return Pairs(list(a), list(b), np.array(identities), (first, second))
