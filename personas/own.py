"""Find a persona by name, or load a user's own."""

from dataclasses import replace

from invaders.game import BadInput
from invaders.game.errors import import_own, unknown
from invaders.personas.persona import Persona, Taste
from invaders.personas.thesis import PERSONAS


def find_persona(name: str, taste: str | None = None) -> Persona:
    """A built-in persona, or `module:Name`; with `taste`, it likes what that taste likes.

    A user's persona is a `Persona`, or a class that is built as `Class(seed)` for each game and
    has `keys(game)` and `likes(metrics)`.
    """
    if ":" in name:
        persona = _own_persona(name)
    elif name.lower() in PERSONAS:
        persona = PERSONAS[name.lower()]
    else:
        raise unknown("persona", name, PERSONAS)
    if taste is None:
        return persona
    return replace(persona, name=f"{persona.name}+{taste}", taste=_own_taste(taste))


def _own_persona(spec: str) -> Persona:
    own = import_own(spec)
    if isinstance(own, Persona):
        return replace(own, name=spec)
    if not (isinstance(own, type) and hasattr(own, "keys") and hasattr(own, "likes")):
        raise BadInput(f"{spec} must be a Persona, or a class with keys(game) and likes(metrics)")
    return Persona(spec, style=lambda seed: own(seed).keys, taste=own(0).likes)


def _own_taste(spec: str) -> Taste:
    own = import_own(spec)
    taste: Taste = getattr(own(), "likes", None) if isinstance(own, type) else own  # type: ignore[assignment]
    if not callable(taste):
        raise BadInput(f"{spec} must be a function of the metrics, or a class with likes(metrics)")
    return taste
