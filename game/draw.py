"""Draw a game. This reads the state and never changes it; its randomness is its own."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pygame

from invaders.game import art
from invaders.game import field as f
from invaders.game.game import Game
from invaders.game.state import GONE

ALIENS = ("sprout", "watcher", "moth", "ember")  # from the bottom up
ALIEN_COLOURS = tuple(art.PALETTE[letter] for letter in "gcpo")
COVER_COLOURS = tuple(map(pygame.Color, ("#7de8d8", "#4cc4bc", "#339ca4", "#27758c")))
SHAKE_TICKS = 14

_sky = random.Random(1)
_STARS = [(_sky.randrange(f.WIDTH), _sky.randrange(f.HEIGHT), 1 + n % 3) for n in range(90)]
_STAR_COLOURS = (art.NAVY, art.NAVY, art.GREY)


def draw_sky(canvas: pygame.Surface, tick: int) -> None:
    canvas.fill(art.NIGHT)
    for x, y, depth in _STARS:
        size = min(depth, 2) + 1
        canvas.fill(_STAR_COLOURS[depth - 1], (x, (y + tick * depth // 8) % f.HEIGHT, size, size))


@dataclass
class _Spark:
    place: pygame.Vector2
    speed: pygame.Vector2
    life: int
    colour: pygame.Color
    label: str = ""  # points that float up, in place of a spark


class Scene:
    """A game's picture. Call `watch` after each tick: it sets off the effects of what changed."""

    def __init__(self, game: Game, words: Mapping[str, str]) -> None:
        self.game, self.words = game, words
        self._before: Any = game.states.copy()[0]
        self._metrics = game.metrics
        self._sparks: list[_Spark] = []
        self._shake = 0
        self._ticks = game.metrics.game_ticks
        self._random = random.Random(game.seed)

    def watch(self) -> list[str]:
        """Returns the names of the sounds that the tick made."""
        was, now = self._before, self.game.states.copy()[0]
        had, has = self._metrics, self.game.metrics
        self._before, self._metrics = now, has
        self._ticks += 1
        self._shake = max(self._shake - 1, 0)
        for spark in self._sparks:
            spark.place += spark.speed
            spark.speed *= 0.93
            spark.life -= 1
        self._sparks = [spark for spark in self._sparks if spark.life]

        def rose(metric: str) -> bool:
            return bool(getattr(has, metric) > getattr(had, metric))

        for column in (was.cover & ~now.cover).nonzero()[0]:
            row = int(was.cover[column] & ~now.cover[column]).bit_length() - 1
            self._burst((column + 0.5) * f.CELL, f.COVER_Y + row * f.CELL, COVER_COLOURS[row], 4, 2)
        for column, row in _living(was.aliens & ~now.aliens):
            centre = _alien_rect(now, column, row).center
            self._burst(*centre, ALIEN_COLOURS[self._kind(row)], 14, 4)
        if rose("enemy_bullets_killed"):
            self._burst(max(was.shot_x), was.shot_y, art.YELLOW, 6, 3)
        if rose("n_mysteries_killed"):
            place = pygame.Vector2(min(max(now.mystery_x + 30, 40), f.WIDTH - 40), f.MYSTERY_Y + 20)
            self._burst(place.x, place.y, art.YELLOW, 30, 6)
            points = f"+{has.score - had.score}"
            self._sparks.append(_Spark(place, pygame.Vector2(0, 0.5), 70, art.YELLOW, points))
        if rose("lives_lost") or rose("dead_by_invasion"):
            self._shake = SHAKE_TICKS
            for colour in (art.WHITE, art.ORANGE, art.RED):
                self._burst(now.ship_x + f.SHIP_WIDTH / 2, f.SHIP_Y + 24, colour, 18, 7)
        dual = self.game.difficulty.dual_bullets_after
        heard = {
            f"march{now.marches % 3}": now.marches > was.marches,
            "shot": rose("shots_fired"),
            "kill": rose("enemies_killed"),
            "parry": rose("enemy_bullets_killed"),
            "mystery": now.mystery_direction and self._ticks % 30 == 0,
            "bonus": rose("n_mysteries_killed") or had.score < dual <= has.score,
            "hit": rose("lives_lost") or rose("dead_by_invasion"),
            "cleared": now.pause > was.pause,
        }
        return [sound for sound, made in heard.items() if made]

    def draw(self, canvas: pygame.Surface, hud: bool = True) -> None:
        s, m, flicker = self.game.state, self.game.metrics, self._ticks // 12 % 2
        draw_sky(canvas, self._ticks)
        canvas.fill(art.NAVY, (0, f.HEIGHT - 6, f.WIDTH, 6))
        for column, row in _living(s.cover):
            cell = pygame.Rect(column * f.CELL, f.COVER_Y + row * f.CELL, f.CELL - 1, f.CELL - 1)
            canvas.fill(COVER_COLOURS[row], cell)
        for column, row in _living(s.aliens):
            image = art.sprite(ALIENS[self._kind(row)], int(s.marches + column) % 2)
            canvas.blit(image, image.get_rect(center=_alien_rect(s, column, row).center))
        if s.mystery_direction:
            canvas.blit(art.sprite("manta", flicker), (s.mystery_x, f.MYSTERY_Y))
        if not s.over:
            self._draw_shots(canvas)
        if m.lives_left and not m.dead_by_invasion:
            # A lost ship's successor rises into place, so that the player sees where it will be.
            canvas.blit(art.sprite("ship", flicker), (s.ship_x, f.SHIP_Y + 2 * s.respawn))
        for spark in self._sparks:
            if spark.label:
                art.write(canvas, spark.label, (spark.place.x, spark.place.y), 16, spark.colour)
            else:
                size = 2 + spark.life // 7
                canvas.fill(
                    spark.colour, pygame.Rect(spark.place, (size, size)).clip(canvas.get_rect())
                )
        if self._shake:
            canvas.scroll(round(math.sin(self._shake * 1.3) * self._shake / 3), 0)
        if hud:
            self._draw_hud(canvas)

    def _draw_shots(self, canvas: pygame.Surface) -> None:
        s = self.game.state
        for x, y in zip(s.bomb_x[: s.bombs].tolist(), s.bomb_y.tolist(), strict=False):
            canvas.fill(art.RED, (x, y, f.SHOT_WIDTH, f.SHOT_HEIGHT))
            canvas.fill(art.RED, (x - 2, y + 7, f.SHOT_WIDTH + 4, 6))
            canvas.fill(art.YELLOW, (x, y + 8, f.SHOT_WIDTH, 4))
        for x in s.shot_x.tolist():
            if GONE not in (x, s.shot_y):
                canvas.fill(art.CYAN, (x + 1, s.shot_y, f.SHOT_WIDTH - 2, 2 * f.SHOT_HEIGHT))
                canvas.fill(art.WHITE, (x, s.shot_y, f.SHOT_WIDTH, f.SHOT_HEIGHT))

    def _draw_hud(self, canvas: pygame.Surface) -> None:
        m, words, rounds = self.game.metrics, self.words, self.game.difficulty.rounds_to_win
        art.write(canvas, f"{words['score']} {m.score}", (12, 18), anchor="midleft")
        of_rounds = f"/{rounds}" if rounds else ""
        art.write(canvas, f"{words['round']} {m.round_reached}{of_rounds}", (f.WIDTH / 2, 18))
        if m.lives_left > 8:
            art.write(canvas, f"{m.lives_left}x", (f.WIDTH - 36, 18), anchor="midright")
        for life in range(m.lives_left if m.lives_left <= 8 else 1):
            canvas.blit(art.sprite("ship", 0, 1), (f.WIDTH - 30 - 24 * life, 10))
        if self.game.state.pause:
            next_round = f"{words['round']} {m.round_reached + 1}"
            art.write(canvas, next_round, (f.WIDTH / 2, 260), 40, art.YELLOW)

    def _kind(self, row: int) -> int:
        rows = self.game.difficulty.nr_enemies_rows
        return (rows - 1 - row) * min(rows, len(ALIENS)) // rows

    def _burst(self, x: float, y: float, colour: pygame.Color, sparks: int, force: float) -> None:
        for _ in range(sparks):
            speed = pygame.Vector2(self._random.uniform(0.3, 1) * force, 0)
            speed.rotate_ip(self._random.uniform(0, 360))
            life = self._random.randint(14, 30)
            self._sparks.append(_Spark(pygame.Vector2(float(x), float(y)), speed, life, colour))


def _living(columns: Any) -> list[tuple[int, int]]:
    """The (column, row) of each set bit."""
    return [
        (column, row)
        for column, bits in enumerate(columns.tolist())
        for row in range(bits.bit_length())
        if bits >> row & 1
    ]


def _alien_rect(s: Any, column: int, row: int) -> pygame.Rect:
    x, y = s.wave_x + column * f.COLUMN_PITCH, s.wave_y + row * f.ROW_PITCH
    return pygame.Rect(int(x), int(y), f.ALIEN_WIDTH, f.ALIEN_HEIGHT)
