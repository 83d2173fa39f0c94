"""The lessons files in a route: what the change does to them, and what in them may be misread.

Adding, confirming or rewording a lesson is medium, any other edit is high (R3), and a misread lesson raises the
level (R13).
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.errors import Failure
from review_loop.core.git.attributes import ATTRIBUTES_FILE
from review_loop.core.globs import parent_folders
from review_loop.core.lessons.evidence.tracker import EvidenceState, EvidenceTracker
from review_loop.core.lessons.files import lessons_files
from review_loop.core.lessons.interpret import interpret_lesson, load_lessons, path_index
from review_loop.core.lessons.lesson import (
    LESSONS_FILE,
    REPAIR,
    Kind,
    Lesson,
    LessonsFile,
    Problem,
    State,
    folder_of,
    is_lessons_file,
    new_problems,
)
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.levels import Level
from review_loop.core.policy.floor import LESSONS_RULE
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first
from review_loop.router.applicable_lessons import ApplicableLesson
from review_loop.router.result import RouteReason

_SET_BY_CONFIRMING = {"evidence", "status", "confirmed", "expires", "scope"}
_WORDING = {"title", "why"}
_MAX_PROBLEMS_LISTED = 5


class LessonFileEdit(NamedTuple):
    verb: str
    what: str
    level: Level
    line: int = 1  # In the new file.
    path: str = LESSONS_FILE
    reworded: str | None = None  # The id of the lesson, if the edit changes its title or its why.


def find_lesson_edits(change: Change) -> tuple[LessonFileEdit, ...]:
    edits = list(_vendoring_edits(change))
    if files := [file for file in change.files if any(map(LESSONS_RULE.covers, file.names))]:
        before, after = load_lessons(change.base), load_lessons(change.head)
        edits += (edit._replace(path=file.path) for file in files for edit in _file_edits(file, change, after))
        edits += (
            LessonFileEdit("brings", f"a problem ({problem.text})", Level.HIGH, problem.line, problem.path)
            for problem in new_problems(after.problems, before.problems)
            if problem.path not in after.unreadable
        )
    return tuple(edits)


def reworded_lessons(edits: Iterable[LessonFileEdit], policy: Policy) -> list[Lesson]:
    """The lessons that these edits reword, as the protected branch has them (R1). Their owners must approve."""
    reworded = {edit.reworded for edit in edits}  # By id alone, since git merges an edit into a file that has moved.
    return [lesson for lesson in policy.lessons_file.lessons if lesson.id in reworded]


def without_taught_files(
    lessons: Iterable[ApplicableLesson], edits: Collection[LessonFileEdit]
) -> tuple[ApplicableLesson, ...]:
    """Teaching in a folder's file is no change to the folder's code, so it costs what it would at the top (R3).

    A lesson still covers the file if its scope names it, or would cover the top one.
    """
    taught = {edit.path for edit in edits} - {edit.path for edit in edits if edit.level is Level.HIGH}

    def narrowed(applicable: ApplicableLesson) -> ApplicableLesson:
        scope = applicable.checked.lesson.scope
        if scope.matches(LESSONS_FILE) or any(map(is_lessons_file, scope.patterns)):
            return applicable
        return applicable._replace(files=tuple(path for path in applicable.files if path not in taught))

    return tuple(each for each in map(narrowed, lessons) if each.files) if taught else tuple(lessons)


def _vendoring_edits(change: Change) -> Iterator[LessonFileEdit]:
    """Attributes say whether a folder's file is read, so an edit of them can drop its lessons or bring exceptions."""
    if any(name.endswith(ATTRIBUTES_FILE) for name in change.all_names):
        before, after = set(lessons_files(change.base)), set(lessons_files(change.head))
        for path in sorted(before ^ after):
            if path in change.base.entries and path in change.head.entries:
                verb = "marks" if path in before else "unmarks"
                yield LessonFileEdit(verb, f"{path} as vendored", Level.HIGH, path=path)


def _file_edits(file: FileChange, change: Change, after: LessonsFile) -> list[LessonFileEdit]:
    def whole_file(verb: str) -> list[LessonFileEdit]:
        name = next(filter(LESSONS_RULE.covers, reversed(file.names)))
        return [LessonFileEdit(verb, name if folder_of(name) else "the lessons file", Level.HIGH)]

    if file.status is FileStatus.DELETED:
        return whole_file("deletes")
    if not is_lessons_file(file.path) or file.status is FileStatus.RENAMED:
        return whole_file("renames or copies")
    if file.form is not FileForm.TEXT or file.path in after.unreadable:
        return whole_file("makes an edit that could not be read to")
    try:
        old, new = parse_lessons(file.old_text, file.path), parse_lessons(file.new_text, file.path)
    except Failure:
        return whole_file("rewrites")
    edits = list(_lesson_edits(old, new, change))
    # A first file comes with its introduction. Agents read any later prose, so it counts as much as a rule.
    if file.old_lines and _prose_words(file.old_lines, old) != _prose_words(file.new_lines, new):
        edits.append(LessonFileEdit("edits", "the text around the lessons", Level.HIGH, file.hunks[0].new.start))
    return edits


def _lesson_edits(old: LessonsFile, new: LessonsFile, change: Change) -> Iterator[LessonFileEdit]:
    unmatched = defaultdict[str, list[Lesson]](list)  # Two lessons may share an id.
    for lesson in old.lessons:
        unmatched[lesson.id].append(lesson)
    changed = []
    for lesson in new.lessons:
        if same := next((each for each in unmatched[lesson.id] if each.words == lesson.words), None):
            unmatched[lesson.id].remove(same)
        else:
            changed.append(lesson)
    for lesson in changed:
        before = unmatched[lesson.id].pop(0) if unmatched[lesson.id] else None
        edit = _lesson_edit(before, lesson, change) if before else LessonFileEdit("adds", lesson.id, Level.MEDIUM)
        if Kind.EXCEPTION in (lesson.kind, before and before.kind):
            edit = edit._replace(what=f"the exception {lesson.id}", level=Level.HIGH)
        yield edit._replace(line=lesson.line)
    yield from (LessonFileEdit("removes", lesson.id, Level.HIGH) for left in unmatched.values() for lesson in left)


def _lesson_edit(old: Lesson, new: Lesson, change: Change) -> LessonFileEdit:
    before, after = old.words, new.words
    edited = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    wording, others = edited & _WORDING, edited - _WORDING
    if old.status is not State.RETIRED and new.status is State.RETIRED:
        verb, level = "retires", Level.HIGH
    elif "when" in others and old.triggers != new.triggers:
        verb, level = "changes the trigger of", Level.HIGH
    elif others and not (others <= _SET_BY_CONFIRMING and _is_confirmation(old, new, change)):
        verb, level = "edits", Level.HIGH
    elif not all(_has_words(after.get(name, "")) for name in wording):
        verb, level = "erases the title or the why of", Level.HIGH
    else:
        verb = "rewords and confirms" if wording and others else "rewords" if wording else "confirms or re-pins"
        level = Level.MEDIUM
    # The owner's approval holds for a high edit too, or one more edit beside the rewording would be a way round it.
    return LessonFileEdit(verb, new.id, level, reworded=new.id if wording else None)


def _has_words(text: str) -> bool:
    shown = re.sub(r"<!--.*?-->|~~.*?~~", "", text)
    return not re.fullmatch(r"(?i)[\W_]*(?:none|n/a|tbd|todo)?[\W_]*", shown)


def _is_confirmation(old: Lesson, new: Lesson, change: Change) -> bool:
    return (
        new.status in (old.status, State.ACTIVE)
        and _keeps_evidence(old, new, change)
        and (new.expires is None or (old.expires is not None and new.expires >= old.expires))
        and _keeps_scope(old, new, change)
    )


def _keeps_evidence(old: Lesson, new: Lesson, change: Change) -> bool:
    """A pin may be moved, but may be dropped only if its lines were deleted."""
    if len(new.pins) >= len(old.pins):
        return True
    tracker = EvidenceTracker(change.head, change.base.commit)
    pins = interpret_lesson(old, change.base)[0].pins
    surviving = sum(tracker.check(old.id, pin).state is not EvidenceState.DELETED for pin in pins)
    return len(new.pins) >= max(surviving, 1)


def _keeps_scope(old_lesson: Lesson, new_lesson: Lesson, change: Change) -> bool:
    """A scope may follow its code: gain paths, and lose those that no file has any more."""
    files = path_index(change.head)
    old, new = (interpret_lesson(lesson, change.head)[0].scope.patterns for lesson in (old_lesson, new_lesson))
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
    """List the problems of the files that reach these paths, starting with those about the paths and lessons."""
    prefixes = tuple(f"{lesson_id} " for lesson_id in lesson_ids)
    of_paths = [misread.problem for misread in parsed.misread_for(paths)]
    of_lessons = [problem for problem in (*parsed.problems, *parsed.warnings) if problem.text.startswith(prefixes)]
    folders = {"", *(folder for path in paths for folder in parent_folders(path))}
    in_reach = [problem for problem in parsed.problems if folder_of(problem.path) in folders]
    return problem_lines([*of_paths, *of_lessons, *in_reach])


def problem_lines(problems: list[Problem]) -> list[str]:
    distinct = list(dict.fromkeys(problems))
    lines = [str(problem) for problem in distinct[:_MAX_PROBLEMS_LISTED]]
    if len(distinct) > _MAX_PROBLEMS_LISTED:
        lines.append(f"the lessons have {count(len(distinct) - _MAX_PROBLEMS_LISTED, 'more problem')}")
    return lines


def problems_added_by(change: Change, policy: Policy) -> list[str]:
    """List what the change's own lessons files would get wrong once merged. Nothing in them is obeyed."""
    edited = {name for name in change.all_names if is_lessons_file(name)}
    if not edited:
        return []
    new, old = load_lessons(change.head), policy.lessons_file
    added = new_problems((*new.problems, *new.warnings), (*old.problems, *old.warnings))
    return [f"in this change, {line}" for line in problem_lines([*added, *_ids_taken_meanwhile(new, old, edited)])]


def _ids_taken_meanwhile(new: LessonsFile, protected: LessonsFile, edited: Collection[str]) -> Iterator[Problem]:
    """Report ids that another file has gained since the change began. Git would merge the two with no conflict."""
    in_change = {(lesson.id, lesson.file) for lesson in new.lessons}
    others = (each for each in protected.lessons if each.file not in edited and (each.id, each.file) not in in_change)
    taken = {lesson.id: lesson.file for lesson in others}
    for lesson in new.lessons:
        if lesson.file in edited and lesson.id in taken:
            text = f"{lesson.id} is used in {taken[lesson.id]} too, on the protected branch"
            yield Problem(lesson.line, text, f"merge that branch, and {REPAIR}", lesson.file)
