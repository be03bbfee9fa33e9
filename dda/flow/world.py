"""Any environment with levels, and agents that climb it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from invaders.game.arrays import Floats, Ints

GOING, FAILED, ARRIVED = range(3)


class World(Protocol):
    """`agents` agents, each in a trial of its own, who all start on level 0."""

    @property
    def agents(self) -> int: ...

    @property
    def levels(self) -> int: ...

    def skills(self, agents: Ints) -> ArrayLike:
        """A row of skills for each of these agents. Higher must be better."""

    def play(self, agents: Ints, levels: Ints) -> ArrayLike:
        """One turn for each agent on its level. Returns GOING, FAILED or ARRIVED for each."""


class Now(NamedTuple):
    """What a metacontrol sees: an entry for each agent that is still going."""

    agents: Ints
    levels: Ints
    skills: Floats
    turn: int


Metacontrol = Callable[[Now], ArrayLike]  # gives each agent's next level


class Trials(NamedTuple):
    skills: Floats  # (agents, levels, skills), on first entering each level; NaN if it never did
    reached_goal: NDArray[np.bool_]
    turns: Ints
    level_sum: Ints  # over its turns


def climb(world: World, metacontrol: Metacontrol, max_turns: int) -> Trials:
    """Run every agent until it arrives or fails. Running out of turns is failing."""
    going = np.arange(world.agents)
    level, turns, level_sum, outcome = np.zeros((4, world.agents), np.int64)
    highest = np.full(world.agents, -1)
    entry = np.full((world.agents, world.levels, _skills(world, going).shape[1]), np.nan)
    for turn in range(max_turns):
        skills = _skills(world, going)
        wanted = metacontrol(Now(going, level[going], skills, turn))
        level[going] = np.clip(wanted, 0, world.levels - 1)
        for row in np.flatnonzero(level[going] > highest[going]):
            agent = going[row]
            entry[agent, highest[agent] + 1 : level[agent] + 1] = skills[row]  # with any skipped
            highest[agent] = level[agent]
        outcome[going] = world.play(going, level[going])
        turns[going] += 1
        level_sum[going] += level[going]
        going = going[outcome[going] == GOING]
        if not len(going):
            break
    return Trials(entry, outcome == ARRIVED, turns, level_sum)


def _skills(world: World, agents: Ints) -> Floats:
    return np.asarray(world.skills(agents), np.float64).reshape(len(agents), -1)


def flip_point_probes(careful: Metacontrol, world: World, seed: int = 0) -> Metacontrol:
    """Algorithm 4: each probe is `careful` up to a random level, and from there always climbs."""
    flips = np.random.default_rng(seed).integers(world.levels + 1, size=world.agents)
    return lambda now: np.where(now.levels >= flips[now.agents], now.levels + 1, careful(now))
