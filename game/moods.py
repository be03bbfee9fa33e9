"""Pick-A-Mood's nine moods (Desmet, Vastenburg and Romero), and their quadrants."""

# Clockwise from the top of the circle; neutral is in the middle.
QUADRANT = {
    "excited": "activated-pleasant",
    "cheerful": "activated-pleasant",
    "relaxed": "deactivated-pleasant",
    "calm": "deactivated-pleasant",
    "bored": "deactivated-unpleasant",
    "sad": "deactivated-unpleasant",
    "irritated": "activated-unpleasant",
    "tense": "activated-unpleasant",
    "neutral": "neutral",
}
MOODS = tuple(QUADRANT)
QUADRANTS = tuple(dict.fromkeys(QUADRANT.values()))

# What each is worth unless a study says otherwise. Tense is 0, as a close game may be a good one.
REWARDS = {
    **dict.fromkeys(("excited", "cheerful", "relaxed", "calm"), 1.0),
    **dict.fromkeys(("bored", "sad", "irritated"), -1.0),
    **dict.fromkeys(("tense", "neutral"), 0.0),
}
