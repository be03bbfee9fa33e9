"""Roll-outs: a director and a simulated player go through a visit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from invaders.dda import Choice, Director, Played, Visit, make_director
from invaders.dda.director import check_director_name, policy_class
from invaders.dda.spaces import Space
from invaders.game.arrays import Floats
from invaders.game.errors import import_extra
from invaders.lab.parallel import use_one_thread
from invaders.personas import Cohort, Player, population
from invaders.personas.simulation import draw_seeds, verdicts

Seed = Sequence[int]

RIVALS = ("dqn", "gp", "gp-plain", "dqn-classic", "staircase", "flow", "easiest", "random")
VOWPAL = "vowpal"
LABEL_NOISE = 0.1


class Step(NamedTuple):
    visit: Visit  # with this game as its last
    choice: Choice
    seed: int
    liked: bool  # what the player felt, whatever it answered


def build_director(name: str, space: Space, seed: int) -> Director:
    """`make_director`, with the rival that only benchmarks use."""
    director = make_director(
        "invaders.lab.experiments.vowpal:Vowpal" if name == VOWPAL else name, space, seed
    )
    use_one_thread()
    return director


def check_name(name: str) -> str:
    """Fail before an experiment starts, rather than minutes into it."""
    if name.lower() == VOWPAL:
        import_extra("vowpalwabbit", "peers")
        return VOWPAL
    name = check_director_name(name)
    if ":" in name:
        policy_class(name)
    return name


def play_visit(
    director: Director, player: Player, games: int, seed: Seed, learn: bool
) -> Iterator[Step]:
    """One visit. `seed` fixes the games and the answers' noise, so directors can be paired."""
    visit = Visit(skill=player.skill)
    rng = np.random.default_rng([*seed, 1])
    for number, game_seed in enumerate(draw_seeds([*seed, 2], games).tolist()):
        choice = director.choose(visit)
        persona = player.after(number)
        metrics = persona.play(choice.difficulty, game_seed)
        liked = persona.likes(metrics)
        visit = visit.then(Played(choice.difficulty, metrics, player.answer(liked, rng)))
        if learn:
            director.learn(visit)
        yield Step(visit, choice, game_seed, liked)


def likes_by_game(director: Director, players: Sequence[Player], games: int, seed: Seed) -> Floats:
    """(players, games) under a frozen director."""
    return np.array(
        [
            [
                step.liked
                for step in play_visit(director, player, games, [*seed, number], learn=False)
            ]
            for number, player in enumerate(players)
        ],
        np.float64,
    )


def like_rates(player: Player, space: Space, games: int, seed: Seed, practice: int = 0) -> Floats:
    """(space,): Monte Carlo estimates, from `games` games on each difficulty."""
    persona = player.after(practice)
    finals = persona.play_many(space, draw_seeds(seed, len(space), games))
    rates: Floats = verdicts(persona, finals).mean(1)
    return rates


def noisy_players(
    count: int,
    families: Iterable[str],
    seed: int,
    skip: float = 0,
    cohort: Cohort = Cohort.EVALUATION,
) -> list[Player]:
    """Players who flip one answer in ten."""
    return [
        replace(p, flip=LABEL_NOISE, skip=skip) for p in population(count, cohort, seed, families)
    ]
