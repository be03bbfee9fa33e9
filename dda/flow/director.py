"""`flow`: Mariusdottir's (2015) flow-seeking metacontrol as a director. It needs no answers."""

import functools

import numpy as np

from invaders.dda.features import final_metrics
from invaders.dda.flow.seeking import FlowSeeker
from invaders.dda.flow.skills import accumulate, read_skills
from invaders.dda.hardness import hardness
from invaders.dda.models import Arrays, shipped
from invaders.dda.policy import Stateless, one_hot
from invaders.dda.spaces import Space
from invaders.dda.visit import Visit
from invaders.game import METRICS
from invaders.game.arrays import Floats

_GAMES_READ = 40  # older ones have faded to nothing


class FlowDirector(Stateless):
    """The levels are the space in order of hardness; complexity is a function of hardness."""

    def __init__(self, space: Space, seed: int, model: Arrays | None = None) -> None:
        self.pretrained = model = shipped("flow") if model is None else model
        odds = hardness(space, model)
        self._order = odds.argsort(kind="stable")
        profile = [
            np.interp(odds[self._order], model["rungs"], skill) for skill in model["complexity"].T
        ]
        self._seeker = FlowSeeker(np.column_stack(profile), weights=model["weights"])

    def probabilities(self, visit: Visit) -> Floats:
        skills = self.pretrained["first_skills"][visit.rating]
        if whole := [game for game in visit.games[-_GAMES_READ:] if not game.abandoned]:
            skills = read_skills(
                functools.reduce(accumulate, final_metrics(whole), np.zeros(len(METRICS)))
            )
        level = self._seeker.choose(skills[None], np.zeros(1, np.int64))[0]
        return one_hot(self._order[level], len(self._order))
