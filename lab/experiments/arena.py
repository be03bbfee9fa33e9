"""Directors meet simulated players. Every experiment plays its visits through here."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import joblib
import numpy as np

from invaders.dda import Choice, Director, Played, Visit, make_director
from invaders.dda.director import check_director_name, policy_class
from invaders.dda.spaces import Space
from invaders.game import Difficulty
from invaders.game.arrays import Floats
from invaders.game.errors import import_extra
from invaders.logs.progress import track
from invaders.personas import Player
from invaders.personas.simulation import count_jobs, draw_seeds, verdicts

Outcome = TypeVar("Outcome")
Seed = Sequence[int]

RIVALS = ("dqn", "gp", "gp-plain", "dqn-classic", "staircase", "flow", "easiest", "random")
VOWPAL = "vowpal"


class Turn(NamedTuple):
    visit: Visit  # with this game as its last
    choice: Choice
    seed: int
    liked: bool  # what the player felt, whatever it answered


def enter(name: str, space: Space, seed: int) -> Director:
    """`make_director`, with the rival that only benchmarks use."""
    director = make_director(
        "invaders.lab.experiments.vowpal:Vowpal" if name == VOWPAL else name, space, seed
    )
    one_thread()
    return director


def check_entrant(name: str) -> str:
    """Fail before an experiment starts, rather than minutes into it."""
    if name.lower() == VOWPAL:
        import_extra("vowpalwabbit", "peers")
        return VOWPAL
    name = check_director_name(name)
    if ":" in name:
        policy_class(name)
    return name


def one_thread() -> None:
    """A director's sums are small, and come out the same only on a fixed number of threads."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


def turns(
    director: Director, player: Player, games: int, seed: Seed, learn: bool
) -> Iterator[Turn]:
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
        yield Turn(visit, choice, game_seed, liked)


def likes_by_game(director: Director, players: Sequence[Player], games: int, seed: Seed) -> Floats:
    """(players, games) under a frozen director."""
    return np.array(
        [
            [turn.liked for turn in turns(director, player, games, [*seed, number], learn=False)]
            for number, player in enumerate(players)
        ],
        np.float64,
    )


def like_rates(player: Player, space: Space, games: int, seed: Seed, practice: int = 0) -> Floats:
    persona = player.after(practice)
    finals = persona.play_many(space, draw_seeds(seed, len(space), games))
    rates: Floats = verdicts(persona, finals).mean(1)
    return rates


def race(
    players: Sequence[Player], space: Space, games: int, budget: int, seed: Seed
) -> Difficulty:
    """The difficulty that these players like best over a visit of `games`, by elimination.

    Each heat costs about `budget` games and keeps the best quarter. Its scores are inflated by
    the selection, so measure the winner on other seeds.
    """
    rng = np.random.default_rng([*seed, 3])
    runners: list[int] = rng.permutation(len(space)).tolist()
    scores = np.zeros(len(space))
    while len(runners) > 1:
        field = [space[index] for index in runners]
        laps = max(budget // len(field), 1)
        judges = min(laps, max(len(players), games))
        for number in np.resize(rng.permutation(len(players)), judges).tolist():
            lap_seed, practice = [int(rng.integers(2**62))], int(rng.integers(games))
            each = laps // judges
            scores[runners] += each * like_rates(players[number], field, each, lap_seed, practice)
        runners = sorted(runners, key=lambda index: -scores[index])[: (len(runners) + 3) // 4]
    return space[runners[0]]


def spread(
    task: Callable[..., Outcome], arguments: Sequence[Sequence[Any]], doing: str, jobs: int
) -> list[Outcome]:
    """`task(*each)` for each of `arguments`, in order, on `jobs` cores."""
    workers = joblib.Parallel(count_jobs(jobs), return_as="generator")
    done = workers(joblib.delayed(task)(*each) for each in arguments)
    return list(track(done, doing, len(arguments)))
