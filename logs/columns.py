"""Every column of the tables that researchers get, with its meaning. This is the codebook."""

from dataclasses import fields
from typing import NamedTuple

from invaders.game import METRICS, Difficulty, Metrics
from invaders.logs.migrations import FORMAT_1_METRICS


class Column(NamedTuple):
    kind: str  # "text", "integer", "real" or "boolean"
    meaning: str
    unit: str = ""
    missing: str = "never"


def _count(meaning: str, unit: str = "count") -> Column:
    return Column("integer", meaning, unit)


_NOT_ANSWERED = "not asked, or not answered in time"
_NO_STUDY = "not played in a study"
_MOODS = "excited, cheerful, relaxed, calm, bored, sad, irritated, tense or neutral"


def _described(record: type[Difficulty | Metrics]) -> dict[str, Column]:
    return {
        each.name: Column(
            "boolean" if each.type is bool else "integer",
            each.metadata["meaning"],
            each.metadata["unit"],
        )
        for each in fields(record)
    }


PARAMETER_COLUMNS, METRIC_COLUMNS = _described(Difficulty), _described(Metrics)
METRIC_COLUMNS |= {
    name: METRIC_COLUMNS[name]._replace(missing="the game was stored before this metric existed")
    for name in METRICS[FORMAT_1_METRICS:]
}
# The metrics that flag how a game ended, each with its `end`.
ENDINGS = {name: end for name in METRICS if (end := Metrics(**{name: 1}).end)}


def _answer(name: str, kind: str, meaning: str) -> dict[str, Column]:
    """An answer, and how it was given."""
    no_move = f"{_NOT_ANSWERED}; or picked by number key"
    return {
        name: Column(kind, meaning, "", _NOT_ANSWERED),
        f"{name}_ms": Column("integer", f"Response time of {name}", "ms", _NOT_ANSWERED),
        f"{name}_first": Column("text", f"Where the first move landed in {name}", "", no_move),
        f"{name}_moves": Column("integer", f"Moves before giving {name}", "count", _NOT_ANSWERED),
        f"{name}_character": Column("text", f"Who was shown for {name}", "", "no face was shown"),
    }


_SHARED = {
    "player": Column("text", "human, or the name of the bot"),
    "study": Column("text", "Name of the study", "", _NO_STUDY),
    "arm": Column("text", "Arm of the study", "", _NO_STUDY),
    "site": Column("text", "Name of the site", "", "the study names no site"),
    "settings": Column("text", "Hash of the study's resolved settings", "", _NO_STUDY),
}
_STARTED = Column("text", "Start by the machine's clock, ISO 8601 with offset")
_SKILL = _answer("skill", "integer", "Self-rated skill: 0 new, 1 some practice, 2 expert")

GAMES = {
    "id": Column("text", "The game; globally unique"),
    "visit": Column("text", "The visit: one person's games in a row"),
    "number": _count("Place of the game in its visit, from 1"),
    **_SHARED,
    "started_at": _STARTED,
    "seed": Column("integer", "Seed of the game's random numbers"),
    "director": Column("text", "What chose the difficulty; fallback if the director failed"),
    "model": Column(
        "text", "Director, hash of its weights, + games learnt", "", "no director chose"
    ),
    "probability": Column("real", "Chance that this difficulty had", "0 to 1", "no director chose"),
    **_SKILL,
    **_answer("mood_before", "text", f"Mood before the game: {_MOODS}"),
    **_answer("mood_after", "text", f"Mood after the game: {_MOODS}"),
    **_answer("thumb", "text", "Thumb after the game: up or down"),
    "reward": Column("real", "What the director was told", "-1 to 1", "no answer, or interrupted"),
    "end": Column("text", f"{', '.join(ENDINGS.values())}, abandoned or interrupted"),
    "late_ticks": _count("Ticks that began more than a tick late", "ticks"),
    **PARAMETER_COLUMNS,
    **METRIC_COLUMNS,
}

VISITS = {
    "id": GAMES["visit"],
    **_SHARED,
    "started_at": _STARTED,
    "last_screen": Column("text", "The last screen that the visitor saw", "", "a headless bot"),
    "games": _count("Games begun"),
    **_SKILL,
    **_answer("first_mood", "text", f"Mood before the first game: {_MOODS}"),
}

TICKS = {
    "game": GAMES["id"],
    "tick": _count("The tick, from 1; the metrics are those after it", "ticks"),
    "input": _count("Sum of what was held: 1 left, 2 right, 4 fire", "bits"),
    **METRIC_COLUMNS,
}

TABLES = {"games": GAMES, "visits": VISITS, "ticks": TICKS}
