"""The numbers that a user can choose. This file loads fast, for the command line."""

from dataclasses import dataclass

NAME = "model.json"


@dataclass(frozen=True)
class Settings:
    order: int = 5
    phrase_length: int = 7
    distortion: int = 6
    beam: int = 100


ROUNDS = 10
