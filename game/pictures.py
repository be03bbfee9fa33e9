"""Pictures of the game's parts, for the game itself and for screens that explain it.

Each is shared between its callers: copy one before you draw on it.
"""

import functools

import pygame

from invaders.game import art
from invaders.game import field as f
from invaders.game.difficulty import Difficulty
from invaders.game.formations import in_formation

PICKUP_COLOURS = {"shield": art.CYAN, "rapid": art.YELLOW, "life": art.RED}


def alien_in_row(row: int, rows: int) -> str:
    return art.ALIENS[(rows - 1 - row) * min(rows, len(art.ALIENS)) // rows]


def formation(difficulty: Difficulty, scale: int = 1) -> pygame.Surface:
    """The wave as it starts. A place in the grid is 16 by 14 px, times `scale`."""
    rows, columns = difficulty.nr_enemies_rows, difficulty.nr_enemies_cols
    image = _blank(16 * columns, 14 * rows)
    for row in range(rows):
        for column in range(columns):
            if in_formation(difficulty.formation, column, row, columns, rows):
                alien = art.sprite(alien_in_row(row, rows), column % 2, 1)
                art.put(image, alien, (16 * column + 8, 14 * row + 7))
    return pygame.transform.scale_by(image, scale)


@functools.cache
def diver(
    alien: str = art.ALIENS[0], frame: int = 0, tilt: int = 20, scale: int = art.PIXEL
) -> pygame.Surface:
    """An alien in its swoop, ablaze, `tilt` degrees to the right. Its body is in the middle."""
    image = _blank(15, 27)
    art.put(image, art.sprite("flame", frame, 1), (7, 5))
    art.put(image, art.outlined(art.sprite(alien, frame, 1), art.WHITE, 1), (7, 13))
    return pygame.transform.rotate(pygame.transform.scale_by(image, scale), tilt)


@functools.cache
def alarmed(alien: str, frame: int) -> pygame.Surface:
    """An alien that is about to dive. Its second frame is a flash."""
    image = art.sprite(alien, frame)
    if frame:
        return art.outlined(art.silhouette(image, art.WHITE), art.RED)
    return art.outlined(image, art.WHITE)


@functools.cache
def ghost(alien: str, frame: int) -> pygame.Surface:
    """An alien on its harmless way back."""
    return art.outlined(art.silhouette(art.sprite(alien, frame), art.NAVY), art.GREY, 1)


@functools.cache
def pickup(kind: str, frame: int = 0, scale: int = art.PIXEL) -> pygame.Surface:
    """`shield`, `rapid` or `life`, in a bubble: nothing that harms has one."""
    image = _blank(18, 18)
    pygame.draw.circle(image, art.NIGHT, (9, 9), 9)
    pygame.draw.circle(image, art.WHITE if frame else PICKUP_COLOURS[kind], (9, 9), 9, 1)
    image = pygame.transform.scale_by(image, scale)
    art.put(image, art.sprite(kind, 0, scale), image.get_rect().center)
    return image


@functools.cache
def ship(frame: int, rapid: bool = False) -> pygame.Surface:
    image = art.sprite("ship", frame)
    return art.outlined(image, art.YELLOW) if rapid else image


@functools.cache
def bubble(frame: int) -> pygame.Surface:
    """The shield round the ship."""
    image = _blank(26, 26)
    pygame.draw.circle(image, art.PALETTE["b"], (13, 13), 13, 2)
    pygame.draw.circle(image, art.WHITE if frame else art.CYAN, (13, 13), 13, 1)
    pygame.draw.arc(image, art.WHITE, (4, 4, 18, 18), 1.9, 2.7)
    return pygame.transform.scale_by(image, art.PIXEL)


def clock(left: float = 0.7, urgent: bool = False, scale: int = art.PIXEL) -> pygame.Surface:
    """A stopwatch, with the share `left` of its face still lit."""
    image, centre = _blank(16, 18), pygame.Vector2(8, 10)
    rim, face = (art.RED, art.YELLOW) if urgent else (art.WHITE, art.CYAN)
    image.fill(rim, (6, 0, 4, 1))
    image.fill(rim, (7, 1, 2, 1))
    pygame.draw.circle(image, art.NIGHT, centre, 8)
    hub = centre - (0.5, 0.5)
    arc = [hub + pygame.Vector2(0, -7).rotate(-360 * left * n / 12) for n in range(13)]
    pygame.draw.polygon(image, face, [hub, *arc])
    pygame.draw.circle(image, art.NIGHT, centre, 7, 2)
    pygame.draw.circle(image, rim, centre, 8, 1)
    pygame.draw.line(image, art.WHITE, hub, arc[-1])
    return pygame.transform.scale_by(image, scale)


@functools.cache
def level_sign(level: int, scale: int = 2) -> pygame.Surface:
    """A staircase, lit as far as the level."""
    steps = len(art.SKY_TINTS)
    image = _blank(3 * steps - 1, steps + 1)
    for step in range(steps):
        lit = (art.GREEN, art.YELLOW, art.ORANGE, art.RED)[step * 4 // steps]
        image.fill(lit if step < level else art.NAVY, (3 * step, steps - 1 - step, 2, step + 2))
    return pygame.transform.scale_by(image, scale)


@functools.cache
def cover_cell(row: int) -> pygame.Surface:
    image = pygame.Surface((f.CELL - 1, f.CELL - 1), depth=32)
    image.fill(art.COVER_COLOURS[row])
    return image


def _blank(width: int, height: int) -> pygame.Surface:
    return pygame.Surface((width, height), pygame.SRCALPHA)
