"""Counts of journeys: between origins and destinations, and of distinct objects in each place."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from onward.core.errors import OnwardError
from onward.core.polygons import inside
from onward.core.site import Camera, Site
from onward.core.types import Array

INTERVAL_S = 900.0
_VISIT = {"identity": pl.Int64(), "place": pl.String(), "start": pl.Float64(), "end": pl.Float64()}


def check_interval(interval: float) -> None:
    if not 1 <= interval < np.inf:
        raise OnwardError(f"the interval is a number of seconds from 1, not {interval}")


def row_identities(site: Site, identity: Array) -> Iterator[tuple[Camera, Array]]:
    """Each recording, with the identity of every row of its tracks."""
    first = 0
    for camera in site:
        lengths = np.diff(camera.tracks.bounds)
        yield camera, np.repeat(identity[first : first + len(lengths)], lengths)
        first += len(lengths)


def zone_visits(site: Site | None, identity: Array, offsets: Mapping[str, float]) -> pl.DataFrame:
    """When each track was first and last in each zone that the site names."""
    visits = [pl.DataFrame(schema=_VISIT)]
    for camera, identities in row_identities(site, identity) if site else ():
        for name, polygon in camera.zones.items():
            rows = inside(polygon, camera.tracks.centre)
            time = camera.seconds(camera.tracks.frame[rows]) + offsets[camera.name]
            seen = pl.DataFrame(
                {"identity": identities[rows], "track": camera.tracks.id[rows], "time": time}
            )
            spans = seen.group_by("identity", "track").agg(start=pl.min("time"), end=pl.max("time"))
            visits.append(spans.with_columns(place=pl.lit(name)).select(list(_VISIT)))
    return pl.concat(visits)


def origins_and_destinations(
    journeys: pl.DataFrame, visits: pl.DataFrame, interval: float
) -> pl.DataFrame:
    check_interval(interval)
    learned = journeys.select(
        "label",
        "start",
        "seconds",
        zones=pl.lit("learned"),
        origin=pl.format("{}: {}", "origin_camera", "origin_zone"),
        destination=pl.format("{}: {}", "destination_camera", "destination_zone"),
    )
    named = (
        visits.group_by("identity")
        .agg(
            start=pl.min("start"),
            seconds=pl.max("end") - pl.min("start"),
            origin=pl.col("place").sort_by("start", "place").first(),
            destination=pl.col("place").sort_by("end", "place").last(),
            visits=pl.len(),
        )
        .filter(pl.col("visits") > 1)
        .join(journeys.select("identity", "label"), "identity")
        .with_columns(zones=pl.lit("named"))
    )
    keys, seconds = ["zones", "origin", "destination", "label", "interval"], pl.col("seconds")
    return (
        pl.concat([learned, named.select(learned.columns)])
        .with_columns(interval=pl.col("start") // interval * interval)
        .group_by(keys)
        .agg(
            journeys=pl.len(),
            seconds_10=seconds.quantile(0.1, "linear"),
            seconds_50=seconds.median(),
            seconds_90=seconds.quantile(0.9, "linear"),
        )
        .sort(keys)
    )


def unique_counts(
    journeys: pl.DataFrame, tracks: pl.DataFrame, visits: pl.DataFrame, interval: float
) -> pl.DataFrame:
    """An object counts once in a place, in the interval of its arrival, so intervals add up."""
    check_interval(interval)
    arrivals = pl.concat(
        table.select("identity", "start", scope=pl.lit(scope), place=place)
        for table, scope, place in (
            (journeys, "site", pl.lit("")),
            (tracks, "camera", pl.col("camera")),
            (visits, "zone", pl.col("place")),
        )
    )
    keys = ["scope", "place", "label", "interval"]
    return (
        arrivals.group_by("scope", "place", "identity")
        .agg(interval=pl.min("start") // interval * interval)
        .join(journeys.select("identity", "label"), "identity")
        .group_by(keys)
        .agg(objects=pl.len())
        .sort(keys)
    )
