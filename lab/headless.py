"""`bots`: headless games into a store."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np

from invaders.dda import Director, Visit
from invaders.game import BadInput, Game
from invaders.lab.parallel import use_one_thread
from invaders.lab.visits import play_visit
from invaders.logs.chunks import Chunk, pack
from invaders.logs.progress import track
from invaders.logs.questions import SKILL
from invaders.logs.records import Answer, GameRecord, VisitRecord
from invaders.logs.store import Store
from invaders.personas import Persona
from invaders.personas.own import Visitors
from invaders.personas.simulation import count_jobs
from invaders.study.file import Arm
from invaders.study.learning import LearnerKey

_BATCH = 250  # games in a transaction


class Summary(NamedTuple):
    games: int
    liked: float
    mean_score: float
    ticks: int


class _Planned(NamedTuple):
    visit: VisitRecord
    record: GameRecord
    persona: Persona
    liked: bool
    skill: int | None


def store_games(
    path: Path, visitors: Visitors, arm: Arm, games: int, visit_games: int, seed: int, jobs: int
) -> Summary:
    """The director learns during the run and is then dropped, so a seed repeats a run."""
    director, workers = arm.build(seed), count_jobs(jobs)
    use_one_thread()
    key = LearnerKey(None, None, visitors.name, arm)
    planned = itertools.islice(_plan(director, visitors, key.id, visit_games, seed), games)
    batches = iter(lambda: list(itertools.islice(planned, _BATCH)), [])
    first = next(batches)  # so that a director that fails at once leaves no store behind
    totals = np.zeros(3, np.int64)
    with Store(path) as store, joblib.Parallel(workers, prefer="threads") as parallel:
        for batch in track(itertools.chain([first], batches), "Playing", -(-games // _BATCH)):
            shares = [batch[start::workers] for start in range(workers)]
            logged = parallel(joblib.delayed(_log_games)(share) for share in shares)
            with store.transaction():
                store.save_learner(key.id, key.to_json())
                for number, game in enumerate(batch):
                    if game.record.number == 1:
                        _save_arrival(store, game)
                    store.save_game(game.record, logged[number % workers][number // workers])
                    totals += game.liked, game.record.metrics.score, game.record.metrics.game_ticks
    liked, score, ticks = totals.tolist()
    return Summary(games, liked / games, score / games, ticks)


def _save_arrival(store: Store, game: _Planned) -> None:
    store.save_visit(game.visit)
    if game.skill is not None:
        store.save_answer(Answer(game.visit.id, SKILL.stored_as, 0, str(game.skill)))


def _plan(
    director: Director, visitors: Visitors, learner: str, visit_games: int, seed: int
) -> Iterator[_Planned]:
    """Games in the order that the director needs them. Their ticks are logged afterwards."""
    for number in itertools.count():
        player = visitors.draw(np.random.default_rng([seed, number]))
        visit, model = VisitRecord(visitors.name, learner=learner), director.model
        for turn in play_visit(
            director, player, visit_games, [seed, number], True, Visit(skill=player.skill)
        ):
            game, place = turn.visit.games[-1], len(turn.visit.games)
            record = GameRecord(
                visit.id,
                place,
                turn.seed,
                game.difficulty,
                game.metrics,
                director.name,
                model,
                turn.choice.probability,
                game.reward,
                str(game.metrics.end),
            )
            model = director.model
            yield _Planned(
                visit, record, player.after(place - 1), turn.reaction.liked, player.skill
            )


def _log_games(planned: list[_Planned]) -> list[list[Chunk]]:
    return [_log_game(game.persona, game.record) for game in planned]


def _log_game(persona: Persona, record: GameRecord) -> list[Chunk]:
    game, chunks = Game(record.difficulty, record.seed), []
    for trace in persona.play_logged(game):
        chunks += pack(trace, game.metrics.game_ticks - len(trace.inputs))
    if game.metrics != record.metrics:
        raise BadInput(f"{persona.name} plays one seed in two ways; draw its chances from the seed")
    return chunks
