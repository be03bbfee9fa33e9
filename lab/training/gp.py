"""Fit the prior of `gp` by maximum marginal likelihood, on the training players' like rates."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from invaders.dda.gp import Prior
from invaders.dda.layers import weights_of
from invaders.dda.models import Arrays
from invaders.game import MetricArrays
from invaders.game.arrays import Ints
from invaders.lab.training.optimiser import LossRecord, minimise
from invaders.lab.training.tables import GRID, Tables
from invaders.personas import tastes

PLAYERS = 48  # in a batch


def fit_prior(
    training: Tables, held_out: Tables, families: Sequence[tastes.Family], seed: int, steps: int
) -> tuple[Arrays, list[LossRecord]]:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    prior, log_noise_variance = Prior(), torch.nn.Parameter(torch.tensor(-3.0))

    def loss(tables: Tables, rng: np.random.Generator) -> Tensor:
        points, ratings, like_rates = _sample_players(tables, families, rng)
        means = prior.means(points)[np.arange(PLAYERS), :, ratings]  # (PLAYERS, GRID)
        features = prior.features(points)
        covariance = prior.kernel(features, features) + log_noise_variance.exp() * torch.eye(GRID)
        normal = torch.distributions.MultivariateNormal(means, covariance, validate_args=False)
        log_likelihood: Tensor = normal.log_prob(like_rates)  # type: ignore[no-untyped-call]
        return -log_likelihood.mean() / GRID

    parameters = [*prior.parameters(), log_noise_variance]
    losses = minimise(parameters, loss, training, held_out, rng, steps, 0.01, "gp prior")
    return weights_of(prior), losses


def _sample_players(
    tables: Tables, families: Sequence[tastes.Family], rng: np.random.Generator
) -> tuple[Tensor, Ints, Tensor]:
    """With fresh tastes: points (PLAYERS, GRID, AXES), ratings, and like rates (PLAYERS, GRID)."""
    players = rng.integers(len(tables.finals), size=(PLAYERS, 1))
    block = rng.integers(tables.finals.shape[1] // GRID, size=players.shape)
    columns = GRID * block + np.arange(GRID)
    games = tables.finals[players, columns]  # (PLAYERS, GRID, stage, replicate, METRICS)
    liked = [families[int(rng.integers(len(families)))](rng)(MetricArrays(each)) for each in games]
    return (
        torch.from_numpy(tables.coordinates[tables.difficulty_index[players, columns]]),
        tables.ratings[players[:, 0]],
        torch.from_numpy(np.array(liked).mean((2, 3), np.float32)),
    )
