"""TrajNet++: a JSON object on each line, for a scene or for a point in metres."""

import json
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.io.formats.rows import Rows, TrackOptions
from onward.io.text import lines


def read_trajnet(path: Path, _: TrackOptions) -> Rows:
    rows, rate = [], 0.0
    for number, line in lines(path):
        try:
            record = json.loads(line)
            if "track" in record:
                point = record["track"]
                values = [float(point[key]) for key in "fpxy"]
                guess = any(point.get(k) is not None for k in ("prediction_number", "pred_number"))
                rows.append([number, guess, *values])
            else:
                rate = float(record["scene"].get("fps") or rate)
        except (ArithmeticError, AttributeError, KeyError, RecursionError, TypeError, ValueError):
            raise OnwardError(
                f"{path}, line {number}: not a whole TrajNet++ scene, or a track with f, p, x and y"
            ) from None
    table = np.array(rows).reshape(-1, 6)
    # Scenes overlap, and some writers repeat the points that they share.
    repeated = np.ones(len(table), bool)
    repeated[np.unique(table[:, 1:], axis=0, return_index=True)[1]] = False
    seen = table[~repeated & (table[:, 1] == 0) & np.isfinite(table[:, 2])]
    seen = seen[np.lexsort((seen[:, 2], seen[:, 3]))]
    steps = np.diff(seen[:, 2])[seen[1:, 3] == seen[:-1, 3]]
    return Rows(
        "trajnet++",
        table[:, 2],
        table[:, 3],
        table[:, 4:],
        ("xyxy",),
        first_frame=0,
        drop={"prediction": table[:, 1] == 1, "repeated": repeated},
        lines=table[:, 0].astype(np.int64),
        units="metres",
        # The stated rate is that of samples, which are several frames apart.
        fps=rate * float(steps.min()) if 0 < rate < np.inf and len(steps) else None,
    )
