"""Path patterns. Scopes, the floor, CODEOWNERS and attributes are dialects of one matcher."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

_WILD = re.compile(r"\[.*\]|[*?\[]", re.DOTALL)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ROUTE_PARAMETER = re.compile(r"(?<![^/])\[(?=\[?(?:\.\.\.)?[A-Za-z_][\w-]+\]+(?:[/.]|$))")
_SIMPLE = re.compile(r"(?!\./|[./]$)[^\\\[{]+")
_ESCAPE_OR_RANGE = re.compile(r"\\(.)|\[\^?", re.DOTALL)
_MOST_ALTERNATIVES = 64


class Glob(NamedTuple):
    """Segments for `fnmatch`, where `**` stands for any number of folders."""

    segments: tuple[str, ...]
    itself: bool  # It matches a file at that path.
    inside: bool  # It matches the files in a folder at that path.
    clue: str  # Text that every match holds, to rule most paths out at once.

    def matches(self, path: str) -> bool:
        if self.clue not in path:
            return False
        parts = path.split("/")
        reached: Iterable[int] = [0]
        for segment in self.segments:
            if segment == "**":
                reached = range(min(reached), len(parts) + 1)
            else:
                reached = [at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], segment)]
                if not reached:
                    return False
        return any(self.itself if at == len(parts) else self.inside for at in reached)


def glob(pattern: str, *, ranges: bool = True, inside: bool = True) -> Glob:
    """A gitignore pattern. Without `ranges`, brackets are plain characters."""
    folder_only = pattern.endswith("/")
    segments = [_for_fnmatch(segment, ranges) for segment in pattern.split("/") if segment]
    if "/" not in pattern.rstrip("/"):
        segments.insert(0, "**")
    if len(segments) > 1 and segments[-1] == "**":
        segments[-1:] = ["**", "*"]
        folder_only = False
    clue = max((piece for segment in segments for piece in _WILD.split(segment)), key=len)
    return Glob(tuple(segments), not folder_only, inside, clue)


def _for_fnmatch(segment: str, ranges: bool) -> str:
    def translate(found: re.Match[str]) -> str:
        if found[1]:
            return f"[{found[1]}]" if found[1] in "*?[" else found[1]
        return found[0].replace("^", "!") if ranges else "[[]" + found[0][1:]

    return _ESCAPE_OR_RANGE.sub(translate, segment)


class Patterns:
    """Gitignore patterns as people type them. The last that matches decides, and `!` takes paths out."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = tuple(patterns)

    def matches(self, path: str) -> bool:
        for pattern in reversed(self.patterns):
            for reading in _readings(pattern):
                if reading.matches(path):
                    return not pattern.startswith("!")
        return False

    def included(self) -> list[Glob]:
        """Every reading of the patterns that take paths in."""
        return [each for pattern in self.patterns if not pattern.startswith("!") for each in _readings(pattern)]

    def unused(self, paths: Iterable[str]) -> list[str]:
        """The patterns that match none of these paths, which can be iterated more than once."""
        return [
            pattern
            for pattern in self.patterns
            if pattern.lstrip("/") not in paths
            and not any(each.clue in path and each.matches(path) for each in _readings(pattern) for path in paths)
        ]


def parent_folders(path: str) -> list[str]:
    """Each that holds it, from the top, as the start of a path: "", "a/", "a/b/"."""
    return ["", *(path[: at + 1] for at, letter in enumerate(path) if letter == "/")]


def literal_pattern(path: str) -> str:
    """A pattern for this one path."""
    escaped = re.sub(r"[\\*?{]", r"\\\g<0>", path)
    return f"/{escaped}" if path.startswith("!") or (escaped != path and "/" not in path) else escaped


def anchored_pattern(path: str) -> str:
    """A pattern for this one path, which matches it in no other folder."""
    return f"/{literal_pattern(path).lstrip('/')}"


@cache
def _readings(typed: str) -> tuple[Glob, ...]:
    pattern = typed.removeprefix("!")
    if _SIMPLE.fullmatch(pattern):
        return (glob(pattern),)
    # A backslash is a Windows separator, unless it escapes something in a pattern that has real separators.
    pattern = re.sub(r"(\\[\\*?\[\]{} !#])|\\" if "/" in pattern else r"(\\[ !#])|\\", lambda m: m[1] or "/", pattern)
    pattern = "**" if pattern in (".", "./", "/") else re.sub(r"^\./", "/", pattern)
    readings = []
    for alternative in _expand(pattern, _MOST_ALTERNATIVES):
        # `*.[ch]` is a range, and `app/[id]/` is a folder's name. Where it could be either, it is both.
        readings += [glob(alternative, ranges=False), glob(_ROUTE_PARAMETER.sub(r"\\[", alternative))]
    return tuple(dict.fromkeys(readings))


def _expand(pattern: str, room: int) -> Iterator[str]:
    found = _BRACES.search(pattern)
    choices = found[1].split(",") if found else []
    if not found or len(choices) > room or pattern[: found.start()].endswith("\\"):
        yield pattern
        return
    for choice in choices:
        yield from _expand(pattern[: found.start()] + choice.strip() + pattern[found.end() :], room // len(choices))
