"""Joining two chains of tracks that take turns in time, as one object's front and back views do.

Link by link, that trades each chain's close resemblances for several weak ones. As a whole it
loses none of them and adds one comparison, of the two chains, which is how it is weighed here.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from onward.core.types import Array
from onward.stitching.assignment import Pairs

LONGEST_CHAIN = 64


def woven(
    pairs: Pairs,
    hints: Pairs,
    rank: Array,
    chance: Array,
    motion: Array,
    scores: Array,
    ratios: Callable[[Array, Array], Array],
) -> Array:
    """The links' chances after joining the interleaved chains that are likelier one than two.

    Args:
        hints: The pairs whose two chains are worth trying.
        motion: Each pair's odds by time and motion alone.
        scores: Each pair's appearance score.
        ratios: Takes scores and the rows of pairs that they are like, and gives likelihood ratios.
    """
    taken = np.flatnonzero(chance > 0.5)
    links = coo_array(
        (chance[taken], (pairs.earlier[taken], pairs.later[taken])), (pairs.count,) * 2
    )
    chains, chain = connected_components(links)
    order, length = np.lexsort((rank, chain)), np.bincount(chain)
    first = np.cumsum(length) - length
    began, ended = rank[order[first]], rank[order[first + length - 1]]
    a, b = chain[hints.earlier], chain[hints.later]
    tried = (a != b) & (began[b] < ended[a]) & (length[a] + length[b] <= LONGEST_CHAIN)
    both = Pairs.distinct(np.minimum(a, b)[tried], np.maximum(a, b)[tried], chains)
    if not len(both):
        return chance

    # Every track of every proposal, in the order that the joined chain would have.
    sides = np.r_[both.earlier, both.later]
    side = np.repeat(np.arange(len(sides)), length[sides])
    track = order[first[sides[side]] + np.arange(len(side)) - np.searchsorted(side, side)]
    proposal = side % len(both)
    in_turn = np.lexsort((rank[track], proposal))
    track, proposal = track[in_turn], proposal[in_turn]
    within = np.diff(proposal) == 0
    earlier, later, proposal = track[:-1][within], track[1:][within], proposal[1:][within]
    row, new = pairs.find(earlier, later), chain[earlier] != chain[later]

    logs = np.log(np.r_[motion, 0] + 1e-300)
    apart = np.bincount(chain[pairs.earlier[taken]], logs[taken], chains)
    gain = np.bincount(proposal, logs[row]) - apart[both.earlier] - apart[both.later]
    earlier, later, proposal, row = earlier[new], later[new], proposal[new], row[new]
    mean = np.bincount(proposal, scores[row]) / np.bincount(proposal)
    odds = np.exp(gain.clip(max=30)) * ratios(
        mean, row[np.searchsorted(proposal, np.arange(len(both)))]
    )
    rivals = np.zeros(len(both))
    for end in (earlier, later):
        np.maximum.at(rivals, proposal, np.bincount(end, odds[proposal])[end])
    probability = odds / (1 + rivals)

    # A chain takes its best proposal only; the others come up again for the joined chain.
    best = np.zeros(chains)
    np.maximum.at(best, sides, np.tile(odds * (probability > 0.5), 2))
    accepted = (probability > 0.5) & (odds == best[both.earlier]) & (odds == best[both.later])
    kept = accepted[proposal]
    room = np.ones((2, pairs.count))
    room[0, earlier[kept]] = room[1, later[kept]] = 1 - probability[proposal[kept]]
    chance = chance * np.minimum(room[0, pairs.earlier], room[1, pairs.later])
    chance[row[kept]] += probability[proposal[kept]]
    return chance
