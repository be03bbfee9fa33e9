"""One person's visit, from the notice to the goodbye.

Each method is a generator that yields the screens to show, and goes on when a screen is finished.
"""

import contextlib
import logging
import time
from collections.abc import Generator, Hashable
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import TypeVar

from invaders.dda import Played, Visit
from invaders.game import Game
from invaders.game.chance import SEEDS
from invaders.kiosk import questions
from invaders.kiosk.cabinet import Cabinet
from invaders.kiosk.controls import Touch
from invaders.kiosk.playing import Playing
from invaders.kiosk.questions import Question
from invaders.kiosk.remote import Decision
from invaders.kiosk.screens import (
    SECOND,
    GameOver,
    GetReady,
    Goodbye,
    Hold,
    Screen,
    Stage,
    StillThere,
)
from invaders.logs.chunks import pack
from invaders.logs.recorder import Write
from invaders.logs.records import ABANDONED, Answer, GameRecord, VisitRecord
from invaders.logs.store import Store

Outcome = TypeVar("Outcome")
Screens = Generator[Screen, None, Outcome]

DIRECTOR_SECONDS = 0.9  # that a player waits for a choice
WRITE_SECONDS = 0.5  # that a player waits for the disk
GLANCE = 0.002  # seconds that a frame can spare
GONE_TICKS = 5 * SECOND
CONFIRM_TICKS = SECOND // 4

log = logging.getLogger(__name__)


class Left(Exception):
    """The player has gone. Thrown into a visit, it abandons any game in play."""


class Visitor:
    def __init__(self, cabinet: Cabinet, stage: Stage) -> None:
        self.cabinet, self.stage, self.study = cabinet, stage, cabinet.study
        self.record: VisitRecord | None = None  # stays None for someone who just plays
        self.director = cabinet.directors[0]
        self.history = Visit()
        self._timeout = self.study.timeouts.question
        self._quiet = 0

    def is_gone(self, screen: Screen, touch: Touch) -> bool:
        """Call at each tick. A visit ends once nobody has touched anything for the idle time."""
        playing = isinstance(screen, Playing) and (touch.present or screen.autoplay)
        excused = touch.fresh or playing or isinstance(screen, GetReady)
        self._quiet = 0 if excused else self._quiet + 1
        return self._quiet >= self.study.timeouts.idle * SECOND

    def screens(self) -> Screens[None]:
        with contextlib.suppress(Left):
            if (yield from self._consents()):
                self.record, self.director = self.cabinet.admit()
                self.director.learn()  # anything abandoned or forgotten since its last game
                yield from self._ask_before()
            self._choice = self.director.choose(self.history)
            while (answer := (yield from self._play())) == "again":
                pass
            if answer:
                yield from self._show(Goodbye(self.stage))

    def _consents(self) -> Screens[bool]:
        if not self.cabinet.unattended:
            return True
        answer = yield from self._ask(questions.notice(self.stage, self.study.timeouts.idle))
        if answer is None:
            raise Left
        return answer == "agree"

    def _ask_before(self) -> Screens[None]:
        question = None
        if self.study.questions.skill:
            answer = yield from self._ask(question := questions.skill(self.stage, self._timeout))
            self.history = Visit(skill=None if answer is None else int(answer))
        if self.study.questions.mood_before:
            yield from self._ask(question := self._mood_question("mood_before"))
        if question and not question.touched:  # a game for nobody would count against its arm
            yield StillThere(self.stage)

    def _play(self) -> Screens[str | None]:
        """One game and its questions. Returns the answer to whether to play again."""
        decision = yield from self._await(self._choice)
        game = Game(decision.difficulty, self.cabinet.rng.randrange(SEEDS))
        record = GameRecord(
            self.record.id if self.record else "",
            len(self.history.games) + 1,
            game.seed,
            game.difficulty,
            game.metrics,
            *decision[1:],
        )

        def as_played(screen: Playing) -> GameRecord:
            return replace(record, metrics=game.metrics, late_ticks=screen.late_ticks)

        def save(screen: Playing) -> None:
            now, trace = as_played(screen), screen.trace
            self._write(record.id, lambda store: store.save_progress(now, trace))

        playing = Playing(self.stage, game, save)
        save(playing)
        try:
            yield from self._show(playing)
        except Left:
            self._settle(self._finish(as_played(playing), playing), abandoned=True)
            raise
        except GeneratorExit:  # the machine is stopping, so the game stays `interrupted`
            self._finish(as_played(playing), playing)
            raise
        return (yield from self._after_game(self._finish(as_played(playing), playing), playing))

    def _await(self, choice: "Future[Decision | None]") -> Screens[Decision]:
        deadline: float | None = None

        def ready() -> bool:
            nonlocal deadline
            if deadline is None and self.cabinet.loaded:
                deadline = time.monotonic() + DIRECTOR_SECONDS
            wait([choice], timeout=GLANCE)
            return deadline is not None and (choice.done() or time.monotonic() > deadline)

        yield from self._show(GetReady(self.stage, ready))
        if choice.done() and (decision := choice.result()):
            return decision
        choice.cancel()
        log.error(
            "director of %s gave no choice; a safe game is served", self.director.key.arm.name
        )
        return self.director.fallback

    def _finish(self, record: GameRecord, playing: Playing) -> GameRecord:
        ended = replace(record, end=record.metrics.end or record.end)
        self._chunks = chunks = pack(playing.trace)
        self._write(record.id, lambda store: store.save_game(ended, chunks))
        return ended

    def _after_game(self, record: GameRecord, playing: Playing) -> Screens[str | None]:
        best = max((game.metrics.score for game in self.history.games), default=None)
        self.stage.high_score = max(self.stage.high_score, record.metrics.score)
        over = GameOver(self.stage, playing.scene, best)
        again = questions.again(self.stage, self._timeout)
        question = self._rating_question() or again
        gone = False
        try:
            yield from self._show(over)
            yield from self._until_written(over)
            yield from self._show(question)
        except Left:
            gone = True
        # An untouched ship dies sooner or later, and that ending says nothing about the game.
        untouched = playing.quiet >= min(GONE_TICKS, record.metrics.game_ticks)
        abandoned = untouched and not (over.touched or question.touched)
        if question.answer and question is not again:
            record = replace(record, reward=getattr(self.study.rewards, question.answer))
        self._settle(record, abandoned, question)
        if gone or abandoned:
            raise Left
        self.history = self.history.then(Played(record.difficulty, record.metrics, record.reward))
        yield from self._confirm(question)
        self.director.learn()
        self._choice = self.director.choose(self.history)
        return again.answer if question is again else (yield from self._ask(again))

    def _rating_question(self) -> Question | None:
        after = self.study.questions.after if self.record else "none"
        if after == "mood":
            return self._mood_question("mood_after")
        return questions.thumbs(self.stage, self._timeout) if after == "thumbs" else None

    def _mood_question(self, name: str) -> Question:
        who = next(self.cabinet.characters)
        return questions.mood(self.stage, name, who, self.cabinet.faces[who], self._timeout)

    def _ask(self, question: Question) -> Screens[str | None]:
        yield from self._show(question)
        if answer := self._answer(question, after_game=0):
            self._write(answer, lambda store: store.save_answer(answer))
        yield from self._confirm(question)
        return question.answer

    def _answer(self, question: Question, after_game: int) -> Answer | None:
        if not (self.record and question.stored_as and question.answer):
            return None
        how = question.ms, question.first, question.moves, question.character
        return Answer(self.record.id, question.stored_as, after_game, question.answer, *how)

    def _settle(self, game: GameRecord, abandoned: bool, question: Question | None = None) -> None:
        if abandoned:
            game = replace(game, end=ABANDONED, reward=self.study.rewards.abandoned)
        answer, chunks = question and self._answer(question, game.number), self._chunks

        def write(store: Store) -> None:
            store.save_game(game, chunks)
            store.settle(game.id)
            if answer:
                store.save_answer(answer)

        self._write(game.id, write)

    def _confirm(self, question: Question) -> Screens[None]:
        if question.answer:
            yield Hold(question, wait=CONFIRM_TICKS)
        yield from self._until_written(question)

    def _until_written(self, behind: Screen) -> Screens[None]:
        """What the player sees the kiosk move on from is on disk, unless the disk is failing."""
        recorder, deadline = self.cabinet.recorder, time.monotonic() + WRITE_SECONDS
        yield Hold(
            behind,
            lambda: bool(recorder.wait(GLANCE) or recorder.trouble) or time.monotonic() > deadline,
        )

    def _show(self, screen: Screen) -> Screens[None]:
        if self.record:
            self.record = record = replace(self.record, last_screen=screen.name)
            self._write(record.id)
            log.info(
                "visit %s, after %d games: %s", record.id, len(self.history.games), screen.name
            )
        yield screen

    def _write(self, key: Hashable, write: Write = lambda _: None) -> None:
        """Each write brings its visit along, so that it is whole in any store."""
        if not (record := self.record):
            return

        def with_visit(store: Store) -> None:
            self.cabinet.describe(store)
            store.save_visit(self.record or record)  # as it is by now, so never a stale one
            write(store)

        self.cabinet.recorder.put(key, with_visit)
