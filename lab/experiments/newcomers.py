"""`experiment newcomers`: how visits go for players that no director has met."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from invaders.dda import Director
from invaders.dda.spaces import Space
from invaders.game.arrays import Floats
from invaders.lab.experiments.best_fixed import best_fixed
from invaders.lab.parallel import parallel_map
from invaders.lab.result import Result
from invaders.lab.stats.intervals import with_margin
from invaders.lab.visits import Outcomes, build_director, meet, play_visit
from invaders.personas import Player

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Build = Callable[[int], Director]  # from a seed

CONTROL, HINDSIGHT, OWN_BEST = "best-fixed", "best fixed in hindsight", "own best"
EARLY = 3  # games
_CHUNK = 100  # players per task. Fixed, so that results do not depend on the number of cores.
_ORACLE_SHARE = 0.1  # finding a player's own best takes thousands of games


def newcomers(
    directors: Sequence[str],
    players: Sequence[Player],
    spaces: Mapping[str, Space],
    games: int,
    seed: int,
    jobs: int,
    bounds: bool = False,
) -> Result:
    summaries, curves = [], []
    for space_name, space in spaces.items():
        builds = {
            name: functools.partial(build_director, name, space) for name in (*directors, CONTROL)
        }
        outcomes = run_all(builds, players, games, seed, jobs)
        if bounds:
            outcomes |= _bounds(players, space, games, seed, jobs)
        summaries.append(summarise(outcomes, CONTROL).assign(space=space_name))
        curves += [
            {"space": space_name, "director": name, "game": game + 1}
            | with_margin("liked", own.liked[:, game])
            for name, own in outcomes.items()
            for game in range(games)
        ]
    summary, by_game = pd.concat(summaries, ignore_index=True), pd.DataFrame(curves)
    return Result(
        f"Simulated, for {len(players)} newcomers. {legend(games, CONTROL)}"
        + " The own best is found for the first tenth of them." * bounds,
        {"newcomers": summary.set_index("space").reset_index()},
        {"newcomers": lambda: _plot(by_game)},
        {"by_game": by_game},
    )


def legend(games: int, control: str) -> str:
    return (
        f"per_100_visits is the games liked, with leaving. first, early and liked are the per cent "
        f"liked of game 1, games 1 to {EARLY} and games 1 to {games}, if nobody left; won and "
        f"seconds are for the early games. A gain is over {control}, and _ci its 95% margin."
    )


def summarise(outcomes: Mapping[str, Outcomes], control: str) -> pd.DataFrame:
    """A row for each director, with gains that are paired by player."""
    scores: dict[str, Callable[[Outcomes], Floats]] = {
        "per_100_visits": lambda each: each.liked_per_visit,
        "first": lambda each: each.liked[:, 0],
        "early": lambda each: each.liked[:, :EARLY].mean(1),
        "liked": lambda each: each.liked.mean(1),
    }
    gains = {"per_100_visits": "visit_gain", "first": "first_gain", "early": "early_gain"}
    rows = []
    for name, own in outcomes.items():
        row: dict[str, object] = {"director": name}
        for column, score in scores.items():
            gain = score(own) - score(outcomes[control])[: len(own.liked)]
            row |= {column: 100 * score(own).mean()} | with_margin(gains.get(column, "gain"), gain)
        won, seconds = own.won[:, :EARLY].mean(), np.median(own.seconds[:, :EARLY])
        rows.append(row | {"won": 100 * won, "seconds": seconds})
    return pd.DataFrame(rows)


def run_all(
    builds: Mapping[str, Build], players: Sequence[Player], games: int, seed: int, jobs: int
) -> dict[str, Outcomes]:
    """Every director meets the same players, with the same seeds."""
    firsts = range(0, len(players), _CHUNK)
    tasks = [
        (build, players[first : first + _CHUNK], games, seed, first)
        for build in builds.values()
        for first in firsts
    ]
    chunks = iter(parallel_map(_evaluate, tasks, "Meeting newcomers", jobs))
    return {name: Outcomes.joined([next(chunks) for _ in firsts]) for name in builds}


def _evaluate(
    build: Build, players: Sequence[Player], games: int, seed: int, first: int
) -> Outcomes:
    """Each player meets the director as it ships. It may learn during the visit."""
    director = build(seed * 1_000_000 + first)
    fresh, visits = director.save(), []
    for number, player in enumerate(players, first):
        visits.append(list(play_visit(director, player, games, [seed, 5, number], learn=True)))
        if fresh is None:
            director = build(seed * 1_000_000 + number + 1)
        else:
            director.load(fresh)
    return Outcomes.of(visits)


def _bounds(
    players: Sequence[Player], space: Space, games: int, seed: int, jobs: int
) -> dict[str, Outcomes]:
    """The best one difficulty for these very players, and for each of the first few."""
    budget = max(min(60, len(players)) * len(space), 20 * len(players))
    best = best_fixed(players, space, games, budget, [seed, 4])
    hindsight = meet(build_director("fixed", [best], seed), players, games, [seed, 5])
    few = players[: max(round(_ORACLE_SHARE * len(players)), 2)]
    tasks = [(player, space, games, seed, number) for number, player in enumerate(few)]
    own = parallel_map(_own_best, tasks, "Finding each player's best", jobs)
    return {HINDSIGHT: hindsight, OWN_BEST: Outcomes.joined(own)}


def _own_best(player: Player, space: Space, games: int, seed: int, number: int) -> Outcomes:
    best = best_fixed([player], space, games, max(len(space), 1000), [seed, 6, number])
    fixed = functools.partial(build_director, "fixed", [best])
    return _evaluate(fixed, [player], games, seed, number)


def _plot(by_game: pd.DataFrame) -> "Figure":
    from invaders.lab import plots

    lines = {OWN_BEST: ":", HINDSIGHT: "-.", CONTROL: "--"}
    axes = plots.panels(by_game["space"].nunique(), size=(5.2, 3.8))
    for ax, (space, own) in zip(axes, by_game.groupby("space", sort=False), strict=True):
        for nth, (name, rows) in enumerate(own.set_index("game").groupby("director", sort=False)):
            if style := lines.get(str(name)):
                plots.curve(ax, str(name), nth, rows["liked"], color="black", ls=style, marker="")
            else:
                plots.curve(ax, str(name), nth, rows["liked"], rows["liked_ci"])
        ax.set(title=space, xlabel="game of the visit", ylabel="games liked (%)")
    return plots.finish(axes, "Newcomers (simulated), with 95% intervals")
