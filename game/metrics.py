"""What is logged at every tick."""

import operator
from dataclasses import dataclass, fields


@dataclass(slots=True)
class Metrics:
    """Running totals and current values. The three endings are 0 or 1."""

    game_ticks: int
    time_elapsed: int
    ticks_behind_cover: int
    n_keys: int
    n_keys_up: int
    enemy_bullets_killed: int
    enemies_killed: int
    n_mysteries_killed: int
    enemies_seen: int
    enemies_left: int
    enemies_shots_fired: int
    score: int
    round_reached: int
    dead_by_bullet: int
    dead_by_invasion: int
    lives_left: int
    distance_between_aliens_and_player: int
    shots_fired: int
    lives_lost: int
    won: int

    @property
    def accuracy(self) -> float:
        return self.enemies_killed / max(self.shots_fired, 1)

    @property
    def end(self) -> str | None:
        """`bullet`, `invasion` or `won`; None while the game goes on."""
        endings = {
            "bullet": self.dead_by_bullet,
            "invasion": self.dead_by_invasion,
            "won": self.won,
        }
        return next((name for name, happened in endings.items() if happened), None)

    def values(self) -> tuple[int, ...]:
        """The metrics, in the order of `METRICS`."""
        return _values(self)


METRICS = tuple(field.name for field in fields(Metrics))
_values: "operator.attrgetter[tuple[int, ...]]" = operator.attrgetter(*METRICS)
