"""A lesson in the words and patterns that other tools read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from review_loop.core.globs import Glob, Patterns, literal_pattern
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson
from review_loop.core.policy.exported_block import COPIED, END, HEADING, START
from review_loop.lessons.exporting.plan import ExportEntry

# What a reviewer can least afford to miss comes first. Without an exception, it only says more (R13).
_IMPORTANCE = (Kind.INCIDENT, Kind.OWNER, Kind.DECISION, Kind.DOMAIN, Kind.CONVENTION, Kind.EXCEPTION, Kind.NOTE)
PREAMBLE = (
    f"{COPIED} Each holds only for its paths. Flag a change that goes against one, and cite its id. "
    "What a decision describes is on purpose. An exception excuses only what it names, and nothing after its date."
)
NO_LESSONS = f"No lesson from {LESSONS_FILE} is exported here."
_LINE = re.compile(r"(?m)^ *(- \*\*(L-\d+)\b.*?)\r?$")
_OURS = re.compile(
    r"""^(?:- \*\*L-\d|- path:|instructions: \|$|applyTo *:|---$|["']?(?:reviews|path_instructions)["']? *:)|"""
    + "|".join(map(re.escape, (START, END, HEADING, COPIED, NO_LESSONS)))
)


def entries_of(lessons: Iterable[Lesson], paths: Iterable[str], line_of: Callable[[Lesson], str]) -> list[ExportEntry]:
    """The most important first, and of those the oldest."""
    dotted = sorted({path[: dot.end()] for path in paths for dot in re.finditer(r"\.[^/]*(?=/)", path)})
    entries = []
    for lesson in sorted(lessons, key=lambda each: (_IMPORTANCE.index(each.kind), len(each.id), each.id)):
        pinned = (literal_pattern(pin.path) for pin in lesson.pins if not lesson.scope.matches(pin.path))
        scope = Patterns(dict.fromkeys((*lesson.scope.patterns, *pinned)))
        globs = (written for each in scope.included() for written in _from_the_top(each, dotted))
        entries.append(ExportEntry(lesson.id, line_of(replace(lesson, scope=scope)), tuple(dict.fromkeys(globs))))
    return entries


def lines_by_id(text: str | None) -> dict[str, str]:
    return {identity: line for line, identity in _LINE.findall(text or "")}


def replaced_lines(old: str | None, new: str | None) -> list[str]:
    """Those that someone typed inside the block."""
    kept = {"", *map(str.strip, (new or "").split("\n"))}
    return [line for line in map(str.strip, (old or "").split("\n")) if line not in kept and not _OURS.search(line)]


def _from_the_top(glob: Glob, dotted_folders: Sequence[str]) -> Iterator[str]:
    """As minimatch reads it. What it cannot say is made wider, and the lesson's line still has the true scope."""
    text = re.sub(r"(?:\*\*/)+", "**/", "/".join(glob.segments))
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    text = re.sub(r"[\\,{}\"]|^[!# ]| $", "?", text)
    text = re.sub(r"(?<=[*?+@!])\(+", lambda found: "?" * len(found[0]), text)
    if text == "**/*" or text.endswith("/**/*"):
        yield text.removesuffix("/*")
        return
    if glob.itself:
        yield text
    is_file = glob.itself and "." in text.rpartition("/")[2]
    if not is_file or any(map(glob._replace(inside=False).matches, dotted_folders)):
        yield f"{text}/**".lstrip("/")
