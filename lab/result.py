"""What an experiment gives: tables, and plots that are drawn only if they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class Result:
    caption: str
    tables: dict[str, pd.DataFrame]
    plots: dict[str, Callable[[], "Figure"]] = field(default_factory=dict)
    details: dict[str, pd.DataFrame] = field(default_factory=dict)  # too long for a terminal
    summary: dict[str, Any] = field(default_factory=dict)  # extra keys for --json


def margin(values: ArrayLike) -> float:
    """Half the width of the 95% t interval of a mean."""
    from scipy.special import stdtrit

    sample = np.asarray(values, dtype=np.float64)
    if len(sample) < 2:
        return float("nan")
    return float(stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / np.sqrt(len(sample)))


def with_margin(name: str, values: ArrayLike, scale: float = 100) -> dict[str, float]:
    """A mean and its 95% margin as two columns; shares become points."""
    sample = scale * np.asarray(values, dtype=np.float64)
    return {name: float(sample.mean()) if len(sample) else np.nan, f"{name}_ci": margin(sample)}
