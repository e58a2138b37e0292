"""Time and memory of stitching a simulated road of 50 cameras, with features known.

python benchmarks/stitching_scale.py [--tracks 10000 100000] [--hours 10]

The hours stay the same, so ten times the tracks are also ten times as dense.
"""

import argparse
import resource
import time

from onward import stitch
from onward.evaluation.simulated_network import simulate_network
from onward.metrics.identities import track_identity_scores

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tracks", type=int, nargs="+", default=[10_000, 100_000])
parser.add_argument("--hours", type=float, default=10)
args = parser.parse_args()

small = simulate_network(3, 100, 300)
stitch(small.site, embeddings=small.embeddings)  # compiles the search loops
for tracks in args.tracks:
    road = simulate_network(50, tracks, 3600 * args.hours)
    started = time.perf_counter()
    result = stitch(road.site, embeddings=road.embeddings)
    seconds = time.perf_counter() - started
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    idf1 = track_identity_scores(road.identity, result.identity).idf1
    linked = result.zone_links.select("from_camera", "to_camera").n_unique()
    print(
        f"{tracks} tracks: {seconds:.1f} s, peak {peak_gb:.2f} GB, IDF1 {idf1:.1%}, "
        f"{linked} directed camera pairs linked (98 are true)",
        flush=True,
    )
