"""Student's t interval for a mean."""

import numpy as np
from numpy.typing import ArrayLike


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
