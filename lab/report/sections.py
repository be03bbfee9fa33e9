"""The report's sections for one group: which tables and plots, with what words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from invaders.game import METRICS, PARAMETERS
from invaders.game.formations import FORMATIONS
from invaders.game.moods import MOODS, QUADRANTS
from invaders.lab.report import figures
from invaders.lab.report.estimates import estimates
from invaders.lab.report.group import LEAST_GAMES, SAME_ANSWERS, TOO_FAST_MS, Group, timelines
from invaders.lab.stats.arms import OUTCOMES, PRIMARY, Contrast
from invaders.logs.columns import ENDINGS
from invaders.logs.reader import Reader
from invaders.logs.records import ABANDONED, FALLBACK, INTERRUPTED

_CLOCKS = ("game_ticks", "time_elapsed")
_FINAL = [*METRICS[1:], "accuracy"]  # time_elapsed stands for game_ticks too
_RUNNING = [name for name in METRICS if name not in (*ENDINGS, *_CLOCKS)]


@dataclass
class Block:
    """A heading and a note, above a table or a plot."""

    title: str
    note: str = ""
    table: pd.DataFrame | None = None
    image: str | None = None

    @property
    def rows(self) -> list[list[str]]:
        table = pd.DataFrame() if self.table is None else self.table
        return [[_cell(value) for value in row] for row in table.itertuples(index=False)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:,.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def sections(group: Group, reader: Reader, directors: Sequence[str]) -> dict[str, list[Block]]:
    all_ = {
        "Arm against arm": _arms(group),
        "Use": _use(group),
        "Data quality": _quality(group),
        "Answers": _answers(group),
        "Moods": _moods(group),
        "Metrics": _metrics(group, reader),
        "Endings": _endings(group),
        "Difficulty": _difficulty(group),
        "What another director would have scored": _off_policy(group, reader, directors),
    }
    return {title: shown for title, blocks in all_.items() if (shown := list(blocks))}


def _arms(group: Group) -> Iterator[Block]:
    for study, contrasts in group.contrasts.items():
        yield Block(
            study,
            "Visits are what is randomised, so each counts once, however many games it had. "
            "Intervals are Welch's, over visits. Only reward gets a verdict, with Holm's "
            "correction over the pairs of arms; the other outcomes describe.",
            pd.DataFrame(map(_contrast_row, contrasts)),
        )


def _contrast_row(contrast: Contrast) -> dict[str, object]:
    verdict = "different" if contrast.different else "no difference shown"
    return {
        "outcome": OUTCOMES[contrast.outcome],
        "arms": " / ".join(contrast.arms),
        "visits": "{:,} / {:,}".format(*contrast.visits),
        "means": " / ".join(_cell(mean) or "none" for mean in contrast.means),
        "95% interval of the difference": "{:+.2f} to {:+.2f}".format(*contrast.interval)
        if contrast.interval
        else "too little data",
        "verdict": verdict if contrast.outcome == PRIMARY and contrast.interval else "",
    }


def _use(group: Group) -> Iterator[Block]:
    games, visits = group.games, group.visits
    if len(games):
        days = pd.crosstab(games["day"], games["site"])
        calendar = pd.date_range(days.index[0], days.index[-1], unit="s").strftime("%Y-%m-%d")
        if len(calendar) <= 400:  # a wrong clock can be decades out
            days = days.reindex(calendar, fill_value=0)
        yield Block("Games per day and site", image=figures.bars({"": days}, "games", stacked=True))
    if len(visits):
        lengths = pd.crosstab(visits["games"].clip(upper=15), visits["arm"].fillna("no arm"))
        lengths = lengths.reindex(range(lengths.index.max() + 1), fill_value=0).rename(
            index={15: "15+"}
        )
        yield Block("Games per visit", image=figures.bars({"": lengths}, "visits"))
    if len(last := visits["last_screen"].value_counts()):
        before, after = ([q.name for q in group.asked_at(when)] for when in ("start", "after_game"))
        screens = ["warm_up", *before, "ready", "game", "game_over", *after, "again", "goodbye"]
        last = last.reindex([screen for screen in screens if screen in last])
        table = pd.DataFrame({"last screen": last.index, "visits": last})
        table["share"] = (last / last.sum()).map("{:.0%}".format)
        yield Block("Drop-out by screen", "A visit that ends on goodbye chose to stop.", table)
    if len(games):
        by_site = games.assign(abandoned=games["end"] == ABANDONED).groupby("site")
        means = (
            by_site[["reward", "score", "accuracy", "won", "abandoned"]].mean().add_prefix("mean ")
        )
        counts = by_site.agg(visits=("visit", "nunique"), games=("id", "size"))
        yield Block("Sites side by side", table=counts.join(means).reset_index())


def _quality(group: Group) -> Iterator[Block]:
    games, asked = group.games, group.asked
    at_screens = group.visits.dropna(subset="last_screen")
    answered = asked["answer"].notna()
    checks = {
        "Abandoned games": games["end"] == ABANDONED,
        "Games interrupted by the machine": games["end"] == INTERRUPTED,
        **{
            f"Visits with no {question.topic.lower()}": at_screens[question.column.name].isna()
            for question in group.asked_at("start")
        },
        "Finished games with no answer after": ~answered,
        f"Answers in under {TOO_FAST_MS} ms": group.too_fast[answered],
        f"Answers in visits with {SAME_ANSWERS}+ moods, all the same": group.always_the_same[
            answered
        ],
        "Moods taken where the first move landed (chance gives 11%)": asked[
            "mood_after_moves"
        ].dropna()
        == 1,
        "Games served by the fallback": games["director"] == FALLBACK,
        "Games with over 1% of their ticks late": games["late_ticks"] > games["game_ticks"] / 100,
    }
    rows = [
        {"check": name, "count": int(hits.sum()), "of": len(hits), "share": f"{hits.mean():.1%}"}
        for name, hits in checks.items()
        if len(hits)
    ]
    if rows:
        yield Block(
            "", "A question that the study does not ask counts as unanswered.", pd.DataFrame(rows)
        )


def _answers(group: Group) -> Iterator[Block]:
    for question in group.questions:
        rows = group.games if question.column.table == "games" else group.visits
        if len(given := rows.dropna(subset=question.column.name)):
            counts = pd.crosstab(
                given[question.column.name].astype(str), given["arm"].fillna("no arm")
            )
            table = counts.reindex(question.values, fill_value=0).rename_axis("answer")
            note = f"{question.column.table.capitalize()}, by answer and arm. {question.legend}"
            yield Block(question.topic, note.strip(), table.reset_index(allow_duplicates=True))


def _moods(group: Group) -> Iterator[Block]:
    games = group.games
    if not games[["mood_before", "mood_after"]].count().any():
        return

    def shares(before: str, after: str, order: Sequence[str]) -> pd.DataFrame:
        counted = {"before": games[before], "after": games[after]}
        table = pd.DataFrame({k: 100 * v.value_counts(normalize=True) for k, v in counted.items()})
        return table.reindex(list(order)).fillna(0)

    tables = {
        "moods": shares("mood_before", "mood_after", MOODS),
        "quadrants": shares("quadrant_before", "quadrant", QUADRANTS),
    }
    note = "The mood after one game is also the mood before the next."
    yield Block("Before and after a game", note, image=figures.bars(tables, "% of answers"))
    for name, before, after, order in (
        ("quadrants", "quadrant_before", "quadrant", QUADRANTS),
        ("moods", "mood_before", "mood_after", MOODS),
    ):
        moves = pd.crosstab(games[before], games[after]).reindex(
            index=order, columns=order, fill_value=0
        )
        table = moves.rename_axis("from \\ to").reset_index()
        yield Block(f"Moves between {name}", "Games, by the answers before and after.", table)


def _metrics(group: Group, reader: Reader) -> Iterator[Block]:
    games = group.finished
    splits = {
        "mood quadrant after": "quadrant",
        **{q.name: q.column.name for q in group.asked_at("after_game") if not q.shows_faces},
        "persona": "player",
        "site": "site",
    }
    named = {title: figures.commonest(games[by]) for title, by in splits.items()}
    for title, names in named.items():
        if len(names) > (0 if title == "persona" and group.title != "People" else 1):
            image = figures.violins(games, _FINAL, splits[title], names)
            yield Block(
                f"Final metrics by {title}",
                "Finished games, in up to eight groups. A dot marks the mean.",
                image=image,
            )
    if title_ := next((title for title, names in named.items() if names), None):
        levels, changes = timelines(reader, games, splits[title_])
        note = "Means over the games still in play, against seconds of game time."
        for what, means in (
            ("Metrics over game time", levels),
            ("Their change per second", changes),
        ):
            if len(means):
                yield Block(
                    f"{what}, by {title_}",
                    note,
                    image=figures.over_time(means, _RUNNING, named[title_]),
                )


def _endings(group: Group) -> Iterator[Block]:
    games = group.games.assign(by=group.games["arm"].fillna(group.games["director"]))
    if len(games):
        ends = [*ENDINGS.values(), ABANDONED, INTERRUPTED]
        table = pd.crosstab(games["end"], games["by"]).reindex(ends, fill_value=0)
        note = "Games, by ending and by arm or director."
        yield Block("How games ended", note, table.reset_index(allow_duplicates=True))
    games = games.loc[group.finished.index]
    happened = {"win": games["won"], "like": (games["reward"] > 0).where(games["reward"].notna())}
    rows = [
        {"arm or director": by, "chance of a": what, "games": len(own)}
        | {"expected": own["expected"].mean(), "observed": own["observed"].mean()}
        for what, observed in happened.items()
        for by, own in games[["by"]]
        .assign(expected=games[f"expected_{what}"], observed=observed.astype(float))
        .dropna()
        .groupby("by")
    ]
    if rows:
        note = "Means over finished games. A like is an answer with a reward above 0."
        yield Block("What the director expected", note, pd.DataFrame(rows))


def _difficulty(group: Group) -> Iterator[Block]:
    games = group.games
    if games["formation"].nunique() > 1:
        shapes = games.groupby(games["formation"].map(dict(enumerate(FORMATIONS))))
        table = shapes[["reward", "won"]].mean().add_prefix("mean ").assign(games=shapes.size())
        yield Block("Formations", table=table.reset_index())
    scales = ["level", *(name for name in PARAMETERS if name != "formation")]
    if not (parameters := [name for name in scales if games[name].nunique() > 1]):
        return
    if len(rewarded := games.dropna(subset="reward")) >= LEAST_GAMES:
        yield Block(
            "Reward against each parameter",
            "Means with 95% intervals over visits. Only where difficulties were served at random "
            "does this show cause: a director gives different players different games.",
            image=figures.reward_by_parameter(rewarded, parameters),
        )
    chosen = games.assign(by=games["arm"].fillna(games["director"]))
    if figures.commonest(chosen["by"]):
        yield Block(
            "What was served as visits went on",
            "The mean of each parameter, against the game's number in its visit.",
            image=figures.served(chosen, parameters, "by"),
        )


def _off_policy(group: Group, reader: Reader, directors: Sequence[str]) -> Iterator[Block]:
    for title, table in estimates(reader, group.games, directors):
        yield Block(
            title,
            "Self-normalised inverse propensity scoring (SNIPS), with intervals clustered by "
            "visit. It values one choice given the visit so far, not a whole visit.",
            table,
        )
