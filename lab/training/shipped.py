"""`train`: make the shipped models again."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch

from invaders.dda.flow.director import FlowDirector
from invaders.dda.models import Arrays, model_path, write_model
from invaders.dda.simple import Staircase
from invaders.game.errors import unknown
from invaders.lab.training import rivals
from invaders.lab.training.bandit import train_network
from invaders.lab.training.flow import flow_models
from invaders.lab.training.tables import simulate_tables
from invaders.personas.simulation import count_jobs

MODELS = ("dqn", "gp", "staircase", "flow")
PLAYERS, NETWORK_STEPS, PRIOR_STEPS, TUNING_PLAYERS = 4096, 10_000, 3000, 1200


def train(out: Path, only: Sequence[str], effort: float, seed: int, jobs: int) -> list[Path]:
    names = [name.lower() for name in only] or list(MODELS)
    for name in names:
        if name not in MODELS:
            raise unknown("model", name, MODELS)
    count_jobs(jobs)
    out.mkdir(parents=True, exist_ok=True)

    def scaled(size: int, least: int) -> int:
        return max(math.ceil(size * effort), least)

    tables = simulate_tables(scaled(PLAYERS, 24), seed, jobs)
    judges, hardness = scaled(TUNING_PLAYERS, 4), rivals.fit_hardness(tables)

    def make(name: str) -> Arrays:
        torch.set_num_threads(1)  # so that the weights do not depend on the cores
        if name == "dqn":
            return train_network(tables, seed, scaled(NETWORK_STEPS, 10))
        if name == "gp":
            prior = rivals.fit_prior(tables, seed, scaled(PRIOR_STEPS, 10))
            return rivals.tune_gp(prior, judges, seed, jobs)
        if name == "staircase":
            return rivals.tune(
                Staircase, rivals.with_each(hardness, rivals.STAIRCASES), judges, seed, jobs
            )
        return rivals.tune(FlowDirector, flow_models(tables, hardness, seed), judges, seed, jobs)

    for name in names:
        write_model(model_path(name, out), make(name))
    return [model_path(name, out) for name in names]
