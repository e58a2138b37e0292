"""Putting the page together. Jinja escapes every value, so users' names and labels stay text."""

import hashlib
from base64 import b64encode
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from onward.core.types import FilePath
from onward.io.output import atomic, check_output
from onward.report.html.cameras import camera_views
from onward.report.html.diagram import RADIUS, network_diagram
from onward.report.html.flows import flow_tables
from onward.report.html.links import link_cards, site_template
from onward.report.html.markup import camera_colours, counted, duration
from onward.report.html.script_data import script_data
from onward.stitching import Stitched

REPORT_NAME = "report.html"
_SCRIPTS = ("tracks.js", "journeys.js", "review.js")


def write_report(
    result: Stitched, path: FilePath, *, pictures: bool = True, title: str = "Site report"
) -> None:
    """Write the report of a stitched site as one HTML file.

    Args:
        pictures: False leaves out every pixel of the footage, both crops and camera stills.
    """
    check_output(path, result.source.files)
    script = "\n".join(map(_asset, _SCRIPTS))
    page = _environment().get_template("report.html.jinja")
    text = page.render(
        _summary(result),
        title=title,
        pictures=pictures,
        views=camera_views(result, pictures),
        links=link_cards(result),
        site_template=site_template(result),
        flows=flow_tables(result),
        data=script_data(result, pictures),
        style=_asset("report.css"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with atomic(path) as scratch:
        scratch.write_bytes(text.encode(errors="replace"))


def summary_html(result: Stitched) -> str:
    """The totals, the network and its busiest links, with no script and no picture of anyone."""
    return _environment().get_template("summary.html.jinja").render(_summary(result))


def _summary(result: Stitched) -> dict[str, Any]:
    return {
        "result": result,
        "colours": camera_colours(result),
        "diagram": network_diagram(result),
        "span": float(np.ptp(result.identities.select("start", "end").to_numpy())),
        "travellers": int(
            (result.identities.unique(["identity", "camera"])["identity"].unique_counts() > 1).sum()
        ),
    }


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["RADIUS"] = RADIUS
    environment.filters |= {
        "counted": counted,
        "duration": duration,
        "percent": "{:.0%}".format,
        "thousands": "{:,}".format,
    }
    return environment
