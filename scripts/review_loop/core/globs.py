"""Path patterns. One matcher, built on `fnmatch`, serves lesson scopes, the floor, CODEOWNERS and `.gitattributes`.

Those dialects differ in ways that a gitignore library cannot express, such as braces and literal brackets.
"""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from posixpath import splitext
from typing import NamedTuple

_WILDCARD = re.compile(r"\[.*\]|[*?\[]", re.DOTALL)
_BRACES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_ROUTE_PARAMETER = re.compile(r"(?<![^/])\[(?=\[?(?:\.\.\.)?[A-Za-z_][\w-]+\]+(?:[/.]|$))")
_SIMPLE = re.compile(r"(?!\./|[./]$)[^\\\[{]+")
_ESCAPE_OR_RANGE = re.compile(r"\\(.)|\[\^?", re.DOTALL)
_MAX_ALTERNATIVES = 64


class Glob(NamedTuple):
    """One compiled pattern: a segment for `fnmatch` for each part of the path, where `**` is any number of folders."""

    segments: tuple[str, ...]
    itself: bool  # Whether it matches a file at that path.
    inside: bool  # Whether it matches the files in a folder at that path.
    clue: str  # A substring of every matching path, which rules most paths out quickly.

    def matches(self, path: str) -> bool:
        if self.clue not in path:
            return False
        parts = path.split("/")
        positions: Iterable[int] = [0]
        for segment in self.segments:
            if segment == "**":
                positions = range(min(positions), len(parts) + 1)
            else:
                positions = [at + 1 for at in positions if at < len(parts) and fnmatchcase(parts[at], segment)]
                if not positions:
                    return False
        return any(self.itself if at == len(parts) else self.inside for at in positions)


def glob(pattern: str, *, ranges: bool = True, inside: bool = True) -> Glob:
    """Compile a gitignore pattern. Without `ranges`, brackets are plain characters."""
    folder_only = pattern.endswith("/")
    segments = [_for_fnmatch(segment, ranges) for segment in pattern.split("/") if segment]
    if "/" not in pattern.rstrip("/"):
        segments.insert(0, "**")
    if len(segments) > 1 and segments[-1] == "**":
        segments[-1:] = ["**", "*"]
        folder_only = False
    clue = max((text for segment in segments for text in _WILDCARD.split(segment)), key=len)
    return Glob(tuple(segments), not folder_only, inside, clue)


def _for_fnmatch(segment: str, ranges: bool) -> str:
    def translate(found: re.Match[str]) -> str:
        if found[1]:
            return f"[{found[1]}]" if found[1] in "*?[" else found[1]
        return found[0].replace("^", "!") if ranges else "[[]" + found[0][1:]

    return _ESCAPE_OR_RANGE.sub(translate, segment)


class Patterns:
    """Gitignore patterns as people type them. The last one that matches decides, and `!` excludes."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.patterns = tuple(patterns)

    def matches(self, path: str) -> bool:
        for pattern in reversed(self.patterns):
            for compiled in _interpretations(pattern):
                if compiled.matches(path):
                    return not pattern.startswith("!")
        return False

    def matches_anywhere(self, path: str) -> bool:
        """Whether a file of this type matches whatever its name and folder, as with `**` or `*.py`."""
        return self.matches(f"\0/\0{splitext(path)[1]}")  # No real path has a NUL, so only wildcards match it.

    def included(self) -> list[Glob]:
        """Return every interpretation of the patterns that do not start with `!`."""
        return [each for pattern in self.patterns if not pattern.startswith("!") for each in _interpretations(pattern)]

    def unused(self, paths: Iterable[str]) -> list[str]:
        """Return the patterns that match none of `paths`, which must be iterable more than once."""
        return [pattern for pattern in self.patterns if not _matches_any(pattern, paths)]


def _matches_any(pattern: str, paths: Iterable[str]) -> bool:
    globs = _interpretations(pattern)
    matches = (compiled.clue in path and compiled.matches(path) for compiled in globs for path in paths)
    return pattern.lstrip("/") in paths or any(matches)


def parent_folders(path: str) -> list[str]:
    """Return the prefix of each folder above a path, outermost first: "", "a/", "a/b/"."""
    return ["", *(path[: at + 1] for at, letter in enumerate(path) if letter == "/")]


def literal_pattern(path: str) -> str:
    """Return a pattern that matches this path, with any wildcards in it escaped."""
    escaped = re.sub(r"[\\*?{]", r"\\\g<0>", path)
    return f"/{escaped}" if path.startswith("!") or (escaped != path and "/" not in path) else escaped


def anchored_pattern(path: str) -> str:
    """Like `literal_pattern`, but a bare file name matches only at the top of the repository."""
    return f"/{literal_pattern(path).lstrip('/')}"


@cache
def alternatives_of(pattern: str) -> tuple[str, ...]:
    """Return the pattern with plain separators, and split at its braces if they choose where it starts."""
    pattern = _with_plain_separators(pattern)
    if "{" in pattern and re.search(r"^/?\{|\{[^}]*(?:/|\.\.)", pattern):
        return tuple(_expand_braces(pattern, _MAX_ALTERNATIVES))
    return (pattern,)


def pattern_in_folder(pattern: str, folder: str) -> str:
    """Return, from the top of the repository, one of `alternatives_of` a pattern that was typed in `folder`."""
    prefix = re.sub(r"[\\*?\[{}]|^!", r"\\\g<0>", folder)
    is_anchored = "/" in pattern.rstrip("/") or pattern == "**"
    return f"{prefix}{'' if is_anchored else '**/'}{pattern.lstrip('/')}"


@cache
def _interpretations(source: str) -> tuple[Glob, ...]:
    """Compile a typed pattern in each way that its author may have meant it."""
    pattern = source.removeprefix("!")
    if _SIMPLE.fullmatch(pattern):
        return (glob(pattern),)
    globs = []
    for alternative in _expand_braces(_with_plain_separators(pattern), _MAX_ALTERNATIVES):
        # `*.[ch]` is a range, and `app/[id]/` is a folder's name. Where it could be either, it is both.
        globs += [glob(alternative, ranges=False), glob(_ROUTE_PARAMETER.sub(r"\\[", alternative))]
    return tuple(dict.fromkeys(globs))


def _with_plain_separators(pattern: str) -> str:
    # A backslash is a Windows separator, unless it escapes something in a pattern that has real separators.
    pattern = re.sub(r"(\\[\\*?\[\]{} !#])|\\" if "/" in pattern else r"(\\[ !#])|\\", lambda m: m[1] or "/", pattern)
    return "**" if pattern in (".", "./", "/") else re.sub(r"^\./", "/", pattern)


def _expand_braces(pattern: str, limit: int) -> Iterator[str]:
    found = _BRACES.search(pattern)
    choices = found[1].split(",") if found else []
    if not found or len(choices) > limit:
        yield pattern
        return
    for choice in choices:
        expanded = pattern[: found.start()] + choice.strip() + pattern[found.end() :]
        yield from _expand_braces(expanded, limit // len(choices))
