"""What a change does to the lessons file. Teaching is medium; anything that could loosen review is high (R3)."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from review_loop.change.model import Change, FileChange, Form, Status
from review_loop.errors import Failure
from review_loop.lessons.evidence import EvidenceState, Tracker
from review_loop.lessons.model import LESSONS_FILE, Book, Kind, Lesson, State, new_problems
from review_loop.lessons.parse import parse_book
from review_loop.levels import Level
from review_loop.policy.load import fault_in

_SET_BY_CONFIRMING = {"evidence", "status", "confirmed", "expires", "scope"}


class LessonEdit(NamedTuple):
    verb: str
    what: str
    level: Level
    line: int = 1  # In the new file.


def find_lesson_edits(change: Change) -> tuple[LessonEdit, ...]:
    files = [file for file in change.files if LESSONS_FILE.lower() in map(str.lower, file.names)]
    return tuple(edit for file in files for edit in _edits(file, change))


def _edits(file: FileChange, change: Change) -> list[LessonEdit]:
    if file.path != LESSONS_FILE or file.status in (Status.DELETED, Status.RENAMED):
        return [
            LessonEdit(
                "deletes" if file.status is Status.DELETED else "renames or copies", "the lessons file", Level.HIGH
            )
        ]
    if file.form is not Form.TEXT or fault_in(change.head, LESSONS_FILE):
        return [LessonEdit("makes an edit that could not be read to", "the lessons file", Level.HIGH)]
    try:
        old, new = parse_book(file.old_text), parse_book(file.new_text)
    except Failure:
        return [LessonEdit("rewrites", "the lessons file", Level.HIGH)]
    edits = list(_lesson_edits(old, new, change))
    edits += [
        LessonEdit("brings", f"a problem ({problem.text})", Level.HIGH, problem.line)
        for problem in new_problems(new.problems, old.problems)
    ]
    # A first file comes with its introduction. Later prose is read by agents, so it is no cheaper than a rule.
    if file.old_lines and _prose(file.old_lines, old) != _prose(file.new_lines, new):
        edits.append(LessonEdit("edits", "the text around the lessons", Level.HIGH, file.hunks[0].new.start))
    return edits


def _lesson_edits(old: Book, new: Book, change: Change) -> Iterator[LessonEdit]:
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
        yield LessonEdit(verb, what, Level.MEDIUM if is_teaching and not is_exception else Level.HIGH, lesson.line)
    yield from (LessonEdit("removes", lesson.id, Level.HIGH) for left in before.values() for lesson in left)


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
    tracker = Tracker(change.head, change.base.commit)
    standing = sum(tracker.check(old.id, pin).state is not EvidenceState.DELETED for pin in old.pins)
    return len(new.pins) >= max(standing, 1)


def _keeps_scope(was: Lesson, now: Lesson, paths: Collection[str]) -> bool:
    """A scope may follow its code: gain paths, and lose those that no file has any more."""
    from review_loop.lessons.scopes import Files, fit_scope  # Few changes edit a lesson.

    files = Files(paths)
    old, new = (fit_scope(lesson, files)[0].scope.patterns for lesson in (was, now))
    dropped = [pattern for pattern in old if pattern not in new]
    narrows = any(pattern.startswith("!") for pattern in new) and new[: len(old)] != old
    adds_exclusion = any(pattern.startswith("!") for pattern in new[len(old) :])
    return not narrows and not adds_exclusion and not any(files.match(each.removeprefix("!")) for each in dropped)


def _prose(lines: tuple[str, ...], book: Book) -> list[str]:
    taken = {lesson.line for lesson in book.lessons}
    taken.update(number for lesson in book.lessons for field in lesson.fields for number in field.lines)
    return [
        word
        for number, line in enumerate(lines, 1)
        if number not in taken
        for word in line.split()
        if word.strip("-*_")
    ]
