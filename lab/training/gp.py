"""Fit the prior of `gp` by maximum marginal likelihood, on the training players' like rates."""

import numpy as np
import torch
from torch import Tensor

from invaders.dda.features import Inputs
from invaders.dda.gp import Prior
from invaders.dda.layers import weights_of
from invaders.dda.models import Arrays
from invaders.game import MetricArrays
from invaders.game.arrays import Ints
from invaders.lab.training.optimiser import LossRecord, minimise
from invaders.lab.training.tables import Tables, draw_columns
from invaders.personas.reactions import appeal, like_chance

PLAYERS, GRID = 48, 48  # in a batch, and difficulties for each


def fit_prior(
    training: Tables, held_out: Tables, seed: int, steps: int
) -> tuple[Arrays, list[LossRecord]]:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    prior, log_noise_variance = (
        Prior(len(Inputs().difficulty)),
        torch.nn.Parameter(torch.tensor(-3.0)),
    )

    def loss(tables: Tables, rng: np.random.Generator) -> Tensor:
        points, ratings, like_rates = _sample_players(tables, rng)
        means = prior.means(points)[np.arange(PLAYERS), :, ratings]  # (PLAYERS, GRID)
        features = prior.features(points)
        covariance = prior.kernel(features, features) + log_noise_variance.exp() * torch.eye(GRID)
        normal = torch.distributions.MultivariateNormal(means, covariance, validate_args=False)
        log_likelihood: Tensor = normal.log_prob(like_rates)  # type: ignore[no-untyped-call]
        return -log_likelihood.mean() / GRID

    parameters = [*prior.parameters(), log_noise_variance]
    losses = minimise(parameters, loss, training, held_out, rng, steps, 0.01, "gp prior")
    return weights_of(prior) | Inputs().as_arrays(), losses


def _sample_players(tables: Tables, rng: np.random.Generator) -> tuple[Tensor, Ints, Tensor]:
    """With fresh tastes: points (PLAYERS, GRID, axes), ratings, and like rates (PLAYERS, GRID)."""
    players = rng.integers(len(tables.finals), size=(PLAYERS, 1))
    space = np.arange(tables.finals.shape[1])[draw_columns(rng)]
    columns = np.array([rng.choice(space, GRID, replace=False) for _ in players])
    games = tables.finals[players, columns]  # (PLAYERS, GRID, stage, replicate, METRICS)
    tastes = [tables.visitor(player, rng).persona.taste for player in players[:, 0]]
    liked = [
        like_chance(appeal(t, MetricArrays(own))) for t, own in zip(tastes, games, strict=True)
    ]
    return (
        torch.from_numpy(tables.points[tables.difficulty_index[players, columns]]),
        tables.ratings[players[:, 0]],
        torch.from_numpy(np.array(liked).mean((2, 3), np.float32)),
    )
