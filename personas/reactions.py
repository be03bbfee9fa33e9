"""What a simulated visitor feels after a game, which face it picks, and whether it stays."""

from typing import NamedTuple, TypeVar, cast

import numpy as np

from invaders.game import Metrics
from invaders.game.arrays import Floats
from invaders.game.moods import MOODS, REWARDS
from invaders.personas.enjoyment import LIKE, NOISE, Enjoyment, Log, Values, danger
from invaders.personas.persona import Taste

Value = TypeVar("Value", float, Floats)

STAYS_IF_LIKED, STAYS_IF_NOT = 0.75, 0.45  # assumed chances of another game
CERTAIN = 20.0  # the appeal of a game that meets a threshold taste: no noise outweighs it
UNDECIDED = 0.5  # points either side of a like, in which the face is neither
DANGER_NOISE = 0.15  # how far the danger that is felt strays from what the log shows
USUAL_DANGER = 0.5  # what a threshold taste measures that against

# By (feeling, whether the game felt more dangerous than was wanted).
FACES = {
    (1, True): ("excited", "cheerful"),
    (1, False): ("relaxed", "calm", "cheerful"),
    (0, True): ("tense",),
    (0, False): ("neutral",),
    (-1, True): ("sad", "irritated"),
    (-1, False): ("bored",),
}


class Reaction(NamedTuple):
    chance: float  # of a like, given the game's log
    liked: bool  # what it felt, whatever it answered
    mood: str | None  # None if it skipped the question
    stays: bool

    @property
    def reward(self) -> float | None:
        return None if self.mood is None else REWARDS[self.mood]


def stay_chance(liked: Value) -> Value:
    """Of another game, after a like (1), a dislike (0) or a chance of a like."""
    return STAYS_IF_NOT + (STAYS_IF_LIKED - STAYS_IF_NOT) * liked


def appeal(taste: Taste, m: Log, games_before: int = 0) -> Values:
    """Points of rating above a like, before noise and repetition."""
    if isinstance(taste, Enjoyment):
        return taste.rating(m, games_before) - LIKE
    # Only the built-in thresholds are ever given arrays.
    return np.where(taste(cast(Metrics, m)), CERTAIN, -CERTAIN)


def like_chance(appeals: Values) -> Values:
    chance: Values = 1 / (1 + np.exp(-appeals / NOISE))
    return chance


def excess_danger(taste: Taste, m: Metrics, games_before: int) -> float:
    wanted = taste.wants(games_before) if isinstance(taste, Enjoyment) else USUAL_DANGER
    return float(danger(m)) - wanted


def pick_face(felt: float, dangerous: bool, careless: bool, draw: float) -> str:
    """`felt` is the appeal with its noise, and `draw` is even from 0 to 1."""
    feeling = 0 if abs(felt) < UNDECIDED else 1 if felt > 0 else -1
    faces = MOODS if careless else FACES[feeling, dangerous]
    return faces[int(draw * len(faces))]
