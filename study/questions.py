"""How a simulated visitor answers, in a rehearsal and in `power`."""

import numpy as np

from invaders.logs.questions import Question


def simulated_answer(question: Question, verdict: float | None, rng: np.random.Generator) -> str:
    """Any option; or, given a verdict on the game, any whose default reward has the same sign."""
    fitting = [
        option.value
        for option in question.options
        if verdict is None or (option.reward or 0) * verdict > 0
    ]
    return str(rng.choice(fitting or question.values))
