"""Log features: the final metrics of a game's log, scaled as a network's input."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from invaders.dda.visit import Played
from invaders.game import METRICS, MetricArrays
from invaders.game.arrays import Ints

LOG_FEATURES = 20
FEATURE_CLIP = 6  # games far outside anything trained on count as merely extreme


def final_metrics(games: Sequence[Played]) -> Ints:
    """(games, METRICS)."""
    return np.array([game.metrics.values() for game in games], np.int64).reshape(-1, len(METRICS))


def log_features(finals: NDArray[np.integer]) -> NDArray[np.float32]:
    """Totals and rates of about unit size. (..., METRICS) -> (..., LOG_FEATURES).

    Key counts are left out: people work the keys quite unlike bots, whatever their skill.
    """
    m = MetricArrays(finals.astype(np.float32))
    minutes = np.maximum(m.time_elapsed / 60_000, 0.02)
    columns = (
        np.log(minutes) * 2,
        m.score / 1000 - 2,
        m.enemies_killed / 30 - 2,
        m.enemies_left / 15 - 1,
        m.round_reached * 2 - 3,
        m.won * 2 - 1,
        m.dead_by_bullet * 2 - 1,
        m.dead_by_invasion * 2 - 1,
        m.lives_left / 1.5 - 1,
        m.lives_lost / 1.5 - 2,
        m.distance_between_aliens_and_player / 130 - 2.5,
        m.shots_fired / 70 - 2,
        m.enemies_shots_fired / 25 - 1.7,
        m.enemy_bullets_killed / 2.5 - 1,
        m.n_mysteries_killed * 2 - 0.3,
        m.enemies_killed / np.maximum(m.shots_fired, 1) * 6 - 3,
        m.enemies_killed / minutes / 28 - 2,
        m.shots_fired / minutes / 45 - 2.5,
        m.lives_lost / (m.enemies_shots_fired + 1) * 14 - 1.2,
        m.ticks_behind_cover / np.maximum(m.game_ticks, 1) * 6 - 1.6,
    )
    stacked: NDArray[np.float32] = np.stack(columns, -1).clip(-FEATURE_CLIP, FEATURE_CLIP)
    return stacked
