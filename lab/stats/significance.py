"""A permutation F-test and Marascuilo's procedure, as in chapter 5 of Mariusdottir (2015)."""

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from invaders.game.arrays import Floats
from invaders.lab.stats.arms import LEVEL, holm

PERMUTATIONS = 5000


def permutation_f(samples: Mapping[str, Floats], seed: int) -> pd.DataFrame:
    """A permutation F-test over all groups, then over each pair with Holm's correction."""

    def p_value(*groups: Floats) -> float:
        def between(*shuffled: Floats, axis: int) -> Floats:
            """Rises with F, as no shuffle changes the total sum of squares."""
            return np.asarray(sum(each.sum(axis) ** 2 / each.shape[axis] for each in shuffled))

        test = stats.permutation_test(
            groups, between, n_resamples=PERMUTATIONS, batch=500, alternative="greater", rng=seed
        )
        return float(test.pvalue)

    usable = {name: values for name, values in samples.items() if len(values) > 1}
    pairs = list(itertools.combinations(usable, 2))
    overall = p_value(*usable.values()) if pairs else np.nan
    adjusted = holm([p_value(usable[first], usable[second]) for first, second in pairs])
    return _table(overall, pairs, adjusted.tolist())


def marascuilo(failed: Mapping[str, Floats]) -> pd.DataFrame:
    """A chi-squared test of equal proportions, then Marascuilo's procedure for each pair."""
    counts = np.array([[each.sum(), len(each) - each.sum()] for each in failed.values()])
    overall = (
        stats.chi2_contingency(counts, correction=False).pvalue if counts.sum(0).all() else 1.0
    )
    pairs, p_values = list(itertools.combinations(failed, 2)), []
    for first, second in pairs:
        difference = failed[first].mean() - failed[second].mean()
        variance = sum(failed[name].var() / len(failed[name]) for name in (first, second))
        # The level at which the difference just exceeds the procedure's critical range.
        p_values.append(stats.chi2.sf(difference**2 / max(variance, 1e-12), len(failed) - 1))
    return _table(float(overall), pairs, p_values)


def _table(overall: float, pairs: list[tuple[str, str]], p_values: list[float]) -> pd.DataFrame:
    table = pd.DataFrame({"between": ["all", *map(" / ".join, pairs)], "p": [overall, *p_values]})
    return table.assign(different=table["p"] < LEVEL)
