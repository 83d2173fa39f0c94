"""The lessons file in a route: what the change does to it, and what in it may be misread.

Adding or confirming a lesson is medium, any other edit is high (R3), and a misread lesson raises the level (R13).
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.errors import Failure
from review_loop.core.lessons.evidence.tracker import EvidenceState, EvidenceTracker
from review_loop.core.lessons.interpret import interpret_lessons
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson, LessonsFile, Problem, State, new_problems
from review_loop.core.lessons.parse import parse_lessons, read_lessons
from review_loop.core.levels import Level
from review_loop.core.policy.policy import Policy, rule_file_error
from review_loop.core.text import count, list_first
from review_loop.router.result import RouteReason

_SET_BY_CONFIRMING = {"evidence", "status", "confirmed", "expires", "scope"}
_MAX_PROBLEMS_LISTED = 5


class LessonFileEdit(NamedTuple):
    verb: str
    what: str
    level: Level
    line: int = 1  # In the new file.


def find_lesson_edits(change: Change) -> tuple[LessonFileEdit, ...]:
    files = [file for file in change.files if LESSONS_FILE.lower() in map(str.lower, file.names)]
    return tuple(edit for file in files for edit in _file_edits(file, change))


def _file_edits(file: FileChange, change: Change) -> list[LessonFileEdit]:
    def whole_file(verb: str) -> list[LessonFileEdit]:
        return [LessonFileEdit(verb, "the lessons file", Level.HIGH)]

    if file.status is FileStatus.DELETED:
        return whole_file("deletes")
    if file.path != LESSONS_FILE or file.status is FileStatus.RENAMED:
        return whole_file("renames or copies")
    if file.form is not FileForm.TEXT or rule_file_error(change.head, LESSONS_FILE):
        return whole_file("makes an edit that could not be read to")
    try:
        old, new = parse_lessons(file.old_text), parse_lessons(file.new_text)
    except Failure:
        return whole_file("rewrites")
    edits = list(_lesson_edits(old, new, change))
    for problem in new_problems(new.problems, old.problems):
        edits.append(LessonFileEdit("brings", f"a problem ({problem.text})", Level.HIGH, problem.line))
    # A first file comes with its introduction. Agents read any later prose, so it counts as much as a rule.
    if file.old_lines and _prose_words(file.old_lines, old) != _prose_words(file.new_lines, new):
        edits.append(LessonFileEdit("edits", "the text around the lessons", Level.HIGH, file.hunks[0].new.start))
    return edits


def _lesson_edits(old: LessonsFile, new: LessonsFile, change: Change) -> Iterator[LessonFileEdit]:
    unmatched: dict[str, list[Lesson]] = {}  # Two lessons may share an id.
    for lesson in old.lessons:
        unmatched.setdefault(lesson.id, []).append(lesson)
    for lesson in new.lessons:
        before = unmatched[lesson.id].pop(0) if unmatched.get(lesson.id) else None
        if before and before.words == lesson.words:
            continue
        if before is None:
            verb, level = "adds", Level.MEDIUM
        elif before.status is not State.RETIRED and lesson.status is State.RETIRED:
            verb, level = "retires", Level.HIGH
        elif _is_confirmation(before, lesson, change):
            verb, level = "confirms or re-pins", Level.MEDIUM
        else:
            verb, level = "edits", Level.HIGH
        if Kind.EXCEPTION in (lesson.kind, before and before.kind):
            yield LessonFileEdit(verb, f"the exception {lesson.id}", Level.HIGH, lesson.line)
        else:
            yield LessonFileEdit(verb, lesson.id, level, lesson.line)
    yield from (LessonFileEdit("removes", lesson.id, Level.HIGH) for left in unmatched.values() for lesson in left)


def _is_confirmation(old: Lesson, new: Lesson, change: Change) -> bool:
    edited = {name for name in old.words.keys() | new.words.keys() if old.words.get(name) != new.words.get(name)}
    return (
        edited <= _SET_BY_CONFIRMING
        and new.status in (old.status, State.ACTIVE)
        and _keeps_evidence(old, new, change)
        and (new.expires is None or (old.expires is not None and new.expires >= old.expires))
        and _keeps_scope(old, new, change.head.entries)
    )


def _keeps_evidence(old: Lesson, new: Lesson, change: Change) -> bool:
    """A pin may be moved, but may be dropped only if its lines were deleted."""
    if len(new.pins) >= len(old.pins):
        return True
    tracker = EvidenceTracker(change.head, change.base.commit)
    surviving = sum(tracker.check(old.id, pin).state is not EvidenceState.DELETED for pin in old.pins)
    return len(new.pins) >= max(surviving, 1)


def _keeps_scope(old_lesson: Lesson, new_lesson: Lesson, paths: Collection[str]) -> bool:
    """A scope may follow its code: gain paths, and lose those that no file has any more."""
    from review_loop.core.lessons.scopes import (
        PathIndex,
        interpret_scope,  # Few changes edit a lesson.
    )

    files = PathIndex(paths)
    old, new = (interpret_scope(lesson, files)[0].scope.patterns for lesson in (old_lesson, new_lesson))
    dropped = [pattern for pattern in old if pattern not in new]
    narrows = any(pattern.startswith("!") for pattern in new) and new[: len(old)] != old
    adds_exclusion = any(pattern.startswith("!") for pattern in new[len(old) :])
    return not narrows and not adds_exclusion and not any(files.match(each.removeprefix("!")) for each in dropped)


def _prose_words(lines: tuple[str, ...], parsed: LessonsFile) -> list[str]:
    in_lessons = {lesson.line for lesson in parsed.lessons}
    in_lessons.update(number for lesson in parsed.lessons for field in lesson.fields for number in field.lines)
    prose = (line for number, line in enumerate(lines, 1) if number not in in_lessons)
    return [word for line in prose for word in line.split() if word.strip("-*_")]


def misread_reasons(change: Change, parsed: LessonsFile) -> Iterator[RouteReason]:
    """Yield one reason for each level, however many misread passages there are."""
    for level in (Level.HIGH, Level.MEDIUM):
        covered = {
            misread.problem: paths
            for misread in parsed.misreadings
            if misread.level is level
            and (paths := [file.path for file in change.files if any(map(misread.paths.matches, file.names))])
        }
        if covered:
            paths = list(dict.fromkeys(path for each in covered.values() for path in each))
            where = list_first((f"{problem.path}:{problem.line}" for problem in covered), 2)
            text = f"A lesson that is not read as written may cover {list_first(paths, 2)}: see {where}"
            yield RouteReason("lesson", level, text, "R13", paths=tuple(paths))


def problems_for(parsed: LessonsFile, paths: Collection[str], lesson_ids: Collection[str]) -> list[str]:
    """List the problems of the lessons file, starting with those about these paths and lessons."""
    prefixes = tuple(f"{lesson_id} " for lesson_id in lesson_ids)
    of_paths = [misread.problem for misread in parsed.misread_for(paths)]
    of_lessons = [problem for problem in (*parsed.problems, *parsed.warnings) if problem.text.startswith(prefixes)]
    return problem_lines([*of_paths, *of_lessons, *parsed.problems])


def problem_lines(problems: list[Problem]) -> list[str]:
    distinct = list(dict.fromkeys(problems))
    lines = [str(problem) for problem in distinct[:_MAX_PROBLEMS_LISTED]]
    if len(distinct) > _MAX_PROBLEMS_LISTED:
        lines.append(f"the lessons have {count(len(distinct) - _MAX_PROBLEMS_LISTED, 'more problem')}")
    return lines


def problems_added_by(change: Change, policy: Policy) -> list[str]:
    """List what the change's own lessons file would get wrong once merged. Nothing in it is obeyed."""
    if LESSONS_FILE not in change.all_names or rule_file_error(change.head, LESSONS_FILE):
        return []
    parsed, old = interpret_lessons(read_lessons(change.head), change.head), policy.lessons_file
    added = new_problems((*parsed.problems, *parsed.warnings), (*old.problems, *old.warnings))
    return [f"in this change, {line}" for line in problem_lines(added)]
