"""On simulated studies, where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from invaders.lab import estimate_value
from invaders.lab.stats.arms import compare_arms, visit_outcomes
from invaders.lab.stats.significance import marascuilo, permutation_f

STUDIES = 400


def study(rng, visits_per_arm, lift):
    """Visitors differ in how much they like anything, and stay longer after a like."""
    count = 2 * visits_per_arm
    arm = np.arange(count) % 2
    liked = rng.random((count, 30)) < (0.8 * rng.beta(1.2, 1.2, count) + lift * (arm == 0))[:, None]
    stays = rng.random(liked.shape) < np.where(liked, 0.8, 0.4)
    played = np.cumprod(np.column_stack([np.ones(count), stays[:, :-1]]), 1) > 0
    visits = pd.DataFrame(
        {"id": range(count), "arm": np.array(["a", "b"])[arm], "games": played.sum(1)}
    )
    games = pd.DataFrame(
        {"visit": played.nonzero()[0], "reward": 2.0 * liked[played] - 1, "end": "won"}
    )
    return visit_outcomes(visits, games)


def arm_figures(seed=0):
    rng = np.random.default_rng(seed)
    truth = -study(rng, 200_000, 0.15).groupby("arm")["reward"].mean().diff().iloc[-1]
    null, planted = (
        [compare_arms(study(rng, 150, lift))[0] for _ in range(STUDIES)] for lift in (0, 0.15)
    )
    return {
        "false alarms": np.mean([each.different for each in null]),
        "found": np.mean([each.different for each in planted]),
        "covered": np.mean([each.interval[0] <= truth <= each.interval[1] for each in planted]),
    }


def test_arms_are_called_different_at_the_stated_rate():
    figures = arm_figures()
    assert figures["false alarms"] == pytest.approx(0.05, abs=0.025)
    assert figures["covered"] == pytest.approx(0.95, abs=0.025)
    assert figures["found"] > 0.85


def test_too_little_data_claims_nothing():
    for contrast in compare_arms(study(np.random.default_rng(0), 8, 0.2)):
        assert contrast.interval is None and not contrast.different


def off_policy_coverage(seed=0, visits=150):
    rng = np.random.default_rng(seed)
    rates, logging, target = (
        np.linspace(0.1, 0.7, 9),
        np.arange(9, 0, -1) / 45,
        np.eye(9)[[6, 7]].mean(0),
    )
    truth, covered = 2 * (target @ rates + 0.15) - 1, []
    for _ in range(STUDIES):
        visit = np.arange(visits).repeat(rng.geometric(0.25, visits))
        served = rng.choice(9, len(visit), p=logging)
        liked = rng.random(len(visit)) < rates[served] + 0.3 * rng.integers(2, size=visits)[visit]
        low, high = estimate_value(2.0 * liked - 1, logging[served], target[served], visit).interval
        covered.append(low <= truth <= high)
    return np.mean(covered)


def test_off_policy_intervals_cover_the_truth():
    assert off_policy_coverage() == pytest.approx(0.95, abs=0.025)


def test_rewards_that_all_agree_still_leave_uncertainty():
    assert estimate_value([1] * 40, [0.5] * 40, [0.5] * 40).interval[0] < 0.96


def test_the_estimators_by_hand():
    estimate = estimate_value([1, -1, 1, None], [0.5, 0.5, 0.25, 0.5], [1, 0.5, 0, 1])
    assert (estimate.ips, estimate.snips, estimate.effective_games) == pytest.approx(
        (1 / 3, 1 / 3, 9 / 5)
    )
    assert estimate.games == 3 and not estimate.reliable


@pytest.mark.parametrize(
    ("logged", "target", "warning"),
    [
        ([0.5] * 1000, [0.5] * 1000, None),
        ([0.5] * 1000, [0.0] * 1000, "never tried"),
        ([0.5] * 1000, [0.3] * 1000, "never tried some"),
        ([0.5] * 999 + [0.003], [0.45] * 1000, "dominate"),
        ([0.01] * 1000, [1.0] * 10 + [0.0] * 990, "too few"),
    ],
)
def test_an_unreliable_estimate_says_why(logged, target, warning):
    estimate = estimate_value(np.resize([1, -1, 1], 1000), logged, target)
    assert estimate.reliable if warning is None else warning in estimate.warning


@pytest.mark.parametrize(
    "arrays", [([1], [0], [1]), ([1], [1], [2]), ([1, 1], [1], [1]), ([1], [None], [1])]
)
def test_impossible_probabilities_are_refused(arrays):
    with pytest.raises(ValueError, match="probabilit"):
        estimate_value(*arrays)


def test_the_permutation_f_test_agrees_with_the_classical_one():
    rng = np.random.default_rng(1)
    groups = {
        name: rng.normal(mean, 1, size)
        for name, mean, size in (("a", 0, 60), ("b", 0.1, 40), ("c", 0.4, 50))
    }
    assert permutation_f(groups, 0)["p"][0] == pytest.approx(
        stats.f_oneway(*groups.values()).pvalue, abs=0.02
    )


def test_marascuilo_by_its_critical_range():
    shares = {"a": 0.10, "b": 0.17, "c": 0.18}
    table = marascuilo(
        {name: 1.0 * (np.arange(300) < 300 * share - 0.5) for name, share in shares.items()}
    )
    # sqrt(5.99 x (0.09 + 0.141) / 300) is 0.068; for b against c it is 0.076.
    assert table["different"].tolist() == [True, True, True, False]
