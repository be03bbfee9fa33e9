"""`experiment newcomers`: like rate by game number, for players that no director has met."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from invaders.dda.spaces import Space
from invaders.game.arrays import Floats
from invaders.lab.experiments.best_fixed import best_fixed
from invaders.lab.parallel import parallel_map
from invaders.lab.result import Result
from invaders.lab.stats.intervals import with_margin
from invaders.lab.visits import build_director, likes_by_game, play_visit
from invaders.personas import Player

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BEST_FIXED, OWN_BEST = "best fixed", "own best"
_CHUNK = 50  # players per task. Fixed, so that results do not depend on the number of cores.
_ORACLE_SHARE = 0.1  # finding a player's own best takes thousands of games
_ORACLE_VISITS = 10


def newcomers(
    directors: Sequence[str],
    players: Sequence[Player],
    spaces: Mapping[str, Space],
    games: int,
    seed: int,
    jobs: int,
) -> Result:
    summary, curves = [], []
    for space_name, space in spaces.items():
        likes = _likes(directors, players, space, games, seed, jobs)
        for name, liked in likes.items():
            keys = {"space": space_name, "director": name}
            gain = (liked - likes[BEST_FIXED][: len(liked)]).mean(1)
            summary.append(
                keys
                | with_margin("liked", liked.mean(1))
                | with_margin("gain", gain)
                | {"first_game": 100 * liked[:, 0].mean(), "last_game": 100 * liked[:, -1].mean()}
            )
            curves += [
                keys | {"game": game + 1} | with_margin("liked", liked[:, game])
                for game in range(games)
            ]
    by_game = pd.DataFrame(curves)
    return Result(
        f"Simulated. Per cent of games 1 to {games} liked by {len(players)} newcomers, and points "
        "gained over the best fixed difficulty; _ci is the 95% margin over players. "
        "The own best is found for the first tenth of them.",
        {"newcomers": pd.DataFrame(summary)},
        {"newcomers": lambda: _plot(by_game)},
        {"by_game": by_game},
    )


def _likes(
    directors: Sequence[str],
    players: Sequence[Player],
    space: Space,
    games: int,
    seed: int,
    jobs: int,
) -> dict[str, Floats]:
    """For each director and both bounds: (players, games), on the same players and seeds."""
    firsts = range(0, len(players), _CHUNK)
    tasks = [
        (name, space, players[first : first + _CHUNK], games, seed, first)
        for name in directors
        for first in firsts
    ]
    chunks = np.concatenate(parallel_map(_evaluate, tasks, "Meeting newcomers", jobs))
    likes = dict(zip(directors, np.split(chunks, len(directors)), strict=True))
    best = best_fixed(
        players, space, games, max(min(60, len(players)) * len(space), 20 * len(players)), [seed, 4]
    )
    likes[BEST_FIXED] = likes_by_game(
        build_director("fixed", [best], seed), players, games, [seed, 5]
    )
    few = players[: max(round(_ORACLE_SHARE * len(players)), 2)]
    tasks_of_few = [(player, space, games, [seed, 6, n]) for n, player in enumerate(few)]
    likes[OWN_BEST] = np.array(
        parallel_map(_own_best, tasks_of_few, "Finding each player's best", jobs)
    )
    return likes


def _evaluate(
    name: str, space: Space, players: Sequence[Player], games: int, seed: int, first: int
) -> Floats:
    """Each player meets the director as it ships. It may learn during the visit."""
    director = build_director(name, space, seed * 1_000_000 + first)
    fresh, likes = director.save(), []
    for number, player in enumerate(players, first):
        likes.append(
            [step.liked for step in play_visit(director, player, games, [seed, 5, number], True)]
        )
        if fresh is None:
            director = build_director(name, space, seed * 1_000_000 + number + 1)
        else:
            director.load(fresh)
    return np.array(likes, np.float64)


def _own_best(player: Player, space: Space, games: int, seed: list[int]) -> Floats:
    best = build_director(
        "fixed", [best_fixed([player], space, games, max(len(space), 1000), seed)], 0
    )
    rates: Floats = likes_by_game(best, [player] * _ORACLE_VISITS, games, seed).mean(0)
    return rates


def _plot(by_game: pd.DataFrame) -> "Figure":
    from invaders.lab import plots

    bounds = {
        OWN_BEST: {"color": "black", "ls": ":", "marker": ""},
        BEST_FIXED: {"color": "black", "ls": "--", "marker": ""},
    }
    axes = plots.panels(by_game["space"].nunique(), size=(4.2, 3.8))
    for ax, (space, own) in zip(axes, by_game.groupby("space", sort=False), strict=True):
        for nth, (name, rows) in enumerate(own.set_index("game").groupby("director", sort=False)):
            style = bounds.get(str(name), {})
            plots.curve(
                ax, str(name), nth, rows["liked"], None if style else rows["liked_ci"], **style
            )
        ax.set(title=space, xlabel="game of the visit", ylabel="games liked (%)")
    return plots.finish(axes, "Newcomers (simulated), with 95% intervals")
