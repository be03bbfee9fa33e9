"""Complexity mining and skill selection, from chapters 4 and 5 of Mariusdottir (2015)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from invaders.game import BadInput
from invaders.game.arrays import Floats


def mine_complexity(
    skills: ArrayLike, reached_goal: ArrayLike, rho: float = 0.01, monotone: bool = True
) -> Floats:
    """Algorithm 2: for each level and skill, the least that a successful probe had on entering.

    `skills` is (probes, levels, skills), NaN where a probe never entered. The lowest share `rho`
    of the successful probes is put down to luck. With `monotone`, no level asks for more than a
    later one, as an agent can stall for good in front of a dip.
    """
    table, reached = _checked(skills, reached_goal)
    if not 0 <= rho <= 1:
        raise BadInput(f"rho must be from 0 to 1, not {rho}")
    if not reached.any():
        raise BadInput("no probe reached the goal; send more probes, or more careful ones")
    ordered = np.sort(table[reached], axis=0)  # NaN sorts last
    counts = (~np.isnan(ordered)).sum(0)
    if not counts.all():
        level = np.argwhere(counts == 0)[0, 0]
        raise BadInput(
            f"no successful probe reached level {level}; send probes that pass through it"
        )
    lucky = np.minimum((rho * counts + 1e-9).astype(int), counts - 1)
    profile: Floats = np.take_along_axis(ordered, lucky[None], 0)[0]
    return np.minimum.accumulate(profile[::-1])[::-1] if monotone else profile


def select_skills(skills: ArrayLike, reached_goal: ArrayLike) -> list[int]:
    """Hall's (1999) correlation-based selection: skills that go with success, not each other."""
    rows, success = _within_levels(skills, reached_goal)
    varying = np.flatnonzero(rows.std(0) > 0)
    correlations = np.corrcoef(np.column_stack([rows[:, varying], success]), rowvar=False)

    def merit(subset: list[int]) -> float:
        overlap = np.abs(correlations[np.ix_(subset, subset)]).sum()
        return float(correlations[-1, subset].sum() / np.sqrt(overlap)) if subset else -np.inf

    chosen: list[int] = []
    while others := [[*chosen, skill] for skill in range(len(varying)) if skill not in chosen]:
        if merit(best := max(others, key=merit)) <= merit(chosen):
            break
        chosen = best
    return sorted(varying[chosen].tolist())


def weigh_skills(skills: ArrayLike, reached_goal: ArrayLike) -> Floats:
    """What a unit of each skill adds to the chance of success: its scale and weight in one."""
    from scipy.optimize import nnls

    weights: Floats = nnls(*_within_levels(skills, reached_goal))[0]
    if not weights.any():
        raise BadInput("no skill goes with reaching the goal; higher values must be better")
    return weights


def _within_levels(skills: ArrayLike, reached_goal: ArrayLike) -> tuple[Floats, Floats]:
    """Skills and success, less their level's means: later levels have more of both anyway."""
    table, reached = _checked(skills, reached_goal)
    if reached.all() or not reached.any():
        raise BadInput("to compare skills, some probes must reach the goal and some must fail")
    parts = []
    for level in table.swapaxes(0, 1):
        entered = np.column_stack([level, reached])[~np.isnan(level).any(1)]
        parts.append(entered - entered.mean(0) if len(entered) else entered)
    rows = np.vstack(parts)
    return rows[:, :-1], rows[:, -1]


def _checked(skills: ArrayLike, reached_goal: ArrayLike) -> tuple[Floats, NDArray[np.bool_]]:
    table, reached = np.asarray(skills, np.float64), np.asarray(reached_goal, bool)
    if table.ndim != 3 or reached.shape != table.shape[:1]:
        raise BadInput(
            "skills must be (probes, levels, skills) and reached_goal (probes,), "
            f"not {table.shape} and {reached.shape}"
        )
    return table, reached
