"""How a simulated visitor answers, in a rehearsal and in `power`."""

import numpy as np

from invaders.logs.questions import SKILL, Question
from invaders.personas import Player
from invaders.personas.reactions import Reaction


def simulated_skill(player: Player, rng: np.random.Generator) -> str:
    """One that has no view of its own skill picks any."""
    return str(rng.choice(SKILL.values) if player.skill is None else player.skill)


def simulated_answer(
    question: Question, reaction: Reaction | None, rng: np.random.Generator
) -> str | None:
    """With no game to react to, any option. Else its face, or an option of its face's sign."""
    if reaction is None:
        return str(rng.choice(question.values))
    if reaction.mood is None or question.shows_faces:
        return reaction.mood
    verdict = reaction.reward or (1 if reaction.liked else -1)
    fitting = [option.value for option in question.options if (option.reward or 0) * verdict > 0]
    return str(rng.choice(fitting or question.values))
