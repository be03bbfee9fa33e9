"""Many headless games, on as many cores as are asked for."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from invaders.game import METRICS, PARAMETERS, BadInput, Difficulty, Metrics
from invaders.game.arrays import Ints
from invaders.game.chance import SEEDS, check_seed
from invaders.game.difficulty import SWITCHES
from invaders.personas.persona import Persona

if TYPE_CHECKING:
    import pandas as pd

MAX_GAMES = 20_000_000  # about 5 GB of table
_SHARES_PER_JOB = 8


def draw_seeds(seed: int | Sequence[int], *shape: int) -> Ints:
    """Games' seeds. Different values of `seed` give unrelated games."""
    return np.random.default_rng(seed).integers(SEEDS, size=shape)


def count_jobs(jobs: int) -> int:
    """The processes that `jobs` stands for: -1 is one per core."""
    import joblib

    if jobs < 1 and jobs != -1:
        raise BadInput(f"jobs must be 1 or more, or -1 for every core, not {jobs}")
    return int(joblib.effective_n_jobs(jobs))


def simulate(
    persona: Persona,
    difficulties: Sequence[Difficulty],
    games: int = 100,
    seed: int = 0,
    jobs: int = 1,
) -> "pd.DataFrame":
    """`games` rows per difficulty, in order: parameters, seed, final metrics and `liked`.

    The result depends on `seed` and not on `jobs`.
    """
    import joblib
    import pandas as pd

    total = games * len(difficulties)
    if games < 1 or not 0 < total <= MAX_GAMES:
        raise BadInput(f"simulate plays 1 to {MAX_GAMES:,} games in all, not {total:,}")
    seeds = draw_seeds(check_seed(seed), total)
    parameters = np.array([difficulty.values() for difficulty in difficulties]).repeat(games, 0)
    share = math.ceil(total / (count_jobs(jobs) * _SHARES_PER_JOB))
    # The compiled bots release the interpreter's lock; bots written in Python need processes.
    workers = joblib.Parallel(jobs, prefer="threads" if isinstance(persona.style, str) else None)
    finals = np.concatenate(
        workers(
            joblib.delayed(persona.play_rows)(parameters[at : at + share], seeds[at : at + share])
            for at in range(0, total, share)
        )
    )
    table = pd.DataFrame(
        np.column_stack([parameters, seeds, finals]), columns=[*PARAMETERS, "seed", *METRICS]
    )
    return table.astype(dict.fromkeys(SWITCHES, bool)).assign(liked=verdicts(persona, finals))


def verdicts(persona: Persona, finals: Ints) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
    """Whether the persona likes each game, for final metrics along the last axis."""
    rows = finals.reshape(-1, len(METRICS))
    liked = np.fromiter((persona.taste(Metrics(*row.tolist())) for row in rows), bool, len(rows))
    return liked.reshape(finals.shape[:-1])
