"""What the searches maximise: the per cent of games that players of the tuning cohort like."""

from collections.abc import Callable

import numpy as np

from invaders.dda import SPACES, Director, Policy
from invaders.dda.spaces import Space
from invaders.lab.parallel import use_one_thread
from invaders.lab.visits import likes_by_game, noisy_players, play_visit
from invaders.personas import Cohort, Player, population, tastes

PolicyFactory = Callable[[Space, int], Policy]
Objective = Callable[[PolicyFactory, int, int], float]  # of a policy, a number of players, a seed

SHORT_VISIT, LONG_VISIT = 10, 300  # games


def newcomer_like_rate(build: PolicyFactory, players: int, seed: int) -> float:
    """Short visits with noisy answers, on `grid81` and `full`."""
    use_one_thread()
    met = noisy_players(players, tastes.TRAINING, seed, cohort=Cohort.TUNING)
    spaces = SPACES["grid81"], SPACES["full"]
    directors = [Director("tuned", build(space, seed), space, seed) for space in spaces]
    likes = [likes_by_game(each, met, SHORT_VISIT, [seed, 11]) for each in directors]
    return 100 * float(np.mean(likes))


def long_visit_like_rate(build: PolicyFactory, players: int, seed: int) -> float:
    """Long visits with true answers on `grid81`. Each player has a fresh director, which learns."""
    use_one_thread()
    space, likes = SPACES["grid81"], []
    for number, player in enumerate(population(players, Cohort.TUNING, seed, tastes.TRAINING)):
        director = Director("tuned", build(space, seed + number), space, seed + number)
        steps = play_visit(director, Player(player.persona), LONG_VISIT, [seed, 12, number], True)
        likes += [step.liked for step in steps]
    return 100 * float(np.mean(likes))
