"""Ranges of lines, whatever holds them: a finding, a place to read, a lesson's evidence."""

from typing import Protocol


class Lines(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def overlap(first: Lines, second: Lines, near: int = 0) -> bool:
    """Whether they share a line, or would if one reached `near` lines further each way."""
    return first.path == second.path and first.start - near <= second.end and second.start <= first.end + near


def format_range(start: int, end: int) -> str:
    return f"{start}-{end}" if end > start else str(start)
