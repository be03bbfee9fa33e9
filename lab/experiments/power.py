"""`experiment power`: rehearse a study on the simulated population, to see how long it must run."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from statsmodels.stats.power import NormalIndPower

from invaders.dda import Director, Visit
from invaders.game import BadInput
from invaders.lab.parallel import parallel_map, use_one_thread
from invaders.lab.result import Result
from invaders.lab.stats.arms import LEAST_VISITS, LEVEL, PRIMARY, Contrast, compare_arms
from invaders.lab.visits import Seed, arrive
from invaders.personas import Cohort, Player, population
from invaders.personas.simulation import draw_seeds
from invaders.study.file import Arm, Study
from invaders.study.questions import simulated_answer, simulated_skill

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POWER = 0.8
LONGEST_VISIT = 30


def rehearse(study: Study, arm: Arm, visits: int, seed: int, stream: int) -> pd.DataFrame:
    """The outcomes of one arm's simulated visits. Each `stream` has other visitors."""
    director, rng = arm.build(seed), np.random.default_rng([seed, stream])
    use_one_thread()
    rows = []
    for number, player in enumerate(population(visits, Cohort.SITE, int(rng.integers(2**31)))):
        games = _visit(study, arm, director, player, [seed, stream, number]).games
        rewards = [game.reward for game in games if game.reward is not None]
        rows.append((arm.name, np.mean(rewards) if rewards else np.nan, len(games), np.nan))
    return pd.DataFrame(rows, columns=["arm", "reward", "games", "abandoned"])


def _visit(study: Study, arm: Arm, director: Director, player: Player, seed: Seed) -> Visit:
    """Until the player leaves. The director is told only what the study would find out."""
    rng, rating = np.random.default_rng([*seed, 1]), study.questions.rating
    skill = int(simulated_skill(player, rng)) if study.questions.skill else None
    visit = replace(arrive(player, seed, study.warm_up), skill=skill)
    for game_seed in draw_seeds([*seed, 2], LONGEST_VISIT).tolist():
        difficulty = director.choose(visit).difficulty
        metrics = player.after(len(visit.games)).play(difficulty, game_seed)
        reaction = player.react(difficulty, metrics, [g.difficulty for g in visit.games], rng)
        answer = simulated_answer(rating, reaction, rng) if rating else None
        visit = visit.then(study.played(difficulty, metrics, answer))
        if not arm.frozen:
            director.learn(visit)
        if not reaction.stays:
            break
    return visit


def power(study: Study, visits: int, seed: int, jobs: int) -> Result:
    if len(study.arms) < 2:
        raise BadInput(f"{study.name} has one arm, so nothing to compare; add a second [[arms]]")
    tasks = [(study, arm, visits, seed, stream) for stream, arm in enumerate(study.arms)]
    outcomes = pd.concat(parallel_map(rehearse, tasks, "Rehearsing the arms", jobs))
    arms = [arm.name for arm in study.arms]
    level = LEVEL / math.comb(len(arms), 2)
    rows = [
        _sample_size(contrast, outcomes, len(arms), level)
        for contrast in compare_arms(outcomes, arms)
        if contrast.interval
    ]
    table = pd.DataFrame(rows).astype(
        dict.fromkeys(("visits", "visits_least", "visits_most"), "Int64")
    )
    needed = table.loc[table["outcome"] == PRIMARY, "visits"].dropna()
    verdict = (
        f"About {needed.min():,} visits in all give an {POWER:.0%} chance of finding a difference "
        "in reward."
        if len(needed)
        else "No difference in reward shows, so no number of visits can be promised to find one."
    )
    return Result(
        f"Simulated, from {visits} visits to each arm. {verdict} People answer less consistently "
        "than bots, so take this as the least. visits_least and visits_most span its 95% interval.",
        {"power": table.drop(columns="std")},
        {"power": lambda: _plot(table.dropna(subset="visits"), level)},
        summary={"visits_needed": int(needed.min()) if len(needed) else None},
    )


def _sample_size(
    contrast: Contrast, outcomes: pd.DataFrame, arms: int, level: float
) -> dict[str, object]:
    assert contrast.interval
    values = outcomes[outcomes["arm"].isin(contrast.arms)].groupby("arm")[contrast.outcome]
    # Per visit to the study: some visits give no value, and the others are shared among the arms.
    std = math.sqrt(arms * (values.var() * values.size() / values.count()).mean())

    def visits_for(difference: float) -> int:
        size = NormalIndPower().solve_power(0.1, None, level, POWER) * (0.1 * std / difference) ** 2
        return max(math.ceil(size), arms * LEAST_VISITS)

    difference = contrast.means[0] - contrast.means[1]
    near, far = sorted(map(abs, contrast.interval))
    shows = contrast.interval[0] * contrast.interval[1] > 0
    return {
        "outcome": contrast.outcome,
        "arms": " - ".join(contrast.arms),
        "difference": difference,
        "visits": visits_for(difference) if shows else None,
        "visits_least": visits_for(far),
        "visits_most": visits_for(near) if shows else None,
        "std": std,
    }


def _plot(table: pd.DataFrame, level: float) -> "Figure":
    from invaders.lab import plots

    (ax,) = plots.panels(1, size=(6, 3.5))
    sizes = np.geomspace(20, 5000, 60)
    for nth, row in enumerate(table.to_dict("records")):
        chance = NormalIndPower().power(row["difference"] / row["std"], sizes, level)
        plots.curve(ax, f"{row['outcome']}: {row['arms']}", nth, pd.Series(100 * chance, sizes))
    ax.axhline(100 * POWER, color="black", ls="--")
    ax.set(xscale="log", xlabel="visits in all", ylabel="chance of finding the difference (%)")
    ax.xaxis.set_major_formatter("{x:g}")
    return plots.finish([ax], "Power (simulated)")
