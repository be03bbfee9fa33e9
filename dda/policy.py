"""Parts that many policies share."""

import numpy as np

from invaders.dda.models import Arrays
from invaders.dda.visit import Visit
from invaders.game.arrays import Floats


def one_hot(index: int, size: int) -> Floats:
    """Probabilities that always give one difficulty."""
    chances = np.zeros(size)
    chances[index] = 1
    return chances


class Stateless:
    """A policy that carries nothing from one visit to the next."""

    def learn(self, visit: Visit) -> None:
        pass

    def state(self) -> Arrays:
        return {}

    def restore(self, state: Arrays) -> None:
        pass
