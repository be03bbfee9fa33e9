"""A bot at the controls. It goes through the real screens by posting key events."""

import math
from collections.abc import Iterator

import numpy as np
import pygame

from invaders.game import Difficulty, Input
from invaders.kiosk.playing import Playing, WarmUp
from invaders.kiosk.questions import QuestionScreen
from invaders.kiosk.screens import SECOND, Screen, StillThere, Title
from invaders.logs.questions import SKILL
from invaders.personas.own import Visitors
from invaders.personas.reactions import Reaction
from invaders.study.questions import simulated_answer, simulated_skill

FAST_STRETCH = 20 * SECOND  # ticks that a fast rehearsal plays at a time
_KEYS = {Input.LEFT: pygame.K_LEFT, Input.RIGHT: pygame.K_RIGHT, Input.FIRE: pygame.K_SPACE}


class Rehearsal:
    def __init__(self, visitors: Visitors, games: int | None, fast: bool, seed: int | None) -> None:
        self.visitors, self.fast = visitors, fast
        self.played = 0
        self._games = games
        self._rng = np.random.default_rng(seed)
        self._screen: Screen | None = None
        self._moves: Iterator[int] = iter(())
        self._held = 0

    @property
    def finished(self) -> bool:
        return self._games is not None and self.played >= self._games

    def act(self, screen: Screen) -> None:
        """Call before each tick."""
        if screen is not self._screen:
            self._screen, self._moves = screen, self._plan(screen)
        keys = next(self._moves, 0)
        for meaning, key in _KEYS.items():
            if (keys ^ self._held) & meaning.value:
                kind = pygame.KEYDOWN if keys & meaning.value else pygame.KEYUP
                pygame.event.post(pygame.Event(kind, key=key))
        self._held = keys

    def _plan(self, screen: Screen) -> Iterator[int]:
        if isinstance(screen, Playing):
            yield from self._play(screen)
            return
        if self.fast:
            screen.age += screen.wait
        if isinstance(screen, Title):
            self._player = self.visitors.draw(self._rng)
            self._games_had: list[Difficulty] = []
            yield from self._pause(screen, SECOND)
            yield Input.FIRE
        elif isinstance(screen, StillThere):
            yield from (0, Input.FIRE)
        elif isinstance(screen, QuestionScreen):
            yield from self._answer(screen)

    def _play(self, screen: Playing) -> Iterator[int]:
        game = screen.game
        self._game, self._persona = game, self._player.after(len(self._games_had))
        self._reaction: Reaction | None = None
        if not isinstance(screen, WarmUp):
            self.played += 1
            self._games_had.append(game.difficulty)
        if self.fast:
            screen.autoplay = self._persona.play_logged(game, FAST_STRETCH)
            return
        pilot = self._persona.pilot(game.seed)
        while True:
            yield pilot(game)

    def _answer(self, screen: QuestionScreen) -> Iterator[int]:
        opinion = self._opinion(screen)
        if opinion is None:
            yield from self._pause(screen, math.ceil(screen.timeout))
            return
        wanted = [option.value for option in screen.options].index(opinion)
        yield from self._pause(screen, int(self._rng.integers(SECOND // 2, SECOND)))
        while screen.selected != wanted:
            yield Input.LEFT if wanted == 0 else Input.RIGHT
            yield from self._pause(screen, SECOND // 6)
        yield Input.FIRE

    def _pause(self, screen: Screen, ticks: int) -> Iterator[int]:
        if self.fast:
            screen.age += ticks - 1
        yield from [0] * (1 if self.fast else ticks)

    def _opinion(self, screen: QuestionScreen) -> str | None:
        """None lets the question time out."""
        if screen.name == "notice":
            return "agree"
        if not (question := screen.question):
            return "again" if self._react().stays and not self.finished else "leave"
        if question is SKILL:
            return simulated_skill(self._player, self._rng)
        if not question.rating:
            return simulated_answer(question, None, self._rng)
        return simulated_answer(question, self._react(), self._rng)

    def _react(self) -> Reaction:
        """To the game just played: one reaction for all the questions after it."""
        *earlier, last = self._games_had
        self._reaction = self._reaction or self._player.react(
            last, self._game.metrics, earlier, self._rng
        )
        return self._reaction
