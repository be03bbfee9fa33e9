"""Fit hardness: least squares on the log odds of losing, quadratic in the parameters."""

import numpy as np

from invaders.dda.hardness import quadratic_terms
from invaders.dda.models import Arrays
from invaders.game import MetricArrays
from invaders.lab.training.tables import Tables


def fit_hardness(tables: Tables) -> Arrays:
    index = tables.difficulty_index.ravel()
    losses = 1 - MetricArrays(tables.finals).won.mean((2, 3)).ravel()
    count = np.bincount(index, minlength=len(tables.difficulties))
    played = count > 0
    lost = (np.bincount(index, losses, len(count)) + 0.5)[played] / (count[played] + 1)
    terms = quadratic_terms(tables.coordinates[played].astype(np.float64))
    return {"hardness": np.linalg.lstsq(terms, np.log(lost / (1 - lost)))[0]}
