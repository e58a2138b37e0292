"""Answering a table of queries, one frame at a time."""

from typing import Any

import numpy as np

from onward.core.errors import OnwardError
from onward.core.progress import progress
from onward.core.types import FilePath
from onward.io.images import read_image
from onward.io.tables import Table, read_table
from onward.paths.predictor import PathPredictor

BOX_COLUMNS = ("left", "top", "width", "height")


def read_queries(path: FilePath) -> Table:
    return read_table(path, ["id", "image", *BOX_COLUMNS], ["camera", "label", "heading"])


def answer_queries(predictor: PathPredictor, queries: Table, top: int) -> list[dict[str, Any]]:
    """A JSON record for each row, in the table's order."""
    boxes = np.column_stack([queries.numbers(column) for column in BOX_COLUMNS])
    ids, cameras, labels = (queries.text(column) for column in ("id", "camera", "label"))
    images, headings = [str(file) for file in queries.files("image")], queries.numbers("heading")
    by_frame = sorted(range(len(queries)), key=lambda row: (images[row], cameras[row]))
    records: dict[int, dict[str, Any]] = {}
    shown = None
    for row in progress(by_frame, "Predicting paths"):
        try:
            if images[row] != shown:
                shown, image = images[row], read_image(images[row])
            heading = None if np.isnan(headings[row]) else headings[row]
            prediction = predictor.predict(
                image, boxes[row], camera=cameras[row], label=labels[row], heading=heading, top=top
            )
        except OnwardError as error:
            raise OnwardError(f"{queries.place(row)}: {error}") from error
        records[row] = {"id": ids[row]} | prediction.as_json()
    return [records[row] for row in range(len(queries))]
