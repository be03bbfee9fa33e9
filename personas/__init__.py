"""Bots, their tastes, and populations of them."""

from invaders.personas.own import find_persona
from invaders.personas.persona import Persona
from invaders.personas.players import Cohort, Player, population
from invaders.personas.simulation import simulate
from invaders.personas.thesis import PERSONAS

__all__ = ["PERSONAS", "Cohort", "Persona", "Player", "find_persona", "population", "simulate"]
