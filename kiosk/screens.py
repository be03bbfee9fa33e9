"""The screens of a visit that ask nothing. Each counts time in ticks."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import pygame

from invaders.game import Difficulty, Game, Input, art
from invaders.game.draw import Scene
from invaders.game.field import HEIGHT, TICKS_PER_SECOND, WIDTH
from invaders.game.sky import draw_sky
from invaders.game.sound import Speaker
from invaders.kiosk.controls import Touch
from invaders.kiosk.window import TITLE
from invaders.personas import PERSONAS
from invaders.study.language import Words

MIDDLE = WIDTH // 2
SECOND = TICKS_PER_SECOND


@dataclass
class Stage:
    """What every screen shares."""

    words: Words
    speaker: Speaker
    rng: random.Random
    high_score: int = 0
    ticks: int = 0  # since the start, so that the stars drift on from screen to screen


class Screen:
    name = ""  # as stored in `last_screen`
    wait = 0  # ticks in which the screen only makes the player wait; a fast rehearsal skips them

    def __init__(self, stage: Stage) -> None:
        self.stage, self.words = stage, stage.words
        self.age = 0
        self.touched = False

    def tick(self, touch: Touch, late: bool = False) -> bool:
        """Returns whether the screen is finished."""
        self.age += 1
        self.touched |= touch.fresh
        return self.update(touch)

    def update(self, touch: Touch) -> bool:
        return self.age >= self.wait

    def draw(self, canvas: pygame.Surface) -> None:
        draw_sky(canvas, self.stage.ticks)


def dim(canvas: pygame.Surface) -> None:
    canvas.fill((60, 60, 90), special_flags=pygame.BLEND_RGB_MULT)


class Title(Screen):
    """A bot plays behind the title. Its games are not stored."""

    name = "title"
    wait = SECOND // 3

    def __init__(self, stage: Stage, footer: Callable[[], str]) -> None:
        super().__init__(stage)
        self._footer = footer
        self._new_demo()

    def _new_demo(self) -> None:
        demo = Difficulty(nr_enemies_rows=4, enemy_move_interval=30, dual_bullets_after=300)
        self._scene = Scene(Game(demo, random.getrandbits(32)), self.words)
        self._pilot = PERSONAS["advanced"].pilot(self._scene.game.seed)

    def update(self, touch: Touch) -> bool:
        game = self._scene.game
        game.step(self._pilot(game))
        self._scene.watch()
        if game.over:
            self._new_demo()
        return self.age > self.wait and Input.FIRE in touch.pressed

    def draw(self, canvas: pygame.Surface) -> None:
        self._scene.draw(canvas, hud=False)
        band = pygame.Rect(0, 262, WIDTH, 172)
        dim(canvas.subsurface(band))
        for drop, colour in ((8, art.PALETTE["u"]), (4, art.RED), (0, art.YELLOW)):
            art.write(canvas, TITLE.upper(), (MIDDLE, 310 + drop), 64, colour)
        bright = self.age // (SECOND * 2 // 3) % 2
        art.write(
            canvas, self.words["press_fire"], (MIDDLE, 385), 24, art.CYAN if bright else art.WHITE
        )
        art.write(canvas, self._footer(), (MIDDLE, 420), 16, art.GREY)
        if self.stage.high_score:
            art.write(canvas, f"{self.words['high_score']} {self.stage.high_score}", (MIDDLE, 18))


class StillThere(Screen):
    name = "still_there"

    def update(self, touch: Touch) -> bool:
        return touch.fresh

    def draw(self, canvas: pygame.Surface) -> None:
        super().draw(canvas)
        art.write(canvas, self.words["press_fire"], (MIDDLE, HEIGHT / 2), 32, art.CYAN)


class GetReady(Screen):
    """Shows the controls until `ready` says that the game can start."""

    name = "ready"
    wait = SECOND * 3 // 2

    def __init__(self, stage: Stage, ready: Callable[[], bool]) -> None:
        super().__init__(stage)
        self._ready = ready

    def update(self, touch: Touch) -> bool:
        return self._ready() and self.age >= self.wait

    def draw(self, canvas: pygame.Surface) -> None:
        super().draw(canvas)
        art.write(canvas, self.words["get_ready"], (MIDDLE, 170), 48, art.YELLOW)
        ship = art.sprite("ship", self.age // 12 % 2, 6)
        canvas.blit(ship, ship.get_rect(center=(MIDDLE, 310)))
        art.write(canvas, self.words["how_to_move"], (MIDDLE, 430), 24)
        art.write(canvas, self.words["how_to_fire"], (MIDDLE, 480), 24)


class GameOver(Screen):
    """No input ends this, so a held or hammered button cannot run on into the question."""

    name = "game_over"
    wait = 2 * SECOND

    def __init__(self, stage: Stage, scene: Scene, best_before: int | None) -> None:
        super().__init__(stage)
        self._scene, self._best = scene, best_before
        stage.speaker.play("won" if scene.game.metrics.won else "lost")

    def update(self, touch: Touch) -> bool:
        self._scene.watch()
        return super().update(touch)

    def draw(self, canvas: pygame.Surface) -> None:
        self._scene.draw(canvas)
        dim(canvas.subsurface(0, 170, WIDTH, 230))
        metrics, words = self._scene.game.metrics, self.words
        verdict, colour = (words["won"], art.GREEN) if metrics.won else (words["lost"], art.ORANGE)
        art.write(canvas, verdict, (MIDDLE, 230), 48, colour)
        counted = metrics.score * min(self.age, SECOND // 2) // (SECOND // 2)
        art.write(canvas, f"{words['score']} {counted}", (MIDDLE, 305), 32)
        if self._best is not None and metrics.score > self._best:
            art.write(canvas, words["new_best"], (MIDDLE, 360), 24, art.YELLOW)
        elif self._best is not None:
            art.write(canvas, f"{words['your_best']} {self._best}", (MIDDLE, 360), 24, art.GREY)


class Goodbye(Screen):
    name = "goodbye"
    wait = SECOND * 3 // 2

    def draw(self, canvas: pygame.Surface) -> None:
        super().draw(canvas)
        art.write(canvas, self.words["goodbye"], (MIDDLE, HEIGHT / 2 - 70), 24, art.YELLOW)
        for number, alien in enumerate(art.ALIENS):
            image = art.sprite(alien, (self.age // 20 + number) % 2, 6)
            canvas.blit(image, image.get_rect(center=(MIDDLE + 120 * number - 180, 340)))


class Hold(Screen):
    """Keeps another screen's picture up for `wait` ticks, and until something is done."""

    def __init__(
        self, behind: Screen, done: Callable[[], bool] = lambda: True, wait: int = 0
    ) -> None:
        super().__init__(behind.stage)
        self.name, self.wait, self._behind, self._done = behind.name, wait, behind, done

    def update(self, touch: Touch) -> bool:
        self._behind.touched |= touch.fresh
        return self.age >= self.wait and self._done()

    def draw(self, canvas: pygame.Surface) -> None:
        self._behind.draw(canvas)
