"""`stitch`: from a site's tracks to its journeys."""

import math
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import get_args

import numpy as np

from onward.core.errors import OnwardError
from onward.core.site import Site
from onward.core.spelling import unknown
from onward.core.tracks import Tracks
from onward.core.types import Array, FilePath
from onward.paths.memory import SiteMemory
from onward.stitching.bootstrap import solve
from onward.stitching.clocks import clock_offsets
from onward.stitching.gates import Gates
from onward.stitching.journeys import Rules, check_rules, steps
from onward.stitching.known import Known, known_rules
from onward.stitching.looks import Looks, StitchMethod, look_at, unit
from onward.stitching.metric import Centres
from onward.stitching.network import Network
from onward.stitching.problem import Problem, Solution
from onward.stitching.result import Steps, Stitched
from onward.stitching.review import Review
from onward.stitching.roster import Roster, numbered
from onward.stitching.sightings import Sightings
from onward.stitching.sources import Source, open_source
from onward.stitching.zones import Zones

DEFAULT_MAX_GAP_S = 300.0
ADAPT_KEEP = 0.5
REMEMBERED_TRACKS = 250  # of a camera; enough to show its routes


def stitch(
    source: FilePath | Site | Sightings,
    *,
    max_gap: float | None = None,
    method: StitchMethod | None = None,
    known: Known | None = None,
    model: FilePath | Network | None = None,
    adapt: bool = False,
    embeddings: Array | None = None,
    predict_paths: bool = True,
    seed: int = 0,
) -> Stitched:
    """Join tracks into journeys, learning the site's zones, links and matchers on the way.

    Args:
        source: A site or its .toml file, a CSV of sightings, or `Sightings`.
        max_gap: A journey ends once its object is unseen for longer; 300 s, or the model's.
        method: "onward", or "stauffer" for the paper's matcher; by default the model's.
        known: A CSV of matches and non-matches, or `((camera, track), (camera, track), same)`.
        model: An earlier result's `network`, or its file, to apply without refitting.
        adapt: Let the model also learn from this footage, in which the light may differ.
        embeddings: Your own (N, D) features in place of crops, a row for each track: by
            recording and then by id for a site, and by first time for a table.
        predict_paths: Follow remembered routes, not only straight lines, where a track breaks.
    """
    earlier = None if model is None else Network.load(model)
    method, max_gap = _settings(method, max_gap, earlier, adapt)
    opened = open_source(source)
    named = [path for path in (known, model) if isinstance(path, str | PathLike)]
    opened = replace(opened, files=[*opened.files, *named])
    given = opened.sightings
    if not len(given):
        raise OnwardError("there are no tracks to stitch")
    rules = known_rules(known, given)
    check_rules(given, rules)
    if earlier:
        _check_cameras(opened, earlier)
    if embeddings is None:
        looks, lens = look_at(opened, method, earlier.lens if earlier else None)
    else:
        looks, lens = Looks.of_embeddings(embeddings, len(given)), None

    sightings, memory = given, earlier.memory if earlier else None
    if earlier:
        gates, offsets, lens = earlier.gates, earlier.offsets, earlier.lens
        sightings, looks, rules = _after(earlier, given, looks, rules)
    else:
        gates = Gates.fit(given, Zones.fit(given, opened.sizes))
        offsets = dict.fromkeys(opened.sizes, 0.0) | _offsets(given, gates, looks, max_gap)
    learning = adapt or not earlier
    if opened.site and learning and predict_paths:
        memory = SiteMemory.fit(_latest(opened.site), memory)
    problem = Problem(
        _corrected(sightings, offsets),
        looks,
        gates,
        memory if predict_paths else None,
        rules,
        max_gap,
        method,
        seed,
        earlier.learned if earlier else None,
        ADAPT_KEEP if learning else None,
    )
    solution = solve(problem)
    if not earlier and (borne_out := _borne_out(offsets, gates, solution)) != offsets:
        offsets, problem = borne_out, replace(problem, sightings=_corrected(sightings, borne_out))
        solution = solve(problem)
    journey = solution.journeys(problem)
    first_free = int(earlier.roster.identities.max()) + 1 if earlier else 1
    identity = numbered(journey, problem.sightings.rank, rules.settled, first_free)
    taken = _steps(problem, solution, journey, len(given))
    if opened.site and learning:
        memory = SiteMemory.fit(
            _latest(_mended(opened.site, taken)), earlier.memory if earlier else None
        )
    roster = Roster.of(
        sightings, looks.vectors, identity, max_gap, earlier.roster if earlier else None
    )
    network = Network(method, max_gap, gates, offsets, solution.learned, lens, memory, roster)
    review = Review.of(problem, solution, journey, len(given))
    return Stitched(network, opened, problem.sightings, identity, taken, review)


def _settings(
    method: StitchMethod | None, max_gap: float | None, earlier: Network | None, adapt: bool
) -> tuple[StitchMethod, float]:
    if method is not None and method not in get_args(StitchMethod):
        raise OnwardError(unknown("method", method, get_args(StitchMethod)))
    if max_gap is not None and not 0 < max_gap < math.inf:
        raise OnwardError(f"the longest gap is a number of seconds above 0, not {max_gap}")
    if not earlier:
        if adapt:
            raise OnwardError("adapting needs a model to start from")
        return method or "onward", float(max_gap or DEFAULT_MAX_GAP_S)
    if method not in (None, earlier.method):
        raise OnwardError(
            f"the model was learned with the method {earlier.method!r}, not {method!r}"
        )
    return earlier.method, float(max_gap or earlier.max_gap)


def _check_cameras(source: Source, earlier: Network) -> None:
    sizes = earlier.gates.zones.sizes
    for name, size in source.sizes.items():
        if name not in sizes:
            raise OnwardError(f"for this model, {unknown('camera', name, sizes)}")
        if (size is None) != (sizes[name] is None) or (source.site and size != sizes[name]):
            now, then = (
                f"{s[0]}×{s[1]} frames" if s else "no positions" for s in (size, sizes[name])
            )
            raise OnwardError(
                f"camera {name!r} has {now}, but had {then} when the model was learned"
            )


def _after(
    earlier: Network, given: Sightings, looks: Looks, rules: Rules
) -> tuple[Sightings, Looks, Rules]:
    """The tracks, followed by those of the earlier footage whose journeys they may continue."""
    roster = earlier.roster
    if (width := looks.vectors.shape[2]) != (needed := roster.vectors.shape[2]):
        raise OnwardError(
            f"the model was learned on {needed} appearance values a track, and this footage gives "
            f"{width}; give it crops, embeddings or neither, as then"
        )
    rows = roster.continued_by(given)
    sightings = Sightings.joined([given, roster.latest[rows]])
    return (
        sightings,
        looks.after(roster.vectors[rows]),
        replace(rules, settled=roster.settled(sightings)),
    )


def _offsets(sightings: Sightings, gates: Gates, looks: Looks, max_gap: float) -> dict[str, float]:
    """Without positions nothing tells an exit from an entry, and the order of cameras is free."""
    if np.isnan(sightings.size).all():
        return {}
    centred = Centres.fit(sightings, looks).centred(sightings, looks).mean(1)
    return clock_offsets(sightings, gates.of(sightings), unit(centred), max_gap)


def _corrected(sightings: Sightings, offsets: Mapping[str, float]) -> Sightings:
    return sightings.shifted(np.array([offsets[name] for name in sightings.camera.tolist()]))


def _borne_out(offsets: Mapping[str, float], gates: Gates, solution: Solution) -> dict[str, float]:
    """A camera that gained no link to another was moved by a coincidence, and is put back."""
    ends = np.array(np.divmod(solution.learned.traffic.keys, len(gates)))
    cameras = gates.zones.camera[gates.zone(ends)]
    linked = set(cameras[:, cameras[0] != cameras[1]].ravel().tolist())
    return {name: seconds if name in linked else 0.0 for name, seconds in offsets.items()}


def _steps(problem: Problem, solution: Solution, journey: Array, given: int) -> Steps:
    earlier, later = steps(problem.sightings, journey)
    earlier, later = earlier[later < given], later[later < given]
    pairs, chance = solution.same
    known = problem.known_groups[earlier] == problem.known_groups[later]
    resumed = solution.pairs.values(
        solution.beliefs.resumed - solution.beliefs.crossed, earlier, later
    )
    return Steps(
        earlier, later, np.where(known, 1, pairs.values(chance, earlier, later)), resumed > 0
    )


def _mended(site: Site, taken: Steps) -> Site:
    """The site with each resumed track under the id of the one that it continues."""
    before = dict(
        zip(taken.later[taken.resumed].tolist(), taken.earlier[taken.resumed].tolist(), strict=True)
    )
    cameras, first = [], 0
    for camera in site:
        tracks, heads = camera.tracks, []
        rows = range(first, first := first + len(tracks.ids))
        for row in rows:
            while before.get(row, -1) in rows:
                row = before[row]
            heads.append(row - rows.start)
        ids = np.repeat(tracks.ids[heads], np.diff(tracks.bounds))
        cameras.append(replace(camera, tracks=Tracks(tracks.frame, ids, tracks.xyxy, tracks.label)))
    return replace(site, cameras=cameras)


def _latest(site: Site) -> Site:
    """The site with only each camera's last tracks."""
    room, cameras = dict.fromkeys(site.names, REMEMBERED_TRACKS), []
    for camera in sorted(site, key=lambda camera: -camera.start):
        tracks = camera.tracks
        kept = np.argsort(-tracks.frame[tracks.bounds[:-1]], kind="stable")[: room[camera.name]]
        room[camera.name] -= len(kept)
        cameras.append(replace(camera, tracks=tracks[np.isin(tracks.id, tracks.ids[kept])]))
    return replace(site, cameras=cameras)
