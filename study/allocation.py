"""Block randomisation of visits to arms."""

import json

import numpy as np

from invaders.logs.store import text_id
from invaders.study.file import Study

PER_BLOCK = 2  # visits of each arm


def sequence_name(study: Study, player: str, seed: int | None) -> str:
    """People have one sequence at each site, and each rehearsing bot has its own."""
    return text_id(json.dumps([study.name, study.site, player, [a.name for a in study.arms], seed]))


def arm_of(sequence: str, draw: int, arms: int) -> int:
    """A pure function, so that the count of draws is all that must survive a restart."""
    block, place = divmod(draw, PER_BLOCK * arms)
    rng = np.random.default_rng([*sequence.encode(), block])
    return int(rng.permutation(PER_BLOCK * arms)[place] % arms)
