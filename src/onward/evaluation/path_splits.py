"""Parting a site into recordings to fit on and recordings to ask about."""

from dataclasses import dataclass, replace

import numpy as np

from onward.core.errors import OnwardError
from onward.core.site import Camera, Site
from onward.paths.published.copying import LEAST_PX

SPLITS = ("video", "scene", "time")


@dataclass(frozen=True)
class DatasetOptions:
    """How to make an evaluation set.

    Attributes:
        split: "video" holds out recordings from every camera alike, "scene" whole cameras, and
            "time" the end of each recording.
        test_share: The paper holds out 43 of 195 videos. 1 leaves nothing to fit on.
        least_px: How far from its start a sample's path must end.
    """

    split: str = "video"
    test_share: float = 0.22
    least_px: float = LEAST_PX
    seed: int = 0

    def __post_init__(self) -> None:
        if self.split not in SPLITS:
            raise OnwardError(
                f"split by {', '.join(SPLITS[:-1])} or {SPLITS[-1]}, not {self.split!r}"
            )
        if not 0 < self.test_share <= 1:
            raise OnwardError(f"the test share is above 0 and at most 1, not {self.test_share}")
        if not 0 < self.least_px < np.inf:
            raise OnwardError(f"the least distance must be above 0 px, not {self.least_px}")


def split_site(site: Site, options: DatasetOptions) -> tuple[list[Camera], list[Camera]]:
    """The training and the test recordings. No track is in both."""
    if options.test_share == 1:
        return [], list(site)
    if options.split == "time":
        parts = [_by_time(camera, options.test_share) for camera in site if len(camera.tracks)]
        return [train for train, _ in parts], [test for _, test in parts]
    rng = np.random.default_rng(options.seed)
    scenes = [
        [c for c in site if c.name == site.names[n]] for n in rng.permutation(len(site.names))
    ]
    groups = scenes
    if options.split == "video":
        groups = [[scene[n]] for scene in scenes for n in rng.permutation(len(scene))]
    if len(groups) < 2:
        raise OnwardError(f"there is only one {options.split}, so split by time, or test on all")
    count = int(np.clip(round(options.test_share * len(groups)), 1, len(groups) - 1))
    # Even steps through the list give each camera its share.
    steps = ((np.arange(count) + rng.random()) * len(groups) / count).astype(int)
    held = {camera for step in steps for camera in groups[step]}
    return [c for c in site if c not in held], [c for c in site if c in held]


def _by_time(camera: Camera, test_share: float) -> tuple[Camera, Camera]:
    tracks = camera.tracks
    early = tracks.frame <= tracks.frame.max() - test_share * np.ptp(tracks.frame)
    new = ~np.isin(tracks.id, tracks.id[early])
    return replace(camera, tracks=tracks[early]), replace(camera, tracks=tracks[new])
