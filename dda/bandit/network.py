"""The Q-network that all players share.

It has a head for each of `TASTES` learnt tastes. From the logs of a visit's games it predicts, for
any difficulty, the chance that this player would have a game that suits each taste. Further heads
predict plain *facts* about the game's log, such as "the score is high", out of which tastes that
it never met can be built.
"""

import torch
from torch import Tensor, nn

from invaders.dda.features import LOG_FEATURES
from invaders.dda.layers import mlp
from invaders.dda.spaces import AXES
from invaders.dda.visit import RATINGS

TASTES = 192
STEPS = 5  # thresholds per measure
FACTS = STEPS * LOG_FEATURES
SHARPNESS = 12.0
RECENCY = 0.7  # each game weighs this much of the one after it
LONGEST = 48  # games in training; a longer visit looks like one this long
GAME, PLAYER, JOINT, HIDDEN = 96, 128, 128, 96  # layer widths


class QNetwork(nn.Module):
    thresholds: Tensor
    taste_shares: Tensor  # of the training population

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("thresholds", torch.zeros(LOG_FEATURES, STEPS))
        self.register_buffer("taste_shares", torch.zeros(TASTES))
        self.judge = mlp(LOG_FEATURES + FACTS, 192, 192, TASTES)
        self.read_game = mlp(LOG_FEATURES + AXES, 160, 160, GAME)
        self.read_visit = mlp(2 * GAME + RATINGS + 1, PLAYER, PLAYER, 2 * JOINT)
        self.read_difficulty = mlp(AXES, 160, 160, 2 * JOINT)
        self.heads = nn.Sequential(nn.SiLU(), mlp(JOINT, HIDDEN, TASTES + FACTS))

    def facts(self, measures: Tensor) -> Tensor:
        """Whether each measure of a log is above each of its thresholds, from 0 to 1."""
        return torch.sigmoid(SHARPNESS * (measures[..., None] - self.thresholds)).flatten(-2)

    def verdict_logits(self, measures: Tensor) -> Tensor:
        logits: Tensor = self.judge(torch.cat([measures, 2 * self.facts(measures) - 1], -1))
        return logits

    def observe(self, measures: Tensor) -> Tensor:
        """For a game that was played: what the heads predict for one that might be."""
        return torch.cat([self.verdict_logits(measures).sigmoid(), self.facts(measures)], -1)

    def player(self, points: Tensor, measures: Tensor, count: Tensor, rating: Tensor) -> Tensor:
        """How each visit's player plays, from the first `count` of its games."""
        games = self.read_game(torch.cat([points, measures], -1))
        count = count[:, None]
        age = count - torch.arange(1, games.shape[1] + 1)
        certainty = count.clamp(max=LONGEST) / (count.clamp(max=LONGEST) + 3)
        overall = certainty / count.clamp(min=1) * (age >= 0)
        lately = (1 - RECENCY) * RECENCY ** age.clamp(0, LONGEST) * (age >= 0)
        pooled = (torch.stack([overall, lately], 1) @ games).flatten(1)
        rated = nn.functional.one_hot(rating, RATINGS)
        player: Tensor = self.read_visit(torch.cat([3 * pooled, certainty, rated], -1))
        return player

    def forward(self, player: Tensor, difficulty: Tensor) -> Tensor:
        """The heads' logits. `difficulty` comes from `read_difficulty`, once for a whole space."""
        (scale, shift), (slope, base) = player.chunk(2, -1), difficulty.chunk(2, -1)
        logits: Tensor = self.heads(torch.addcmul(base + shift, scale, slope))
        return logits
