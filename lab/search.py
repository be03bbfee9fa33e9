"""Successive halving: score every candidate cheaply, and spend more on the best few.

Jamieson and Talwalkar (2016), "Non-stochastic Best Arm Identification and Hyperparameter
Optimization".
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from invaders.lab.parallel import parallel_map

Candidate = TypeVar("Candidate")
Point = dict[str, float]


class Round(NamedTuple):
    budget: int  # what `score` may spend on each candidate, such as a number of players
    keep: int


class Score(NamedTuple):
    candidate: int
    budget: int
    score: float


class Axis(NamedTuple):
    values: Sequence[float]
    bounds: Sequence[float] = ()  # natural ones, past which nothing could be tried


Grid = Mapping[str, Axis]


class Search(NamedTuple):
    best: Point
    on_edge: list[str]  # settings whose best value ends its axis, and is no natural bound
    scores: list[Point]  # each point with its `budget` and `score`, for every round it was in

    @property
    def summary(self) -> str:
        best = ", ".join(f"{name}={value:g}" for name, value in self.best.items())
        if self.on_edge:
            return f"Best: {best}. It lies on the grid's edge: widen {', '.join(self.on_edge)}."
        return f"Best: {best}. It lies inside the grid, or on a natural bound."


def successive_halving(
    candidates: Sequence[Candidate],
    score: Callable[[Candidate, int], float],
    rounds: Sequence[Round],
    label: str,
    jobs: int,
) -> tuple[Candidate, list[Score]]:
    """The candidate with the highest `score(candidate, budget)` in the last round; every score."""
    survivors, history = list(range(len(candidates))), []
    for budget, keep in rounds:
        scores = parallel_map(score, [(candidates[n], budget) for n in survivors], label, jobs)
        history += [Score(n, budget, each) for n, each in zip(survivors, scores, strict=True)]
        survivors = [survivors[n] for n in np.argsort(scores, kind="stable")[-keep:]]
    return candidates[survivors[-1]], history


def search_grid(
    grid: Grid, score: Callable[[Point, int], float], rounds: Sequence[Round], label: str, jobs: int
) -> Search:
    """Successive halving over every combination. An axis of one value is held fixed."""
    combinations = itertools.product(*(axis.values for axis in grid.values()))
    points = [dict(zip(grid, values, strict=True)) for values in combinations]
    best, history = successive_halving(points, score, rounds, label, jobs)
    on_edge = [
        name
        for name, (values, bounds) in grid.items()
        if len(values) > 1 and best[name] in {min(values), max(values)} - set(bounds)
    ]
    scores = [points[n] | {"budget": budget, "score": each} for n, budget, each in history]
    return Search(best, on_edge, scores)
