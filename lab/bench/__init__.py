"""`bench`: speed and memory. Each ratio compares two figures of one run."""

import os
import platform
from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from invaders.game.errors import unknown
from invaders.lab.bench import calls, commands, simulators
from invaders.lab.bench.timing import Figure
from invaders.lab.result import Result
from invaders.logs.progress import track


def bench(only: Sequence[str], games: int) -> Result:
    parts: dict[str, Callable[[], Iterator[Figure]]] = {
        "simulate": simulators.headless,
        "envs": simulators.environments,
        "calls": calls.python_calls,
        "directors": calls.directors,
        "frames": calls.frames,
        "commands": lambda: commands.commands(games),
    }
    names = [name.lower() for name in only] or list(parts)
    for name in names:
        if name not in parts:
            raise unknown("benchmark", name, parts)
    figures = [figure for name in track(names, "Timing") for figure in parts[name]()]
    missing = ", ".join(simulators.missing_peers())
    return Result(
        f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, "
        f"{os.cpu_count()} cores."
        + (
            f' Not installed: {missing}; pip install "invaders-dda[peers]" adds them.'
            * bool(missing)
        ),
        {"figures": pd.DataFrame(figures, columns=Figure._fields)},
    )
