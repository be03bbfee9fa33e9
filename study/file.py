"""The study file: everything that a researcher can set."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    create_model,
    model_validator,
)

from invaders.dda import Director, Played, Visit, grid, make_director
from invaders.dda.director import check_director_name, policy_class
from invaders.dda.spaces import Space, named_space
from invaders.game import BadInput, Difficulty, Metrics
from invaders.game.errors import unknown
from invaders.logs.questions import QUESTIONS, Question
from invaders.study.language import Words, check_notice, is_file_name, load_words
from invaders.study.toml_file import read_toml

MAX_ARMS = 8
DEFAULT_SPACE = "arcade"


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _beside_study(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context or Path()
    return (folder / path.expanduser()).absolute()


def _language(language: str, info: ValidationInfo) -> str:
    found = str(_beside_study(Path(language), info)) if is_file_name(language) else language.lower()
    load_words(found)
    return found


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
File = Annotated[Path, AfterValidator(_beside_study)]
Reward = Annotated[float, Field(ge=-1, le=1)]
Seconds = Annotated[float, Field(ge=1, le=3600)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                if cls is not Study and key in Study.model_fields:
                    raise BadInput(f"{key} belongs above the first [table]; move it up")
                if key in Show.model_fields:
                    raise BadInput(f"{key} holds for every arm; move it under [show]")
                raise unknown("key", key, cls.model_fields)
        return given


class Arm(_Table):
    name: Name
    director: Annotated[str, AfterValidator(check_director_name)] = "dqn"
    space: Annotated[str | None, BeforeValidator(_lower)] = None
    difficulty: dict[str, Any] | None = None  # a value or a list of values for each parameter
    frozen: bool = False
    model: File | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_space(cls, given: Any) -> Any:
        """`fixed` serves its space's first game, which on `full` is the default difficulty."""
        if not isinstance(given, dict) or "difficulty" in given:
            return given
        fixed = _lower(given.get("director")) == "fixed"
        return {"space": "full" if fixed else DEFAULT_SPACE} | given

    @model_validator(mode="after")
    def _has_one_space(self) -> Self:
        if self.space is not None and self.difficulty is not None:
            raise BadInput("an arm has either a space or its own difficulty; remove one")
        self.difficulties()
        return self

    def difficulties(self) -> Space:
        if self.difficulty is None:
            return named_space(self.space or "")
        return grid(**{k: v if isinstance(v, list) else [v] for k, v in self.difficulty.items()})

    def build(self, seed: int) -> Director:
        return make_director(self.director, self.difficulties(), seed, self.model)


_RATINGS = {question.rating: question for question in QUESTIONS if question.rating}
_SWITCHES: dict[str, Any] = {q.name: (bool, q.by_default) for q in QUESTIONS if not q.rating}
_REWARDS: dict[str, Any] = {
    option.value: (Reward, option.reward) for q in _RATINGS.values() for option in q.options
}


def _rating(name: str) -> str:
    if name not in (*_RATINGS, "none"):
        raise unknown("question", name, [*_RATINGS, "none"])
    return name


class Questions(create_model("Switches", __base__=_Table, **_SWITCHES)):  # type: ignore[misc]
    """`after` picks the question that rates a game. Every other has a switch of its name."""

    after: Annotated[str, BeforeValidator(_lower), AfterValidator(_rating)] = "mood"

    @model_validator(mode="before")
    @classmethod
    def _no_faces_unless_asked(cls, given: Any) -> Any:
        plain = isinstance(given, dict) and _lower(given.get("after", "mood")) != "mood"
        return {"mood_before": False} | given if plain else given

    @property
    def rating(self) -> Question | None:
        return _RATINGS.get(self.after)

    def asked(self, when: str) -> list[Question]:
        """In order. The rating comes first, while the game is fresh."""
        others = (q for q in QUESTIONS if not q.rating and getattr(self, q.name))
        return [q for q in (self.rating, *others) if q and q.when == when]


class Rewards(create_model("Answers", __base__=_Table, **_REWARDS)):  # type: ignore[misc]
    """A reward for each answer that rates a game, under its value."""

    abandoned: Reward = -1

    model_config = ConfigDict(validate_default=True)


class Timeouts(_Table):
    question: Seconds = 15
    idle: Seconds = 30  # on any screens in a row

    model_config = ConfigDict(validate_default=True)


class Show(_Table):
    """Reasons to play again. They belong to the study, so that every arm has the same."""

    level: bool = True
    ending: bool = True
    best_scores: bool = True


class Study(_Table):
    name: Name
    site: Name | None = None
    store: File | None = None
    language: Annotated[str, AfterValidator(_language)] = "en"
    notice: Annotated[str, AfterValidator(check_notice)] | None = None
    faces: File | None = None
    sound: bool = True
    warm_up: bool = False
    show: Show = Show()
    questions: Questions = Questions()
    rewards: Rewards = Rewards()
    timeouts: Timeouts = Timeouts()
    arms: list[Arm] = Field(
        default_factory=lambda: [Arm(name="adaptive")], min_length=1, max_length=MAX_ARMS
    )

    @model_validator(mode="after")
    def _arms_differ(self) -> Self:
        if len({arm.name.lower() for arm in self.arms}) < len(self.arms):
            raise BadInput("two arms have the same name; rename one")
        return self

    def words(self) -> Words:
        return load_words(self.language) | ({"notice": self.notice} if self.notice else {})

    def played(self, difficulty: Difficulty, metrics: Metrics, answer: str | None) -> Played:
        """A game as its director is told of it, given the answer that rated it."""
        if not (answer and (rating := self.questions.rating)):
            return Played(difficulty, metrics)
        mood = answer if rating.shows_faces else None
        return Played(difficulty, metrics, getattr(self.rewards, answer), mood=mood)

    def resolved(self) -> dict[str, Any]:
        """Every setting, with the defaults filled in."""
        return self.model_dump(mode="json") | {"notice": self.words()["notice"]}

    def fingerprinted(self) -> str:
        """What shapes a visit, as JSON: equal on two cabinets wherever their files lie."""
        settings = self.resolved()
        del settings["site"], settings["store"]
        settings["faces"] = _contents(self.faces)
        if is_file_name(self.language):
            settings["language"] = _contents(Path(self.language))
        for described, arm in zip(settings["arms"], self.arms, strict=True):
            described["model"] = _contents(arm.model)
        return json.dumps(settings, sort_keys=True)

    def check_directors(self, thorough: bool = False) -> None:
        """Refuse what could never load. `thorough` also asks each for a choice, which is slower."""
        for arm in self.arms:
            if thorough or arm.model:
                try:
                    arm.build(0).choose(Visit())
                except BadInput as error:
                    raise BadInput(f"arm {arm.name!r}: {error}") from None
            elif ":" in arm.director:
                policy_class(arm.director)


def _contents(path: Path | None) -> str | None:
    if path is None:
        return None
    files = sorted(filter(Path.is_file, [path, *path.rglob("*")]))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def make_study(settings: dict[str, Any], source: Path | None = None) -> Study:
    try:
        return Study.model_validate(settings, context=source and source.parent)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
        if error["type"] == "value_error":
            problem = str(error["ctx"]["error"])
        elif error["type"] == "missing":
            problem = f'is missing; add {error["loc"][-1]} = "..."'
        elif key == "arms" and error["type"] == "list_type":
            problem = "start each arm with [[arms]], in double brackets"
        else:
            problem = (
                f"{error['msg'].replace('Input should', 'should')}, not {error['input']!r:.60}"
            )
        where = [str(source), key] if source else []
        raise BadInput(": ".join(filter(None, [*where, problem]))) from None


def read_study(path: Path) -> Study:
    return make_study(read_toml(path), path)
