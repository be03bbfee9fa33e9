"""What the searches maximise, on players of the tuning cohort."""

from collections.abc import Callable

import numpy as np

from invaders.dda import SPACES, Director, Policy
from invaders.dda.spaces import Space
from invaders.lab.parallel import use_one_thread
from invaders.lab.visits import meet, play_visit
from invaders.personas import Cohort, Player, population, tastes

PolicyFactory = Callable[[Space, int], Policy]
Objective = Callable[[PolicyFactory, int, int], float]  # of a policy, a number of players, a seed

SHORT_VISIT, LONG_VISIT, SETTLED = 6, 300, 100  # games


def liked_per_visit(build: PolicyFactory, players: int, seed: int) -> float:
    """Liked games in a visit to `arcade`, with leaving."""
    use_one_thread()
    space = SPACES["arcade"]
    director = Director("tuned", build(space, seed), space, seed)
    met = population(players, Cohort.TUNING, seed)
    return float(meet(director, met, SHORT_VISIT, [seed, 11]).liked_per_visit.mean())


def settled_like_rate(build: PolicyFactory, players: int, seed: int) -> float:
    """As `long_visit_like_rate`, over the last games only: what Lievrouw reports."""
    return long_visit_like_rate(build, players, seed, SETTLED)


def long_visit_like_rate(
    build: PolicyFactory, players: int, seed: int, last: int = LONG_VISIT
) -> float:
    """Per cent liked in long visits to `grid81`, with true answers and a director that learns."""
    use_one_thread()
    space, likes = SPACES["grid81"], []
    for number, player in enumerate(population(players, Cohort.TUNING, seed, tastes.TRAINING)):
        director = Director("tuned", build(space, seed + number), space, seed + number)
        steps = play_visit(director, Player(player.persona), LONG_VISIT, [seed, 12, number], True)
        likes += [step.reaction.liked for step in steps][-last:]
    return 100 * float(np.mean(likes))
