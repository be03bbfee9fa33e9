"""The twelve parameters that make a game easy or hard."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from invaders.game.errors import BadInput, unknown
from invaders.game.field import ALIEN_HEIGHT, MAX_COLUMNS, MAX_ROWS, ROW_PITCH, SHIP_Y, SHOT_HEIGHT

LIMITS = {
    "nr_enemies_rows": (1, MAX_ROWS),
    "nr_enemies_cols": (1, MAX_COLUMNS),
    "dual_bullets_after": (0, 1_000_000),
    "enemy_shoot_interval": (10, 1_000_000),
    "enemy_movement_speed_x": (1, 100),
    "enemy_movement_speed_y": (1, 100),
    "enemy_starting_height": (60, 400),
    # A shot that moves no further than its own length cannot jump over anything.
    "enemy_bullet_speed": (1, SHOT_HEIGHT),
    "regen_blockers": (0, 1),
    "enemy_move_interval": (1, 1000),
    "players_lives": (1, 99),
    "rounds_to_win": (0, 99),
}


@dataclass(frozen=True, slots=True)
class Difficulty:
    """Intervals are in ticks and lengths in pixels. `rounds_to_win=0` plays on without end."""

    nr_enemies_rows: int = 5
    nr_enemies_cols: int = 10
    dual_bullets_after: int = 1000
    enemy_shoot_interval: int = 80
    enemy_movement_speed_x: int = 10
    enemy_movement_speed_y: int = 25
    enemy_starting_height: int = 65
    enemy_bullet_speed: int = 5
    regen_blockers: bool = False
    enemy_move_interval: int = 60
    players_lives: int = 3
    rounds_to_win: int = 2

    def __post_init__(self) -> None:
        for name in PARAMETERS:
            object.__setattr__(self, name, _checked(name, getattr(self, name)))
        lowest = self.enemy_starting_height + (self.nr_enemies_rows - 1) * ROW_PITCH
        if lowest + ALIEN_HEIGHT >= SHIP_Y:
            raise BadInput(
                f"enemy_starting_height {self.enemy_starting_height} with nr_enemies_rows "
                f"{self.nr_enemies_rows} starts on the ship's row; lower one of them"
            )

    def values(self) -> tuple[int, ...]:
        """The parameters, in the order of `PARAMETERS`."""
        return _values(self)

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        for name in values:
            if name not in LIMITS:
                raise unknown("difficulty parameter", name, PARAMETERS)
        return cls(**values)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `players_lives=5,regen_blockers=true`."""
        values: dict[str, int] = {}
        for item in filter(str.strip, re.split("[,;]", text.lower())):
            name, _, value = (part.strip() for part in item.partition("="))
            if name in values:
                raise BadInput(f"{name} is given twice; keep one")
            try:
                values[name] = value == "true" if value in ("true", "false") else int(value)
            except ValueError:
                raise BadInput(
                    f"cannot read {item.strip()!r}; write name=whole number, as in players_lives=5"
                ) from None
        return cls.from_mapping(values)


PARAMETERS = tuple(field.name for field in fields(Difficulty))
_values: "operator.attrgetter[tuple[int, ...]]" = operator.attrgetter(*PARAMETERS)


def _checked(name: str, value: Any) -> int:
    if name == "regen_blockers":
        if value not in (False, True):
            raise BadInput(f"{name} must be true or false, not {value!r}")
        return bool(value)
    low, high = LIMITS[name]
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise BadInput(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)
