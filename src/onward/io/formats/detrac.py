"""UA-DETRAC: sequence, frame, target_list, target, box; and regions that are left unlabelled."""

from pathlib import Path

import numpy as np

from onward.io.formats.rows import Rows, TrackOptions
from onward.io.formats.xml_elements import elements


def read_detrac(path: Path, _: TrackOptions) -> Rows:
    rows, labels, regions, assumed = [], [], [], []
    box, label = None, ""
    for element in elements(path):
        parent = element.parent.name if element.parent else ""
        if element.name == "box" and parent == "ignored_region":
            x, y, w, h = element.numbers("left", "top", "width", "height")
            if not np.isfinite([x + w, y + h]).all():
                raise element.fault("is NaN or infinite")
            regions.append(np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)]))
        elif element.name == "box" and parent == "target":
            box = element.numbers("left", "top", "width", "height")
        elif element.name == "attribute" and parent == "target":
            label = element.attributes.get("vehicle_type", "")
        elif element.name == "target":
            if box is None:
                raise element.fault("has no <box>")
            frame = (element.above("frame") or element).numbers("num")
            rows.append([element.line, *frame, *element.numbers("id"), *box])
            labels.append(label)
            box, label = None, ""
        elif element.attributes.get("camera_state") == "unstable":
            assumed.append("the camera is marked unstable, and Onward takes it to be fixed")
    table = np.array(rows).reshape(-1, 7)
    return Rows(
        "ua-detrac",
        table[:, 1],
        table[:, 2],
        table[:, 3:],
        ("ltwh",),
        first_frame=1,
        label=np.array(labels, object),
        lines=table[:, 0].astype(np.int64),
        fps=25.0,
        ignore=regions,
        assumed=assumed,
    )
