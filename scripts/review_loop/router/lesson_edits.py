"""What a change does to the lessons file. Teaching is medium; anything that could loosen review is high (R3)."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.errors import Failure
from review_loop.core.lessons.evidence.tracker import EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson, LessonsFile, State, new_problems
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.levels import Level
from review_loop.core.policy.policy import rule_file_error

_SET_BY_CONFIRMING = {"evidence", "status", "confirmed", "expires", "scope"}


class LessonFileEdit(NamedTuple):
    verb: str
    what: str
    level: Level
    line: int = 1  # In the new file.


def find_lesson_edits(change: Change) -> tuple[LessonFileEdit, ...]:
    files = [file for file in change.files if LESSONS_FILE.lower() in map(str.lower, file.names)]
    return tuple(edit for file in files for edit in _edits(file, change))


def _edits(file: FileChange, change: Change) -> list[LessonFileEdit]:
    if file.path != LESSONS_FILE or file.status in (FileStatus.DELETED, FileStatus.RENAMED):
        return [
            LessonFileEdit(
                "deletes" if file.status is FileStatus.DELETED else "renames or copies", "the lessons file", Level.HIGH
            )
        ]
    if file.form is not FileForm.TEXT or rule_file_error(change.head, LESSONS_FILE):
        return [LessonFileEdit("makes an edit that could not be read to", "the lessons file", Level.HIGH)]
    try:
        old, new = parse_lessons(file.old_text), parse_lessons(file.new_text)
    except Failure:
        return [LessonFileEdit("rewrites", "the lessons file", Level.HIGH)]
    edits = list(_lesson_edits(old, new, change))
    edits += [
        LessonFileEdit("brings", f"a problem ({problem.text})", Level.HIGH, problem.line)
        for problem in new_problems(new.problems, old.problems)
    ]
    # A first file comes with its introduction. Later prose is read by agents, so it is no cheaper than a rule.
    if file.old_lines and _prose(file.old_lines, old) != _prose(file.new_lines, new):
        edits.append(LessonFileEdit("edits", "the text around the lessons", Level.HIGH, file.hunks[0].new.start))
    return edits


def _lesson_edits(old: LessonsFile, new: LessonsFile, change: Change) -> Iterator[LessonFileEdit]:
    before: dict[str, list[Lesson]] = {}
    for lesson in old.lessons:
        before.setdefault(lesson.id, []).append(lesson)
    for lesson in new.lessons:
        was = before[lesson.id].pop(0) if before.get(lesson.id) else None
        if was and was.words == lesson.words:
            continue
        is_exception = Kind.EXCEPTION in (lesson.kind, was and was.kind)
        is_teaching = was is None or _is_confirmation(was, lesson, change)
        verb = "adds" if was is None else "confirms or re-pins" if is_teaching else "edits"
        verb = "retires" if was and was.status is not lesson.status is State.RETIRED else verb
        what = f"the exception {lesson.id}" if is_exception else lesson.id
        yield LessonFileEdit(verb, what, Level.MEDIUM if is_teaching and not is_exception else Level.HIGH, lesson.line)
    yield from (LessonFileEdit("removes", lesson.id, Level.HIGH) for left in before.values() for lesson in left)


def _is_confirmation(old: Lesson, new: Lesson, change: Change) -> bool:
    was, now = old.words, new.words
    return (
        all(was.get(name) == now.get(name) for name in (was.keys() | now.keys()) - _SET_BY_CONFIRMING)
        and new.status in (old.status, State.ACTIVE)
        and _keeps_evidence(old, new, change)
        and (new.expires is None or (old.expires is not None and new.expires >= old.expires))
        and _keeps_scope(old, new, change.head.entries)
    )


def _keeps_evidence(old: Lesson, new: Lesson, change: Change) -> bool:
    """A pin may move, but may go only with its lines."""
    if len(new.pins) >= len(old.pins):
        return True
    tracker = EvidenceTracker(change.head, change.base.commit)
    standing = sum(tracker.check(old.id, pin).state is not EvidenceState.DELETED for pin in old.pins)
    return len(new.pins) >= max(standing, 1)


def _keeps_scope(was: Lesson, now: Lesson, paths: Collection[str]) -> bool:
    """A scope may follow its code: gain paths, and lose those that no file has any more."""
    from review_loop.core.lessons.scopes import (
        PathIndex,
        interpret_scope,  # Few changes edit a lesson.
    )

    files = PathIndex(paths)
    old, new = (interpret_scope(lesson, files)[0].scope.patterns for lesson in (was, now))
    dropped = [pattern for pattern in old if pattern not in new]
    narrows = any(pattern.startswith("!") for pattern in new) and new[: len(old)] != old
    adds_exclusion = any(pattern.startswith("!") for pattern in new[len(old) :])
    return not narrows and not adds_exclusion and not any(files.match(each.removeprefix("!")) for each in dropped)


def _prose(lines: tuple[str, ...], book: LessonsFile) -> list[str]:
    taken = {lesson.line for lesson in book.lessons}
    taken.update(number for lesson in book.lessons for field in lesson.fields for number in field.lines)
    return [
        word
        for number, line in enumerate(lines, 1)
        if number not in taken
        for word in line.split()
        if word.strip("-*_")
    ]
