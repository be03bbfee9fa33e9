"""Making the shipped models."""
