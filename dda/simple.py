"""Directors that need no network."""

import numpy as np

from invaders.dda.hardness import hardness
from invaders.dda.models import Arrays, shipped
from invaders.dda.spaces import Space
from invaders.dda.visit import Visit
from invaders.game.arrays import Floats


def only(index: int, size: int) -> Floats:
    """Probabilities that always give one difficulty."""
    chances = np.zeros(size)
    chances[index] = 1
    return chances


class Frozen:
    """A policy that carries nothing from one visit to the next."""

    def learn(self, visit: Visit) -> None:
        pass

    def state(self) -> Arrays:
        return {}

    def restore(self, state: Arrays) -> None:
        pass


class _Constant(Frozen):
    chances: Floats

    def probabilities(self, visit: Visit) -> Floats:
        return self.chances


class Random(_Constant):
    def __init__(self, space: Space, seed: int) -> None:
        self.chances = np.full(len(space), 1 / len(space))


class Fixed(_Constant):
    """Serves its space's first difficulty."""

    def __init__(self, space: Space, seed: int) -> None:
        self.chances = only(0, len(space))


class Easiest(_Constant):
    """Serves the difficulty that the training population wins most often."""

    def __init__(self, space: Space, seed: int, model: Arrays | None = None) -> None:
        self.pretrained = shipped("staircase") if model is None else model
        self.chances = only(int(hardness(space, self.pretrained).argmin()), len(space))


class Staircase(Frozen):
    """Harder after a win and easier after a loss, through the space in order of hardness.

    Its settings are shares of the space: where it starts, how much higher for each step of
    self-rated skill, the steps up and down, and the part of a step that it takes after a like.
    """

    def __init__(self, space: Space, seed: int, model: Arrays | None = None) -> None:
        self.pretrained = shipped("staircase") if model is None else model
        self._order = hardness(space, self.pretrained).argsort(kind="stable")
        self._rank = {space[index]: rank for rank, index in enumerate(self._order)}

    def probabilities(self, visit: Visit) -> Floats:
        start, per_skill, up, down, if_liked = self.pretrained["settings"].tolist()
        top = len(self._order) - 1
        rank = round(top * (start + per_skill * (1 if visit.skill is None else visit.skill)))
        if visit.games:
            last = visit.games[-1]
            step = (up if last.metrics.won else -down) * (if_liked if (last.reward or 0) > 0 else 1)
            rank = self._rank.get(last.difficulty, rank) + int(
                np.sign(step) * np.ceil(abs(step) * top)
            )
        return only(self._order[min(max(rank, 0), top)], top + 1)
