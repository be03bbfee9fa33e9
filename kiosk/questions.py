"""Screens that ask something. No stored answer is ever selected before the player moves."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import pygame

from invaders.game import Input, art
from invaders.game.field import HEIGHT, WIDTH
from invaders.kiosk import faces, icons
from invaders.kiosk.best_scores import BestScores
from invaders.kiosk.controls import Touch
from invaders.kiosk.screens import MIDDLE, SECOND, Screen, Stage
from invaders.logs.questions import Question
from invaders.study.language import NOTICE_COLUMNS

HAMMERING = SECOND * 3 // 10  # fire or a click that follows one sooner than this does nothing
TIMER = 5 * SECOND  # the time left is shown once it is this short


class Tile(NamedTuple):
    """An option as it is drawn."""

    value: str
    picture: pygame.Surface | None
    centre: tuple[float, float]
    label: str = ""
    size: tuple[int, int] = (136, 136)

    @property
    def box(self) -> pygame.Rect:
        return pygame.Rect((0, 0), self.size).move_to(center=tuple(map(round, self.centre)))


class QuestionScreen(Screen):
    """`answer` stays None if it times out.

    With `random_start` the first move lands on a random option, so that the least effort
    favours no answer.
    """

    wait = SECOND * 2 // 5
    question: Question | None = None  # None for the notice and "again", which are not stored
    character: str | None = None

    def __init__(
        self,
        stage: Stage,
        name: str,
        title: str,
        options: Sequence[Tile],
        timeout: float,
        random_start: bool = True,
        text: str = "",
    ) -> None:
        super().__init__(stage)
        self.name, self.options = name, options
        self._title, self._text, self._random_start = title, text, random_start
        self.timeout = timeout * SECOND
        self.selected: int | None = None
        self.first: str | None = None
        self.moves = 0
        self.answer: str | None = None
        self._last_touch = 0
        self._last_fire = 0

    @property
    def ms(self) -> int:
        return self.age * 1000 // SECOND

    def update(self, touch: Touch) -> bool:
        listening = self.age > self.wait
        for pressed in touch.pressed:
            if pressed == Input.FIRE:
                if self._is_deliberate() and listening and self.selected is not None:
                    return self.give(self.selected)
            elif listening:
                self._select(self._beside(1 if pressed == Input.RIGHT else -1))
        if touch.click and self._is_deliberate() and listening:
            for index, option in enumerate(self.options):
                if option.box.collidepoint(touch.click):
                    return self.give(index)
        if touch.vertical and listening:
            self._select(self._above_or_below(touch.vertical))
        if touch.digit and touch.digit <= len(self.options) and listening:
            return self.give(touch.digit - 1)
        if touch.fresh:
            self._last_touch = self.age
        return self.age - self._last_touch >= self.timeout

    def _is_deliberate(self) -> bool:
        """Call at each fire or click."""
        since, self._last_fire = self.age - self._last_fire, self.age
        return since >= HAMMERING

    def _beside(self, way: int) -> int:
        count = len(self.options)
        if not self._random_start:
            return 0 if way < 0 else count - 1
        if self.selected is None:
            return self.stage.rng.randrange(count)
        return (self.selected + way) % count

    def _above_or_below(self, way: int) -> int | None:
        """The nearest that way, if any. Chance decides between mirror images."""
        if self.selected is None:
            return self._beside(way) if self._random_start else None
        x, y = self.options[self.selected].box.center
        distances = {
            index: math.hypot(1.5 * (option.box.centerx - x), option.box.centery - y)
            for index, option in enumerate(self.options)
            if (option.box.centery - y) * way > 0
        }
        nearest = [index for index, far in distances.items() if far == min(distances.values())]
        return self.stage.rng.choice(nearest) if nearest else None

    def _select(self, index: int | None) -> None:
        if index is not None:
            self.selected, self.first = index, self.first or self.options[index].value
            self.moves += 1
            self.stage.speaker.play("move")

    def give(self, index: int) -> bool:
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
            self._draw_hint(canvas, HEIGHT - 26)
            left = self.timeout - (self.age - self._last_touch)
            if left < TIMER:
                canvas.fill(art.ORANGE, (0, HEIGHT - 6, WIDTH * left // TIMER, 6))

    def _draw_hint(self, canvas: pygame.Surface, y: int) -> None:
        if self.stage.device == "pointer":
            art.put(canvas, self.fire_control(), (MIDDLE, y - 4))
        elif self.selected is None:
            urged = 0 < self._last_fire > self.age - SECOND
            art.write(canvas, self.words["hint_move"], (MIDDLE, y), 24 if urged else 16, art.CYAN)
        else:
            self.draw_with_fire_control(canvas, self.words["hint_fire"], y, 16)

    def _draw_option(self, canvas: pygame.Surface, index: int, option: Tile) -> None:
        box = option.box
        if index == self.selected:
            pygame.draw.rect(canvas, art.NAVY, box, border_radius=14)
            pygame.draw.rect(canvas, art.WHITE, box.inflate(4, 4), 6, border_radius=16)
        elif option.label:
            pygame.draw.rect(canvas, art.NAVY, box, 2, border_radius=14)
        if option.picture:
            middle = box.centerx, box.centery - 18 * bool(option.label)
            canvas.blit(option.picture, option.picture.get_rect(center=middle))
        label_y = box.bottom - 26 if option.picture else box.centery
        art.write(canvas, option.label, (box.centerx, label_y))
        outside = box.right + 16 if box.centerx > MIDDLE else box.x - 16
        corner = (box.x + 20, box.y + 22) if option.label else (outside, box.centery)
        art.write(canvas, str(index + 1), corner, 16, art.GREY)


def rows(
    pictures: Mapping[str, pygame.Surface | None], labels: Sequence[str], y: int = 310
) -> list[Tile]:
    """Three to a row, around the height `y`."""
    lines = math.ceil(len(pictures) / 3)
    pitch = 256 if len(pictures) > 2 else 300
    tiles = []
    for number, ((value, picture), label) in enumerate(zip(pictures.items(), labels, strict=True)):
        row, place = divmod(number, 3)
        in_row = min(len(pictures) - 3 * row, 3)
        centre = MIDDLE + pitch * (place - (in_row - 1) / 2), y + 164 * (row - (lines - 1) / 2)
        tile = Tile(value, picture, centre, label)
        tiles.append(tile._replace(size=(240, 196 if lines == 1 else 152)) if label else tile)
    return tiles


def _circle(pictures: Mapping[str, pygame.Surface]) -> list[Tile]:
    """Clockwise from the top, with the last in the middle."""
    *around, middle = pictures
    angles = (math.tau * (number + 0.5) / len(around) for number in range(len(around)))
    centres = [(MIDDLE + 250 * math.sin(angle), 310 - 184 * math.cos(angle)) for angle in angles]
    return [
        Tile(value, pictures[value], centre)
        for value, centre in zip([*around, middle], [*centres, (MIDDLE, 310)], strict=True)
    ]


PICTURES: dict[str, Callable[[], pygame.Surface]] = {
    "one_star": lambda: icons.stars(1),
    "two_stars": lambda: icons.stars(2),
    "three_stars": lambda: icons.stars(3),
    "thumb_up": lambda: faces.thumb(up=True),
    "thumb_down": lambda: faces.thumb(up=False),
}


def screen_for(
    stage: Stage, question: Question, timeout: float, characters: Iterator[faces.Character]
) -> QuestionScreen:
    """A question with faces takes the next of the `characters`."""
    words, who = stage.words, None
    if question.shows_faces:
        who, portraits = next(characters)
        tiles = _circle({value: portraits[value] for value in question.values})
    else:
        pictures = {o.value: PICTURES[o.picture]() if o.picture else None for o in question.options}
        labels = [
            words.get(f"{question.name}_{value}", "" if picture else value)
            for value, picture in pictures.items()
        ]
        tiles = rows(pictures, labels)
    title = words.get(question.name, question.text)
    screen = QuestionScreen(stage, question.name, title, tiles, timeout)
    screen.question, screen.character = question, who
    return screen


def notice(stage: Stage, timeout: float) -> QuestionScreen:
    words = stage.words
    pictures = {"agree": faces.thumb(up=True), "decline": art.sprite("ship", 0, 6)}
    tiles = rows(pictures, [words[value] for value in pictures], y=435)
    title = words["notice_title"]
    return QuestionScreen(stage, "notice", title, tiles, timeout, False, words["notice"])


class Again(QuestionScreen):
    """Under the best scores, if the study shows them. The game `latest` stands out in those."""

    def __init__(self, stage: Stage, timeout: float, best: BestScores | None, latest: str) -> None:
        pictures = {"leave": icons.stop_sign(), "again": art.sprite("ship", 0, 6)}
        tiles = rows(pictures, [stage.words[value] for value in pictures], 425 if best else 310)
        super().__init__(stage, "again", stage.words["again_title"], tiles, timeout, False)
        self._best, self._latest = best, latest

    def draw(self, canvas: pygame.Surface) -> None:
        super().draw(canvas)
        if self._best:
            self._best.draw(canvas, self.words, 78, self.stage.show.level, self._latest)
