"""The records that an inspection returns, and helpers for the text of signals."""

from typing import NamedTuple

from review_loop.core.languages.syntax.outline import Definition
from review_loop.core.levels import Level
from review_loop.core.text import shorten

_BLANK_LETTERS = frozenset({0x034F, 0x115F, 0x1160, 0x3164, 0xFFA0, *range(0xFE00, 0xFE10)})


class Place(NamedTuple):
    """Lines of the file after the change. A deleted file keeps its old name and numbers."""

    path: str
    start: int
    end: int


class Signal(NamedTuple):
    name: str  # Stable, for programs: `removed-guard`.
    level: Level
    text: str  # One short sentence for a person, without the path and line.
    place: Place | None = None
    is_claim: bool = False  # Text in the change addresses its reviewer. It is reported, never obeyed (R4).


class Hotspot(NamedTuple):
    """A changed place worth reading even though no signal points at it."""

    place: Place
    why: str


class Inspection(NamedTuple):
    signals: tuple[Signal, ...]  # The most serious first.
    size: int  # Lines added and removed, without generated files and lock files.
    weight: float  # The size that matters for risk: code counts in full; tests, docs and comments for less.
    hotspots: tuple[Hotspot, ...]  # The best first; every changed file with readable lines has at least one.


def not_inspected(reason: str, place: Place, level: Level = Level.MEDIUM) -> Signal:
    return Signal("not-inspected", level, f"This file was not inspected: {reason}.", place)


def printable_excerpt(text: str, width: int) -> str:
    """Text from the change that is safe to print: short, on one line, and with no control or invisible character."""
    flat = " ".join(text[: 20 * width].split())
    return shorten("".join(filter(is_visible, flat)), width)


def is_visible(character: str) -> bool:
    code_point = ord(character)
    return character.isprintable() and not (0xE0100 <= code_point <= 0xE01EF or code_point in _BLANK_LETTERS)


def quote_code(text: str, width: int = 36) -> str:
    return f"`{printable_excerpt(text.replace('`', ''), width)}`"


def in_definition(definition: Definition | None) -> str:
    return f" in {quote_code(definition.label)}" if definition and definition.label else ""
