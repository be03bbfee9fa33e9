"""The DQN's environment: a batch of visits, whose games are looked up in the shared tables."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from invaders.dda import Played, Visit
from invaders.dda.dqn.network import MEMORY, Heads, QNetwork
from invaders.dda.dqn.observation import game_size, observe_arrivals, observe_games
from invaders.dda.features import Inputs
from invaders.game import MetricArrays, Metrics
from invaders.game.arrays import Floats, Ints
from invaders.lab.training.tables import PANELS, WARM_UPS, Tables, draw_columns, stage_after
from invaders.personas.enjoyment import repetition_cost, staleness
from invaders.personas.reactions import appeal, like_chance, stay_chance

VISITS = 192
# Studies differ in what they ask, so each of these is missing from some visits.
NO_WARM_UP, NO_SELF_RATING, NO_FACES = 0.2, 0.5, 0.15
NARROW = 0.6  # the share of lives lost in a win that is as narrow as can be wished
SKILLED = (0.6, 0.9)  # the abilities between which a player comes to count as an ace


class Rollout(NamedTuple):
    """Visits of `MEMORY` games, on one set of actions."""

    difficulties: Tensor  # (actions, features)
    arrivals: Tensor  # (visits, arrival)
    games: Tensor  # (visits, games, game)
    staleness: Tensor  # (visits, 1 + games, actions)
    actions: Tensor  # (visits, games)
    stay_chances: Tensor  # (visits, games): of another game after this one
    likes: Tensor  # (visits, games, actions): the chance of a like, had this been the action
    wins: Tensor  # (visits, games, actions)
    challenges: Tensor  # (visits, games, actions): see `_challenge`

    def values(self, network: QNetwork) -> Heads:
        """Before each game and after the last: (visits, 1 + games, actions)."""
        states = network.states(self.arrivals, self.games)
        embedded = network.difficulty_encoder(self.difficulties)
        heads: Heads = network(states, embedded, self.staleness)
        return heads


@torch.no_grad()
def roll_out(
    network: QNetwork, tables: Tables, epsilon: float, temperature: float, rng: np.random.Generator
) -> Rollout:
    """Visitors play one replicate of each tabled game, and the targets come from the other."""
    panel = np.arange(rng.integers(min(PANELS, len(tables.players))), len(tables.players), PANELS)
    players, columns, replicate = rng.choice(panel, VISITS), draw_columns(rng), rng.integers(2)
    index = tables.difficulty_index[panel[0], columns]
    space = [tables.difficulties[each] for each in index]
    formations = np.array([difficulty.formation for difficulty in space])
    finals = tables.finals[players, columns]  # (visits, actions, stage, replicate, metric)
    others = np.ascontiguousarray(finals[..., 1 - replicate, :])  # (visits, actions, stage, metric)

    visitors = [tables.visitor(player, rng) for player in players]
    tastes = [visitor.persona.taste for visitor in visitors]
    # (visits, actions, stage), and (visits, 1)
    appeals = np.array(
        [appeal(t, MetricArrays(own)) for t, own in zip(tastes, others, strict=True)]
    )
    repetition = np.array([[repetition_cost(taste)] for taste in tastes])
    sees_faces = rng.random(VISITS) >= NO_FACES
    visits = [_arrive(tables, p, v.skill, rng) for p, v in zip(players, visitors, strict=True)]
    arrivals = torch.from_numpy(observe_arrivals(visits, Inputs()))
    points = torch.from_numpy(tables.points[index])
    embedded = network.difficulty_encoder(points)

    games = torch.zeros(VISITS, MEMORY, game_size(Inputs()))
    actions, stays = np.zeros((VISITS, MEMORY), np.int64), np.zeros((VISITS, MEMORY), np.float32)
    likes = np.zeros((VISITS, MEMORY, len(space)), np.float32)
    stale = np.zeros((VISITS, 1 + MEMORY, len(space)), np.float32)
    played_before = np.zeros((VISITS, len(space)), np.float32)
    for number in range(MEMORY):
        stage = stage_after(number)
        likes[:, number] = like_chance(appeals[..., stage] - repetition * stale[:, number])

        state = network.states(arrivals, games[:, :number])[:, -1]
        q = network(state, embedded, torch.from_numpy(stale[:, number])).q  # (visits, actions)
        actions[:, number] = chosen = _explore(q, epsilon, temperature, rng)

        played = []
        logs = finals[np.arange(VISITS), chosen, stage, replicate].tolist()
        for row, (visitor, log) in enumerate(zip(visitors, logs, strict=True)):
            *earlier, difficulty = (space[action] for action in actions[row, : number + 1])
            reaction = visitor.react(difficulty, metrics := Metrics(*log), earlier, rng)
            game = Played(difficulty, metrics, reaction.reward, mood=reaction.mood)
            played.append(game if sees_faces[row] else replace(game, mood=None))
            stays[row, number] = stay_chance(float(reaction.liked))
        games[:, number] = torch.from_numpy(observe_games(played, Inputs()))
        played_before[np.arange(VISITS), chosen] = 1
        stale[:, number + 1] = staleness(formations == formations[chosen, None], played_before)

    by_stage, stages = MetricArrays(others.swapaxes(1, 2)), list(map(stage_after, range(MEMORY)))
    challenge = _challenge(by_stage, np.array([visitor.ability for visitor in visitors]))
    wins, challenges = (each.astype(np.float32)[:, stages] for each in (by_stage.won, challenge))
    arrays = map(torch.from_numpy, (stale, actions, stays, likes, wins, challenges))
    return Rollout(points, arrivals, games, *arrays)


def _challenge(m: MetricArrays, abilities: Floats) -> Floats:
    """From 0 to 1, as (visits, stages, actions): how narrow a win was, for the skilled only."""
    narrow = np.minimum(m.lives_lost / np.maximum(m.lives_lost + m.lives_left, 1) / NARROW, 1)
    challenge: Floats = m.won * narrow * np.interp(abilities, SKILLED, (0, 1))[:, None, None]
    return challenge


def _arrive(tables: Tables, player: int, skill: int | None, rng: np.random.Generator) -> Visit:
    warm_up = Metrics(*tables.warm_ups[player, rng.integers(WARM_UPS)].tolist())
    return Visit(
        skill=None if rng.random() < NO_SELF_RATING else skill,
        warm_up=None if rng.random() < NO_WARM_UP else warm_up,
    )


def _explore(q: Tensor, epsilon: float, temperature: float, rng: np.random.Generator) -> Ints:
    """Epsilon-greedy, with a softmax for the greedy part. (visits, actions) -> (visits,)."""
    gumbel = -torch.empty_like(q).exponential_().log()
    greedy = (q / temperature + gumbel).argmax(-1).numpy()
    return np.where(rng.random(len(q)) < epsilon, rng.integers(q.shape[1], size=len(q)), greedy)
