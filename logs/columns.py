"""Every column of the tables that researchers get, with its meaning. This is the codebook."""

from typing import NamedTuple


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

PARAMETER_COLUMNS = {
    "nr_enemies_rows": _count("Rows of aliens in a wave"),
    "nr_enemies_cols": _count("Columns of aliens in a wave"),
    "dual_bullets_after": _count("Score from which a volley has two shots", "points"),
    "enemy_shoot_interval": _count("Time between the aliens' shots", "ticks"),
    "enemy_movement_speed_x": _count("Length of the wave's sideways step", "px"),
    "enemy_movement_speed_y": _count("Drop of the wave at an edge", "px"),
    "enemy_starting_height": _count("Top of the first wave, from the field's top", "px"),
    "enemy_bullet_speed": _count("Speed of the aliens' shots", "px per tick"),
    "regen_blockers": Column("boolean", "Whether cover is rebuilt each round"),
    "enemy_move_interval": _count("Time between steps while over half the wave lives", "ticks"),
    "players_lives": _count("Lives at the start"),
    "rounds_to_win": _count("Waves to clear; 0 plays on without end"),
}

METRIC_COLUMNS = {
    "game_ticks": _count("Ticks played, 60 to a second", "ticks"),
    "time_elapsed": _count("Time played, counted from ticks", "ms"),
    "ticks_behind_cover": _count("Time with the ship's middle under standing cover", "ticks"),
    "n_keys": _count("Time with any input held", "ticks"),
    "n_keys_up": _count("Releases of left, right or fire"),
    "enemy_bullets_killed": _count("Aliens' shots that were shot down"),
    "enemies_killed": _count("Aliens killed, without mystery ships"),
    "n_mysteries_killed": _count("Mystery ships hit"),
    "enemies_seen": _count("Aliens in all waves so far"),
    "enemies_left": _count("Aliens alive"),
    "enemies_shots_fired": _count("Shots fired by aliens"),
    "score": _count("Score", "points"),
    "round_reached": _count("The current wave, from 1"),
    "dead_by_bullet": _count("1 once the last life is lost", "0 or 1"),
    "dead_by_invasion": _count("1 once an alien has reached the ship's row", "0 or 1"),
    "lives_left": _count("Lives left"),
    "distance_between_aliens_and_player": _count(
        "From the field's bottom edge to the top of the lowest alien, or of the last killed", "px"
    ),
    "shots_fired": _count("Shots fired by the ship; a dual volley is two"),
    "lives_lost": _count("Lives lost"),
    "won": _count("1 once the last wave is cleared", "0 or 1"),
}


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
    "end": Column("text", "bullet, invasion, won, abandoned or interrupted"),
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
