"""What a study may ask."""

# For each kind of question, what a bot may answer when it liked the game, and when it did not.
ANSWERS: dict[str, dict[bool, tuple[str, ...]]] = {
    "mood": {
        True: ("excited", "cheerful", "relaxed", "calm"),
        False: ("bored", "sad", "irritated"),
    },
    "thumbs": {True: ("up",), False: ("down",)},
}
