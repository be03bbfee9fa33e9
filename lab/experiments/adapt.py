"""`experiment adapt`: Lievrouw's experiments. One player, hundreds of games, a fresh director."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from invaders.dda import SPACES, Visit
from invaders.dda.spaces import Space
from invaders.game import MetricArrays
from invaders.game.arrays import Floats
from invaders.lab.experiments.landscape import varied
from invaders.lab.parallel import parallel_map
from invaders.lab.result import Result
from invaders.lab.stats.intervals import with_margin
from invaders.lab.visits import build_director, like_rates, play_visit
from invaders.personas import Cohort, Player, population, tastes
from invaders.personas.bots import AIMING_STYLES
from invaders.personas.simulation import draw_seeds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LAST = 100  # games at the end of a run that count as settled
Q_EVERY = 10


def unseen_players(count: int, seed: int, cohort: Cohort = Cohort.EVALUATION) -> dict[str, Player]:
    """Players with tastes never trained on, steady and truthful as the personas are."""
    names = list(tastes.UNSEEN if cohort == Cohort.EVALUATION else tastes.TUNING)
    drawn = [population(n + 1, cohort, seed, [names[n % len(names)]])[n] for n in range(count)]
    return {
        f"{player.persona.name}-{n}": replace(player, gain=0, careless=0, skip=0, skill=None)
        for n, player in enumerate(drawn)
    }


def key_players(count: int, seed: int, cohort: Cohort = Cohort.EVALUATION) -> dict[str, Player]:
    """Players whose tastes hang on key presses alone, which no model has as an input.

    Each likes the quarter of its own games on `grid81` that had most, or least, of one measure.
    """
    players: dict[str, Player] = {}
    kinds = list(itertools.product(tastes.KEY_MEASURES, (1, -1)))
    for number, player in enumerate(population(3 * count, cohort, seed)):
        if player.persona.style in AIMING_STYLES and len(players) < count:
            measure, sign = kinds[len(players) % len(kinds)]
            games = player.persona.play_many(
                SPACES["grid81"], draw_seeds([seed, 18, number], 81, 4)
            )
            taste = tastes.key_taste(measure, sign, MetricArrays(games))
            name = f"{'most' if sign > 0 else 'least'} {measure}-{number}"
            players[name] = Player(replace(player.persona, taste=taste))
    return players


def true_like_rates(player: Player, space: Space, games: int, seed: int) -> tuple[Floats, float]:
    """Like rates, and that of the best difficulty, which is picked on other games."""
    selection, evaluation = (like_rates(player, space, games, [seed, 7, half]) for half in range(2))
    return evaluation, float(evaluation[selection.argmax()])


def adapt(
    directors: Sequence[str],
    players: Mapping[str, Player],
    spaces: Mapping[str, Space],
    games: int,
    runs: int,
    truth_games: int,
    seed: int,
    jobs: int,
) -> Result:
    cases = [(space, player) for space in spaces for player in players]
    measured = [(players[player], spaces[space], truth_games, seed) for space, player in cases]
    true_rates = dict(
        zip(
            cases,
            parallel_map(true_like_rates, measured, "Measuring like rates", jobs),
            strict=True,
        )
    )
    entries = [(*case, name, run) for case in cases for name in directors for run in range(runs)]
    tasks = [
        (name, players[player], spaces[space], games, seed, run)
        for space, player, name, run in entries
    ]
    played = []
    values: dict[tuple[str, str, str], list[Floats]] = {}
    for entry, (served, q) in zip(
        entries, parallel_map(_run, tasks, "Adapting", jobs), strict=True
    ):
        rates, best = true_rates[entry[:2]]
        keys = dict(zip(("space", "player", "director", "run"), entry, strict=True))
        numbers = np.arange(1, games + 1)
        played.append(pd.DataFrame(keys | {"game": numbers, "liked": rates[served], "best": best}))
        if len(q):
            values.setdefault(entry[:3], []).append(q)
    log = pd.concat(played, ignore_index=True)
    mean_q = {key: np.mean(each, 0) for key, each in values.items()}
    plots: dict[str, Callable[[], Figure]] = {}
    for space in spaces:
        plots[f"likes-{space}"] = functools.partial(_plot_likes, log[log["space"] == space])
        if shown := {key[1:]: q for key, q in mean_q.items() if key[0] == space}:
            rates_of = {player: true_rates[space, player][0] for player in players}
            plots[f"q-{space}"] = functools.partial(_plot_q, shown, rates_of)
    return Result(
        f"Simulated. Regret, in points of like rate below the best fixed difficulty, over {runs} "
        f"runs of {games} games; _ci is the 95% margin over runs.",
        {"regret": _regrets(log, ["space", "director"])},
        plots,
        {
            "by_player": _regrets(log, ["space", "player", "director"]),
            "extremes": _extremes(mean_q, true_rates, spaces),
        },
    )


def _run(
    name: str, player: Player, space: Space, games: int, seed: int, run: int
) -> tuple[list[int], Floats]:
    """Which difficulties were served, and the Q-values now and then."""
    director = build_director(name, space, seed * 1000 + run)
    index = {difficulty: number for number, difficulty in enumerate(space)}
    q_values = getattr(director.policy, "q_values", None)
    served, values = [], []
    for step in play_visit(director, player, games, [seed, 8, run], True, Visit()):
        served.append(index[step.choice.difficulty])
        if q_values and (games - len(served)) % Q_EVERY == 0:
            values.append(q_values(step.visit))
    return served, np.array(values)


def _regrets(log: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    rows = []
    for key, group in log.assign(regret=log["best"] - log["liked"]).groupby(by, sort=False):
        last = group[group["game"] > group["game"].max() - LAST]
        rows.append(
            dict(zip(by, key, strict=True))
            | {"best": 100 * last["best"].mean(), "liked_last_100": 100 * last["liked"].mean()}
            | with_margin("regret_last_100", last.groupby("run")["regret"].mean())
            | with_margin("regret_all", group.groupby("run")["regret"].mean())
        )
    return pd.DataFrame(rows)


def _extremes(
    mean_q: Mapping[tuple[str, str, str], Floats],
    true_rates: Mapping[tuple[str, str], tuple[Floats, float]],
    spaces: Mapping[str, Space],
) -> pd.DataFrame:
    """The top and bottom three difficulties by final Q-value, beside their true like rates."""
    rows = []
    for (space, player, director), q in mean_q.items():
        order, parameters = np.argsort(-q[-1]), varied(spaces[space])
        rows += [
            {"space": space, "player": player, "director": director, "rank": rank + 1}
            | {"difficulty": ",".join(f"{k}={v}" for k, v in parameters.iloc[index].items())}
            | {"q": q[-1, index], "liked": 100 * true_rates[space, player][0][index]}
            for rank, index in enumerate(order)
            if not 3 <= rank < len(order) - 3
        ]
    return pd.DataFrame(rows)


def _plot_likes(log: pd.DataFrame) -> "Figure":
    from invaders.lab import plots

    binned = log.assign(game=(log["game"] + 9) // 10 * 10, liked=100 * log["liked"])
    axes = plots.panels(log["player"].nunique(), columns=3)
    for ax, (player, own) in zip(axes, binned.groupby("player", sort=False), strict=True):
        for nth, (director, rows) in enumerate(own.groupby("director", sort=False)):
            runs = rows.groupby(["run", "game"])["liked"].mean().reset_index()
            plots.mean_curve(ax, str(director), nth, runs, "game", "liked")
        ax.axhline(100 * own["best"].iloc[0], color="black", ls="--", gid="best fixed")
        ax.set(title=player, xlabel="game", ylabel="liked (%)", ylim=(0, 100))
    return plots.finish(axes, f"Like rate over training on {log['space'].iloc[0]} (simulated)")


def _plot_q(mean_q: Mapping[tuple[str, str], Floats], rates: Mapping[str, Floats]) -> "Figure":
    import matplotlib

    from invaders.lab import plots

    shade = matplotlib.cm.ScalarMappable(matplotlib.colors.Normalize(0, 100), "viridis")
    axes = plots.panels(len(mean_q))
    for ax, ((player, director), q) in zip(axes, mean_q.items(), strict=True):
        for index in np.argsort(rates[player])[:: max(q.shape[1] // 81, 1)]:
            colour = shade.cmap(rates[player][index])
            ax.plot(Q_EVERY * np.arange(1, len(q) + 1), q[:, index], color=colour, lw=0.8)
        ax.set(title=f"{player}, {director}", xlabel="game", ylabel="Q", ylim=(-1.1, 1.1))
    figure = plots.finish(axes, "Q-values over training, a line per difficulty (simulated)")
    figure.colorbar(shade, ax=axes, label="true like rate (%)", shrink=0.6)
    return figure
