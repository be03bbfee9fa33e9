"""The report's findings, in plain sentences."""

import pandas as pd

from invaders.lab.report.group import Group
from invaders.lab.stats.arms import LEAST_VISITS, OUTCOMES, PRIMARY, Contrast
from invaders.lab.stats.intervals import margin
from invaders.logs.records import ABANDONED, FALLBACK


def findings(group: Group) -> list[str]:
    found = [_volume(group)]
    for study, contrasts in group.contrasts.items():
        found += [f"In {study}, {_contrast(each)}" for each in contrasts if _worth_saying(each)]
    if not group.contrasts:
        found.append("No study here has two arms, so nothing says whether adapting helped.")
    for name, settings in group.visits.groupby("study")["settings"]:
        if settings.nunique() > 1:
            found.append(
                f"The settings of {name} changed along the way: it has "
                f"{settings.nunique()} versions, pooled here. --since and --until part them."
            )
    return found + _mood_shift(group) + _quality(group)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _volume(group: Group) -> str:
    games, visits = group.games, group.visits
    if games.empty:
        return f"{count(len(visits), 'visit')} began, but no game was played."
    first, last = games["day"].min(), games["day"].max()
    return (
        f"{count(len(games), 'game')} in {count(games['visit'].nunique(), 'visit')}, "
        + (f"on {first}." if first == last else f"from {first} to {last}.")
        + f" {(games['end'] == 'won').mean():.0%} were won and "
        f"{(games['end'] == ABANDONED).mean():.0%} abandoned."
    )


def _worth_saying(contrast: Contrast) -> bool:
    return contrast.outcome == PRIMARY or (contrast.outcome == "games" and contrast.p is not None)


def _contrast(contrast: Contrast) -> str:
    (first, second), (n_first, n_second) = contrast.arms, contrast.visits
    if contrast.interval is None:
        return (
            f"there is too little data to compare {first} with {second}: {n_first} and {n_second} "
            f"visits have a reward, and each arm needs {LEAST_VISITS}. Nothing is claimed."
        )
    figures = (
        f"{contrast.means[0]:.2f} for {first} and {contrast.means[1]:.2f} for {second} (95% "
        f"interval of the difference {contrast.interval[0]:+.2f} to {contrast.interval[1]:+.2f})"
    )
    if contrast.outcome != PRIMARY:
        return f"{OUTCOMES[contrast.outcome]} were {figures}."
    better, worse = contrast.arms if contrast.means[0] > contrast.means[1] else contrast.arms[::-1]
    verdict = (
        f"{better} was liked better than {worse}"
        if contrast.different
        else f"the data do not tell {first} and {second} apart"
    )
    return f"{verdict}: over {n_first + n_second:,} visits, the {OUTCOMES[PRIMARY]} was {figures}."


def _mood_shift(group: Group) -> list[str]:
    """From a visit's first mood to its last, so that each visit counts once."""
    opening = group.games[group.games["number"] == 1].set_index("visit")["quadrant_before"]
    closing = group.games.groupby("visit")["quadrant"].last()
    both = pd.DataFrame({"before": opening, "after": closing}).dropna()
    if len(both) < LEAST_VISITS:
        return []
    pleasant = 100 * both.isin(["activated-pleasant", "deactivated-pleasant"])
    change = pleasant["after"] - pleasant["before"]
    return [
        f"{pleasant['before'].mean():.0f}% of visitors came in a pleasant mood and "
        f"{pleasant['after'].mean():.0f}% left in one (a change of {change.mean():+.0f} ± "
        f"{margin(change):.0f} points, over {len(both):,} visits with both answers)."
    ]


def _quality(group: Group) -> list[str]:
    found = []
    if answered := int(group.asked["answer"].count()):
        suspect = int((group.too_fast | group.always_the_same).sum())
        found.append(
            f"{answered / len(group.asked):.0%} of finished games got an answer. "
            f"{suspect / answered:.0%} of those answers look suspect; they are kept."
        )
    if fallbacks := int((group.games["director"] == FALLBACK).sum()):
        found.append(
            f"A director failed before {count(fallbacks, 'game')}; these count for its arm."
        )
    return found
