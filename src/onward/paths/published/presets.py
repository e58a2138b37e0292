"""The sizes and schedules of Huang et al.'s networks."""

from dataclasses import dataclass

from onward.core.errors import OnwardError


@dataclass(frozen=True)
class Shape:
    """AlexNet's layers at some size. Pictures are `resized` pixels wide, then cropped to `side`."""

    side: int
    resized: int
    channels: tuple[int, int, int, int, int]
    hidden: int  # fc6 and fc7
    joined: int  # fc8
    dropout: float


@dataclass(frozen=True)
class Schedule:
    """With `sgd`, Caffe's usual solver at a constant rate; without, the shared AdamW."""

    steps: int
    batch: int
    learning_rate: float
    sgd: bool = False


@dataclass(frozen=True)
class Preset:
    """`shared` pairs of a batch have the same object, whose tower then runs once for them all."""

    name: str
    shape: Shape
    matching: Schedule
    orientation: Schedule
    sightings: int
    shared: int


PUBLISHED = Preset(
    "published",
    Shape(227, 256, (96, 256, 384, 384, 256), 4096, 1024, 0.5),
    Schedule(2000, 256, 1e-3, sgd=True),
    Schedule(10_000, 256, 1e-5, sgd=True),
    sightings=4000,
    shared=1,
)
SMALL = Preset(
    "small",
    Shape(67, 76, (24, 48, 64, 64, 64), 128, 64, 0.0),
    Schedule(1000, 64, 1e-3),
    Schedule(1500, 64, 1e-3),
    sightings=1500,
    shared=4,
)
PRESETS = {preset.name: preset for preset in (SMALL, PUBLISHED)}


def choose_preset(name: str | None, on_gpu: bool) -> Preset:
    if name is None:
        return PUBLISHED if on_gpu else SMALL
    if name not in PRESETS:
        raise OnwardError(f"no preset is named {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
