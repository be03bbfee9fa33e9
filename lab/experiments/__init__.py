"""Experiments on simulated players."""
