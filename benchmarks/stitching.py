"""Accuracy of stitching with default settings. Scores are IDF1 with every track counting alike.

python benchmarks/stitching.py identities DATA    (DATA holds kit/, pets/ and nlpr/)
python benchmarks/stitching.py prediction DATA
python benchmarks/stitching.py nlpr DATA
python benchmarks/stitching.py market FOLDER/bounding_box_train
python benchmarks/stitching.py next DATA
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import stitching_sets as sets

from onward import Site, stitch
from onward.evaluation.simulated_network import simulate_network
from onward.evaluation.stitching import TrackTruth, evaluate_handoff, evaluate_stitching
from onward.stitching import Sightings
from onward.stitching.journeys import steps
from onward.stitching.looks import look_at
from onward.stitching.sources import open_source


def score(source, truth, **options):
    return f"{100 * evaluate_stitching(stitch(source, **options), truth).tracks:.1f}"


def identities(data):
    street = sets.kit(data, "MunichStreet03")
    middle = street[0].shape[2] // 2
    for name, (site, truth) in {
        "pets-gap": sets.with_blind_strip(*sets.pets(data), 340, 480),
        "kit-gap": sets.with_blind_strip(*street, middle - 75, middle + 75),
        "kit-broken": sets.with_breaks(*sets.kit(data, "MunichCrossroad02"), 3, 10),
    }.items():
        print(name, *(f"{m} {score(site, truth, method=m)}" for m in ("onward", "stauffer")))


def prediction(data):
    scene = sets.kit(data, "MunichCrossroad02")
    for lost, period in ((3, 10), (8, 15)):
        site, truth = sets.with_breaks(*scene, lost, period)
        source = open_source(site)
        tracks, vectors = source.sightings, look_at(source, "onward", None)[0].vectors
        unplaced = Sightings.without_positions(tracks.camera, tracks.track, tracks.seconds)
        print(
            f"lost for {lost} frames in {period}:",
            f"no prediction {score(unplaced, truth, embeddings=vectors)},",
            f"straight lines {score(site, truth, predict_paths=False)},",
            f"site memory {score(site, truth)}",
        )


def nlpr(data):
    site, truth = sets.nlpr(data)
    result = stitch(site)
    rows, true = truth.of(result.sightings)
    a, b = (result.identities[rows[x]] for x in steps(result.sightings[rows], true.astype(int)))
    crossings = pl.DataFrame(
        {
            "from": a["camera"] + " " + a["exit_zone"],
            "to": b["camera"] + " " + b["entry_zone"],
            "seconds": b["start"] - a["end"],
        }
    )
    quantiles = {
        f"seconds_{q}": pl.col("seconds").quantile(q / 100, "linear") for q in (10, 50, 90)
    }
    with pl.Config(tbl_cols=-1, tbl_rows=-1, tbl_width_chars=170, float_precision=2):
        print(
            "True:", crossings.group_by("from", "to").agg(count=pl.len(), **quantiles).sort("count")
        )
        print("Found:", result.zone_links, result.zones.drop("outline"), sep="\n")
    print(evaluate_stitching(result, truth))


def market(crops):
    with tempfile.TemporaryDirectory() as folder:
        table, truth = sets.market(crops, Path(folder))
        result = stitch(table, max_gap=sets.MARKET_MAX_GAP_S)
    print("market", evaluate_stitching(result, truth))
    true = truth.of(result.sightings)
    true = true[1][np.argsort(true[0])]
    right, stated = true[result.steps.earlier] == true[result.steps.later], result.steps.probability
    for low, high in ((0, 0.7), (0.7, 0.9), (0.9, 1)):
        links = (stated > low) & (stated <= high)
        print(f"{links.sum()} links at {stated[links].mean():.2f}: {right[links].mean():.2f} right")


def where_next(data):
    """Learn on some footage, and ask about the journeys of other footage."""
    site, truth = sets.nlpr(data)
    first, second = (
        Site([replace(c, tracks=c.tracks[(c.tracks.frame < 12_000) == early]) for c in site])
        for early in (True, False)
    )
    print("nlpr", evaluate_handoff(stitch(first).network, second, truth, with_heading=True))
    taught, asked = (simulate_network(4, 300, 750, seed=seed) for seed in (0, 1))
    tracks = open_source(asked.site).sightings
    truth = TrackTruth("", tracks.camera, tracks.track, tracks.recording, asked.identity)
    for name, embeddings in (("road", taught.embeddings), ("road, no appearance", None)):
        network = stitch(taught.site, embeddings=embeddings).network
        print(name, evaluate_handoff(network, asked.site, truth, with_heading=True))


if __name__ == "__main__":
    parts = {"next": where_next} | {f.__name__: f for f in (identities, prediction, nlpr, market)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    parts[args.part](args.folder)
