"""Fit hardness: least squares on the log odds of losing, quadratic in the parameters."""

import numpy as np

from invaders.dda.features import Inputs
from invaders.dda.hardness import quadratic_terms
from invaders.dda.models import Arrays
from invaders.game import MetricArrays
from invaders.game.arrays import Floats
from invaders.lab.training.tables import Tables

RIDGE = 3.0


def fit_hardness(tables: Tables) -> Arrays:
    losses = 1 - MetricArrays(tables.finals).won.mean((2, 3))
    return {"hardness": fit_log_odds(tables, losses)} | Inputs().as_arrays()


def fit_log_odds(tables: Tables, rates: Floats) -> Floats:
    """The weights of `quadratic_terms`, for rates as (players, columns)."""
    index = tables.difficulty_index.ravel()
    count = np.bincount(index, minlength=len(tables.difficulties))
    played = count > 0
    mean = (np.bincount(index, rates.ravel(), len(count)) + 0.5)[played] / (count[played] + 1)
    terms = quadratic_terms(tables.points[played].astype(np.float64))
    # A little ridge, so that it stays sane between the spaces that it was fitted on.
    normal = terms.T @ terms + RIDGE * np.eye(terms.shape[1])
    return np.asarray(np.linalg.solve(normal, terms.T @ np.log(mean / (1 - mean))), np.float64)
