"""What `stitch` returns: identities, and the tables and files that follow from them."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from onward.core.types import Array, FilePath
from onward.io.output import atomic_folder, write_table
from onward.stitching.counts import INTERVAL_S, origins_and_destinations, unique_counts, zone_visits
from onward.stitching.network import Network
from onward.stitching.review import Review
from onward.stitching.sightings import ENTRY, EXIT, Sightings
from onward.stitching.sources import Source
from onward.stitching.track_exports import export_tracks
from onward.stitching.zones import REGULAR_DEGREES, heading_regularity

MODEL_NAME = "network.safetensors"
FEWEST_ON_A_LINK = 3
_TIME_COLUMNS = ("start", "end", "interval")


@dataclass(frozen=True, eq=False)
class Steps:
    """Each pair of tracks that follow one another in a journey, by row.

    Attributes:
        probability: That the two are one object.
        resumed: The track broke off and was picked up along its path in the same view.
    """

    earlier: Array
    later: Array
    probability: Array
    resumed: Array


@dataclass(frozen=True, eq=False)
class Stitched:
    """A site's journeys. Tables are Polars frames, with times in seconds on the corrected clock.

    Attributes:
        sightings: The source's tracks, then any from a model's earlier footage that they continue.
        identity: The identity of each, from 1.
    """

    network: Network
    source: Source
    sightings: Sightings
    identity: Array
    steps: Steps
    review: Review

    def __repr__(self) -> str:
        return f"<Stitched: {len(self.identities)} tracks in {len(self.journeys)} journeys>"

    def _repr_html_(self) -> str:
        from onward.report.html import summary_html

        return summary_html(self)

    @cached_property
    def identities(self) -> pl.DataFrame:
        """A row for each track. `probability` is that of its link to the track before it."""
        return self._tracks.head(len(self.source.sightings))

    @cached_property
    def links(self) -> pl.DataFrame:
        """A row for each pair of tracks that follow one another in a journey."""
        a, b = self._tracks[self.steps.earlier], self._tracks[self.steps.later]
        names = ("camera", "recording", "track")
        return pl.DataFrame(
            {
                "identity": b["identity"],
                **{f"from_{name}": a[name] for name in names},
                "from_zone": a["exit_zone"],
                **{f"to_{name}": b[name] for name in names},
                "to_zone": b["entry_zone"],
                "class": self.sightings.family[self.steps.earlier],
                "seconds": b["start"] - a["end"],
                "probability": self.steps.probability,
                "resumed": self.steps.resumed,
            }
        )

    @cached_property
    def zone_links(self) -> pl.DataFrame:
        """The network: which exits lead to which entries, how often, and how long it takes."""
        gates, learned, seconds = self.network.gates, self.network.learned, pl.col("seconds")
        gate = gates.of(self.sightings)
        exits = gate[self.steps.earlier, EXIT]
        keys = exits * len(gates) + gate[self.steps.later, ENTRY]
        return (
            self.links.with_columns(
                exits=np.bincount(gate[:, EXIT])[exits],
                learned=np.isin(keys, learned.traffic.keys),
                own_template=np.isin(keys, list(learned.templates)),
            )
            .group_by("from_camera", "from_zone", "to_camera", "to_zone", "class")
            .agg(
                pl.col("learned").any(),
                count=pl.len(),
                share=pl.len() / pl.col("exits").first(),
                seconds_10=seconds.quantile(0.1, "linear"),
                seconds_50=seconds.median(),
                seconds_90=seconds.quantile(0.9, "linear"),
                resumed=pl.col("resumed").sum(),
                own_template=pl.col("own_template").any(),
            )
            .filter(
                pl.col("count") >= FEWEST_ON_A_LINK, pl.col("learned") | (pl.col("resumed") > 0)
            )
            .drop("learned")
            .sort(
                -pl.col("count").cast(pl.Int64),
                "from_camera",
                "from_zone",
                "to_camera",
                "to_zone",
                "class",
            )
        )

    @cached_property
    def zones(self) -> pl.DataFrame:
        """Each zone in use: its tracks, its centre, how regular its headings are, its outline."""
        zones, sightings, rows = self.network.gates.zones, self.source.sightings, []
        used = zones.of(sightings)
        for zone in np.unique(used):
            side = zones.side[zone]
            tracks = np.flatnonzero(used[:, side] == zone)
            rows.append(
                (
                    str(zones.camera[zone]),
                    ("entry", "exit")[side],
                    str(zones.names[zone]),
                    len(tracks),
                    *sightings.xy[tracks, side].mean(0),
                    *heading_regularity(sightings.velocity[tracks, side]),
                    zones.outline(zone).round(1).tolist(),
                )
            )
        within = [f"within_{degrees}_degrees" for degrees in REGULAR_DEGREES]
        schema = {
            **dict.fromkeys(("camera", "side", "zone"), pl.String()),
            "tracks": pl.Int64(),
            **dict.fromkeys(("x", "y", "heading", *within), pl.Float64()),
            "outline": pl.List(pl.List(pl.Float64)),
        }
        return pl.DataFrame(rows, schema, orient="row").fill_nan(None)

    @cached_property
    def journeys(self) -> pl.DataFrame:
        """A row for each identity. `probability` is that of its weakest link."""
        label, camera = pl.col("label"), pl.col("camera")
        return (
            self.identities.sort("start", "end", maintain_order=True)
            .group_by("identity")
            .agg(
                label=label.filter(label != "").mode().sort().first().fill_null(""),
                start=pl.col("start").min(),
                end=pl.col("end").max(),
                seconds=pl.col("end").max() - pl.col("start").min(),
                tracks=pl.len(),
                cameras=camera.filter(camera.ne_missing(camera.shift())).str.join(" > "),
                origin_camera=camera.first(),
                origin_zone=pl.col("entry_zone").first(),
                destination_camera=camera.sort_by("end").last(),
                destination_zone=pl.col("exit_zone").sort_by("end").last(),
                probability=pl.col("probability").min(),
            )
            .sort("identity")
        )

    def origin_destination(self, interval: float = INTERVAL_S) -> pl.DataFrame:
        """Journeys and their durations between learned zones, and between the site's named ones."""
        return origins_and_destinations(self.journeys, self._visits, interval)

    def counts(self, interval: float = INTERVAL_S) -> pl.DataFrame:
        """Distinct identities in the site, each camera and each named zone."""
        return unique_counts(self.journeys, self.identities, self._visits, interval)

    def save(self, folder: FilePath, interval: float = INTERVAL_S) -> None:
        """Write every table, each recording's tracks with global ids, and the model."""
        outlines = [json.dumps(outline) for outline in self.zones["outline"].to_list()]
        tables = {
            "identities": self.identities,
            "links": self.links,
            "network": self.zone_links,
            "zones": self.zones.with_columns(outline=pl.Series(outlines)),
            "journeys": self.journeys,
            "origin_destination": self.origin_destination(interval),
            "counts": self.counts(interval),
        }
        with atomic_folder(folder, self.source.files) as scratch:
            if self.source.site:
                exported = export_tracks(scratch, self.source.site, self.identity)
                offsets = [self.network.offsets[name] for name in exported["camera"]]
                tables["recordings"] = exported.with_columns(clock_offset=pl.Series(offsets))
            for name, table in tables.items():
                write_table(scratch / f"{name}.csv", self._as_written(table))
            self.network.save(scratch / MODEL_NAME)

    def _as_written(self, table: pl.DataFrame) -> pl.DataFrame:
        clock = self.source.clock
        times = [name for name in _TIME_COLUMNS if name in table.columns and clock.dated]
        table = table.with_columns(pl.col(times).map_elements(clock.text, pl.String))
        return table.with_columns(pl.col(pl.Float64).round(3), pl.col(pl.String).replace("", None))

    @cached_property
    def _tracks(self) -> pl.DataFrame:
        sightings, zones = self.sightings, self.network.gates.zones
        entry_zone, exit_zone = zones.names[zones.of(sightings)].T
        probability = np.full(len(sightings), np.nan)
        probability[self.steps.later] = self.steps.probability
        return pl.DataFrame(
            {
                "camera": sightings.camera,
                "track": sightings.track,
                "identity": self.identity,
                "recording": sightings.recording,
                "label": sightings.label,
                "start": sightings.start,
                "end": sightings.end,
                "entry_zone": entry_zone,
                "exit_zone": exit_zone,
                "probability": probability,
            }
        ).fill_nan(None)

    @cached_property
    def _visits(self) -> pl.DataFrame:
        return zone_visits(self.source.site, self.identity, self.network.offsets)
