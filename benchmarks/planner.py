"""Time `cheapest_paths` beside scikit-image's MCP on 640×360 maps, and check that they agree.

python benchmarks/planner.py
"""

from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import expit
from skimage.graph import MCP
from timing import best_seconds

from onward.paths import cheapest_paths

SHAPE, START_XY = (360, 640), (200, 150)


def cost_maps():
    rng = np.random.default_rng(0)
    noise = rng.random(SHAPE)
    smooth = gaussian_filter(rng.normal(size=SHAPE), 12)
    smooth /= smooth.std()
    return {
        "uniform noise": noise,
        "smooth, as from Eq. 7": expit(3 * smooth),
        "constant": np.ones(SHAPE),
        "a third zeros, scattered": noise * (rng.random(SHAPE) > 1 / 3),
        "half zeros, in regions": noise * (smooth > 0),
        "noise from 1e-6 to 1e6": 10 ** (12 * noise - 6),
        "smooth from 1e-6 to 1e6": 10 ** (12 * expit(2 * smooth) - 6),
        "a third walls": np.where(rng.random(SHAPE) > 1 / 3, noise, np.inf),
    }


def peer(cost):
    return MCP(cost, fully_connected=True).find_costs([START_XY[::-1]])[0]


def main():
    print("| Map | Onward, ms | MCP, ms | Ratio |\n|---|---|---|---|")
    for name, cost in cost_maps().items():
        cost[START_XY[::-1]] = 0  # MCP pays for the first cell too
        np.testing.assert_allclose(cheapest_paths(cost, START_XY).cost, peer(cost), rtol=1e-12)
        ours = best_seconds(partial(cheapest_paths, cost, START_XY), 15)
        theirs = best_seconds(partial(peer, cost))
        print(f"| {name} | {1e3 * ours:.1f} | {1e3 * theirs:.0f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
