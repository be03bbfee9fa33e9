"""Mine the profile of the director `flow` from the training players."""

import functools

import numpy as np

from invaders.dda.flow import mine_complexity, weigh_skills
from invaders.dda.flow.skills import read_skills, remember
from invaders.dda.hardness import hardness
from invaders.dda.models import Arrays
from invaders.dda.visit import RATINGS
from invaders.game import METRICS
from invaders.lab.training.tables import Tables

RUNGS = 20
RHOS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9)
_GAMES_SEEN = 3


def flow_models(tables: Tables, fitted_hardness: Arrays, seed: int) -> list[Arrays]:
    """A model for each of `RHOS`.

    A probe is a player on one difficulty, and its goal is to win that game. Its skills are read
    from a few of its other games.
    """
    rng = np.random.default_rng(seed)
    players = np.arange(len(tables.finals)).repeat(10 * RUNGS // 4)
    seen = rng.integers(tables.finals.shape[1], size=(_GAMES_SEEN, len(players)))
    skills = read_skills(functools.reduce(remember, tables.finals[players, seen, 1, 0] * 1.0))
    column = rng.integers(tables.finals.shape[1], size=len(players))
    won = tables.finals[players, column, 1, 1, METRICS.index("won")] == 1
    odds = hardness(tables.difficulties, fitted_hardness)[tables.places[players, column]]
    rung = odds.argsort().argsort() * RUNGS // len(odds)
    entries = np.full((len(players), RUNGS, skills.shape[1]), np.nan)
    entries[np.arange(len(players)), rung] = skills
    rated = [tables.ratings[players] == rating for rating in range(RATINGS)]
    shared = fitted_hardness | {
        "rungs": np.array([odds[rung == each].mean() for each in range(RUNGS)]),
        "weights": weigh_skills(entries, won),
        "first_skills": np.array([skills[each if each.any() else ...].mean(0) for each in rated]),
    }
    return [
        shared | {"complexity": mine_complexity(entries, won, rho), "rho": np.array(rho)}
        for rho in RHOS
    ]
