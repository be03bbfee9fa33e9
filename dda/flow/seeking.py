"""The degree of flow, and the policy that seeks it: algorithm 3 of Mariusdottir (2015)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from invaders.dda.flow.world import Now
from invaders.game import BadInput
from invaders.game.arrays import Floats, Ints
from invaders.game.errors import unknown

Rule = Literal["within-reach", "nearest"]
RULES: tuple[Rule, ...] = ("within-reach", "nearest")


def degree_of_flow(
    skills: ArrayLike, complexity: ArrayLike, epsilon: float = 1, weights: ArrayLike = 1
) -> Floats:
    """1 / (distance + epsilon), with the skills along the last axis."""
    if not epsilon > 0:
        raise BadInput(f"epsilon must be above 0, not {epsilon}")
    have, need = np.atleast_1d(skills), np.atleast_1d(complexity)
    if have.shape[-1] != need.shape[-1]:
        raise BadInput(f"there are {have.shape[-1]} skills, but a complexity for {need.shape[-1]}")
    distance: Floats = np.linalg.norm((have - need) * np.asarray(weights), axis=-1)
    return 1 / (distance + epsilon)


@dataclass(frozen=True)
class FlowSeeker:
    """Algorithm 3: go to the level with the most flow. This is a `Metacontrol`.

    The rule `nearest` is the thesis's text, and climbs before the skills are there. `within-reach`
    rules out levels whose complexity exceeds the skills. With `weights`, one skill may make up
    for another. `down` and `up` bound a move, in levels.
    """

    complexity: Floats  # (levels, skills)
    rule: Rule = "within-reach"
    weights: Floats | None = None
    down: int | None = None
    up: int | None = None

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise unknown("rule", self.rule, RULES)

    def __call__(self, now: Now) -> Ints:
        return self.choose(now.skills, now.levels)

    def choose(self, skills: Floats, levels: Ints) -> Ints:
        """The next levels. (agents, skills), (agents,) -> (agents,)."""
        count = len(self.complexity)
        moves = np.arange(count) - levels[:, None]  # (agents, levels)
        offered = (moves >= -(count if self.down is None else self.down)) & (
            moves <= (count if self.up is None else self.up)
        )
        allowed, weights = offered.copy(), self.weights
        if self.rule == "within-reach":
            spare = skills[:, None] - self.complexity  # (agents, levels, skills)
            allowed &= (spare >= 0).all(-1) if weights is None else spare @ weights >= 0
        flow = degree_of_flow(
            skills[:, None], self.complexity, 1, 1 if weights is None else weights
        )
        best = count - 1 - (flow * allowed)[:, ::-1].argmax(1)  # of equals, the highest
        return np.asarray(np.where(allowed.any(1), best, offered.argmax(1)))
