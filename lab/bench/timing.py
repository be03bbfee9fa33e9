"""Measuring."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    value: float
    unit: str


def seconds(work: Callable[[], object], repeats: int = 5, calls: int = 1) -> float:
    """The median time of one call, after a call to warm up."""
    work()
    laps = []
    for _ in range(repeats):
        start = time.perf_counter()
        for _ in range(calls):
            work()
        laps.append((time.perf_counter() - start) / calls)
    return statistics.median(laps)
