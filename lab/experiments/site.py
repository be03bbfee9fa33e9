"""`experiment site`: what learning on site does for later newcomers, and what junk answers cost."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from invaders.dda.spaces import Space
from invaders.game.arrays import Floats
from invaders.lab.parallel import parallel_map
from invaders.lab.result import Result
from invaders.lab.stats.intervals import with_margin
from invaders.lab.visits import build_director, meet, play_visit
from invaders.personas import Cohort, Player, population, tastes

SITE_GAMES = 5  # in each visit that is learnt from
LATER_GAMES = 5
JUNK_ANSWERS = 1000


def junk_players(seed: int) -> dict[str, list[Player]]:
    """Visitors whose answers say nothing about their games."""
    players = [
        replace(each, skip=0) for each in population(JUNK_ANSWERS // SITE_GAMES, Cohort.SITE, seed)
    ]

    def always(player: Player, liked: bool) -> Player:
        return replace(player, careless=0, persona=replace(player.persona, taste=lambda _: liked))

    return {
        "random answers": [replace(player, careless=1) for player in players],
        "always like": [always(player, True) for player in players],
        "always dislike": [always(player, False) for player in players],
        "one answer each": [always(player, n % 2 == 0) for n, player in enumerate(players)],
    }


def site(
    directors: Sequence[str], space: Space, visits: int, players: int, seed: int, jobs: int
) -> Result:
    cases = {
        family: (
            population(visits, Cohort.SITE, seed, [family]),
            population(players, Cohort.EVALUATION, seed, [family]),
        )
        for family in tastes.UNSEEN
    }
    usual = population(players, Cohort.EVALUATION, seed)
    cases["the usual visitors"] = population(visits, Cohort.SITE, seed), usual
    cases |= {name: (junk, usual) for name, junk in junk_players(seed).items()}
    entries = [(director, case) for director in directors for case in cases]
    tasks = [(director, space, *cases[case], seed) for director, case in entries]
    likes = dict(zip(entries, parallel_map(before_and_after, tasks, "Learning", jobs), strict=True))
    for director in directors:
        unseen = [likes[director, family] for family in tastes.UNSEEN]
        likes[director, "mean of the unseen tastes"] = np.mean(unseen, 0)
    rows = [
        {"director": director, "learnt_from": case}
        | {"frozen": 100 * frozen.mean(), "learnt": 100 * learnt.mean()}
        | with_margin("gain", learnt - frozen)
        for (director, case), (frozen, learnt) in likes.items()
    ]
    return Result(
        f"Simulated. Per cent of games liked by {players} newcomers, before and after learning "
        f"from {visits} visits of {SITE_GAMES} games, or from {JUNK_ANSWERS} junk answers.",
        {"site": pd.DataFrame(rows)},
    )


def before_and_after(
    name: str, space: Space, earlier: Sequence[Player], later: Sequence[Player], seed: int
) -> Floats:
    """Each later player's like rate: under a frozen director, then under a trained one."""
    trained = build_director(name, space, seed)
    for number, player in enumerate(earlier):
        list(play_visit(trained, player, SITE_GAMES, [seed, 9, number], learn=True))
    if (state := trained.save()) is not None:  # so that both make the same draws
        trained = build_director(name, space, seed)
        trained.load(state)
    pair = build_director(name, space, seed), trained
    return np.array([meet(each, later, LATER_GAMES, [seed, 10]).liked.mean(1) for each in pair])
