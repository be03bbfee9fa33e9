"""Parts that many policies share."""

from typing import NamedTuple

import numpy as np

from invaders.dda.models import Arrays
from invaders.dda.visit import Visit
from invaders.game.arrays import Floats


class Expectation(NamedTuple):
    """The chances that a director gives a game before it is played; None if it has no view."""

    win: float | None = None
    like: float | None = None


def one_hot(index: int, size: int) -> Floats:
    """Probabilities that always give one difficulty."""
    chances = np.zeros(size)
    chances[index] = 1
    return chances


def softmax(values: Floats, temperature: float) -> Floats:
    """Probabilities that fall by 1/e for each `temperature` below the best, and then to 0."""
    logits = (values - values.max()) / temperature
    weights: Floats = np.exp(logits.clip(-20)) * (logits > -20)
    return weights / float(weights.sum())


class Stateless:
    """A policy that carries nothing from one visit to the next."""

    def learn(self, visit: Visit) -> None:
        pass

    def state(self) -> Arrays:
        return {}

    def restore(self, state: Arrays) -> None:
        pass
