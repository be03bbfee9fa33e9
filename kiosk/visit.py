"""One person's visit, from the notice to the goodbye.

Each method is a generator that yields the screens to show, and goes on when a screen is finished.
"""

import contextlib
import functools
import logging
import time
from collections.abc import Generator
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import TypeVar

from invaders.dda import WARM_UP, Visit
from invaders.dda.levels import level_of
from invaders.game import Game
from invaders.game.chance import SEEDS
from invaders.kiosk import questions
from invaders.kiosk.best_scores import Entry
from invaders.kiosk.cabinet import Cabinet
from invaders.kiosk.controls import Touch
from invaders.kiosk.ending import GameOver
from invaders.kiosk.level_card import LevelCard
from invaders.kiosk.playing import Cheer, Playing, WarmUp
from invaders.kiosk.questions import QuestionScreen
from invaders.kiosk.remote import Decision
from invaders.kiosk.screens import SECOND, GetReady, Goodbye, Hold, Screen, Stage, StillThere
from invaders.kiosk.visit_log import VisitLog
from invaders.logs.questions import SKILL, Question
from invaders.logs.records import ABANDONED, WARM_UP_NUMBER, GameRecord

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
        self._stored = VisitLog(cabinet)
        self.director = cabinet.directors[0]
        self.history = Visit()
        self._timeout = self.study.timeouts.question
        self.quiet = 0  # ticks since the last sign of a person
        self._best: int | None = None  # points

    def is_gone(self, screen: Screen, touch: Touch) -> bool:
        """Call at each tick. A visit ends once nobody has touched anything for the idle time."""
        playing = isinstance(screen, Playing) and (touch.present or screen.autoplay)
        excused = touch.fresh or playing or isinstance(screen, GetReady | LevelCard)
        self.quiet = 0 if excused else self.quiet + 1
        return self.quiet >= self.study.timeouts.idle * SECOND

    def screens(self) -> Screens[None]:
        with contextlib.suppress(Left):
            if (yield from self._consents()):
                self._stored.record, self.director = self.cabinet.admit()
                self.director.learn()  # anything abandoned or forgotten since its last game
            yield from self._arrive()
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

    def _arrive(self) -> Screens[None]:
        """The warm-up, and the questions before the first game."""
        present = (yield from self._warm_up()) if self.study.warm_up else True
        for question in self.study.questions.asked("start") if self._stored.record else ():
            answer = yield from self._ask(screen := self._screen_for(question))
            present = screen.touched
            if question is SKILL and answer:
                self.history = replace(self.history, skill=int(answer))
        if not present:  # a game for nobody would count against its arm
            yield StillThere(self.stage)

    def _warm_up(self) -> Screens[bool]:
        """Returns whether somebody played it. It does not wait for the director to load."""
        game, record = self._new_game(WARM_UP_NUMBER, Decision(WARM_UP, "fixed"), None)
        screen = WarmUp(self.stage, game, functools.partial(self._stored.save_progress, record))
        record = yield from self._run(screen, record)
        if not screen.was_played:
            self._stored.finish(record, screen, ABANDONED)
            return False
        self.history = Visit(warm_up=record.metrics)
        yield Cheer(screen)
        return True

    def _play(self) -> Screens[str | None]:
        """One game and its questions. Returns the answer to whether to play again."""
        decision, games = (yield from self._await(self._choice)), self.history.games
        level, shown = level_of(decision.difficulty), self.study.show.level
        if shown:
            yield LevelCard(
                self.stage, decision.difficulty, games[-1].difficulty if games else None
            )
        game, record = self._new_game(len(games) + 1, decision, level)
        save = functools.partial(self._stored.save_progress, record)
        playing = Playing(self.stage, game, save, level if shown else None)
        record = yield from self._run(playing, record)
        return (yield from self._after_game(record, playing, level))

    def _new_game(
        self, number: int, decision: Decision, level: int | None
    ) -> tuple[Game, GameRecord]:
        game = Game(decision.difficulty, self.cabinet.rng.randrange(SEEDS))
        return game, GameRecord(
            self._stored.record.id if self._stored.record else "",
            number,
            game.seed,
            game.difficulty,
            game.metrics,
            decision.director,
            decision.model,
            decision.probability,
            *decision.expected,
            level,
        )

    def _run(self, playing: Playing, record: GameRecord) -> Screens[GameRecord]:
        """Show a game or a warm-up, and store it however it ends."""
        self._stored.save_progress(record, playing)
        try:
            yield from self._show(playing)
        except Left:
            record = self._stored.finish(record, playing, ABANDONED)
            if record.number != WARM_UP_NUMBER:
                self._stored.settle(record, abandoned=True)
            raise
        except GeneratorExit:  # the machine is stopping, so the game stays `interrupted`
            self._stored.finish(record, playing)
            raise
        return self._stored.finish(record, playing)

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

    def _after_game(self, record: GameRecord, playing: Playing, level: int) -> Screens[str | None]:
        entry = Entry(record.id, record.visit, record.started_at, record.metrics.score, level)
        over = GameOver(self.stage, playing.scene, level, self._best)
        asked = self.study.questions.asked("after_game") if self._stored.record else []
        again = questions.Again(self.stage, self._timeout, self.cabinet.best, record.id)
        if not self.cabinet.unattended:  # a study measures this choice, so it must not nudge
            again.selected = len(again.options) - 1
        first, *later = *map(self._screen_for, asked), again
        # An untouched ship dies sooner or later, and that ending says nothing about the game.
        untouched = playing.quiet >= min(GONE_TICKS, record.metrics.game_ticks)
        if not untouched:
            self._enter(entry)
        gone = False
        try:
            yield from self._show(over)
            yield from self._until_written(over)
            yield from self._show(first)
        except Left:
            gone = True
        abandoned = untouched and not (over.touched or first.touched)
        if untouched and not abandoned:
            self._enter(entry)
        rating = first.answer if first.question and first.question.rating else None
        played = self.study.played(record.difficulty, record.metrics, rating)
        self._stored.settle(replace(record, reward=played.reward), abandoned, first)
        if gone or abandoned:
            raise Left
        self.history = self.history.then(played)
        yield from self._confirm(first)
        self.director.learn()
        self._choice = self.director.choose(self.history)
        for screen in later:
            yield from self._ask(screen)
        return again.answer

    def _enter(self, entry: Entry) -> None:
        self._best = max(self._best or 0, entry.points)
        if self.cabinet.best:
            self.cabinet.best.add(entry)

    def _screen_for(self, question: Question) -> QuestionScreen:
        return questions.screen_for(self.stage, question, self._timeout, self.cabinet.characters)

    def _ask(self, screen: QuestionScreen) -> Screens[str | None]:
        yield from self._show(screen)
        self._stored.save_answer(screen, after_game=len(self.history.games))
        yield from self._confirm(screen)
        return screen.answer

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
        self._stored.save_screen(screen.name)
        if visit := self._stored.record:
            log.info("visit %s, after %d games: %s", visit.id, len(self.history.games), screen.name)
        yield screen
