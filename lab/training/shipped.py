"""`train`: make the shipped models again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch

from invaders.dda.dqn.policy import BANDIT
from invaders.dda.models import model_path, read_model, shipped, write_model
from invaders.game.errors import unknown
from invaders.lab.search import Search
from invaders.lab.training.bandit import train_network
from invaders.lab.training.dqn import train_dqn
from invaders.lab.training.optimiser import LossRecord
from invaders.lab.training.rivals import Rivals
from invaders.lab.training.tables import simulate_tables
from invaders.personas import Cohort
from invaders.personas.simulation import count_jobs

RIVALS = {
    "best-fixed": Rivals.best_fixed,
    "staircase": Rivals.staircase,
    "win-rate": Rivals.win_rate,
    "flow": Rivals.flow,
    "gp-log": Rivals.gp_log,
    "gp": Rivals.gp,
    "nearest-players": Rivals.nearest_players,
}
MODELS = ("bandit", "dqn", *RIVALS)
PLAYERS, HELD_OUT_PLAYERS = 4096, 240
BANDIT_STEPS, DQN_STEPS = 8000, 8000


@dataclass
class TrainingLog:
    files: list[Path] = field(default_factory=list)
    losses: list[LossRecord] = field(default_factory=list)
    searches: dict[str, Search] = field(default_factory=dict)

    def as_json(self) -> dict[str, object]:
        return {
            "files": self.files,
            "losses": [record._asdict() for record in self.losses],
            "searches": {name: search._asdict() for name, search in self.searches.items()},
        }


def train(out: Path, only: Sequence[str], effort: float, seed: int, jobs: int) -> TrainingLog:
    names = [name.lower() for name in only] or list(MODELS)
    for name in names:
        if name not in MODELS:
            raise unknown("model", name, MODELS)
    count_jobs(jobs)
    out.mkdir(parents=True, exist_ok=True)

    def scaled(size: int, least: int) -> int:
        return max(math.ceil(size * effort), least)

    tables = simulate_tables(scaled(PLAYERS, 24), Cohort.TRAINING, seed, jobs)
    held_out = simulate_tables(scaled(HELD_OUT_PLAYERS, 4), Cohort.TUNING, seed, jobs)
    rivals = Rivals(tables, held_out, seed, jobs, scaled)
    log = TrainingLog()
    for name in sorted(set(names), key=MODELS.index):
        torch.set_num_threads(1)  # so that the weights do not depend on the cores
        losses: list[LossRecord] = []
        if name == "bandit":
            model, losses = train_network(tables, held_out, seed, scaled(BANDIT_STEPS, 10))
        elif name == "dqn":
            model, losses = train_dqn(tables, held_out, seed, scaled(DQN_STEPS, 10))
            bandit = (
                read_model(model_path("bandit", out)) if "bandit" in names else shipped("bandit")
            )
            model |= {BANDIT + key: array for key, array in bandit.items()}
        else:
            model = RIVALS[name](rivals)
        write_model(model_path(name, out), model)
        log.files.append(model_path(name, out))
        log.losses += losses
    log.losses += rivals.fitter.losses
    log.searches = rivals.searches
    return log
