"""`experiment sanity`: what anyone expects of adaptive difficulty, checked on `arcade`."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from invaders.dda import SPACES, Director, Played, Visit
from invaders.dda.levels import level_of
from invaders.game.arrays import Floats
from invaders.game.moods import REWARDS
from invaders.lab.experiments.newcomers import EARLY
from invaders.lab.parallel import parallel_map
from invaders.lab.result import Result
from invaders.lab.stats.intervals import with_margin
from invaders.lab.visits import build_director, meet, play_visit
from invaders.personas import PERSONAS, Cohort, Player, population
from invaders.personas.bots import BLIND_STYLES
from invaders.personas.enjoyment import LIKE, Enjoyment
from invaders.personas.players import with_ability
from invaders.personas.reactions import like_chance
from invaders.personas.simulation import draw_seeds

BOTS = {
    "weakest": with_ability(PERSONAS["beginner"], [0] * 4),
    **{
        style: replace(PERSONAS["beginner"], style=style, lapse=0, reaction=15)
        for style in BLIND_STYLES
    },
    "best": with_ability(PERSONAS["advanced"], [1] * 4),
}
Rows = list[dict[str, Any]]
_TRIES = 20  # games that measure how hard the next difficulty is for its player


def sanity(directors: Sequence[str], visits: int, seed: int, jobs: int) -> Result:
    checks = {"silent": _silent, "faces": _faces, "dislikes": _dislikes, "ratings": _ratings}
    tasks = list(itertools.product(checks, directors))
    done = parallel_map(
        lambda check, name: checks[check](
            build_director(name, SPACES["arcade"], seed), visits, seed
        ),
        tasks,
        "Checking",
        jobs,
    )
    tables: dict[str, Rows] = {check: [] for check in checks}
    for (check, name), rows in zip(tasks, done, strict=True):
        tables[check] += [{"director": name} | row for row in rows]
    return Result(
        f"Simulated, {visits} visits a row. First: games 1 to {EARLY} of bots that never answer. "
        "Second: the next game after 'bored', less that after 'irritated'. Third: disliked games "
        "that came back, in ten. Fourth: the like rate of visitors who rate only by won or lost, "
        "and what it would be if they won every game.",
        {check: pd.DataFrame(rows) for check, rows in tables.items()},
    )


def _silent(director: Director, visits: int, seed: int) -> Rows:
    rows: Rows = []
    for name, persona in BOTS.items():
        met = meet(director, [Player(persona, skip=1)] * visits, EARLY, [seed, 13])
        rows.append(
            {"bot": name}
            | with_margin("won", met.won.mean(1))
            | {"median_seconds": float(np.median(met.seconds))}
            | with_margin("lives_lost", met.lives_lost.mean(1))
        )
    return rows


def _faces(director: Director, visits: int, seed: int) -> Rows:
    """Harder is judged by the shown level, and by the hits that the same player then takes."""
    differences: dict[str, list[Floats]] = {"a win": [], "a loss": []}
    for number, player in enumerate(population(visits, Cohort.EVALUATION, seed)):
        visit = next(play_visit(director, player, 1, [seed, 14, number], learn=False)).visit
        seeds = draw_seeds([seed, 15, number], _TRIES).tolist()
        bored, irritated = (
            _next(director, visit, m, player, seeds) for m in ("bored", "irritated")
        )
        differences["a win" if visit.games[0].metrics.won else "a loss"].append(bored - irritated)
    return [
        {"after": after, "visits": len(found)}
        | with_margin("levels", levels, scale=1)
        | with_margin("lives_lost", lives_lost)
        | {"easier": 100 * (levels < 0).mean()}
        for after, found in differences.items()
        if found
        for levels, lives_lost in [np.transpose(found)]
    ]


def _next(director: Director, visit: Visit, mood: str, player: Player, seeds: list[int]) -> Floats:
    """The level of the game that follows this answer, and the share of lives that it costs."""
    (game,) = visit.games
    answered = replace(
        visit, games=(Played(game.difficulty, game.metrics, REWARDS[mood], mood=mood),)
    )
    following = director.choose(answered).difficulty
    lost = np.mean([player.persona.play(following, seed).lives_lost for seed in seeds])
    return np.array([level_of(following), lost / following.players_lives])


def _dislikes(director: Director, visits: int, seed: int) -> Rows:
    disliked = returned = 0
    for number, player in enumerate(population(visits, Cohort.EVALUATION, seed)):
        *_, last = play_visit(director, player, 10, [seed, 16, number], learn=False)
        served = [game.difficulty for game in last.visit.games]
        for place, game in enumerate(last.visit.games[:-1]):
            if (game.reward or 0) < 0:
                disliked, returned = (
                    disliked + 1,
                    returned + (game.difficulty in served[place + 1 :]),
                )
    return [{"disliked": disliked, "returned": returned}]


def _ratings(director: Director, visits: int, seed: int) -> Rows:
    players = population(visits, Cohort.EVALUATION, seed, ["win_or_lose"])
    met = meet(director, players, 8, [seed, 17])
    tastes = [player.persona.taste for player in players]
    ceiling = np.array([like_chance(t.win - LIKE) for t in tastes if isinstance(t, Enjoyment)])
    return [
        {"liked": 100 * met.liked.mean(), "if_all_won": 100 * ceiling.mean()}
        | with_margin("short_by", ceiling - met.liked.mean(1))
        | {"won": 100 * met.won.mean()}
    ]
