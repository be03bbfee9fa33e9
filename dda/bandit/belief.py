"""An exact Bayesian posterior over a finite set of hypotheses about a player's taste.

A belief is a probability for each of these, in one flat vector of `HYPOTHESES`:

- each taste that the network learnt;
- each conjunction of two literals, such as "many kills and few lives lost", for novel tastes. A
  literal is a predicate on the log, or its negation;
- three kinds of junk answers, which ignore the game: always a like, never one, and a coin's toss.
"""

import torch
from torch import Tensor

from invaders.dda.bandit.network import PREDICATES, TASTES

LITERALS = 2 * PREDICATES + 1  # each predicate, its negation, and one that always holds
HYPOTHESES = TASTES + LITERALS**2 + 3


def _literals(predicates: Tensor) -> Tensor:
    """(games, PREDICATES) -> (games, LITERALS)."""
    return torch.cat([predicates, 1 - predicates, torch.ones_like(predicates[:, :1])], -1)


# Literals are affine in the predicates, which makes the sum over conjunctions a small product.
_OFFSET = _literals(torch.zeros(1, PREDICATES))
_AFFINE = torch.cat([_literals(torch.eye(PREDICATES)) - _OFFSET, _OFFSET])  # (P + 1, LITERALS)


def prior(taste_shares: Tensor, novel: float, junk: float) -> Tensor:
    """(TASTES,) -> (HYPOTHESES,). Half of the `novel` mass goes to tastes of a single literal."""
    pairs = torch.ones(LITERALS, LITERALS)
    pairs[-1, :-1] = LITERALS
    parts = (1 - novel - junk) * taste_shares, novel * pairs.flatten() / pairs.sum()
    return torch.cat([*parts, torch.full((3,), junk / 3)])


def update(
    belief: Tensor,  # (HYPOTHESES,)
    outcomes: Tensor,  # (games, TASTES + PREDICATES), each from 0 to 1
    rewards: Tensor,  # (games,), from -1 to 1; 0 says nothing
    label_noise: float,
    conjunction_label_noise: float,
) -> Tensor:
    """Bayes' rule. Label noise is the share of answers that go against the hypothesis."""
    taste_likes, predicates = outcomes.tensor_split([TASTES], -1)

    def log_likelihood(likes: Tensor, noise: float) -> Tensor:
        """(games, hypotheses) or (hypotheses,) -> (games, hypotheses)."""
        return torch.log(0.5 + rewards[:, None] * (1 - 2 * noise) * (likes - 0.5))

    if_false, if_true = log_likelihood(torch.tensor([0.0, 1.0]), conjunction_label_noise).T
    literals = _literals(predicates)
    pairs = if_false.sum() + (literals.T * (if_true - if_false)) @ literals  # (LITERALS, LITERALS)
    junk = log_likelihood(torch.tensor([1.0, 0.0, 0.5]), 0.01).sum(0)
    tastes = log_likelihood(taste_likes, label_noise).sum(0)
    log_belief = belief.log() + torch.cat([tastes, pairs.flatten(), junk])
    # Floored, as arithmetic on numbers near zero is many times slower.
    return (log_belief - log_belief.max()).clamp(min=-50).softmax(0)


def like_rates(belief: Tensor, outcomes: Tensor) -> Tensor:
    """The posterior predictive chance of a like, given that the answers are not junk.

    (HYPOTHESES,), (games, TASTES + PREDICATES) -> (games,). Literals count as independent.
    """
    tastes, pairs, _ = belief.tensor_split([TASTES, TASTES + LITERALS**2])
    taste_likes, predicates = outcomes.tensor_split([TASTES], -1)
    form = _AFFINE @ pairs.view(LITERALS, LITERALS) @ _AFFINE.T  # quadratic in (predicates, 1)
    quadratic = ((predicates @ form[:-1, :-1]) * predicates).sum(-1)
    novel = quadratic + predicates @ (form[-1, :-1] + form[:-1, -1]) + form[-1, -1]
    return (taste_likes @ tastes + novel) / (tastes.sum() + pairs.sum())


def novelty(belief: Tensor) -> float:
    """The probability that the player has none of the learnt tastes."""
    return 1 - float(belief[:TASTES].sum())
