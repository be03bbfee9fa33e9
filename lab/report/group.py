"""The report's data. People and bots are separate groups, and are never pooled."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from invaders.game import METRICS
from invaders.game.field import TICKS_PER_SECOND
from invaders.game.moods import QUADRANT
from invaders.lab.stats.arms import Contrast, compare_arms, visit_outcomes
from invaders.logs.chunks import DamagedLog
from invaders.logs.migrations import FORMAT_1_METRICS
from invaders.logs.progress import track
from invaders.logs.questions import Question
from invaders.logs.reader import Reader
from invaders.logs.records import ABANDONED, HUMAN, INTERRUPTED
from invaders.logs.selection import Selection
from invaders.logs.tables import frame

NO_SITE = "(no site)"
TOO_FAST_MS = 700
SAME_ANSWERS = 4  # or more in a visit, all alike, are suspect
MARK_SECONDS, MARKS = 10, 18  # the moments at which metrics are followed through a game
LEAST_GAMES = 5  # behind any point or violin


@dataclass
class Group:
    title: str
    games: pd.DataFrame
    visits: pd.DataFrame
    questions: Sequence[Question]

    def asked_at(self, when: str) -> list[Question]:
        return [question for question in self.questions if question.when == when]

    @functools.cached_property
    def finished(self) -> pd.DataFrame:
        """Games that were played to their end."""
        return self.games[~self.games["end"].isin([ABANDONED, INTERRUPTED])]

    @functools.cached_property
    def asked(self) -> pd.DataFrame:
        """Finished games that were played at the screens, where a question could follow."""
        on_screens = self.visits.loc[self.visits["last_screen"].notna(), "id"]
        return self.finished[self.finished["visit"].isin(on_screens)]

    @functools.cached_property
    def too_fast(self) -> pd.Series:
        return (self.asked["answer_ms"] < TOO_FAST_MS).fillna(False).astype(bool)

    @functools.cached_property
    def always_the_same(self) -> pd.Series:
        """For each answer: whether its visit gave only one mood. Equal thumbs are no surprise."""
        moods = self.asked.groupby("visit")["mood_after"]
        same = (moods.transform("count") >= SAME_ANSWERS) & (moods.transform("nunique") == 1)
        return same & self.asked["mood_after"].notna()

    @functools.cached_property
    def contrasts(self) -> dict[str, list[Contrast]]:
        """For each study with several arms."""
        return {
            str(study): compare_arms(visit_outcomes(visits, self.games))
            for study, visits in self.visits.groupby("study")
            if visits["arm"].nunique() > 1
        }


def read_groups(reader: Reader, selection: Selection) -> list[Group]:
    games, visits = frame(reader, "games", selection), frame(reader, "visits", selection)
    ratings = [question.column.name for question in reader.questions if question.rating]
    games = games.astype(dict.fromkeys(("level", *METRICS[FORMAT_1_METRICS:]), float)).assign(
        site=games["site"].fillna(NO_SITE),
        day=games["started_at"].str[:10],
        accuracy=games["enemies_killed"] / games["shots_fired"].where(games["shots_fired"] > 0),
        quadrant_before=games["mood_before"].map(QUADRANT),
        quadrant=games["mood_after"].map(QUADRANT),
        answer=_first_given(games, ratings),
        answer_ms=_first_given(games, [f"{name}_ms" for name in ratings]),
    )
    visits = visits.assign(site=visits["site"].fillna(NO_SITE))
    groups = [
        Group(
            title,
            games[(games["player"] == HUMAN) == people],
            visits[(visits["player"] == HUMAN) == people],
            reader.questions,
        )
        for title, people in (("People", True), ("Bots (simulated)", False))
    ]
    return [group for group in groups if len(group.visits) or len(group.games)]


def _first_given(games: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    return functools.reduce(pd.Series.fillna, (games[name] for name in columns))


def timelines(reader: Reader, games: pd.DataFrame, by: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Mean metrics, and their change per second, by (group, second); of games still in play."""
    names = list(games[by].dropna().unique())
    sums = np.zeros((2, len(names), MARKS, len(METRICS)))
    counts = np.zeros(sums.shape[1:])
    stride = MARK_SECONDS * TICKS_PER_SECOND
    named = games.dropna(subset=by)
    for game, name in track(zip(named["id"], named[by], strict=True), "Reading logs", len(named)):
        try:
            log = reader.trace(game).metrics
        except DamagedLog:
            continue  # `replay --verify` names it; its final metrics still count elsewhere
        marks, group = log[stride - 1 :: stride][:MARKS], names.index(name)
        logged = np.s_[group, : len(marks), : log.shape[1]]
        sums[0][logged] += marks
        sums[1][logged] += np.diff(marks, axis=0, prepend=log[:1]) / MARK_SECONDS
        counts[logged] += 1
    means = sums / np.where(counts >= LEAST_GAMES, counts, np.nan)
    index = pd.MultiIndex.from_product([names, MARK_SECONDS * np.arange(1, MARKS + 1)])
    levels, changes = (
        pd.DataFrame(each.reshape(-1, len(METRICS)), index, list(METRICS)).dropna(how="all")
        for each in means
    )
    return levels, changes
