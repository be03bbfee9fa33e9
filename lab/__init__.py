"""Experiments, training, statistics, the report and benchmarks."""

from invaders.lab.stats.off_policy import Estimate, estimate_value

__all__ = ["Estimate", "estimate_value"]
