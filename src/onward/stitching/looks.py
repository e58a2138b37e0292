"""How each track looks at its entry and at its exit, in forms small enough for a whole site."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from itertools import count as counter
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from onward.compute.cluster import spread
from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.types import Array
from onward.io.crop_lists import Crop
from onward.stitching.album import Album
from onward.stitching.crops import Reel
from onward.stitching.sources import Source

if TYPE_CHECKING:
    from onward.matching.described import Cells, Described

StitchMethod: TypeAlias = Literal["onward", "stauffer"]

DIMENSIONS = 512
SAMPLE_ROWS = 3000
REDUCTION_ROWS = 256
CELLS_BUDGET_BYTES = 1_500_000_000
COLOUR_LEVELS = 6


@dataclass(frozen=True, eq=False)
class Lens:
    """What turned crops into vectors, kept so that later footage is seen the same way.

    Attributes:
        recipe: The name of the features.
        reduction: The arrays of the matcher's `Reduction`; none for the paper's method.
        basis: (length, DIMENSIONS) principal directions; empty where vectors are used whole.
    """

    recipe: str
    reduction: dict[str, Array]
    basis: Array


@dataclass(frozen=True, eq=False)
class Looks:
    """The tracks' appearance.

    Attributes:
        vectors: (N, 2, D) at each track's entry and exit; zero where its pixels are unknown.
        described: Crops as the link matchers read them, if there are any.
        rows: (N, 2) the row of `described` for each end, or -1.
    """

    vectors: Array
    described: "Described | None"
    rows: Array

    @classmethod
    def of_embeddings(cls, embeddings: Array, count: int) -> "Looks":
        """From the user's (N, D) vectors, or (N, 2, D) for the two ends."""
        vectors = np.asarray(embeddings, np.float32)
        if vectors.shape[:-1] not in ((count,), (count, 2)):
            shapes = f"({count}, D) or ({count}, 2, D), a row for each track"
            raise OnwardError(f"embeddings are {shapes}, not {vectors.shape}")
        if not np.isfinite(vectors).all():
            raise OnwardError("an embedding holds a value that is not a finite number")
        ends = vectors[:, None] if vectors.ndim == 2 else vectors
        ends = np.broadcast_to(unit(ends), (count, 2, ends.shape[2]))
        return cls(ends, None, np.full((count, 2), -1))

    @cached_property
    def known(self) -> Array:
        return np.asarray(self.vectors.any((1, 2)))

    def after(self, earlier: Array) -> "Looks":
        """With rows added at the end for earlier tracks, of which only vectors were kept."""
        rows = np.r_[self.rows, np.full((len(earlier), 2), -1)]
        return Looks(np.concatenate([self.vectors, earlier]), self.described, rows)


def unit(vectors: Array) -> Array:
    return vectors / (np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None] + 1e-12)


def look_at(source: Source, method: StitchMethod, lens: Lens | None) -> tuple[Looks, Lens | None]:
    """Describe the tracks' crops through `lens`, or through a new one that suits them."""
    count = len(source.sightings)
    rows, reels = np.full((count, 2), -1), source.reels(method == "stauffer")
    if not (first := next(reels, None)):
        return Looks(np.zeros((count, 2, 0), np.float32), None, rows), lens

    from onward.features.cells import RECIPE
    from onward.matching.described import Cells
    from onward.matching.reduction import Reduction

    if lens and lens.recipe not in (RECIPE, "histogram"):
        raise OnwardError(f"the model needs the features {lens.recipe!r} of a newer Onward")

    def ends_described() -> Iterator["Described"]:
        jobs = (partial(_describe, reel, method, count) for reel in chain([first], reels))
        numbers = counter()
        for ends, album, part in spread(jobs):
            source.album.pictures |= album.pictures
            for at, (row, sides) in enumerate(ends):
                rows[row, list(sides)] = next(numbers)
                yield part[at : at + 1]

    remaining = iter(progress(ends_described(), "Describing tracks", 2 * count))
    parts, reduction = [], Reduction(**lens.reduction) if lens and lens.reduction else None
    while batch := list(islice(remaining, REDUCTION_ROWS)):
        part = batch[0].joined(batch)  # type: ignore[arg-type]
        if isinstance(part, Cells):
            reduction = reduction or Reduction.fit(part, CELLS_BUDGET_BYTES // (2 * count))
            part = reduction(part)
        parts.append(part)
    described = part.joined(parts)  # type: ignore[arg-type]
    if isinstance(described, Cells):
        lens = lens or Lens(RECIPE, vars(reduction), _principal_directions(described))
        vectors = _projected(described, lens.basis)
    else:
        lens = Lens("histogram", {}, np.zeros((0, 0), np.float16))
        vectors = np.array([_histogram(thumbnails) for thumbnails in described.tracks])
    return Looks(np.pad(vectors, ((0, 1), (0, 0)))[rows], described, rows), lens


def _describe(
    reel: Reel, method: StitchMethod, tracks: int
) -> tuple[list[tuple[int, tuple[int, ...]]], Album, "Described"]:
    """One job: the row and the ends of each of a reel's shots, their pictures and features."""
    from onward.matching.described import describe

    ends, album = [], Album()

    def crops() -> Iterator[Sequence[Crop]]:
        for shots in reel():
            ends.append(shots[:2])
            album.keep(shots, tracks)
            yield shots[2]

    return ends, album, describe(crops(), method)


def _principal_directions(cells: "Cells") -> Array:
    from onward.matching.unfitted import flat_vectors

    sample = flat_vectors(cells[np.unique(np.linspace(0, len(cells) - 1, SAMPLE_ROWS).astype(int))])
    # Two passes of subspace iteration. Random directions fill in for rows that a small site lacks.
    basis = np.random.default_rng(0).standard_normal((sample.shape[1], DIMENSIONS), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(sample.T @ (sample @ basis) + 1e-3 * basis)[0]
    return basis.astype(np.float16)


def _projected(cells: "Cells", basis: Array) -> Array:
    from onward.matching.unfitted import flat_vectors

    full = basis.astype(np.float32)
    return np.concatenate(
        [flat_vectors(cells[k : k + 512]) @ full for k in range(0, len(cells), 512)]
    )


def _histogram(thumbnails: tuple[Array, ...]) -> Array:
    """The paper's uniform template (its section 3.2), which needs no pairs."""
    pixels = np.concatenate([thumbnail.reshape(-1, 4) for thumbnail in thumbnails]).astype(np.int64)
    colour = (pixels[:, :3] * COLOUR_LEVELS // 256) @ COLOUR_LEVELS ** np.arange(3)
    counts = np.bincount(colour, pixels[:, 3] + 1, COLOUR_LEVELS**3)
    return np.sqrt(counts / counts.sum()).astype(np.float32)
