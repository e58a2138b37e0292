"""KPF (VIRAT-DIVA, MEVA): a YAML packet on each line, with boxes and types in sibling files.

The packets are matched as text: a YAML parser would take minutes over a long clip.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.io.formats.rows import Rows, TrackOptions
from onward.io.text import lines

SCENERY = (
    "articulated_infrastructure",
    "construction_barrier",
    "door",
    "dumpster",
    "parking_meter",
    "receptacle",
    "tree",
)
_NAME = r"""["']?\s*:\s*["']?"""
_META = re.compile(r"""[-\s{"']*meta\b""")
_KEYS = {
    key: re.compile(rf"\b{key}{_NAME}([^,}}\"']*)")
    for key in ("id1", "ts0", "ts1", "g0", "obj_type")
}
_CLASSES = re.compile(rf"\bcset3{_NAME}\{{([^{{}}]*)")


def read_kpf(path: Path, _: TrackOptions) -> Rows:
    rows, seconds = [], {}
    for number, packet in _packets(path):
        if corners := _value("g0", packet):
            try:
                left, top, right, bottom = map(float, corners.split())
                track, frame = float(_value("id1", packet)), float(_value("ts0", packet))
                if frame not in seconds:
                    seconds[frame] = float(_value("ts1", packet) or 0)
            except ValueError as error:
                raise OnwardError(
                    f"{path}, line {number}: a box needs numbers for id1 and ts0, and four for g0"
                ) from error
            rows.append((number, frame, track, left, top, right, bottom))
    if not rows:
        raise OnwardError(f"{path}: there are no boxes (g0); name the geom.yml file")
    table = np.array(rows)
    types_file = path.with_name("types".join(path.name.rsplit("geom", 1)))
    types = _types(types_file) if types_file.is_file() else {}
    label = np.array([types.get(track, "") for track in table[:, 2].tolist()], object)
    first, last = min(seconds), max(seconds)
    span_s = seconds[last] - seconds[first]
    return Rows(
        "kpf",
        table[:, 1],
        table[:, 2],
        table[:, 3:],
        ("xyxy",),
        first_frame=0,
        label=label,
        drop={"scenery": np.isin(label, SCENERY)},
        lines=table[:, 0].astype(np.int64),
        fps=round((last - first) / span_s, 2) if span_s > 0 else None,
        files=[types_file] if types else [],
    )


def _packets(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in lines(path):
        if not (line.startswith(("#", "---")) or _META.match(line)):
            if not line.count("{") == line.count("}") > 0:
                raise OnwardError(f"{path}, line {number}: not a whole KPF packet")
            yield number, line


def _value(key: str, packet: str) -> str:
    found = _KEYS[key].search(packet)
    return found[1].strip() if found else ""


def _types(path: Path) -> dict[float, str]:
    """Each track's likeliest class."""
    types = {}
    for number, packet in _packets(path):
        try:
            label = _value("obj_type", packet)
            if classes := _CLASSES.search(packet):
                pairs = [pair.split(":") for pair in classes[1].split(",") if pair.strip()]
                label = max([(float(chance), name) for name, chance in pairs])[1]
            if label:
                types[float(_value("id1", packet))] = label.strip("\"' ").lower()
        except ValueError as error:
            raise OnwardError(f"{path}, line {number}: a type needs id1 and a class") from error
    return types
