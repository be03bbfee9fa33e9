"""Screens that ask something. No option is ever selected before the player moves."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pygame

from invaders.game import Input, art
from invaders.game.field import HEIGHT, WIDTH
from invaders.game.moods import MOODS
from invaders.kiosk import faces
from invaders.kiosk.controls import Touch
from invaders.kiosk.screens import MIDDLE, SECOND, Screen, Stage
from invaders.study.language import NOTICE_COLUMNS

HAMMERING = SECOND * 3 // 10  # fire that follows fire sooner than this confirms nothing
_STORED_AS = {"skill": "skill", "mood_before": "mood", "mood_after": "mood", "thumb": "thumb"}
TIMER = 5 * SECOND  # the time left is shown once it is this short


class Option(NamedTuple):
    value: str
    picture: pygame.Surface
    centre: tuple[float, float]
    label: str = ""


class Question(Screen):
    """`answer` stays None if it times out.

    With `random_start` the first move lands on a random option, so that the least effort
    favours no answer.
    """

    wait = SECOND * 2 // 5
    character: str | None = None

    def __init__(
        self,
        stage: Stage,
        name: str,
        title: str,
        options: Sequence[Option],
        timeout: float,
        random_start: bool = True,
        text: str = "",
    ) -> None:
        super().__init__(stage)
        self.name, self.options = name, options
        self._title, self._text, self._random_start = stage.words[title], text, random_start
        self.timeout = round(timeout * SECOND)
        self.selected: int | None = None
        self.first: str | None = None
        self.moves = 0
        self.answer: str | None = None
        self._last_touch = 0
        self._last_fire = 0

    @property
    def stored_as(self) -> str | None:
        return _STORED_AS.get(self.name)

    @property
    def ms(self) -> int:
        return self.age * 1000 // SECOND

    def update(self, touch: Touch) -> bool:
        for pressed in touch.pressed:
            if pressed == Input.FIRE:
                if self.selected is not None and self.age - self._last_fire >= HAMMERING:
                    return self._give(self.selected)
                self._last_fire = self.age
            elif self.age > self.wait:
                self._move(1 if pressed == Input.RIGHT else -1)
        if touch.digit and touch.digit <= len(self.options) and self.age > self.wait:
            return self._give(touch.digit - 1)
        if touch.fresh:
            self._last_touch = self.age
        return self.age - self._last_touch >= self.timeout

    def _move(self, way: int) -> None:
        count = len(self.options)
        if not self._random_start:
            self.selected = 0 if way < 0 else count - 1
        elif self.selected is None:
            self.selected = self.stage.rng.randrange(count)
        else:
            self.selected = (self.selected + way) % count
        self.first = self.first or self.options[self.selected].value
        self.moves += 1
        self.stage.speaker.play("move")

    def _give(self, index: int) -> bool:
        self.selected, self.answer = index, self.options[index].value
        self.stage.speaker.play("pick")
        return True

    def draw(self, canvas: pygame.Surface) -> None:
        super().draw(canvas)
        art.write(canvas, self._title, (MIDDLE, 36), 24, art.YELLOW)
        art.write(canvas, self._text, (MIDDLE, 190), 20, width=20 * NOTICE_COLUMNS)
        for index, option in enumerate(self.options):
            if self.answer in (None, option.value):
                self._draw_option(canvas, index, option)
        if self.answer is None:
            hint = self.words["hint_move" if self.selected is None else "hint_fire"]
            urged = self.selected is None and 0 < self._last_fire > self.age - SECOND
            art.write(canvas, hint, (MIDDLE, HEIGHT - 26), 24 if urged else 16, art.CYAN)
            left = self.timeout - (self.age - self._last_touch)
            if left < TIMER:
                canvas.fill(art.ORANGE, (0, HEIGHT - 6, WIDTH * left // TIMER, 6))

    def _draw_option(self, canvas: pygame.Surface, index: int, option: Option) -> None:
        box = pygame.Rect(0, 0, *((240, 196) if option.label else (136, 136)))
        box.center = round(option.centre[0]), round(option.centre[1])
        if index == self.selected:
            pygame.draw.rect(canvas, art.NAVY, box, border_radius=14)
            pygame.draw.rect(canvas, art.WHITE, box.inflate(4, 4), 6, border_radius=16)
        elif option.label:
            pygame.draw.rect(canvas, art.NAVY, box, 2, border_radius=14)
        middle = box.centerx, box.centery - 18 * bool(option.label)
        canvas.blit(option.picture, option.picture.get_rect(center=middle))
        art.write(canvas, option.label, (box.centerx, box.bottom - 26))
        outside = box.right + 16 if box.centerx > MIDDLE else box.x - 16
        corner = (box.x + 20, box.y + 22) if option.label else (outside, box.centery)
        art.write(canvas, str(index + 1), corner, 16, art.GREY)


def _row(
    pictures: Mapping[str, pygame.Surface], labels: Sequence[str], y: int = 310
) -> list[Option]:
    pitch = 256 if len(pictures) > 2 else 300
    return [
        Option(value, picture, (MIDDLE + pitch * (number - (len(pictures) - 1) / 2), y), label)
        for number, ((value, picture), label) in enumerate(
            zip(pictures.items(), labels, strict=True)
        )
    ]


def _stars(count: int) -> pygame.Surface:
    image = pygame.Surface((32 * count, 32), pygame.SRCALPHA)
    arms = [pygame.Vector2(0, -7 if n % 2 else -15).rotate(36 * n) for n in range(10)]
    for star in range(count):
        pygame.draw.polygon(
            image, art.YELLOW, [a + pygame.Vector2(16 + 32 * star, 17) for a in arms]
        )
    return pygame.transform.scale_by(image, 2)


def _stop_sign() -> pygame.Surface:
    image, centre = pygame.Surface((36, 36), pygame.SRCALPHA), pygame.Vector2(17.5, 17.5)
    corners = [centre + pygame.Vector2(18, 0).rotate(22.5 + 45 * n) for n in range(8)]
    pygame.draw.polygon(image, art.RED, corners)
    image.fill(art.WHITE, (7, 15, 22, 6))
    return pygame.transform.scale_by(image, 3)


def notice(stage: Stage, timeout: float) -> Question:
    pictures = {"agree": faces.thumb(up=True), "decline": art.sprite("ship", 0, 6)}
    options = _row(pictures, [stage.words[value] for value in pictures], y=435)
    return Question(stage, "notice", "notice_title", options, timeout, False, stage.words["notice"])


def skill(stage: Stage, timeout: float) -> Question:
    pictures = {str(level): _stars(level + 1) for level in range(3)}
    options = _row(pictures, [stage.words[f"skill_{level}"] for level in pictures])
    return Question(stage, "skill", "skill", options, timeout)


def mood(
    stage: Stage, name: str, who: str, pictures: Mapping[str, pygame.Surface], timeout: float
) -> Question:
    options = []
    for number, value in enumerate(MOODS):
        angle, reach = math.tau * (number + 0.5) / 8, value != "neutral"
        centre = MIDDLE + 250 * reach * math.sin(angle), 310 - 184 * reach * math.cos(angle)
        options.append(Option(value, pictures[value], centre))
    question = Question(stage, name, name, options, timeout)
    question.character = who
    return question


def thumbs(stage: Stage, timeout: float) -> Question:
    pictures = {"up": faces.thumb(up=True), "down": faces.thumb(up=False)}
    return Question(stage, "thumb", "thumb", _row(pictures, ["", ""]), timeout)


def again(stage: Stage, timeout: float) -> Question:
    pictures = {"leave": _stop_sign(), "again": art.sprite("ship", 0, 6)}
    options = _row(pictures, [stage.words[value] for value in pictures])
    return Question(stage, "again", "again_title", options, timeout, random_start=False)
