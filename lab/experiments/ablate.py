"""`experiment ablate`: what `dqn` loses without the warm-up, the faces, or the future.

One network serves for all. It was trained on visits with and without the first two, and its head
for this game's reward is exactly Q at a discount of 0. Two more rows drop what is added to Q.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from invaders.dda import SPACES, Director, Visit
from invaders.dda.dqn.policy import Dqn, Settings
from invaders.dda.spaces import Space
from invaders.game.arrays import Floats
from invaders.lab.experiments.newcomers import legend, run_all, summarise
from invaders.lab.parallel import use_one_thread
from invaders.lab.result import Result
from invaders.personas import Player

WHOLE = "dqn"


class NoWarmUp(Dqn):
    def probabilities(self, visit: Visit) -> Floats:
        return super().probabilities(replace(visit, warm_up=None))


class NoFaces(Dqn):
    """It is told only the reward."""

    def probabilities(self, visit: Visit) -> Floats:
        games = tuple(replace(game, mood=None) for game in visit.games)
        return super().probabilities(replace(visit, games=games))


VARIANTS: dict[str, Callable[[Space, int], Dqn]] = {
    WHOLE: Dqn,
    "no warm-up": NoWarmUp,
    "no faces": NoFaces,
    "discount 0": functools.partial(Dqn, settings=Settings(myopic=True)),
    "no bandit": functools.partial(Dqn, settings=Settings(bandit_share=0)),
    "no bonus": functools.partial(Dqn, settings=Settings(challenge=0)),
}


def ablate(players: Sequence[Player], games: int, seed: int, jobs: int) -> Result:
    builds = {name: functools.partial(_build, name) for name in VARIANTS}
    return Result(
        f"Simulated, for {len(players)} newcomers on arcade. {legend(games, 'the whole dqn')}",
        {"ablations": summarise(run_all(builds, players, games, seed, jobs), WHOLE)},
    )


def _build(name: str, seed: int) -> Director:
    use_one_thread()
    return Director(WHOLE, VARIANTS[name](SPACES["arcade"], seed), SPACES["arcade"], seed)
