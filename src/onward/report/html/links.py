"""A card for each link: its traffic, its travel times and its template."""

import io
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import PIL.Image
import polars as pl

from onward.core.types import Array
from onward.report.html.markup import data_uri
from onward.stitching import Stitched
from onward.stitching.sightings import ENTRY, EXIT
from onward.stitching.templates import WHOLE_SITE, Template

MOST_LINKS = 200
FEWEST_BINS, MOST_BINS = 7, 30
TEMPLATE_PX = 96
_LINK = ["from_camera", "from_zone", "to_camera", "to_zone", "class"]


@dataclass(frozen=True)
class Histogram:
    """Counts in equal bins from `low` to `high` seconds. The outer bins take what lies beyond."""

    low: float
    high: float
    counts: list[int]


@dataclass(frozen=True)
class TemplatePictures:
    """Data URIs: the matrix, and the latent parts in the crops at the exit and at the entry."""

    matrix: str
    leaving: str
    arriving: str
    pairs: int


def link_cards(result: Stitched) -> list[dict[str, Any]]:
    """The busiest rows of `zone_links`, each with a `histogram` and its own `template` or None."""
    gates, steps = result.network.gates, result.steps
    gate, templates = gates.of(result.sightings), result.network.learned.templates
    keys = gate[steps.earlier, EXIT] * len(gates) + gate[steps.later, ENTRY]
    taken = result.links.with_columns(key=keys).group_by(_LINK).agg("seconds", pl.first("key"))
    links = result.zone_links.head(MOST_LINKS).join(taken, _LINK, maintain_order="left")
    return [
        link
        | {
            "histogram": histogram(np.array(link["seconds"])),
            "template": _pictures(templates.get(link["key"])),
        }
        for link in links.to_dicts()
    ]


def site_template(result: Stitched) -> TemplatePictures | None:
    return _pictures(result.network.learned.templates.get(WHOLE_SITE))


def histogram(seconds: Array) -> Histogram:
    """A few stragglers don't get to squeeze all the rest into one bin."""
    low, high = np.quantile(seconds, [0.02, 0.98], method="nearest")
    margin = max(0.5, 0.1 * (high - low))
    low, high = max(low - margin, 0) if seconds.min() >= 0 else low - margin, high + margin
    bins = int(np.clip(2 * np.sqrt(len(seconds)), FEWEST_BINS, MOST_BINS))
    counts, _ = np.histogram(seconds.clip(low, high), bins, (low, high))
    return Histogram(float(low), float(high), counts.tolist())


def _pictures(template: Template | None) -> TemplatePictures | None:
    if template is None:
        return None
    from onward.matching.explanation import explain

    learned = explain(template.matcher)
    matrix: Array = next(iter(learned.templates.values())).astype(np.float32)
    if max(matrix.shape) > TEMPLATE_PX:
        matrix = cv2.resize(matrix, (TEMPLATE_PX, TEMPLATE_PX), interpolation=cv2.INTER_AREA)
    low, high = np.percentile(matrix, [1, 99.7])
    heat = _levels((matrix - low) / (high - low + 1e-12))
    first = learned.parts[0]
    top_down = np.argsort(np.argsort(first @ np.arange(first.shape[1]) / first.sum(1)))
    colours = _mapped(_levels((top_down[:, None] + 1) / (len(first) + 1)), cv2.COLORMAP_TURBO)[:, 0]
    leaving, arriving = (
        _png(_painted(parts, colours).reshape(*shape, 3))
        for parts, shape in zip(learned.parts, learned.shapes, strict=True)
    )
    matrix_uri = _png(_mapped(heat, cv2.COLORMAP_MAGMA))
    return TemplatePictures(matrix_uri, leaving, arriving, template.matcher.matches)


def _painted(parts: Array, colours: Array) -> Array:
    """Each place in the colours of the (K, places) parts that lie on it, darker where few do."""
    weights = (parts / parts.max(1, keepdims=True).clip(1e-12)).astype(float)
    mixed = (weights**3).T @ colours / (weights**3).sum(0).clip(1e-30)[:, None]
    return (mixed * (0.25 + 0.75 * weights.max(0)[:, None] ** 0.5)).astype(np.uint8)


def _levels(shares: Array) -> Array:
    return (255 * shares.clip(0, 1)).astype(np.uint8)


def _mapped(levels: Array, colour_map: int) -> Array:
    return cv2.applyColorMap(levels, colour_map)[..., ::-1]


def _png(image: Array) -> str:
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "PNG")
    return data_uri(file.getvalue(), "png")
