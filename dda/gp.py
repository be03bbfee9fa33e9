"""Rivals that fit a Gaussian process to the visit's answers, and serve its upper bound."""

import torch
from torch import Tensor, nn

from invaders.dda import gaussian_process
from invaders.dda.layers import load_weights, mlp, points_of
from invaders.dda.models import Arrays, shipped
from invaders.dda.simple import Frozen, only
from invaders.dda.spaces import AXES, Space
from invaders.dda.visit import RATINGS, Visit
from invaders.game.arrays import Floats

FACTORS = 16


class Prior(nn.Module):
    """A population's like rates as functions of the parameters.

    It has a mean for each self-rated skill. Its covariance is a few learnt factors, in which
    players differ most, plus a bell kernel with a length scale for each parameter.
    """

    def __init__(self) -> None:
        super().__init__()
        self.shapes = mlp(AXES, 64, 64, RATINGS + FACTORS)
        self.log_scales = nn.Parameter(torch.full((AXES,), -0.7))
        self.log_size = nn.Parameter(torch.tensor(-2.0))

    def means(self, points: Tensor) -> Tensor:
        means: Tensor = self.shapes(points)[..., :RATINGS].sigmoid()
        return means

    def features(self, points: Tensor) -> Tensor:
        return torch.cat(
            [self.shapes(points)[..., RATINGS:] / 4, points * self.log_scales.exp()], -1
        )

    def kernel(self, a: Tensor, b: Tensor) -> Tensor:
        """Between rows of `features`."""
        local = (2 * self.log_size).exp() * gaussian_process.bell(
            a[..., FACTORS:], b[..., FACTORS:]
        )
        return a[..., :FACTORS] @ b[..., :FACTORS].mT + local


class PopulationGp(Frozen):
    """`gp`: after González-Duque et al.'s fast Bayesian content adaptation, with a learnt prior."""

    def __init__(self, space: Space, seed: int, model: Arrays | None = None) -> None:
        self.pretrained = shipped("gp") if model is None else model
        with torch.random.fork_rng():
            self.prior = Prior().requires_grad_(False)
        load_weights(self.prior, self.pretrained)
        self._noise, self._optimism, self._growth = self.pretrained["settings"].tolist()
        points = points_of(space)
        self._means, self._features = self.prior.means(points), self.prior.features(points)
        own = self._features[:, None]
        self._variance = self.prior.kernel(own, own)[:, 0, 0]

    def probabilities(self, visit: Visit) -> Floats:
        answers = gaussian_process.Answers.of(visit)
        seen = self.prior.features(answers.points)
        change, doubt = gaussian_process.posterior(
            self.prior.kernel(seen, seen),
            self.prior.kernel(self._features, seen),
            self._variance,
            answers.liked - self.prior.means(answers.points)[:, visit.rating],
            self._noise / answers.times,
        )
        # Exploring pays more once a visit has outlasted a newcomer's.
        optimism = self._optimism + self._growth * (answers.times.sum() / 10).clamp(min=1).log()
        bound = self._means[:, visit.rating] + change + optimism * doubt
        return only(int(bound.argmax()), len(bound))


class PlainGp(Frozen):
    """`gp-plain`: the same with no knowledge of any population."""

    def __init__(
        self,
        space: Space,
        seed: int,
        reach: float = 2.0,
        size: float = 0.4,
        noise: float = 0.3,
        optimism: float = 1.0,
    ) -> None:
        self._reach, self._variance, self._noise, self._optimism = reach, size**2, noise, optimism
        self._points = points_of(space) / reach
        self._tie_break = 1e-4 * torch.rand(
            len(space), generator=torch.Generator().manual_seed(seed)
        )

    def probabilities(self, visit: Visit) -> Floats:
        answers = gaussian_process.Answers.of(visit)
        seen = answers.points / self._reach
        mean, doubt = gaussian_process.posterior(
            self._variance * gaussian_process.bell(seen, seen),
            self._variance * gaussian_process.bell(self._points, seen),
            self._variance,
            answers.liked - 0.5,
            self._noise / answers.times,
        )
        return only(int((mean + self._optimism * doubt + self._tie_break).argmax()), len(mean))
