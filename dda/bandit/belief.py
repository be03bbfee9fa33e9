"""What a player may like: a Bayesian last layer over the Q-network's heads.

A belief is a chance for each of these hypotheses, in one flat vector:

- each taste that the network learnt;
- each *pair* of facts or their opposites, such as "many kills and few lives lost";
- three kinds of answers that ignore the game: always a like, never one, and a coin's toss.
"""

import torch
from torch import Tensor

from invaders.dda.bandit.network import FACTS, TASTES

LITERALS = 2 * FACTS + 1  # each fact, its opposite, and one that always holds


def _literals(facts: Tensor) -> Tensor:
    return torch.cat([facts, 1 - facts, torch.ones_like(facts[:, :1])], -1)


# Literals are linear in the facts and a constant, which makes the sum over pairs a small product.
_CONSTANT = _literals(torch.zeros(1, FACTS))
_FOLD = torch.cat([_literals(torch.eye(FACTS)) - _CONSTANT, _CONSTANT])


def first_belief(taste_shares: Tensor, strange: float, junk: float) -> Tensor:
    """Before any answer. Half of the share for `strange` tastes goes to those of a single fact."""
    pairs = torch.ones(LITERALS, LITERALS)
    pairs[-1, :-1] = LITERALS
    parts = (1 - strange - junk) * taste_shares, strange * pairs.flatten() / pairs.sum()
    return torch.cat([*parts, torch.full((3,), junk / 3)])


def update(belief: Tensor, observed: Tensor, reward: Tensor, slip: float, misfit: float) -> Tensor:
    """The belief after answered games. `slip` is the share of answers that are wrong.

    A pair of facts is only ever near a real taste, so it is allowed the larger `misfit`.
    """
    verdicts, facts = observed.tensor_split([TASTES], -1)

    def fit(likes: Tensor, wrong: float) -> Tensor:
        return torch.log(0.5 + reward[:, None] * (1 - 2 * wrong) * (likes - 0.5))

    if_not, if_so = fit(torch.tensor([0.0, 1.0]), misfit).T
    literals = _literals(facts)
    pairs = if_not.sum() + (literals.T * (if_so - if_not)) @ literals
    junk = fit(torch.tensor([1.0, 0.0, 0.5]), 0.01).sum(0)
    evidence = torch.cat([fit(verdicts, slip).sum(0), pairs.flatten(), junk])
    log_belief = belief.log() + evidence
    # Floored, as arithmetic on numbers near zero is many times slower.
    return (log_belief - log_belief.max()).clamp(min=-50).softmax(0)


def like_rates(belief: Tensor, foreseen: Tensor) -> Tensor:
    """Each foreseen game's chance of a like. The facts of a pair are taken to be independent."""
    tastes, pairs, _ = belief.tensor_split([TASTES, TASTES + LITERALS**2])
    by_taste, facts = foreseen.tensor_split([TASTES], -1)
    folded = _FOLD @ pairs.view(LITERALS, LITERALS) @ _FOLD.T
    quadratic = ((facts @ folded[:-1, :-1]) * facts).sum(-1)
    strange = quadratic + facts @ (folded[-1, :-1] + folded[:-1, -1]) + folded[-1, -1]
    return (by_taste @ tastes + strange) / (tastes.sum() + pairs.sum())


def strangeness(belief: Tensor) -> float:
    """The chance that the player has none of the learnt tastes."""
    return 1 - float(belief[:TASTES].sum())
