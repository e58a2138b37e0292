"""CVAT for video 1.1, bare or in its ZIP: annotations, track, and a shape for each frame."""

from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.io.formats.rows import Rows, TrackOptions
from onward.io.formats.xml_elements import Element, elements


def read_cvat(path: Path, _: TrackOptions) -> Rows:
    rows, labels, tasks, size = [], [], set(), {}
    for element in elements(path):
        if not (parent := element.parent):
            continue
        if parent.name == "track":
            box = _bounds(element)
            flags = element.attributes.get("outside") == "1", box is None
            frame, track = element.numbers("frame"), parent.numbers("id")
            rows.append([element.line, *frame, *track, *flags, *(box or [0] * 4)])
            labels.append(parent.attributes.get("label", ""))
            tasks.add(parent.attributes.get("task_id"))
        elif parent.name == "original_size" and element.text.strip().isdecimal():
            size[element.name] = int(element.text.strip()[:9])
        elif element.name == "image" and parent.name == "annotations":
            raise OnwardError(f"{path}: this is CVAT for images; export it as CVAT for video")
    if len(tasks) > 1:
        raise OnwardError(f"{path}: this holds {len(tasks)} CVAT tasks; export each on its own")
    table = np.array(rows).reshape(-1, 9)
    width, height = size.get("width"), size.get("height")
    return Rows(
        "cvat",
        table[:, 1],
        table[:, 2],
        table[:, 5:],
        ("xyxy",),
        first_frame=0,
        label=np.array(labels, object),
        drop={"outside": table[:, 3] == 1, "not a box, polygon or point": table[:, 4] == 1},
        lines=table[:, 0].astype(np.int64),
        size_wh=(width, height) if width and height else None,
    )


def _bounds(shape: Element) -> list[float] | None:
    """The upright box around a shape."""
    if shape.name == "box":
        box = shape.numbers("xtl", "ytl", "xbr", "ybr")
        if "rotation" not in shape.attributes:
            return box
        with np.errstate(all="ignore"):  # Tracks refuses what isn't finite.
            angle = np.radians(shape.numbers("rotation")[0])
            cos, sin = abs(np.cos(angle)), abs(np.sin(angle))
            centre, half = np.add(box[:2], box[2:]) / 2, np.subtract(box[2:], box[:2]) / 2
            half = np.array([[cos, sin], [sin, cos]]) @ half
            return [*(centre - half), *(centre + half)]
    if shape.name not in ("polygon", "points"):
        return None
    try:
        pairs = [point.split(",") for point in shape.attributes["points"].split(";")]
        points = np.array(pairs, float).reshape(len(pairs), 2)
    except (KeyError, ValueError) as error:
        raise shape.fault("needs points written as x,y;x,y") from error
    return [*points.min(0), *points.max(0)]
