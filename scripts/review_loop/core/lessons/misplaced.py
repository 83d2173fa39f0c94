"""Lessons that are in the wrong file: under another name, in a copy of another project, or too far down."""

import difflib
import posixpath
import re
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.globs import Patterns, anchored_pattern
from review_loop.core.lessons.lesson import (
    LESSONS_FILE,
    Kind,
    Lesson,
    LessonsFile,
    Misreading,
    Problem,
    State,
    folder_of,
    is_lessons_file,
)
from review_loop.core.lessons.parse import parse_lessons, read_rule_file
from review_loop.core.lessons.values import KNOWN_FIELDS

if TYPE_CHECKING:
    from review_loop.core.lessons.scopes import PathIndex

_MAY_BE_LESSONS = re.compile(r"(?i)les+i?[oe]n|lesosn")
_TEXT_SUFFIXES = re.compile(r"(?:\.(?:md|markdown|mdx|mkd|txt|rst))*\s*$")
_STEMS = ("reviewlessons", "lessonsreview", "reviewlooplessons", "codereviewlessons")
_REPOSITORY_WIDE_FOLDERS = ("", ".github", ".gitlab", "docs", "doc")


def is_named_like_lessons_file(path: str) -> bool:
    name = _TEXT_SUFFIXES.sub("", posixpath.basename(path).lower())
    stem = re.sub(r"[\W_]", "", name)
    return "." not in name[1:].replace("review.", "") and bool(difflib.get_close_matches(stem, _STEMS, 1, 0.88))


def folder_covered_by(path: str) -> str:
    """The folder that a lessons file at this path is about, or "" for the whole repository."""
    folder = posixpath.dirname(path)
    return "" if folder in _REPOSITORY_WIDE_FOLDERS else folder


def anchor_pattern_in(pattern: str, folder: str) -> str:
    sign, pattern = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    if not folder or pattern.lstrip("/").startswith(f"{folder}/"):
        return sign + pattern
    anywhere = "" if "/" in pattern.rstrip("/") else "**/"
    return f"{sign}{anchored_pattern(folder)}/{anywhere}{pattern.removeprefix('./').lstrip('/')}"


def find_misplaced(snapshot: Snapshot, read: Container[str]) -> Iterator[Misreading]:
    """Report files that hold lessons but are not among those that are `read`."""
    for path in filter(_MAY_BE_LESSONS.search, snapshot.entries):
        name = posixpath.basename(path)
        if path in read or not snapshot.entries[path].is_file:
            continue
        if is_named_like_lessons_file(path) or _TEXT_SUFFIXES.sub("", name.lower()) == "lessons":
            yield from _misplaced_file(snapshot, path)


def _has_our_fields(lesson: Lesson) -> bool:
    """Whether the lesson is ours, not a course's, which may also be numbered and have a `type` or a `status`."""
    names = {field.name for field in lesson.fields}.intersection(KNOWN_FIELDS)
    if lesson.kind is Kind.NOTE:
        names.discard("kind")
    return len(names) > 1 and not names <= {"status", "owner", "taught by", "expires", "when"}


def _misplaced_file(snapshot: Snapshot, path: str) -> Iterator[Misreading]:
    try:
        parsed = parse_lessons(read_rule_file(snapshot, path, errors="replace") or "", path)
    except Failure:
        parsed = LessonsFile()
    # Trust the name alone only if it is exact or at the top. Elsewhere, a similar name may be an unrelated page.
    is_by_name = is_lessons_file(path) or ("/" not in path and is_named_like_lessons_file(path))
    lessons = [lesson for lesson in parsed.lessons if lesson.status is not State.RETIRED and _has_our_fields(lesson)]
    has_real_file = LESSONS_FILE in snapshot.entries
    folder = folder_covered_by(path)
    if not lessons and not (is_by_name and (parsed.misreadings or not (has_real_file or folder))):
        return
    if is_lessons_file(path):
        text = f"{path} is not read, since it is taken for a copy in vendored code or in a fixture"
        fix = "if it is the team's own, give it `-linguist-vendored` in .gitattributes"
    elif (proper := f"{folder}/{LESSONS_FILE}".lstrip("/")) in snapshot.entries:
        text = f"{path} is not read, since a lessons file must be named {LESSONS_FILE}"
        fix = f"move its lessons into {proper}, by hand or with `review-loop lessons import {path}`"
    else:
        text, fix = f"{path} is not read", f"rename it to {proper}"
    yield from _cover(Problem(1, text, fix, path), lessons, parsed, folder)


def find_meant_for_the_top(
    path: str, parsed: LessonsFile, in_folder: "PathIndex", repository: "PathIndex"
) -> Iterator[Misreading]:
    """Report a file in `.github/` or `docs/` if its paths are mostly found outside that folder, and not in it."""
    if folder_covered_by(path):
        return
    lessons = [lesson for lesson in parsed.lessons if lesson.status is not State.RETIRED]
    scopes = (*(lesson.scope for lesson in lessons), *(each.paths for each in parsed.misreadings))
    named = {pattern for scope in scopes for pattern in scope.patterns if not pattern.startswith("!")}
    named.update(anchored_pattern(pin.path) for lesson in lessons for pin in lesson.pins)
    votes = [repository.match(each) - in_folder.match(each) for each in named]
    text, move = f"{path} is not read for code outside {folder_of(path)}", f"into {LESSONS_FILE} at the top"
    if sum(votes) > 0:
        problem = Problem(1, f"{text}, though its lessons are about such code", f"move them {move}", path)
        yield from _cover(problem, lessons, parsed, "")
    elif "**" in named and not any(votes):
        fix = f"if the scope `**` means the whole repository, move the lesson {move}; if not, write `./**`"
        yield Misreading(Problem(1, text, fix, path))


def _cover(problem: Problem, lessons: list[Lesson], parsed: LessonsFile, folder: str) -> Iterator[Misreading]:
    """Warn every change in the folder, and raise the level wherever the file's lessons would have."""
    yield Misreading(problem, Patterns([anchor_pattern_in("**", folder)] if folder else ()), may_be_anywhere=not folder)
    places = [(lesson.scope, lesson.kind.level_in_doubt) for lesson in lessons]
    for scope, level in (*places, *((each.paths, each.level) for each in parsed.misreadings)):
        yield Misreading(problem, Patterns(anchor_pattern_in(each, folder) for each in scope.patterns), level)
