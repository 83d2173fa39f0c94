"""Sampling ranges of source code, and writing them as lessons."""

import random
import re
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from clones import Clone

_MAX_LINES = 12
_SUFFIXES = (".py", ".js", ".ts", ".go", ".java", ".rs")
KINDS = ("decision", "domain", "convention", "incident")


class Pin(NamedTuple):
    commit: str
    path: str
    start: int
    end: int

    def __str__(self) -> str:
        return f"{self.path}:{self.start}-{self.end} @ {self.commit[:12]}"


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def main_suffix(clone: Clone, commit: str) -> str:
    return max(_SUFFIXES, key=lambda suffix: len(clone.files(commit, suffix)))


def sample_pins(clone: Clone, commits: Sequence[str], suffix: str, count: int, generator: random.Random) -> list[Pin]:
    """Draw a commit, a file in it and 1 to 12 lines, each uniformly. A range with no letter or digit is redrawn."""
    pins: dict[Pin, None] = {}
    for _ in range(count * 100):
        commit = generator.choice(commits)
        if not (files := clone.files(commit, suffix)):
            continue
        path = generator.choice(list(files))
        lines = lines_of(clone.text(files[path]))
        length = min(generator.randint(1, _MAX_LINES), len(lines))
        start = generator.randint(1, len(lines) - length + 1)
        if re.search(r"\w", "".join(lines[start - 1 : start - 1 + length])):
            pins[Pin(commit, path, start, start + length - 1)] = None
        if len(pins) == count:
            return list(pins)
    raise SystemExit(f"there is too little {suffix} code here to sample {count} ranges from")


def lessons_file(pins: Sequence[Pin], evidence: Sequence[str] = ()) -> dict[str, str]:
    """Return a lessons file with one lesson for each pin. Without `evidence`, the pins have no fingerprints."""
    lessons = (
        f"## L-{number:03} Sampled range {number}\n- scope: {pin.path}\n- kind: {kind}\n"
        f"- why: these lines were sampled for a benchmark.\n- evidence: {evidence[number - 1] if evidence else pin}\n"
        "- taught by: @teacher, 2025-01-01\n- status: active\n"
        for (number, pin), kind in zip(enumerate(pins, 1), cycle(KINDS))
    )
    return {"REVIEW-LESSONS.md": "\n".join(lessons)}
