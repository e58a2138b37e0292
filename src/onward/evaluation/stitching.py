"""Stitching against the truth: identity scores, and how often `where_next` is right."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onward.core.errors import OnwardError
from onward.core.geometry import direction, sizes
from onward.core.site import Site
from onward.core.tracks import Tracks
from onward.core.types import Array, FilePath
from onward.io.site_file import read_site
from onward.io.tables import read_table
from onward.metrics.identities import IdentityScores, box_identity_scores, track_identity_scores
from onward.stitching import Network, Sightings, Stitched, where_next
from onward.stitching.counts import row_identities
from onward.stitching.journeys import steps
from onward.stitching.known import TrackIndex
from onward.stitching.sightings import ENTRY, EXIT
from onward.stitching.sources import open_source


@dataclass(frozen=True, eq=False)
class TrackTruth:
    """The true identity of tracks, a row each. `recording` is "" where it needn't be said."""

    name: str
    camera: Array
    track: Array
    recording: Array
    identity: Array

    def of(self, sightings: Sightings) -> tuple[Array, Array]:
        """The rows of the tracks that it names, and their identities."""
        index = TrackIndex(sightings.camera, sightings.track, sightings.recording)
        names = zip(self.camera.tolist(), self.track.tolist(), self.recording.tolist(), strict=True)
        found: dict[int, str] = {}
        for name, identity in zip(names, self.identity.tolist(), strict=True):
            row = index.row(name, self.name)
            if row is not None and found.setdefault(row, identity) != identity:
                raise OnwardError(f"{self.name}: {sightings.name(row)} has two identities")
        if not found:
            raise OnwardError(f"{self.name}: none of its cameras and tracks is in the input")
        return np.array(list(found)), np.array(list(found.values()))


@dataclass(frozen=True)
class StitchingScores:
    """Scores from 0 to 1.

    Attributes:
        boxes: Multi-camera IDF1, IDP and IDR, in which every box or crop counts alike.
        tracks: The same IDF1 with every track counting alike; None against true boxes.
        unstitched: IDF1 over boxes if every track were left as an identity of its own.
        scored_tracks: How many of the input's tracks the truth covers.
    """

    boxes: IdentityScores
    tracks: float | None
    unstitched: float
    scored_tracks: int


@dataclass(frozen=True)
class HandoffScores:
    """Shares of the questions, one for each track, asked halfway along it.

    Attributes:
        exit: The likeliest exit zone is the one that it left by.
        camera, zone: The likeliest outcome, which may be "never seen again", is the true one.
        usual_camera: The same for a guess that ignores the box.
        in_time: Of arrivals in a zone that was named, those between its 10% and 90% times.
        stated: The mean probability of the likeliest outcome, to set beside `zone`.
    """

    questions: int
    exit: float
    camera: float
    zone: float
    usual_camera: float
    in_time: float
    stated: float


def read_truth(truth: FilePath | Site | TrackTruth) -> Site | TrackTruth:
    """A CSV of `camera,track,identity`, or a site file whose tracks have the true global ids."""
    if isinstance(truth, TrackTruth):
        return truth
    if isinstance(truth, Site) or Path(truth).suffix.lower() == ".toml":
        return read_site(truth)
    table = read_table(truth, ("camera", "track", "identity"), ("recording",))
    columns = ("camera", "track", "recording", "identity")
    return TrackTruth(str(truth), *(np.array(table.text(column), str) for column in columns))


def evaluate_stitching(result: Stitched, truth: FilePath | Site | TrackTruth) -> StitchingScores:
    known, sightings = read_truth(truth), result.source.sightings
    if isinstance(known, Site):
        if not result.source.site:
            raise OnwardError(
                "a table of sightings has no boxes; give its truth as a CSV of tracks"
            )
        scores, apart = (
            _against_boxes(result.source.site, identity, known)
            for identity in (result.identity, np.arange(len(sightings)))
        )
        return StitchingScores(scores, None, apart.idf1, len(sightings))
    rows, true = known.of(sightings)
    return StitchingScores(
        track_identity_scores(true, result.identity[rows], sightings.rows[rows]),
        track_identity_scores(true, result.identity[rows]).idf1,
        track_identity_scores(true, rows, sightings.rows[rows]).idf1,
        len(rows),
    )


def _against_boxes(site: Site, identity: Array, truth: Site) -> IdentityScores:
    pairs = []
    for name in dict.fromkeys([*site.names, *truth.names]):
        true = sorted((c for c in truth if c.name == name), key=lambda camera: camera.start)
        given = sorted(
            (r for r in row_identities(site, identity) if r[0].name == name),
            key=lambda r: r[0].start,
        )
        if len(true) != len(given):
            raise OnwardError(
                f"camera {name!r} has {len(given)} recordings, but {len(true)} in the truth"
            )
        for real, (camera, ids) in zip(true, given, strict=True):
            pairs.append((real.tracks, Tracks(camera.tracks.frame, ids, camera.tracks.xyxy)))
    return box_identity_scores(pairs)


def evaluate_handoff(
    network: Network, site: Site, truth: FilePath | TrackTruth, with_heading: bool = False
) -> HandoffScores:
    """Ask about the journeys of a site that the network wasn't learned on.

    A track is skipped if the recording cut it off, or if it resumes in its own view.
    """
    sightings, known = open_source(site).sightings, read_truth(truth)
    if isinstance(known, Site):
        raise OnwardError("to score hand-offs, give the truth as a CSV of tracks")
    rows, true = known.of(sightings)
    earlier, later = steps(sightings[rows], np.unique(true, return_inverse=True)[1])
    following = dict(zip(rows[earlier].tolist(), rows[later].tolist(), strict=True))
    zone = network.gates.zones.names[network.gates.zones.of(sightings)]
    tracks = [(camera, track) for camera in site for track in camera.tracks]
    marks, timely = [], []
    for row in rows[~sightings.cut[rows, EXIT]].tolist():
        (camera, track), after = tracks[row], following.get(row)
        outcome = None if after is None else (str(sightings.camera[after]), str(zone[after, ENTRY]))
        if outcome and outcome[0] == camera.name:
            continue
        middle = len(track) // 2
        moved = track.centre[middle] - track.centre[max(middle - round(camera.fps), 0)]
        heading = float(np.degrees(direction(moved))) if with_heading and moved.any() else None
        box = np.r_[track.xyxy[middle, :2], sizes(track.xyxy[middle])]
        answer = where_next(network, camera.name, box, label=track.label, heading=heading)
        usual = where_next(network, camera.name, label=track.label)
        chances = {(p.camera, p.zone): p.probability for p in answer.arrivals}
        best = max(
            [(answer.leaves, None), *((p, place) for place, p in chances.items())],
            key=lambda x: x[0],
        )
        cameras = [
            _likeliest_camera({(p.camera, p.zone): p.probability for p in a.arrivals})
            for a in (answer, usual)
        ]
        right = [name == (outcome and outcome[0]) for name in cameras]
        marks.append(
            [
                answer.exits[0].zone == zone[row, EXIT],
                right[0],
                best[1] == outcome,
                right[1],
                best[0],
            ]
        )
        for place in answer.arrivals:
            if after is not None and (place.camera, place.zone) == outcome:
                wait = sightings.start[after] - camera.seconds(track.frame[middle])
                wait += network.offsets[place.camera] - network.offsets[camera.name]
                timely.append(place.seconds[0] <= wait <= place.seconds[-1])
    if not marks:
        raise OnwardError("no track of the truth leaves its camera")
    left, seen, arrived, guessed, stated = np.mean(marks, axis=0).tolist()
    return HandoffScores(
        len(marks), left, seen, arrived, guessed, float(np.mean(timely or [0])), stated
    )


def _likeliest_camera(chances: Mapping[tuple[str, str], float]) -> str | None:
    totals: dict[str | None, float] = {None: 1 - sum(chances.values())}
    for (camera, _), chance in chances.items():
        totals[camera] = totals.get(camera, 0) + chance
    return max(totals, key=lambda camera: totals[camera])
