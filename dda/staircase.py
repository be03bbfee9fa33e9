"""`staircase`: an up-down staircase with unequal steps, over the space in order of hardness.

Levitt (1971), "Transformed Up-Down Methods in Psychoacoustics", describes the family.
"""

import math
from typing import NamedTuple

from invaders.dda.hardness import hardness
from invaders.dda.models import Arrays, shipped
from invaders.dda.policy import Stateless, one_hot
from invaders.dda.spaces import Space
from invaders.dda.visit import Visit
from invaders.game.arrays import Floats


class Settings(NamedTuple):
    """In the order of the model file's `settings`. All but the last are shares of the space."""

    start: float
    start_per_skill: float  # added for each step of self-rated skill
    step_up: float  # after a win
    step_down: float  # after a loss
    step_scale_if_liked: float


class Staircase(Stateless):
    def __init__(self, space: Space, seed: int, model: Arrays | None = None) -> None:
        self.pretrained = shipped("staircase") if model is None else model
        self.settings = Settings(*self.pretrained["settings"].tolist())
        self._order = hardness(space, self.pretrained).argsort(kind="stable")
        self._rank = {space[index]: rank for rank, index in enumerate(self._order)}

    def probabilities(self, visit: Visit) -> Floats:
        s, top = self.settings, len(self._order) - 1
        skill = 1 if visit.skill is None else visit.skill
        rank = round(top * (s.start + s.start_per_skill * skill))
        if visit.games:
            last = visit.games[-1]
            step = s.step_up if last.metrics.won else -s.step_down
            if (last.reward or 0) > 0:
                step *= s.step_scale_if_liked
            ranks = int(math.copysign(math.ceil(abs(step) * top), step))
            rank = self._rank.get(last.difficulty, rank) + ranks
        return one_hot(self._order[min(max(rank, 0), top)], top + 1)
