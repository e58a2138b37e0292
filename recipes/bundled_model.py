"""Train the bundled path model, for vehicles seen from above.

    python recipes/bundled_model.py DATA/kit -o src/onward/paths/aerial-vehicles.safetensors

DATA/kit holds SCENE/frames and SCENE/tracks.txt for each scene of the KIT AIS Data Set.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from aerial.scenes import aerial_camera
from onward import Camera, PathPredictor, Site, read_tracks
from onward.cli.progress import show_progress
from onward.core.progress import shown_by
from onward.paths.default import DefaultMethod
from onward.paths.memory import SiteMemory

SYNTHETIC_SCENES = 21
EFFORT = 2
KIT_FPS = 2


def bundled_model(kit_scenes: list[Path]) -> PathPredictor:
    real = [
        Camera(s.name, s / "frames", read_tracks(s / "tracks.txt"), KIT_FPS) for s in kit_scenes
    ]
    drawn = [aerial_camera(seed) for seed in range(SYNTHETIC_SCENES)]
    fitted = PathPredictor.fit(Site([*real, *drawn]), effort=EFFORT).fitted
    assert isinstance(fitted, DefaultMethod)
    # No user has these cameras, so their tracks are left out.
    return PathPredictor("onward", DefaultMethod(replace(fitted.knowledge, memory=SiteMemory({}))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--without", nargs="*", default=[], help="scenes to keep back for testing")
    args = parser.parse_args()
    scenes = [scene for scene in sorted(args.kit.iterdir()) if scene.name not in args.without]
    with shown_by(show_progress):
        bundled_model(scenes).save(args.output)


if __name__ == "__main__":
    main()
