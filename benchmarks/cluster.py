"""What a camera-hour costs the workers and the client, on a Dask cluster of this machine's cores.

    python benchmarks/cluster.py FOLDER

FOLDER keeps the footage, as for `speed.py`: an hour of 1080p, with a new track every 5 s.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import footage
from distributed import Client, LocalCluster

import onward


def main(root):
    site = footage.site(root, "camera", 60) / "site.toml"
    cluster = LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster, set_as_default=False) as client:
        idle = sum(client.run(time.process_time).values())
        started, own = time.perf_counter(), time.process_time()
        with onward.on_cluster(cluster.scheduler_address):
            result = onward.stitch(site, max_gap=60)
        seconds, own = time.perf_counter() - started, time.process_time() - own
        spent = client.run(time.process_time)
    print(
        f"{len(result.identities)} tracks, {len(spent)} workers: {seconds:.0f} s; CPU seconds: "
        f"{sum(spent.values()) - idle:.0f} on workers, {own:.0f} on the client and scheduler"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ONWARD_CACHE"]:
        main(Path(sys.argv[1]))
