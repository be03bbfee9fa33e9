"""A study: its file, its questions, allocation to arms, and each arm's learning. No pygame."""
