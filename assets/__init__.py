"""Art, the font, translations and the shipped models."""

from pathlib import Path

ASSETS = Path(__file__).parent
