"""Vowpal Wabbit's contextual bandit with action features, as a rival in the experiments.

It explores by SquareCB: Foster and Rakhlin (2020), "Beyond UCB: Optimal and Efficient Contextual
Bandits with Regression Oracles".
"""

import functools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from invaders.dda import Visit, make_director
from invaders.dda.features import final_metrics, log_features
from invaders.dda.models import Arrays
from invaders.dda.spaces import Space, coordinates
from invaders.game import Difficulty
from invaders.game.arrays import Floats
from invaders.game.errors import import_extra
from invaders.lab.visits import play_visit
from invaders.personas import Cohort, population

OPTIONS = (
    "--cb_explore_adf --cb_type mtr --squarecb --gamma_scale 1000 -q sa -q aa --learning_rate 0.04"
)
MAX_ACTIONS = 512  # its time grows with the actions, so it gets an even sample of a large space
PRETRAINING_VISITS = 8000


class Vowpal:
    """Pre-trained on the training population. It goes on learning from every visit it meets."""

    def __init__(self, space: Space, seed: int, options: str = OPTIONS) -> None:
        self._size = len(space)
        self._offered = list(range(0, len(space), -(-len(space) // MAX_ACTIONS)))
        self._actions = [_action(space[index]) for index in self._offered]
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model")
            model.write_bytes(_pretrained(tuple(space), options))
            self._bandit = _workspace(initial_regressor=str(model))

    def probabilities(self, visit: Visit) -> Floats:
        chances = np.zeros(self._size)
        chances[self._offered] = self._bandit.predict([_context(visit), *self._actions])
        return chances

    def learn(self, visit: Visit) -> None:
        _update(self._bandit, visit)

    def state(self) -> Arrays:
        return {}

    def restore(self, state: Arrays) -> None:
        pass


def _workspace(options: str = "", **more: str) -> Any:
    return import_extra("vowpalwabbit", "peers").Workspace(options, quiet=True, **more)


@functools.cache
def _pretrained(space: tuple[Difficulty, ...], options: str) -> bytes:
    bandit, chooser = _workspace(options), make_director("random", space)
    for number, player in enumerate(population(PRETRAINING_VISITS, Cohort.TRAINING)):
        for step in play_visit(chooser, player, 10, [Cohort.TRAINING, number], learn=False):
            _update(bandit, step.visit)
    with tempfile.TemporaryDirectory() as folder:
        bandit.save(str(Path(folder, "model")))
        return Path(folder, "model").read_bytes()


def _update(bandit: Any, visit: Visit) -> None:
    """Its `mtr` update touches only the action that was taken, so the others are not listed."""
    *before, game = visit.games
    if game.reward is not None:
        context = _context(Visit(tuple(before), visit.skill))
        bandit.learn([context, f"0:{-game.reward}:1 {_action(game.difficulty)}"])


def _features(prefix: str, values: Floats) -> str:
    return " ".join(f"{prefix}{number}:{value:.3f}" for number, value in enumerate(values))


def _action(difficulty: Difficulty) -> str:
    return f"|a one {_features('d', coordinates([difficulty])[0])}"


def _context(visit: Visit) -> str:
    """The visit's logs and difficulties on average, and the same weighted by the answers."""
    line = f"shared |s skill{visit.rating}"
    if games := visit.games:
        played = np.hstack(
            [log_features(final_metrics(games)), coordinates([g.difficulty for g in games])]
        )
        rewards = np.array([game.reward or 0 for game in games])
        line += f" r:{rewards.sum() / (len(games) + 1):.3f} {_features('m', played.mean(0))}"
        line += f" {_features('w', rewards @ played / (len(games) + 1))}"
    return line
