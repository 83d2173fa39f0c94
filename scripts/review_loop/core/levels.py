"""How much review a change needs."""

from enum import IntEnum
from typing import Literal, cast

LevelName = Literal["low", "medium", "high"]


class Level(IntEnum):
    LOW = 1
    MEDIUM = 2
    HIGH = 3

    def __str__(self) -> str:
        return self.name.lower()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    @property
    def label(self) -> LevelName:
        """The level as JSON documents give it."""
        return cast(LevelName, str(self))

    @classmethod
    def named(cls, name: str) -> "Level":
        return cls[name.upper()]
