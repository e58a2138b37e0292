"""Which reader a track file needs, going by its content."""

import re
from collections.abc import Callable
from pathlib import Path

from onward.core.errors import OnwardError
from onward.core.spelling import plain, unknown
from onward.io.formats.ai_city import read_ai_city
from onward.io.formats.cvat import read_cvat
from onward.io.formats.cvml import read_cvml
from onward.io.formats.detrac import read_detrac
from onward.io.formats.headerless import sample
from onward.io.formats.kpf import read_kpf
from onward.io.formats.mot import read_mot
from onward.io.formats.rows import Rows, TrackOptions
from onward.io.formats.stanford import read_stanford
from onward.io.formats.table import PARQUET_MAGIC, read_track_table
from onward.io.formats.trajnet import read_trajnet
from onward.io.formats.ultralytics import read_ultralytics
from onward.io.formats.virat import read_virat
from onward.io.formats.xml_elements import ZIP_MAGIC, elements
from onward.io.inputs import reading
from onward.io.text import first_lines

READERS: dict[str, Callable[[Path, TrackOptions], Rows]] = {
    "mot": read_mot,
    "mot-truth": read_mot,
    "mot-results": read_mot,
    "virat": read_virat,
    "kpf": read_kpf,
    "kit-ais": read_cvml,
    "cvml": read_cvml,
    "stanford-drone": read_stanford,
    "ua-detrac": read_detrac,
    "cvat": read_cvat,
    "ultralytics": read_ultralytics,
    "ai-city": read_ai_city,
    "trajnet++": read_trajnet,
    **dict.fromkeys(
        ("csv", "json", "parquet", "supervision-csv", "supervision-json"), read_track_table
    ),
}
_XML_ROOTS = {"dataset": "cvml", "sequence": "ua-detrac", "annotations": "cvat"}


def format_named(name: str) -> str:
    for known in READERS:
        if plain(known) == plain(name):
            return known
    raise OnwardError(unknown("format", name, READERS))


def recognise(path: Path) -> str:
    if path.is_dir():
        return "ultralytics"
    with reading(path) as file:
        start = file.read(4096)
    text = start.lstrip(b"\xef\xbb\xbf \t\r\n")
    if start.startswith(ZIP_MAGIC) or text.startswith(b"<"):
        return _xml_format(path)
    if start.startswith(PARQUET_MAGIC):
        return "parquet"
    if re.match(rb'\{\s*"(scene|track)"\s*:\s*\{', text):
        return "trajnet++"
    if re.search(rb"""(?m)^[- {"']{1,12}(meta|geom|types|id[01]|ts0|g0)["']? ?:""", text) and (
        not text.startswith(b"[")
    ):
        return "kpf"
    if text.startswith((b"[", b"{")):
        return "json"
    found = sample(first_lines(path))
    return _numbers_format(path, found[0].separator, found[1]) if found else "csv"


def _xml_format(path: Path) -> str:
    element = next(elements(path))
    while element.parent:
        element = element.parent
    if element.name not in _XML_ROOTS:
        raise element.fault("is not the root of a CVAT, CVML, KIT AIS or UA-DETRAC file")
    return _XML_ROOTS[element.name]


def _numbers_format(path: Path, separator: str, rows: list[list[str]]) -> str:
    width = len(rows[0])
    if width < 6:
        raise OnwardError(
            f"{path}: {width} columns can mean many things; add a header such as frame,id,x,y"
        )
    if width >= 10 and rows[0][9][:1].isalpha() and all(f in ("0", "1") for f in rows[0][6:9]):
        return "stanford-drone"
    # VIRAT and AI City have a height where MOT has a flag or a score. A score can exceed 1 too,
    # but MOT's first two columns never repeat, while theirs name a track.
    heights = sum(bool(re.match(r"0*([2-9]|[1-9]\d)", row[6])) for row in rows if width > 6)
    named = [(row[0], row[1]) for row in rows if not row[1].startswith("-")]
    repeats = len(set(named)) < 0.9 * len(named)
    if (
        width <= 9
        and heights > len(rows) / 2
        and (repeats or (separator == " " and len(rows) < 50))
    ):
        return "virat" if width == 8 else "ai-city"
    return "mot"
