"""The screen on which a game is played and logged."""

from collections.abc import Callable, Iterator

import numpy as np
import pygame

from invaders.game import Game, Trace
from invaders.game.draw import Scene
from invaders.kiosk.controls import Touch
from invaders.kiosk.screens import SECOND, Screen, Stage

SAVE_EVERY = SECOND // 2  # leaves half a second for the write itself


class Playing(Screen):
    name = "game"

    def __init__(self, stage: Stage, game: Game, save: Callable[["Playing"], None]):
        super().__init__(stage)
        self.game, self.scene = game, Scene(game, stage.words)
        self.autoplay: Iterator[Trace] | None = None  # a fast rehearsal's ticks, in place of keys
        self.late_ticks = 0
        self.quiet = 0  # ticks since the last input
        self._save = save
        self._log, self._ticks = Trace.empty(2**13), 0

    @property
    def trace(self) -> Trace:
        """The ticks so far. They never change, so another thread may read them."""
        return self._log.cut(0, self._ticks)

    def tick(self, touch: Touch, late: bool = False) -> bool:
        self.late_ticks += late
        return super().tick(touch)

    def update(self, touch: Touch) -> bool:
        if self.autoplay:
            self._add(next(self.autoplay))
            return self.game.over
        self.quiet = 0 if touch.present else self.quiet + 1
        self._add(self.game.run(np.array([touch.held], np.uint8)))
        for sound in self.scene.watch():
            self.stage.speaker.play(sound)
        return self.game.over

    def _add(self, played: Trace) -> None:
        """Log ticks that were played on `game`."""
        before, self._ticks = self._ticks, self._ticks + len(played.inputs)
        if self._ticks > len(self._log.inputs):
            full, self._log = self._log, Trace.empty(2 * self._ticks)
            self._log.inputs[:before], self._log.metrics[:before] = full.cut(0, before)
        self._log.inputs[before : self._ticks], self._log.metrics[before : self._ticks] = played
        if before // SAVE_EVERY != self._ticks // SAVE_EVERY:
            self._save(self)

    def draw(self, canvas: pygame.Surface) -> None:
        self.scene.draw(canvas)
