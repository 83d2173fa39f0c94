"""What became of a range of lines, judged by git and a small tokenizer. It uses none of review-loop's code."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from clones import Clone
from lexer import gist, tokens_by_line, without_layout
from pins import Pin, lines_of

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Fate(Enum):
    UNTOUCHED = "untouched"  # By both `git diff -M` and `git blame --reverse`.
    LAYOUT = "layout only"  # Touched, with the same tokens in the same place.
    MOVED = "moved"  # Touched, and the same lines, unique before, now occur once, somewhere else.
    EDITED = "edited"  # Touched, and its words are nowhere in the language's files.
    TWIN = "edited, twin remains"  # Touched according to both, and its words now occur in fewer places.
    NEAR = "undecided: same words in place"  # Indentation, punctuation or spacing in a string differs.
    ELSEWHERE = "undecided: same words elsewhere"
    DISPUTED = "undecided: diff and blame differ"


FRESH = (Fate.UNTOUCHED, Fate.LAYOUT, Fate.MOVED)
STALE = (Fate.EDITED, Fate.TWIN)


class Trace(NamedTuple):
    """Where `git diff` says that the lines went. A touched range grows to the whole of the hunks that touch it."""

    touched: bool
    path: str | None
    old: slice
    new: slice

    def overlaps(self, path: str, start: int, end: int) -> bool:
        return bool(path == self.path and start <= self.new.stop and self.new.start < end)


class Oracle:
    def __init__(self, clone: Clone, target: str, suffix: str) -> None:
        self._clone = clone
        self._target = target
        self._suffix = suffix

    def fate(self, pin: Pin) -> Fate:
        trace = self.trace(pin)
        survives = self._survives_blame(pin)
        if not trace.touched:
            return Fate.UNTOUCHED if survives else Fate.DISPUTED
        lines = self.lines(pin.commit, pin.path)[pin.start - 1 : pin.end]
        words = gist("\n".join(lines))
        if trace.path:
            if self._tokens(pin.commit, pin.path, trace.old) == self._tokens(self._target, trace.path, trace.new):
                return Fate.LAYOUT
            if words in gist("\n".join(self.lines(self._target, trace.path)[trace.new])):
                return Fate.NEAR
        now = self._occurrences(self._target, words)
        if not now:
            return Fate.EDITED
        then = self._occurrences(pin.commit, words)
        if now == then == 1 and self._exists_verbatim(lines):
            return Fate.MOVED
        if now < then:
            return Fate.DISPUTED if survives else Fate.TWIN
        return Fate.ELSEWHERE

    def trace(self, pin: Pin) -> Trace:
        first, last = pin.start - 1, pin.end
        path = _new_names(self._clone, pin.commit, self._target).get(pin.path, pin.path)
        if path is None:
            return Trace(True, None, slice(first, last), slice(0))
        sides = f"{pin.commit}:{pin.path}", f"{self._target}:{path}"
        touched, before, within = False, 0, 0
        for numbers in _HUNK.findall(self._clone.git("diff", "--unified=0", "--histogram", "--text", *sides)):
            removed, added = int(numbers[1] or 1), int(numbers[3] or 1)
            start = int(numbers[0]) - 1 if removed else int(numbers[0])
            if start + removed < pin.start:
                before += added - removed
            elif start < pin.end:
                touched, within = True, within + added - removed
                first, last = min(first, start), max(last, start + removed)
        return Trace(touched, path, slice(first, last), slice(first + before, last + before + within))

    def lines(self, commit: str, path: str) -> list[str]:
        return lines_of(self._clone.text(f"{commit}:{path}"))

    def _survives_blame(self, pin: Pin) -> bool:
        span = f"{pin.commit}..{self._target}"
        blame = self._clone.git(
            "blame", "--reverse", "--first-parent", "--porcelain", f"-L{pin.start},{pin.end}", span, "--", pin.path
        )
        found = re.findall(r"^([0-9a-f]{40,}) (\d+) \d+", blame, re.MULTILINE)
        return found == [(self._target, str(int(found[0][1]) + step)) for step in range(len(found))]

    def _tokens(self, commit: str, path: str, span: slice) -> list[str]:
        return without_layout(tokens_by_line(self._clone.text(f"{commit}:{path}"), self._suffix)[span])

    def _occurrences(self, commit: str, words: str) -> int:
        return sum(_gist_of(self._clone, blob).count(words) for blob in self._blobs(commit))

    def _exists_verbatim(self, lines: list[str]) -> bool:
        wanted = "\n".join(["", *lines, ""])
        return any(wanted in f"\n{self._clone.text(blob)}\n" for blob in self._blobs(self._target))

    def _blobs(self, commit: str) -> list[str]:
        return list(self._clone.files(commit, self._suffix).values())


@lru_cache(maxsize=10_000)
def _gist_of(clone: Clone, blob: str) -> str:
    return gist(clone.text(blob))


@lru_cache(maxsize=1_000)
def _new_names(clone: Clone, old: str, new: str) -> dict[str, str | None]:
    """For each file that was renamed or deleted, its new name or None."""
    fields = iter(clone.git("diff", "-M", "-l0", "--name-status", "--diff-filter=RD", "-z", old, new).split("\0")[:-1])
    names = {}
    for status in fields:
        path = next(fields)
        names[path] = None if status == "D" else next(fields)
    return names
