"""Tune the settings that the rivals keep in their model files."""

import functools
import sys
from collections.abc import Callable

import numpy as np

from invaders.dda import Policy, gp, staircase
from invaders.dda.flow.director import FlowDirector
from invaders.dda.models import Arrays
from invaders.lab.search import Axis, Grid, Point, Round, Search, search_grid
from invaders.lab.training.objectives import Objective, liked_per_visit, long_visit_like_rate

Tuned = tuple[Arrays, dict[str, Search]]

STAIRCASE = {
    "start": Axis((0, 0.1, 0.3), bounds=[0]),
    "start_per_skill": Axis((0, 0.1, 0.3), bounds=[0]),
    "step_up": Axis((0.05, 0.15, 0.5)),
    "step_down": Axis((0.05, 0.2, 0.5)),
    "step_scale_if_liked": Axis((0, 0.5), bounds=[0]),
}
GP = {
    "noise_variance": Axis((0.025, 0.05, 0.1, 0.2, 0.4)),
    "ucb_weight": Axis((0, 0.25, 0.5, 1), bounds=[0]),
    "ucb_growth": Axis([0]),  # it has no effect in a short visit
}
GP_GROWTH = {"ucb_growth": Axis((0, 0.3, 0.6, 1, 1.5), bounds=[0])}
FLOW = {"rho": Axis((0.01, 0.1, 0.3, 0.5, 0.7, 0.9))}


def tune_staircase(hardness: Arrays, players: int, seed: int, jobs: int) -> Tuned:
    def model(point: Point) -> Arrays:
        return hardness | {"settings": np.array(staircase.Settings(**point), np.float64)}

    search = _tune("staircase", staircase.Staircase, model, STAIRCASE, _rounds(players), seed, jobs)
    return model(search.best), {"staircase": search}


def tune_gp(prior: Arrays, players: int, seed: int, jobs: int) -> Tuned:
    """First for newcomers; then, with that fixed, for long visits."""

    def model(point: Point) -> Arrays:
        return prior | {"settings": np.array(gp.Settings(**point), np.float64)}

    short = _tune("gp", gp.PopulationGp, model, GP, _rounds(players), seed, jobs)
    grid = {name: Axis([value]) for name, value in short.best.items()} | GP_GROWTH
    label, rounds = "gp, long visits", [Round(players // 25 + 1, 1)]
    long = _tune(label, gp.PopulationGp, model, grid, rounds, seed, jobs, long_visit_like_rate)
    return model(long.best), {"gp": short, label: long}


def tune_flow(models: dict[float, Arrays], players: int, seed: int, jobs: int) -> Tuned:
    """`models` has one for each `rho` of `FLOW`."""
    search = _tune(
        "flow", FlowDirector, lambda point: models[point["rho"]], FLOW, _rounds(players), seed, jobs
    )
    return models[search.best["rho"]], {"flow": search}


def _rounds(players: int) -> list[Round]:
    return [Round(players // 4, keep=4), Round(players, keep=1)]


def _tune(
    label: str,
    policy: Callable[..., Policy],
    model: Callable[[Point], Arrays],
    grid: Grid,
    rounds: list[Round],
    seed: int,
    jobs: int,
    objective: Objective = liked_per_visit,
) -> Search:
    def score(point: Point, players: int) -> float:
        return objective(functools.partial(policy, model=model(point)), players, seed)

    search = search_grid(grid, score, rounds, f"Tuning {label}", jobs)
    print(f"Tuned {label}. {search.summary}", file=sys.stderr)
    return search
