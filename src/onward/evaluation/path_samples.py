"""Test samples for path prediction: a frame, a box in it, and the path that the object took."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from onward.core.geometry import direction, sizes
from onward.core.site import Camera
from onward.core.tracks import Track
from onward.core.types import Array, FilePath, Image
from onward.io.frames import open_frames
from onward.paths.published.copying import LEAST_PX

HEADING_PX = 25.0
LONGEST_GAP_S = 1.0


@dataclass(frozen=True, eq=False)
class PathSample:
    """One object in one frame of `video`, and the (N, 2) centres of its box from then on.

    Attributes:
        scene: The camera's name.
        source: The recording and track. Samples that share them aren't independent.
    """

    scene: str
    source: tuple[str, str]
    video: FilePath | Array | Sequence[Image]
    frame: int
    xyxy: Array
    truth: Array
    label: str = ""

    @property
    def box(self) -> Array:
        """Left, top, width and height."""
        return np.r_[self.xyxy[:2], sizes(self.xyxy)]

    @property
    def heading(self) -> float:
        """Degrees towards the first true point that is HEADING_PX away, or else the farthest."""
        offsets = self.truth - self.truth[0]
        far = np.minimum(np.hypot(*offsets.T), HEADING_PX).argmax()
        return float(np.degrees(direction(offsets[far])))


def sample_at(
    camera: Camera,
    track: Track,
    row: int,
    least_px: float = LEAST_PX,
    longest_gap_s: float = LONGEST_GAP_S,
) -> PathSample | None:
    """The sample that starts at a track's `row`, if its path ends `least_px` away or more.

    The path stops where the tracker lost the object for over `longest_gap_s`.
    """
    steps = np.diff(track.frame)
    lost = (steps[row:] - steps.min(initial=2**62)) / camera.fps > longest_gap_s
    truth = track.centre[row : row + 1 + int(np.append(lost, True).argmax())]
    if np.hypot(*(truth[-1] - truth[0])) < least_px:
        return None
    source, frame = (camera.recording, str(track.id)), int(track.frame[row])
    return PathSample(camera.name, source, camera.video, frame, track.xyxy[row], truth, track.label)


def samples_of(
    camera: Camera, least_px: float = LEAST_PX, longest_gap_s: float = LONGEST_GAP_S
) -> list[PathSample]:
    """A sample from each track that travels far enough after its first box wholly in view."""
    size_wh = open_frames(camera.video).size_wh
    found = []
    for track in camera.tracks:
        in_view = ((track.xyxy[:, :2] >= 0) & (track.xyxy[:, 2:] <= size_wh)).all(1)
        if in_view.any():
            found.append(sample_at(camera, track, int(in_view.argmax()), least_px, longest_gap_s))
    return [sample for sample in found if sample]


def with_frames(samples: Sequence[PathSample]) -> Iterator[tuple[int, Image]]:
    """Each sample's number and frame, in the order that decodes each video once."""
    videos: dict[object, list[int]] = defaultdict(list)
    for number, sample in enumerate(samples):
        in_memory = isinstance(sample.video, np.ndarray | Sequence)
        videos[id(sample.video) if in_memory else sample.video].append(number)
    for numbers in videos.values():
        frames = open_frames(samples[numbers[0]].video)
        shown = defaultdict(list)
        for number in numbers:
            shown[0 if frames.still else samples[number].frame].append(number)
        for frame, image in frames.read(shown):
            yield from ((number, image) for number in shown[frame])
