"""Gaussian-process regression over a space, as `gp` and `dqn` both use it."""

from typing import NamedTuple

import torch
from torch import Tensor

from invaders.dda.layers import points_of
from invaders.dda.visit import Visit

MAX_GAMES = 400  # of a longer visit, only the latest count; so choosing never slows down


class Answers(NamedTuple):
    """A visit's answers, averaged for each different difficulty."""

    points: Tensor
    liked: Tensor  # 0 to 1
    times: Tensor

    @classmethod
    def of(cls, visit: Visit, most: int = MAX_GAMES) -> "Answers":
        """At `most` this many difficulties: the ones played last."""
        rewards: dict[object, list[float]] = {}
        difficulties = []
        for game in reversed(visit.games[-MAX_GAMES:]):
            if game.reward is None:
                continue
            if game.difficulty not in rewards and len(rewards) < most:
                rewards[game.difficulty] = []
                difficulties.append(game.difficulty)
            rewards.get(game.difficulty, []).append(game.reward)
        return cls(
            points_of(difficulties),
            torch.tensor([float(1 + sum(given) / len(given)) / 2 for given in rewards.values()]),
            torch.tensor([len(given) for given in rewards.values()]),
        )


def bell(a: Tensor, b: Tensor) -> Tensor:
    """The squared-exponential kernel between rows, at length scale 1."""
    halves = a.square().sum(-1)[..., :, None] / 2, b.square().sum(-1)[..., None, :] / 2
    return (a @ b.mT - halves[0] - halves[1]).exp()


def posterior(
    among_seen: Tensor, with_seen: Tensor, variance: Tensor | float, residual: Tensor, noise: Tensor
) -> tuple[Tensor, Tensor]:
    """The mean and standard deviation at each point, given the kernel's values and residuals."""
    factor = torch.linalg.cholesky(among_seen + noise.diag())
    whitened = torch.linalg.solve_triangular(factor, with_seen.T, upper=False)
    mean = torch.linalg.solve_triangular(factor, residual[:, None], upper=False)[:, 0] @ whitened
    return mean, (variance - whitened.square().sum(0)).clamp(min=0).sqrt()
