"""Fit `best-fixed`: the training population's like rate, as a quadratic in the parameters."""

import numpy as np

from invaders.dda.features import Inputs
from invaders.dda.models import Arrays
from invaders.game import MetricArrays
from invaders.lab.training.hardness import fit_log_odds
from invaders.lab.training.tables import Tables
from invaders.personas.reactions import appeal, like_chance


def fit_liking(tables: Tables) -> Arrays:
    likes = [
        np.mean(like_chance(appeal(player.persona.taste, MetricArrays(finals))), (1, 2))
        for player, finals in zip(tables.players, tables.finals, strict=True)
    ]
    return {"liking": fit_log_odds(tables, np.array(likes))} | Inputs().as_arrays()
