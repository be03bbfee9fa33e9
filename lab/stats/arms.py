"""Arm against arm: Welch's t-test, with Holm's correction over the pairs.

Holm (1979), "A Simple Sequentially Rejective Multiple Test Procedure".

Visits are what is randomised, so each visit gives one number to each outcome. That clusters the
intervals by visit, and someone who stays for ten games counts no more than someone who plays one.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from invaders.game.arrays import Floats
from invaders.logs.records import ABANDONED

LEVEL = 0.05
LEAST_VISITS = 15  # in each arm
PRIMARY = "reward"  # the one outcome on which arms are called different
OUTCOMES = {
    PRIMARY: "mean reward of a visit",
    "games": "games per visit",
    "abandoned": "share of visits with an abandoned game",
}


class Contrast(NamedTuple):
    outcome: str
    arms: tuple[str, str]
    visits: tuple[int, int]
    means: tuple[float, float]
    interval: tuple[float, float] | None  # of the first minus the second; None with too little data
    p: float | None
    different: bool = False


def visit_outcomes(visits: pd.DataFrame, games: pd.DataFrame) -> pd.DataFrame:
    """A row per visit: `arm` and the `OUTCOMES`. A visit with no rewarded game has no reward."""
    by_visit = games.assign(abandoned=games["end"] == ABANDONED).groupby("visit")
    return visits[["arm", "games"]].assign(
        reward=visits["id"].map(by_visit["reward"].mean()).astype(float),
        abandoned=visits["id"].map(by_visit["abandoned"].max().astype(float)).astype(float),
    )


def compare_arms(outcomes: pd.DataFrame, arms: Sequence[str] | None = None) -> list[Contrast]:
    """Every pair of arms on every outcome. Holm's method keeps false alarms at `LEVEL` in all."""
    pairs = list(itertools.combinations(arms or sorted(outcomes["arm"].unique()), 2))
    contrasts = [
        _welch(
            outcome,
            pair,
            *(
                outcomes.loc[outcomes["arm"] == arm, outcome].dropna().to_numpy(float)
                for arm in pair
            ),
        )
        for outcome in OUTCOMES
        for pair in pairs
    ]
    tested = [
        n for n, each in enumerate(contrasts) if each.outcome == PRIMARY and each.p is not None
    ]
    for number, p in zip(tested, holm([contrasts[n].p for n in tested]), strict=True):
        contrasts[number] = contrasts[number]._replace(different=bool(p < LEVEL))
    return contrasts


def holm(p_values: Sequence[float | None]) -> Floats:
    """Holm's adjusted p-values."""
    if len(p_values) < 2:
        return np.array(p_values, np.float64)
    from statsmodels.stats.multitest import multipletests

    return np.asarray(multipletests(p_values, method="holm")[1])


def _welch(outcome: str, arms: tuple[str, str], first: Floats, second: Floats) -> Contrast:
    sizes = len(first), len(second)
    means = float(pd.Series(first).mean()), float(pd.Series(second).mean())
    if min(sizes) < LEAST_VISITS:
        return Contrast(outcome, arms, sizes, means, None, None)
    # Visits that all agree still leave uncertainty: as much as if one had differed by 1.
    variances = np.array(
        [max(each.var(ddof=1), 1 / len(each)) / len(each) for each in (first, second)]
    )
    standard_error = float(np.sqrt(variances.sum()))
    dof = float(standard_error**4 / (variances**2 / (np.array(sizes) - 1)).sum())
    difference, half = means[0] - means[1], float(stdtrit(dof, 1 - LEVEL / 2)) * standard_error
    p = float(2 * stdtr(dof, -abs(difference) / standard_error))
    return Contrast(outcome, arms, sizes, means, (difference - half, difference + half), p)
