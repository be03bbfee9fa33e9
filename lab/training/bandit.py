"""Pre-train the Q-network: first what each taste makes of a log, then the logs to expect."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from invaders.dda.bandit.network import LONGEST, STEPS, TASTES, QNetwork
from invaders.dda.features import log_features
from invaders.dda.layers import weights_of
from invaders.dda.models import Arrays
from invaders.game import METRICS, MetricArrays
from invaders.lab.training.tables import STAGES, Tables
from invaders.logs.progress import track
from invaders.personas import tastes

DRAWN_TASTES = 4096  # which are clustered into the network's `TASTES`
JUDGED_LOGS = 200_000
VISITS, TARGETS = 192, 20  # in a batch; and games to predict for each visit


def train_network(tables: Tables, seed: int, steps: int) -> Arrays:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = QNetwork()
    finals = tables.finals.reshape(-1, len(METRICS))
    judged = finals[rng.integers(len(finals), size=min(JUDGED_LOGS, len(finals) // 10))]
    _learn_tastes(network, judged, rng, steps // 4)
    network.judge.requires_grad_(False)
    descend(network.parameters(), lambda: _loss(network, tables, rng), steps, 4e-3, "Training dqn")
    return weights_of(network)


def descend(
    parameters: Iterable[nn.Parameter],
    loss: Callable[[], Tensor],
    steps: int,
    rate: float,
    doing: str,
) -> None:
    """AdamW, with a rate that rises briefly and then falls to nothing."""
    free = [parameter for parameter in parameters if parameter.requires_grad]
    optimiser = torch.optim.AdamW(free, rate, weight_decay=0.01, fused=True)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.03 * steps), 1 - step / steps)
    )
    for _ in track(range(steps), doing):
        optimiser.zero_grad()
        torch.autograd.backward(loss())
        nn.utils.clip_grad_norm_(free, 1.0)
        optimiser.step()
        rates.step()


def _learn_tastes(
    network: QNetwork, finals: np.ndarray, rng: np.random.Generator, steps: int
) -> None:
    """Group tastes that like the same games, and teach `judge` each group's share of likes."""
    logs = torch.from_numpy(log_features(finals))
    network.thresholds = _thresholds(logs)
    columns = MetricArrays(np.asfortranarray(finals))
    families = list(tastes.TRAINING.values())
    drawn = [families[number % len(families)](rng) for number in range(DRAWN_TASTES)]
    likes = np.array([taste(columns) for taste in drawn])
    sample = likes[:, :2000].astype(np.float32)
    sketch = np.linalg.svd(sample, full_matrices=False)[2][:96] @ sample.T
    _, group = kmeans2(sketch.T, TASTES, iter=30, minit="++", rng=rng)
    network.taste_shares += torch.tensor(np.bincount(group, minlength=TASTES) / DRAWN_TASTES)
    shares = np.stack([likes[group == each].mean(0, np.float32) for each in range(TASTES)], 1)
    targets = torch.from_numpy(shares)

    def loss() -> Tensor:
        batch = torch.randint(len(logs), (1024,))
        return cross_entropy(network.verdict_logits(logs[batch]), targets[batch])

    descend(network.judge.parameters(), loss, steps, 5e-3, "Learning tastes")


def _thresholds(logs: Tensor) -> Tensor:
    """Near each measure's quantiles, but between the values that a count can take."""
    rows = []
    for column in logs.T:
        values = column.unique()
        cuts = column.quantile(torch.linspace(0.1, 0.9, STEPS))
        above = torch.searchsorted(values, cuts, right=True).clamp(1, len(values) - 1)
        rows.append((values[above - 1] + values[above]) / 2)
    return torch.stack(rows)


def _loss(network: QNetwork, tables: Tables, rng: np.random.Generator) -> Tensor:
    """Visits are played on one twin of each tabled game, and predictions scored on the other."""
    length = LONGEST if rng.random() < 0.2 else 10
    player = rng.integers(len(tables.finals), size=(VISITS, 1))
    count, twin = rng.integers(length + 1, size=(VISITS, 1)), rng.integers(2, size=(VISITS, 1))
    columns = rng.integers(tables.finals.shape[1], size=(VISITS, length + TARGETS))
    # A director returns to difficulties that went well, so many visits hold only a few.
    variety = rng.integers(1, 2 * length, size=(VISITS, 1))
    columns[:, :length] = np.take_along_axis(columns, np.arange(length) % variety, 1)
    practice = np.minimum(np.arange(length + TARGETS), count)
    stage = np.abs(practice[..., None] - STAGES).argmin(-1)
    stage = np.where(tables.improving[player], stage, rng.integers(len(STAGES), size=stage.shape))
    is_target = np.arange(length + TARGETS) >= length
    logs = torch.from_numpy(log_features(tables.finals[player, columns, stage, twin ^ is_target]))
    points = torch.from_numpy(tables.coordinates[tables.places[player, columns]])

    rating = torch.from_numpy(tables.ratings[player[:, 0]])
    who = network.player(
        points[:, :length], logs[:, :length], torch.from_numpy(count[:, 0]), rating
    )
    logits = network(who[:, None], network.read_difficulty(points[:, length:]))
    return cross_entropy(logits, network.observe(logs[:, length:]))
