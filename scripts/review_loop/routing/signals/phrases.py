"""Wording that several signals share."""

from review_loop.levels import Level
from review_loop.routing.signals.model import Place, Signal
from review_loop.syntax.outline import Definition
from review_loop.text import shorten


def excerpt(text: str, width: int) -> str:
    """A piece of the change that is safe to print: short, on one line, and with no control or invisible character."""
    flat = " ".join(text[: 20 * width].split())
    return shorten("".join(character for character in flat if is_visible(character)), width)


def is_visible(character: str) -> bool:
    code_point = ord(character)
    return character.isprintable() and not (0xE0100 <= code_point <= 0xE01EF or code_point in _BLANK_LETTERS)


_BLANK_LETTERS = frozenset({0x034F, 0x115F, 0x1160, 0x3164, 0xFFA0, *range(0xFE00, 0xFE10)})


def code(text: str, width: int = 36) -> str:
    return f"`{excerpt(text.replace('`', ''), width)}`"


def inside(definition: Definition | None) -> str:
    return f" in {code(definition.label)}" if definition and definition.label else ""


def not_inspected(reason: str, place: Place, level: Level = Level.MEDIUM) -> Signal:
    return Signal("not-inspected", level, f"This file was not inspected: {reason}.", place)
