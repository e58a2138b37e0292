"""Tables with named columns, as CSV, Parquet or JSON. supervision's two sinks are such tables."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from onward.core.errors import OnwardError
from onward.core.spelling import plain
from onward.core.track_columns import FLAGS, TrackColumns, column_roles, track_columns
from onward.core.types import Array
from onward.io.cells import parse_numbers
from onward.io.delimited import Columns, find_header, read_columns
from onward.io.formats.rows import Rows, TrackOptions
from onward.io.inputs import reading
from onward.io.output import unguarded
from onward.io.text import check_rows, lines, read_text

PARQUET_MAGIC = b"PAR1"
MAX_JSON_MB = 1024
MAX_NAME_CHARACTERS = 256
_SUPERVISION = {"x_min", "y_min", "x_max", "y_max", "tracker_id"}

# Reads the columns at these positions, as numbers and as text.
Fetch = Callable[[Sequence[int], Sequence[int]], Columns]


def read_track_table(path: Path, options: TrackOptions) -> Rows:
    with reading(path) as file:
        start = file.read(256)
    opening = start.lstrip(b"\xef\xbb\xbf \t\r\n")[:1]
    if start.startswith(PARQUET_MAGIC):
        kind, (header, fetch) = "parquet", _parquet(path)
    elif opening in (b"[", b"{"):
        kind, (header, fetch) = "json", _json(path, array=opening == b"[")
    else:
        kind, (header, fetch) = "csv", _csv(path, options)
    try:
        columns = track_columns(header, options.columns)
    except OnwardError as error:
        raise OnwardError(f"{path}: {error}") from error
    kind = f"supervision-{kind}" if _SUPERVISION.issubset(header) else kind
    return _rows(path, kind, header, columns, fetch)


def _rows(
    path: Path, kind: str, header: Sequence[str], columns: TrackColumns, fetch: Fetch
) -> Rows:
    roles = columns.roles
    worded = [role for role in ("id", "label", "camera", *FLAGS) if role in roles]
    found = fetch([roles["frame"], *columns.box], [roles[role] for role in worded])
    texts = {role: unguarded(found.texts[roles[role]]) for role in worded}
    if (texts["id"].str.len_chars() > MAX_NAME_CHARACTERS).any():
        raise OnwardError(f"{path}: an id is over the limit of {MAX_NAME_CHARACTERS} characters")
    box = np.stack([found.numbers[column] for column in columns.box], axis=1)
    boxes = len(columns.box) == 4
    fractions = boxes and len(box) and not (np.abs(box) > 1.5).any()
    frames = found.numbers[roles["frame"]]
    from_mot = plain(header[columns.box[0]]) == "bbleft"
    return Rows(
        kind,
        frames,
        _ids(texts["id"]),
        box,
        columns.layouts,
        first_frame=1 if from_mot else 0,
        base_is_usual=from_mot or not boxes,
        label=_shared(texts["label"]) if "label" in texts else "",
        drop={
            flag: texts[flag].str.contains(r"(?i)^(1(\.0)?|true|yes)$").to_numpy()
            for flag in FLAGS
            if flag in texts
        },
        lines=found.lines if kind.endswith("csv") else None,
        camera=_shared(texts["camera"]) if "camera" in texts else None,
        units="fractions" if fractions else "pixels",
    )


def _ids(cells: pl.Series) -> Array:
    """Whole numbers if all ids are, -1 for none; otherwise names, such as 007 or a7."""
    distinct = cells.unique()
    names = distinct.str.replace(r"^(-?\d+)[.,]0*$", "$1")
    names = names.str.replace(r"(?i)^(nan|none|null|#?n/?a)?$", "-1")
    numbers = names.cast(pl.Int64, strict=False)
    if numbers.cast(pl.String).eq_missing(names).all():
        return cells.replace_strict(distinct, numbers).to_numpy()
    return cells.replace_strict(distinct, names).to_numpy().astype(str)


def _shared(cells: pl.Series) -> Array:
    """An array in which equal texts are one object."""
    distinct = cells.unique()
    codes = cells.replace_strict(distinct, pl.Series(np.arange(len(distinct))))
    return distinct.to_numpy()[codes.to_numpy()]


def _csv(path: Path, options: TrackOptions) -> tuple[Sequence[str], Fetch]:
    layout = find_header(path, lambda header: len(column_roles(header, options.columns)))
    if not column_roles(layout.header, options.columns):
        raise OnwardError(
            f"{path}: not a track format that Onward knows; a table needs a header such as "
            "frame,id,left,top,width,height or frame,id,x,y"
        )
    return layout.header, lambda numbers, texts: read_columns(path, layout, numbers, texts)


def _parquet(path: Path) -> tuple[Sequence[str], Fetch]:
    def load(query: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.DataFrame:
        try:
            with reading(path) as file:
                return query(pl.scan_parquet(file)).collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise OnwardError(f"{path}: the Parquet file is damaged or cut off") from error

    check_rows(load(lambda table: table.select(pl.len())).item(), path)
    header = load(lambda table: table.head(0)).columns
    return header, _from_columns(path, lambda at: load(lambda t: t.select(pl.nth(at))).to_series())


def _json(path: Path, array: bool) -> tuple[Sequence[str], Fetch]:
    """An array of flat objects, or one on each line."""
    records, line = [], 1
    try:
        if array:
            records = json.loads(read_text(path, MAX_JSON_MB))
        else:
            for line, text in lines(path):  # noqa: B007
                records.append(json.loads(text))
    except (RecursionError, ValueError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise OnwardError(f"{path}, line {line}: the JSON is damaged or cut off") from error
    if not records or not all(isinstance(record, dict) for record in records):
        raise OnwardError(f"{path}: the JSON must be one or more objects, a row each")
    header = list(dict.fromkeys(key for record in records for key in record))

    def column(at: int) -> pl.Series:
        cells = (record.get(header[at]) for record in records)
        texts = ["" if c is None else str(c).encode(errors="replace").decode() for c in cells]
        return pl.Series(header[at], texts, pl.String)

    return header, _from_columns(path, column)


def _from_columns(path: Path, column: Callable[[int], pl.Series]) -> Fetch:
    def as_text(cells: pl.Series) -> pl.Series:
        try:
            return cells.cast(pl.String).fill_null("").str.strip_chars()
        except pl.exceptions.PolarsError as error:
            raise OnwardError(f"{path}: column {cells.name!r} holds {cells.dtype}") from error

    def as_numbers(cells: pl.Series) -> Array:
        if cells.dtype.is_numeric():
            return cells.cast(pl.Float64).to_numpy()
        return parse_numbers(as_text(cells), ",", lambda row: f"{path}, row {row + 1}")

    return lambda numbers, texts: Columns(
        np.empty(0),
        {at: as_numbers(column(at)) for at in numbers},
        {at: as_text(column(at)) for at in texts},
    )
