"""The games that every shipped model is trained on.

Tastes are functions of a game's metrics, so only the players' skills are simulated. Any
number of tastes can then be laid over the same games.
"""

from dataclasses import dataclass

import joblib
import numpy as np
from numpy.typing import NDArray

from invaders.dda import SPACES, Visit
from invaders.dda.spaces import coordinates
from invaders.game import METRICS, Difficulty
from invaders.game.arrays import Ints
from invaders.logs.progress import track
from invaders.personas import Cohort, Player, population
from invaders.personas.simulation import draw_seeds

PRACTICE = (0, 3, 7, 15)  # games of practice at each stage; a stage has two replicates of a game
GRID = len(SPACES["grid81"])
SAMPLED = 162  # difficulties of `full` per player


@dataclass
class Tables:
    difficulties: tuple[Difficulty, ...]
    difficulty_index: Ints  # (players, columns): indices into `difficulties`, grid81 first
    finals: NDArray[np.int32]  # (players, columns, stage, replicate, metric)
    ratings: Ints  # (players,): `Visit.rating`
    improving: NDArray[np.bool_]  # (players,): whether practice changes the player

    def __post_init__(self) -> None:
        self.coordinates = coordinates(self.difficulties).astype(np.float32)


def simulate_tables(size: int, cohort: Cohort, seed: int, jobs: int) -> Tables:
    difficulties = SPACES["grid81"] + SPACES["full"]
    players = population(size, cohort, seed)
    rng = np.random.default_rng([cohort, seed])
    sampled = [GRID + rng.choice(len(SPACES["full"]), SAMPLED, replace=False) for _ in players]
    difficulty_index = np.column_stack([np.tile(np.arange(GRID), (size, 1)), sampled])

    def play(number: int, player: Player) -> Ints:
        own = [difficulties[index] for index in difficulty_index[number]]
        seeds = draw_seeds([cohort, seed, number, 1], len(PRACTICE), len(own), 2)
        stages = [player.after(n).play_many(own, s) for n, s in zip(PRACTICE, seeds, strict=True)]
        return np.stack(stages, 1)

    finals = np.empty((*difficulty_index.shape, len(PRACTICE), 2, len(METRICS)), np.int32)
    workers = joblib.Parallel(jobs, prefer="threads", return_as="generator")
    played = workers(joblib.delayed(play)(*numbered) for numbered in enumerate(players))
    for number, games in enumerate(track(played, "Simulating players", size)):
        finals[number] = games
    ratings = np.array([Visit(skill=player.skill).rating for player in players])
    return Tables(
        difficulties, difficulty_index, finals, ratings, np.array([p.gain > 0 for p in players])
    )
