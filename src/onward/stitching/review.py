"""The pairs of tracks on which a person's yes or no would help most."""

from dataclasses import dataclass

import numpy as np

from onward.core.types import Array
from onward.stitching.journeys import Rules, steps
from onward.stitching.problem import Problem, Solution

FEWEST_QUESTIONS, MOST_QUESTIONS = 12, 120
SURE = 0.99  # Surer links are asked about only to make up the fewest.
LEAST_CHANCE = 0.05  # of a pair that was left apart, for it to be worth a look


@dataclass(frozen=True, eq=False)
class Review:
    """Pairs of tracks by row, the least certain first: links, and near misses that were left apart.

    Attributes:
        probability: That the two are one object.
        known: What the user has already said, which is not asked again.
    """

    earlier: Array
    later: Array
    probability: Array
    known: Rules

    @classmethod
    def of(cls, problem: Problem, solution: Solution, journey: Array, given: int) -> "Review":
        """Only the first `given` tracks count, since known matches can name no others."""
        pairs, chance = solution.same
        near = pairs[(chance >= LEAST_CHANCE) & (journey[pairs.earlier] != journey[pairs.later])]
        linked = steps(problem.sightings, journey)
        earlier, later = np.r_[linked[0], near.earlier], np.r_[linked[1], near.later]
        groups = problem.known_groups
        unasked = (np.maximum(earlier, later) < given) & (groups[earlier] != groups[later])
        earlier, later = earlier[unasked], later[unasked]
        probability = pairs.values(chance, earlier, later)

        # One question settles whether two journeys are one.
        settled = {frozenset(journey[pair].tolist()) for pair in problem.rules.different}
        chosen: list[int] = []
        for row in np.argsort(np.abs(probability - 0.5), kind="stable").tolist():
            if len(chosen) >= (FEWEST_QUESTIONS if probability[row] > SURE else MOST_QUESTIONS):
                continue
            both = frozenset(journey[[earlier[row], later[row]]].tolist())
            if len(both) == 1 or both not in settled:
                settled.add(both)
                chosen.append(row)
        return cls(earlier[chosen], later[chosen], probability[chosen], problem.rules)
