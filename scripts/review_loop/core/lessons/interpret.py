"""Reading a lessons file against the repository's files: what its scopes mean, and which lessons are misplaced.

Readers use the interpreted lessons. Edits use the lessons as typed, so that no guess is written back.
"""

import difflib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.globs import Patterns, anchored_pattern
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson, LessonsFile, Misreading, Problem, State
from review_loop.core.lessons.parse import parse_lessons, read_rule_file
from review_loop.core.lessons.values import KNOWN_FIELDS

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


def find_misplaced(snapshot: Snapshot) -> Iterator[Misreading]:
    """Report files that hold lessons under a name, or in a folder, where they are not read."""
    for path in filter(_MAY_BE_LESSONS.search, snapshot.entries):
        name = posixpath.basename(path)
        if path == LESSONS_FILE or not snapshot.entries[path].is_file:
            continue
        if is_named_like_lessons_file(path) or _TEXT_SUFFIXES.sub("", name.lower()) == "lessons":
            yield from _misplaced_file(snapshot, path)


def _has_our_fields(lesson: Lesson) -> bool:
    """Whether the lesson is ours, not a course's, which may also be numbered and have a `type` or a `status`."""
    names = {field.name for field in lesson.fields}.intersection(KNOWN_FIELDS)
    if lesson.kind is Kind.NOTE:
        names.discard("kind")
    return len(names) > 1 and not names <= {"status", "owner", "taught by", "expires"}


def _misplaced_file(snapshot: Snapshot, path: str) -> Iterator[Misreading]:
    try:
        parsed = parse_lessons(read_rule_file(snapshot, path, errors="replace") or "", path)
    except Failure:
        parsed = LessonsFile()
    # Trust the name alone only if it is exact or at the top. Elsewhere, a similar name may be an unrelated page.
    is_by_name = posixpath.basename(path) == LESSONS_FILE or ("/" not in path and is_named_like_lessons_file(path))
    lessons = [lesson for lesson in parsed.lessons if lesson.status is not State.RETIRED and _has_our_fields(lesson)]
    has_real_file = LESSONS_FILE in snapshot.entries
    folder = folder_covered_by(path)
    if not lessons and not (is_by_name and (parsed.misreadings or not (has_real_file or folder))):
        return
    if has_real_file or folder:
        fix = f"move its lessons into the one at the top, by hand or with `review-loop lessons import {path}`"
        problem = Problem(1, f"{path} is not read, since only {LESSONS_FILE} at the top is", fix, path)
    else:
        problem = Problem(1, f"{path} is not read", f"rename it to {LESSONS_FILE}", path)
    yield Misreading(problem, Patterns([anchor_pattern_in("**", folder)] if folder else ()), may_be_anywhere=not folder)
    places = [(lesson.scope, lesson.kind.level_in_doubt) for lesson in lessons]
    for scope, level in (*places, *((each.paths, each.level) for each in parsed.misreadings)):
        yield Misreading(problem, Patterns(anchor_pattern_in(each, folder) for each in scope.patterns), level)


def interpret_lessons(parsed: LessonsFile, snapshot: Snapshot) -> LessonsFile:
    lessons, in_scopes, unread = [], [], list(find_misplaced(snapshot))
    if parsed.lessons or parsed.fenced:
        from review_loop.core.lessons import scopes  # A route with no lessons need not import it.

        files = scopes.PathIndex(snapshot.entries)
        for lesson in parsed.lessons:
            interpreted, misreadings = scopes.interpret_scope(lesson, files)
            lessons.append(interpreted)
            in_scopes += misreadings
        unread += [each for each in parsed.fenced if any(map(files.match, each.paths.patterns))]
    found = [*in_scopes, *unread]
    # Only warn of a subfolder's file or a fence among prose: they may be another project's, or an example.
    problems = {each.problem for each in unread if each.may_be_anywhere}
    problems.update(problem for lesson in lessons for problem in lesson.problems)
    return replace(
        parsed,
        lessons=tuple(lessons),
        problems=tuple(sorted({*parsed.problems, *problems})),
        warnings=tuple(sorted({*parsed.warnings, *(each.problem for each in found)} - problems)),
        misreadings=(*parsed.misreadings, *found),
    )
