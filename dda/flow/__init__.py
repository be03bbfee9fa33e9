"""Flow-seeking metacontrol: match a level's complexity to the player's skills.

Mariusdottir (2015), "Flow as a Metacontrol for AI Agents".

Send probes through a `World` with `climb`, mine their skills with `mine_complexity`, and give the
profile to a `FlowSeeker`.
"""

from invaders.dda.flow.mining import mine_complexity, select_skills, weigh_skills
from invaders.dda.flow.seeking import FlowSeeker, degree_of_flow
from invaders.dda.flow.world import (
    ARRIVED,
    FAILED,
    GOING,
    Metacontrol,
    Now,
    Trials,
    World,
    climb,
    flip_point_probes,
)

__all__ = [
    "ARRIVED",
    "FAILED",
    "GOING",
    "FlowSeeker",
    "Metacontrol",
    "Now",
    "Trials",
    "World",
    "climb",
    "degree_of_flow",
    "flip_point_probes",
    "mine_complexity",
    "select_skills",
    "weigh_skills",
]
