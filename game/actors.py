"""Draw what is on the field, as the state has it."""

import math

import pygame

from invaders.game import art, pictures
from invaders.game import field as f
from invaders.game.arrays import Ints
from invaders.game.effects import Point
from invaders.game.pickups import PICKUPS
from invaders.game.state import DIVING, GONE, RETURNING, WARNING, State

_RAPID_ENDING = 2 * f.TICKS_PER_SECOND
_EXHAUST = pygame.Vector2(0, 18)


def set_bits(columns: Ints) -> list[tuple[int, int]]:
    """The (column, row) of each set bit."""
    return [
        (column, row)
        for column, bits in enumerate(columns.tolist())
        for row in range(bits.bit_length())
        if bits >> row & 1
    ]


def alien_centre(s: State, column: int, row: int) -> Point:
    """Where this alien is, in the wave or out of it."""
    x, y = s.wave_x + column * f.COLUMN_PITCH, s.wave_y + row * f.ROW_PITCH
    for diver in s.diver_phase.nonzero()[0]:
        if (s.diver_column[diver], s.diver_row[diver]) == (column, row):
            x, y = s.diver_x[diver] // f.SUBPIXELS, s.diver_y[diver]
    return int(x) + f.ALIEN_WIDTH // 2, int(y) + f.ALIEN_HEIGHT // 2


def ship_centre(s: State) -> Point:
    # A lost ship's successor rises into place, so that the player sees where it will be.
    return int(s.ship_x) + f.SHIP_WIDTH // 2, f.SHIP_Y + f.SHIP_HEIGHT // 2 + 2 * int(s.respawn)


def draw_cover(canvas: pygame.Surface, s: State) -> None:
    canvas.fill(art.NAVY, (0, f.HEIGHT - 6, f.WIDTH, 6))
    canvas.fblits(
        (pictures.cover_cell(row), (column * f.CELL, f.COVER_Y + row * f.CELL))
        for column, row in set_bits(s.cover)
    )


def draw_wave(canvas: pygame.Surface, s: State, rows: int, tick: int) -> None:
    left, top, marches = int(s.wave_x), int(s.wave_y) + 1, int(s.marches)
    canvas.fblits(
        (
            art.sprite(pictures.alien_in_row(row, rows), (marches + column) % 2),
            (left + column * f.COLUMN_PITCH, top + row * f.ROW_PITCH),
        )
        for column, row in set_bits(s.aliens & ~s.away)
    )
    if s.mystery_direction:
        canvas.blit(art.sprite("manta", tick // 12 % 2), (s.mystery_x, f.MYSTERY_Y))


def draw_divers(canvas: pygame.Surface, s: State, rows: int, tick: int) -> None:
    for diver in s.diver_phase.nonzero()[0]:
        phase, row = s.diver_phase[diver], int(s.diver_row[diver])
        alien = pictures.alien_in_row(row, rows)
        x, y = alien_centre(s, int(s.diver_column[diver]), row)
        if phase == WARNING:
            flash = tick // 10 % 2
            art.put(canvas, pictures.alarmed(alien, flash), (x + 3 * math.sin(1.5 * tick), y))
            art.put(canvas, art.sprite("alert"), (x, y + 42 + 3 * flash))
        elif phase == DIVING:
            tilt = 5 * round(s.diver_speed[diver] / 10)
            art.put(canvas, pictures.diver(alien, tick // 4 % 2, tilt), (x, y))
        elif phase == RETURNING:
            art.put(canvas, pictures.ghost(alien, tick // 12 % 2), (x, y))


def draw_pickup(canvas: pygame.Surface, s: State, tick: int) -> None:
    if s.pickup:
        centre = s.pickup_x + f.PICKUP_SIZE // 2, s.pickup_y + f.PICKUP_SIZE // 2
        art.put(canvas, pictures.pickup(PICKUPS[s.pickup], tick // 12 % 2), centre)


def draw_shots(canvas: pygame.Surface, s: State, tick: int) -> None:
    """Bombs are fat and white-hot, and shots are thin, so that no one needs colour to tell."""
    bomb = art.sprite("bomb", tick // 6 % 2)
    left, top = (f.SHOT_WIDTH - bomb.width) // 2, f.SHOT_HEIGHT + art.PIXEL - bomb.height
    places = zip(s.bomb_x[: s.bombs].tolist(), s.bomb_y.tolist(), strict=False)
    canvas.fblits((bomb, (x + left, y + top)) for x, y in places)
    y = int(s.shot_y)
    colour, length = (art.YELLOW, 5) if s.rapid else (art.CYAN, 2)
    for x in s.shot_x.tolist():
        if GONE not in (x, y):
            trail = min(length * f.SHOT_HEIGHT, f.SHIP_Y + f.SHOT_HEIGHT - y)
            canvas.fill(colour, (x + 1, y, f.SHOT_WIDTH - 2, trail))
            canvas.fill(art.WHITE, (x, y, f.SHOT_WIDTH, f.SHOT_HEIGHT))


def draw_ship(canvas: pygame.Surface, s: State, tick: int) -> None:
    x, y = ship_centre(s)
    flicker = tick // 12 % 2
    charged = s.rapid > _RAPID_ENDING or (s.rapid > 0 and bool(flicker))
    art.put(canvas, pictures.ship(flicker, bool(charged)), (x, y))
    if s.shield:
        art.put(canvas, pictures.bubble(flicker), (x, y))
    if s.rapid:
        width = math.ceil(s.rapid / f.RAPID_TICKS * f.SHIP_WIDTH)
        canvas.fill(art.YELLOW, (x - width // 2, f.HEIGHT - 6, width, 6))


def draw_victory_lap(canvas: pygame.Surface, s: State, ticks: int) -> None:
    """The ship takes off, `ticks` after the end, and flies figures of eight."""
    here, ahead = (_lap(s, when) for when in (ticks, ticks + 1))
    ship = pygame.transform.rotate(pictures.ship(ticks // 4 % 2), 5 * round(here.x - ahead.x))
    for nth, colour in enumerate(art.ALIEN_COLOURS.values()):
        for age in range(6 * nth + 2, 6 * nth + 8, 2):
            if age < ticks:
                pygame.draw.circle(canvas, colour, _lap(s, ticks - age) + _EXHAUST, 7 - nth)
    art.put(canvas, ship, (here.x, here.y))


def _lap(s: State, ticks: int) -> pygame.Vector2:
    course = (f.WIDTH / 2 + 300 * math.sin(ticks / 45), 480 - 45 * math.sin(ticks / 22.5))
    return pygame.Vector2(ship_centre(s)).smoothstep(course, min(ticks / 70, 1))
