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
from invaders.kiosk.questions import QuestionScreen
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
from invaders.logs.questions import SKILL, Question
from invaders.logs.recorder import Write
from invaders.logs.records import ABANDONED, Answer, GameRecord, VisitRecord
from invaders.logs.store import Store

Outcome = TypeVar("Outcome")
Screens = Generator[Screen, None, Outcome]

DIRECTOR_SECONDS = 0.9  # that a player waits for a choice
WRITE_SECONDS = 0.5  # that a player waits for the disk
POLL_SECONDS = 0.002  # that a frame can spare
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
        screen = None
        for question in self.study.questions.asked("start"):
            answer = yield from self._ask(screen := self._screen_for(question))
            if question is SKILL and answer:
                self.history = Visit(skill=int(answer))
        if screen and not screen.touched:  # a game for nobody would count against its arm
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
            wait([choice], timeout=POLL_SECONDS)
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
        asked = self.study.questions.asked("after_game") if self.record else []
        again = questions.again(self.stage, self._timeout)
        first, *later = *map(self._screen_for, asked), again
        gone = False
        try:
            yield from self._show(over)
            yield from self._until_written(over)
            yield from self._show(first)
        except Left:
            gone = True
        # An untouched ship dies sooner or later, and that ending says nothing about the game.
        untouched = playing.quiet >= min(GONE_TICKS, record.metrics.game_ticks)
        abandoned = untouched and not (over.touched or first.touched)
        if first.answer and first.question and first.question.rating:
            record = replace(record, reward=getattr(self.study.rewards, first.answer))
        self._settle(record, abandoned, first)
        if gone or abandoned:
            raise Left
        self.history = self.history.then(Played(record.difficulty, record.metrics, record.reward))
        yield from self._confirm(first)
        self.director.learn()
        self._choice = self.director.choose(self.history)
        for screen in later:
            yield from self._ask(screen)
        return again.answer

    def _screen_for(self, question: Question) -> QuestionScreen:
        return questions.screen_for(self.stage, question, self._timeout, self.cabinet.characters)

    def _ask(self, screen: QuestionScreen) -> Screens[str | None]:
        yield from self._show(screen)
        if answer := self._answer(screen, after_game=len(self.history.games)):
            self._write(answer, lambda store: store.save_answer(answer))
        yield from self._confirm(screen)
        return screen.answer

    def _answer(self, screen: QuestionScreen, after_game: int) -> Answer | None:
        if not (self.record and screen.question and screen.answer):
            return None
        how = screen.ms, screen.first, screen.moves, screen.character
        return Answer(self.record.id, screen.question.stored_as, after_game, screen.answer, *how)

    def _settle(
        self, game: GameRecord, abandoned: bool, screen: QuestionScreen | None = None
    ) -> None:
        if abandoned:
            game = replace(game, end=ABANDONED, reward=self.study.rewards.abandoned)
        answer, chunks = screen and self._answer(screen, game.number), self._chunks

        def write(store: Store) -> None:
            store.save_game(game, chunks)
            store.settle(game.id)
            if answer:
                store.save_answer(answer)

        self._write(game.id, write)

    def _confirm(self, screen: QuestionScreen) -> Screens[None]:
        if screen.answer:
            yield Hold(screen, wait=CONFIRM_TICKS)
        yield from self._until_written(screen)

    def _until_written(self, behind: Screen) -> Screens[None]:
        """What the player sees the kiosk move on from is on disk, unless the disk is failing."""
        recorder, deadline = self.cabinet.recorder, time.monotonic() + WRITE_SECONDS
        yield Hold(
            behind,
            lambda: (
                bool(recorder.wait(POLL_SECONDS) or recorder.trouble) or time.monotonic() > deadline
            ),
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
