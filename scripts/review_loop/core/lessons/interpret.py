"""Files that hold lessons under a name, or in a folder, where they are not read.

A lessons file as its author meant it, which takes the repository's files to tell.
"""

import difflib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.globs import Patterns, anchored_pattern
from review_loop.core.lessons.lesson import (
    LARGEST_FILE,
    LESSONS_FILE,
    LEVEL_IN_DOUBT,
    Kind,
    Lesson,
    LessonsFile,
    Misreading,
    Problem,
    State,
)
from review_loop.core.lessons.parse import parse_lessons, read_rule_file
from review_loop.core.lessons.values import KNOWN_FIELDS

_HINT = re.compile(r"(?i)les+i?[oe]n|lesosn")
_ENDINGS = re.compile(r"(?:\.(?:md|markdown|mdx|mkd|txt|rst))*\s*$")
_STEMS = ("reviewlessons", "lessonsreview", "reviewlooplessons", "codereviewlessons")
_ABOUT_EVERYTHING = ("", ".github", ".gitlab", "docs", "doc")


def has_a_lessons_name(path: str) -> bool:
    name = _ENDINGS.sub("", posixpath.basename(path).lower())
    stem = re.sub(r"[\W_]", "", name)
    return "." not in name[1:].replace("review.", "") and bool(difflib.get_close_matches(stem, _STEMS, 1, 0.88))


def folder_about(path: str) -> str:
    """Empty for a file that is about the whole repository."""
    folder = posixpath.dirname(path)
    return "" if folder in _ABOUT_EVERYTHING else folder


def from_the_top(pattern: str, folder: str) -> str:
    sign, pattern = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    if not folder or pattern.lstrip("/").startswith(f"{folder}/"):
        return sign + pattern
    anywhere = "" if "/" in pattern.rstrip("/") else "**/"
    return f"{sign}{anchored_pattern(folder)}/{anywhere}{pattern.removeprefix('./').lstrip('/')}"


def find_misplaced(snapshot: Snapshot) -> Iterator[Misreading]:
    for path in filter(_HINT.search, snapshot.entries):
        name = posixpath.basename(path)
        if path == LESSONS_FILE or not snapshot.entries[path].is_file:
            continue
        if has_a_lessons_name(path) or _ENDINGS.sub("", name.lower()) == "lessons":
            yield from _misplaced(snapshot, path)


def _has_our_fields(lesson: Lesson) -> bool:
    """A course numbers its lessons too, and may give each a `type` or a `status`."""
    names = {field.name for field in lesson.fields}.intersection(KNOWN_FIELDS)
    if lesson.kind is Kind.NOTE:
        names.discard("kind")
    return len(names) > 1 and not names <= {"status", "owner", "taught by", "expires"}


def _misplaced(snapshot: Snapshot, path: str) -> Iterator[Misreading]:
    try:
        book = parse_lessons(read_rule_file(snapshot, path, LARGEST_FILE, errors="replace") or "", path)
    except Failure:
        book = LessonsFile()
    # Elsewhere, a page with a name of that kind may be about lessons, or about anything else.
    is_by_name = posixpath.basename(path) == LESSONS_FILE or ("/" not in path and has_a_lessons_name(path))
    lessons = [lesson for lesson in book.lessons if lesson.status is not State.RETIRED and _has_our_fields(lesson)]
    is_taken = LESSONS_FILE in snapshot.entries
    folder = folder_about(path)
    if not lessons and not (is_by_name and (book.misreadings or not (is_taken or folder))):
        return
    if is_taken or folder:
        fix = f"move its lessons into the one at the top, by hand or with `review-loop lessons import {path}`"
        problem = Problem(1, f"{path} is not read, since only {LESSONS_FILE} at the top is", fix, path)
    else:
        problem = Problem(1, f"{path} is not read", f"rename it to {LESSONS_FILE}", path)
    yield Misreading(problem, Patterns([from_the_top("**", folder)] if folder else ()), may_be_anywhere=not folder)
    places = [(lesson.scope, LEVEL_IN_DOUBT[lesson.kind]) for lesson in lessons]
    for scope, level in (*places, *((each.paths, each.level) for each in book.misreadings)):
        yield Misreading(problem, Patterns(from_the_top(each, folder) for each in scope.patterns), level)


def interpret_lessons(book: LessonsFile, snapshot: Snapshot) -> LessonsFile:
    """For reading only. An edit starts from the lessons as typed, so that no guess is written into the file."""
    lessons, of_scopes, unread = [], [], list(find_misplaced(snapshot))
    if book.lessons or book.fenced:
        from review_loop.core.lessons.scopes import (
            PathIndex,
            interpret_scope,  # A route with no lessons need not import it.
        )

        files = PathIndex(snapshot.entries)
        for lesson in book.lessons:
            fitted, misreadings = interpret_scope(lesson, files)
            lessons.append(fitted)
            of_scopes += misreadings
        unread += [each for each in book.fenced if any(map(files.match, each.paths.patterns))]
    found = [*of_scopes, *unread]
    # A subfolder may hold another project, and a fence among prose may be an example, so those fail no check.
    problems = {each.problem for each in unread if each.may_be_anywhere}
    problems.update(problem for lesson in lessons for problem in lesson.problems)
    return replace(
        book,
        lessons=tuple(lessons),
        problems=tuple(sorted({*book.problems, *problems})),
        warnings=tuple(sorted({*book.warnings, *(each.problem for each in found)} - problems)),
        misreadings=(*book.misreadings, *found),
    )
