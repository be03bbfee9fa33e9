"""`dqn`: one pre-trained Q-network for every player, which goes on learning on site.

Q(visit, difficulty) is built in three steps:

1. the network reads how the player plays from the logs, and values the difficulty for each taste;
2. the answers give a belief about the player's taste, which weighs those values;
3. a Gaussian process over the parameters mends whatever error the visit shows to be left.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from invaders.dda import gaussian_process
from invaders.dda.bandit import belief
from invaders.dda.bandit.network import QNetwork
from invaders.dda.features import finals_of, log_features
from invaders.dda.layers import load_weights, points_of
from invaders.dda.models import Arrays, shipped
from invaders.dda.spaces import Space
from invaders.dda.visit import Played, Visit
from invaders.game.arrays import Floats


@dataclass(frozen=True)
class Settings:
    """Values are in units of like rate, from 0 to 1."""

    temperature: float = 0.003  # a difficulty this much worse is 1/e as likely
    strange: float = 0.12  # the prior share of tastes that were not trained on
    junk: float = 0.03  # and of answers that ignore the game
    slip: float = 0.1
    misfit: float = 0.15
    error_size: float = 0.07  # the standard deviation of what step 3 mends,
    strange_error: float = 0.08  # and how much more for a strange taste
    error_reach: float = 1.8
    error_points: int = 96  # the difficulties played last that it looks at
    optimism: float = 0.55  # standard deviations added, for each e-fold of answers
    patience: float = 20  # answers before exploring sets in
    site_rate: float = 0.008  # how far one answer moves the site's belief
    site_share: float = 0.75  # of a newcomer's prior; the rest always stays as shipped
    site_games: int = 12  # of each visit, so that one keen player cannot speak for the site


class Dqn:
    def __init__(
        self, space: Space, seed: int, model: Arrays | None = None, settings: Settings | None = None
    ) -> None:
        self.settings = s = settings or Settings()
        self.pretrained = shipped("dqn") if model is None else model
        with torch.random.fork_rng():  # building a network draws from the caller's stream
            self.network = QNetwork().requires_grad_(False)
        load_weights(self.network, self.pretrained)
        self._shipped_belief = belief.first_belief(self.network.taste_shares, s.strange, s.junk)
        self._site_belief = self._shipped_belief
        self._points = points_of(space)
        self._difficulties = self.network.read_difficulty(self._points)

    def probabilities(self, visit: Visit) -> Floats:
        value, bonus = self._values(visit)
        worth = (value + bonus).double().numpy()
        below_best = (worth - worth.max()) / self.settings.temperature
        weights: Floats = np.exp(below_best.clip(-20)) * (below_best > -20)
        return weights / float(weights.sum())

    def q_values(self, visit: Visit) -> Floats:
        """The expected reward of each difficulty, without the bonus for exploring."""
        return (2 * self._values(visit)[0] - 1).clamp(-1, 1).double().numpy()

    def learn(self, visit: Visit) -> None:
        """One step of online expectation maximisation for the site's mix of tastes."""
        if visit.games[-1].reward and len(visit.games) <= self.settings.site_games:
            self._site_belief = self._site_belief.lerp(
                self._read(visit)[1], self.settings.site_rate
            )

    def state(self) -> Arrays:
        return {"site_belief": self._site_belief.numpy()}

    def restore(self, state: Arrays) -> None:
        self._site_belief = torch.tensor(state["site_belief"]).view_as(self._shipped_belief)

    @torch.inference_mode()
    def _values(self, visit: Visit) -> tuple[Tensor, Tensor]:
        s = self.settings
        player, believed = self._read(visit)
        value = belief.like_rates(believed, self.network(player, self._difficulties).sigmoid_())
        answers = gaussian_process.Answers.of(visit, s.error_points)
        expected = belief.like_rates(believed, self._foresee(player, answers.points))
        seen, anywhere = answers.points / s.error_reach, self._points / s.error_reach
        variance = (s.error_size + s.strange_error * belief.strangeness(believed)) ** 2
        chance = (answers.liked * answers.times + 2 * expected) / (answers.times + 2)
        error, doubt = gaussian_process.posterior(
            variance * gaussian_process.bell(seen, seen),
            variance * gaussian_process.bell(anywhere, seen),
            variance,
            answers.liked - expected,
            (chance * (1 - chance) + 0.05) / answers.times,
        )
        value += error
        # Exploring pays more in a long visit, and nothing can be liked more than always.
        optimism = s.optimism * math.log1p(float(answers.times.sum()) / s.patience)
        return value, (optimism * doubt).minimum(0.9 * (1 - value))

    def _read(self, visit: Visit) -> tuple[Tensor, Tensor]:
        """How the player plays, and the belief about the player's taste."""
        s, recent = self.settings, visit.games[-gaussian_process.MAX_GAMES :]
        whole = [game for game in recent if not game.abandoned]
        left = [game for game in recent if game.abandoned]
        logs = torch.from_numpy(log_features(finals_of(whole)))
        count, rating = torch.tensor([len(whole)]), torch.tensor([visit.rating])
        player = self.network.player(_points(whole)[None], logs[None], count, rating)
        # Leaving cuts a log short, so that reward is about the game as it would have gone.
        observed = torch.cat([self.network.observe(logs), self._foresee(player, _points(left))])
        reward = torch.tensor([float(game.reward or 0) for game in whole + left])
        prior = self._shipped_belief.lerp(self._site_belief, s.site_share)
        return player, belief.update(prior, observed, reward, s.slip, s.misfit)

    def _foresee(self, player: Tensor, points: Tensor) -> Tensor:
        foreseen: Tensor = self.network(player, self.network.read_difficulty(points)).sigmoid()
        return foreseen


def _points(games: list[Played]) -> Tensor:
    return points_of([game.difficulty for game in games])
