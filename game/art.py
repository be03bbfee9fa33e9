"""Sprites, colours and lettering."""

import functools
import textwrap
import tomllib

import pygame

from invaders.assets import ASSETS

PIXEL = 3
_ART = tomllib.loads((ASSETS / "sprites.toml").read_text("utf-8"))
PALETTE = {letter: pygame.Color(colour) for letter, colour in _ART["palette"].items()}
NIGHT, WHITE, GREY, NAVY, CYAN, GREEN, YELLOW, ORANGE, RED = (PALETTE[c] for c in "kwsncgyor")
LINE_PITCH = 1.5


@functools.cache
def sprite(name: str, frame: int = 0, scale: int = PIXEL) -> pygame.Surface:
    halves = [line.split()[frame] for line in _ART["sprites"][name].splitlines()]
    rows = [half + half[-2::-1] for half in halves]
    image = pygame.Surface((len(rows[0]), len(rows)), pygame.SRCALPHA)
    for y, row in enumerate(rows):
        for x, letter in enumerate(row):
            if letter != ".":
                image.set_at((x, y), PALETTE[letter])
    return pygame.transform.scale_by(image, scale)


def wrap(text: str, size: int, width: int) -> list[str]:
    """Every letter of the font is `size` px square."""
    return [line for part in text.splitlines() for line in textwrap.wrap(part, width // size)]


def write(
    canvas: pygame.Surface,
    text: str,
    at: tuple[float, float],
    size: int = 16,
    colour: pygame.Color = WHITE,
    anchor: str = "center",
    width: int = 760,
) -> None:
    """Draw text, wrapped to `width`. The lines are centred on `at` vertically."""
    lines = wrap(text, size, width)
    for number, line in enumerate(lines):
        image = _line(line, size, tuple(colour))
        y = at[1] + (number - (len(lines) - 1) / 2) * size * LINE_PITCH
        canvas.blit(image, image.get_rect(**{anchor: (at[0], y)}))


@functools.lru_cache(maxsize=512)
def _line(text: str, size: int, colour: tuple[int, ...]) -> pygame.Surface:
    pygame.font.init()
    font = pygame.font.Font(ASSETS / "font" / "PressStart2P.ttf", size)
    return font.render(text, False, colour)
