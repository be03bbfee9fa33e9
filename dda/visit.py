"""What a director is told about the person who is playing."""

from dataclasses import dataclass, replace

from invaders.game import BadInput, Difficulty, Metrics
from invaders.game.errors import unknown
from invaders.game.moods import MOODS

SKILLS = (0, 1, 2)
RATINGS = len(SKILLS) + 1


@dataclass(frozen=True)
class Played:
    """One game. `reward` runs from -1 to 1, and is None where there was no answer."""

    difficulty: Difficulty
    metrics: Metrics
    reward: float | None = None
    abandoned: bool = False
    mood: str | None = None  # the face that was picked after it

    def __post_init__(self) -> None:
        if self.reward is not None and not -1 <= self.reward <= 1:
            raise BadInput(f"reward must be from -1 to 1, or None; not {self.reward!r}")
        if self.mood is not None and self.mood not in MOODS:
            raise unknown("mood", str(self.mood), MOODS)


@dataclass(frozen=True)
class Visit:
    """One person's games so far, the skill that they gave themselves, and their warm-up."""

    games: tuple[Played, ...] = ()
    skill: int | None = None
    warm_up: Metrics | None = None  # of a game on `WARM_UP`; it is not among `games`

    def __post_init__(self) -> None:
        if self.skill is not None and self.skill not in SKILLS:
            raise BadInput(f"skill must be 0, 1, 2 or None, not {self.skill!r}")

    def then(self, played: Played) -> "Visit":
        return replace(self, games=(*self.games, played))

    @property
    def rating(self) -> int:
        """`skill` as an index from 0 to 3, the last for no answer."""
        return len(SKILLS) if self.skill is None else int(self.skill)
