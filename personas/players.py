"""Simulated visitors: every style, skills from a small child's to an expert's, many tastes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from invaders.personas import tastes
from invaders.personas.bots import AIMING_STYLES
from invaders.personas.persona import Persona

NOVICE = {"dodge": 0.0, "aim_error": 70.0, "lapse": 0.5, "reaction": 30}
EXPERT = {"dodge": 0.95, "aim_error": 4.0, "lapse": 0.0, "reaction": 1}
PRACTICE_GAMES = 6  # the time constant of improvement


class Cohort(IntEnum):
    """Separate random streams, so that no player is in two cohorts."""

    TRAINING = 1
    TUNING = 2
    EVALUATION = 3
    SITE = 4


@dataclass(frozen=True)
class Player:
    """A persona who practises, answers imperfectly and rates its own skill."""

    persona: Persona
    gain: float = 0.0  # the share of the way to an expert that practice will take it
    flip: float = 0.0  # the share of answers that are the opposite of what it felt
    skip: float = 0.0
    skill: int | None = None

    def after(self, games: int) -> Persona:
        """How it plays with this many games behind it."""
        if not self.gain:
            return self.persona
        return towards_expert(self.persona, self.gain * (1 - math.exp(-games / PRACTICE_GAMES)))

    def answer(self, liked: bool, rng: np.random.Generator) -> float | None:
        skipped, flipped = rng.random(2) < (self.skip, self.flip)
        return None if skipped else 1.0 if liked != flipped else -1.0


def towards_expert(persona: Persona, share: float) -> Persona:
    return _between(persona, {name: getattr(persona, name) for name in EXPERT}, [share] * 4)


def with_ability(persona: Persona, shares: Iterable[float]) -> Persona:
    """Each of its four skills at a share of the way from a novice's to an expert's."""
    return _between(persona, NOVICE, shares)


def _between(persona: Persona, start: dict[str, float], shares: Iterable[float]) -> Persona:
    dodge, aim_error, lapse, reaction = (
        float(start[name] + share * (EXPERT[name] - start[name]))
        for name, share in zip(EXPERT, shares, strict=True)
    )
    return replace(persona, dodge=dodge, aim_error=aim_error, lapse=lapse, reaction=round(reaction))


def draw_player(rng: np.random.Generator, families: Iterable[str] = tastes.TRAINING) -> Player:
    family = str(rng.choice(list(families)))
    persona = Persona(
        family,
        style=AIMING_STYLES[rng.integers(len(AIMING_STYLES))],
        taste=tastes.FAMILIES[family](rng),
        spray=rng.uniform(0.5, 1) if rng.random() < 0.3 else 0.0,
    )
    ability = rng.random()
    return Player(
        with_ability(persona, np.clip(rng.normal(ability, 0.2, len(EXPERT)), 0, 1)),
        gain=rng.uniform(0.2, 0.6) if rng.random() < 0.35 else 0.0,
        flip=0.0 if rng.random() < 0.2 else rng.uniform(0, 0.25),
        skip=float(rng.choice([0, 0.3, 1], p=[0.7, 0.22, 0.08])),
        skill=_self_rating(ability, rng),
    )


def _self_rating(ability: float, rng: np.random.Generator) -> int | None:
    mood = rng.random()
    if mood < 0.15:
        return None
    believed = rng.random() if mood < 0.35 else rng.normal(ability, 0.2)
    return int(np.clip(believed * 3, 0, 2))


def population(
    size: int, cohort: Cohort, seed: int = 0, families: Iterable[str] = tastes.TRAINING
) -> list[Player]:
    names = list(families)
    return [draw_player(np.random.default_rng([cohort, seed, n]), names) for n in range(size)]
