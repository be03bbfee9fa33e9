"""Fit and tune the rivals on the same players as the Q-network."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from invaders.dda import SPACES, Director, Policy
from invaders.dda.gp import PopulationGp, Prior
from invaders.dda.hardness import quadratic_terms
from invaders.dda.layers import weights_of
from invaders.dda.models import Arrays
from invaders.dda.spaces import Space
from invaders.game import METRICS, MetricArrays
from invaders.game.arrays import Ints
from invaders.lab.experiments.arena import likes_by_game, one_thread, spread
from invaders.lab.experiments.newcomers import strangers
from invaders.lab.training.bandit import descend
from invaders.lab.training.tables import GRID, Tables
from invaders.personas import Cohort, Player, population, tastes

Pretrained = Callable[[Space, int, Arrays], Policy]

STAIRCASES = list(
    itertools.product((0, 0.1), (0, 0.1), (0.05, 0.15, 0.3, 0.5), (0.05, 0.2, 0.5), (0, 0.5))
)
GPS = list(itertools.product((0.1, 0.2, 0.4), (0, 0.25, 0.5, 1), [0]))
GP_GROWTHS = (0, 0.3, 0.6, 1, 1.5)


def fit_hardness(tables: Tables) -> Arrays:
    """A quadratic fit of the log odds of losing to the parameters."""
    places = tables.places.ravel()
    losses = 1 - tables.finals[..., METRICS.index("won")].mean((2, 3)).ravel()
    count = np.bincount(places, minlength=len(tables.difficulties))
    lost = (np.bincount(places, losses, len(count)) + 0.5)[count > 0] / (count[count > 0] + 1)
    terms = quadratic_terms(tables.coordinates[count > 0].astype(np.float64))
    return {"hardness": np.linalg.lstsq(terms, np.log(lost / (1 - lost)))[0]}


def fit_prior(tables: Tables, seed: int, steps: int) -> Arrays:
    """The prior under which the training players' like tables are most likely."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    prior, log_noise = Prior(), torch.nn.Parameter(torch.tensor(-3.0))

    def loss() -> torch.Tensor:
        points, ratings, liked = _like_tables(tables, rng)
        means = prior.means(points)[np.arange(len(points)), :, ratings]
        features = prior.features(points)
        covariance = prior.kernel(features, features) + log_noise.exp() * torch.eye(GRID)
        normal: Any = torch.distributions.MultivariateNormal(means, covariance, validate_args=False)
        surprise: torch.Tensor = -normal.log_prob(liked).mean() / GRID
        return surprise

    descend([*prior.parameters(), log_noise], loss, steps, 0.01, "Fitting the prior of gp")
    return weights_of(prior)


def _like_tables(
    tables: Tables, rng: np.random.Generator
) -> tuple[torch.Tensor, Ints, torch.Tensor]:
    """A batch of players with fresh tastes: `GRID` difficulties, self-ratings and like rates."""
    players = rng.integers(len(tables.finals), size=(48, 1))
    columns = GRID * rng.integers(tables.finals.shape[1] // GRID, size=players.shape) + np.arange(
        GRID
    )
    families = list(tastes.TRAINING.values())
    games = tables.finals[players, columns]
    liked = [families[rng.integers(len(families))](rng)(MetricArrays(each)) for each in games]
    return (
        torch.from_numpy(tables.coordinates[tables.places[players, columns]]),
        tables.ratings[players[:, 0]],
        torch.from_numpy(np.array(liked).mean((2, 3), np.float32)),
    )


def with_each(model: Arrays, options: Sequence[Sequence[float]]) -> list[Arrays]:
    return [model | {"settings": np.array(option, np.float64)} for option in options]


def tune(policy: Pretrained, models: list[Arrays], players: int, seed: int, jobs: int) -> Arrays:
    """The model that newcomers like best: a rough round, then a final."""
    for size, kept in ((players // 4, 4), (players, 1)):
        tasks = [(policy, each, size, seed) for each in models]
        scores = spread(_like_rate, tasks, f"Tuning {policy.__name__}", jobs)
        models = [models[index] for index in np.argsort(scores)[-kept:]]
    return models[0]


def tune_gp(prior: Arrays, players: int, seed: int, jobs: int) -> Arrays:
    """First for newcomers; then, with that fixed, for visits of 300 games."""
    noise, optimism, _ = tune(PopulationGp, with_each(prior, GPS), players, seed, jobs)["settings"]
    models = with_each(prior, [(noise, optimism, growth) for growth in GP_GROWTHS])
    tasks = [(each, players // 25 + 1, seed) for each in models]
    return models[int(np.argmax(spread(_long_like_rate, tasks, "Tuning for long visits", jobs)))]


def _long_like_rate(model: Arrays, players: int, seed: int) -> float:
    one_thread()
    met, space = (
        [Player(p.persona) for p in population(players, Cohort.TUNING, seed)],
        SPACES["grid81"],
    )
    director = Director("tuned", PopulationGp(space, seed, model), space, seed)
    return float(likes_by_game(director, met, 300, [seed, 12]).mean())


def _like_rate(policy: Pretrained, model: Arrays, players: int, seed: int) -> float:
    one_thread()
    met = strangers(players, tastes.TRAINING, seed, cohort=Cohort.TUNING)
    spaces = SPACES["grid81"], SPACES["full"]
    directors = [Director("tuned", policy(space, seed, model), space, seed) for space in spaces]
    return float(np.mean([likes_by_game(each, met, 10, [seed, 11]) for each in directors]))
