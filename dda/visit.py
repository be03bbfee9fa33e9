"""What a director is told about the person who is playing."""

from dataclasses import dataclass

from invaders.game import BadInput, Difficulty, Metrics

SKILLS = (0, 1, 2)
RATINGS = len(SKILLS) + 1


@dataclass(frozen=True)
class Played:
    """One game. `reward` runs from -1 to 1, and is None where there was no answer."""

    difficulty: Difficulty
    metrics: Metrics
    reward: float | None = None
    abandoned: bool = False

    def __post_init__(self) -> None:
        if self.reward is not None and not -1 <= self.reward <= 1:
            raise BadInput(f"reward must be from -1 to 1, or None; not {self.reward!r}")


@dataclass(frozen=True)
class Visit:
    """One person's games so far, and the skill that they gave themselves."""

    games: tuple[Played, ...] = ()
    skill: int | None = None

    def __post_init__(self) -> None:
        if self.skill is not None and self.skill not in SKILLS:
            raise BadInput(f"skill must be 0, 1, 2 or None, not {self.skill!r}")

    def then(self, played: Played) -> "Visit":
        return Visit((*self.games, played), self.skill)

    @property
    def rating(self) -> int:
        """`skill` as an index from 0 to 3, the last for no answer."""
        return len(SKILLS) if self.skill is None else int(self.skill)
