"""The line at the top of the screen: score, level, round, clock and lives."""

import math
from collections.abc import Mapping

import pygame

from invaders.game import art, pictures
from invaders.game import field as f
from invaders.game.game import Game

URGENT = 10 * f.TICKS_PER_SECOND  # with this much time left, the clock ticks aloud
_LINE = 20
_MOST_HEARTS = 7


def ticks_left(game: Game) -> int:
    return game.difficulty.time_limit - game.metrics.game_ticks


def draw_hud(
    canvas: pygame.Surface, game: Game, words: Mapping[str, str], level: int | None
) -> None:
    m, rounds = game.metrics, game.difficulty.rounds_to_win
    _draw_score(canvas, game, words)
    if level is not None:
        art.put(canvas, pictures.level_sign(level), (236, _LINE - 3))
        art.write(canvas, str(level), (272, _LINE), colour=art.YELLOW, anchor="midleft")
    of_rounds = f"/{rounds}" if rounds else ""
    art.write(canvas, f"{words['round']} {m.round_reached}{of_rounds}", (f.WIDTH / 2, _LINE))
    if game.difficulty.time_limit:
        _draw_clock(canvas, ticks_left(game), game.difficulty.time_limit)
    _draw_lives(canvas, m.lives_left)
    if game.state.pause and not game.over:
        next_round = f"{words['round']} {m.round_reached + 1}"
        art.write(canvas, next_round, (f.WIDTH / 2, 260), 40, art.YELLOW)


def draw_warm_up_hud(
    canvas: pygame.Surface, game: Game, words: Mapping[str, str], tick: int
) -> None:
    """Nothing can be lost, so time is a journey to a flag."""
    _draw_score(canvas, game, words)
    if limit := game.difficulty.time_limit:
        track = pygame.Rect(250, _LINE - 4, 300, 6)
        done = track.move_to(width=track.width * game.metrics.game_ticks // limit)
        canvas.fill(art.NAVY, track)
        canvas.fill(art.GREEN, done)
        art.put(canvas, art.sprite("flag", tick // 15 % 2), (track.right + 30, _LINE))
        art.put(canvas, pygame.transform.rotate(art.sprite("ship", 0, 2), -90), done.midright)


def _draw_score(canvas: pygame.Surface, game: Game, words: Mapping[str, str]) -> None:
    art.write(canvas, f"{words['score']} {game.metrics.score}", (12, _LINE), anchor="midleft")


def _draw_clock(canvas: pygame.Surface, left: int, limit: int) -> None:
    urgent = left <= URGENT
    beat = urgent and -left % f.TICKS_PER_SECOND < 15  # the start of each second
    colour = art.WHITE if beat else art.ORANGE if urgent else art.CYAN
    canvas.fill(colour, (0, 0, math.ceil(f.WIDTH * left / limit), 3))
    art.put(
        canvas,
        pictures.clock(math.ceil(60 * left / limit), urgent, 3 if beat else 2),
        (516, 32 if beat else 24),
    )
    seconds = str(math.ceil(left / f.TICKS_PER_SECOND))
    art.write(canvas, seconds, (544, _LINE + 2 * urgent), 24 if urgent else 16, colour, "midleft")
    if beat and left:  # the eyes are on the ship, not on the clock
        pygame.draw.rect(canvas, art.ORANGE, (0, 0, f.WIDTH, f.HEIGHT), 4)


def _draw_lives(canvas: pygame.Surface, lives: int) -> None:
    if lives > _MOST_HEARTS:
        art.write(canvas, f"{lives}x", (f.WIDTH - 36, _LINE), anchor="midright")
    for life in range(lives if lives <= _MOST_HEARTS else 1):
        art.put(canvas, art.sprite("life", 0, 2), (f.WIDTH - 22 - 26 * life, _LINE - 1))
