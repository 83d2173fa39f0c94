"""`lessons check`: which lessons need a person, and what is wrong with the file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from review_loop.core.change.build import build_change
from review_loop.core.change.change import Change
from review_loop.core.git.refs import NamedCommit
from review_loop.core.git.snapshot import WorkTree
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.interpret import interpret_lessons
from review_loop.core.lessons.lesson import LESSONS_FILE, Lesson, LessonsFile, Problem, State, new_problems
from review_loop.core.lessons.parse import read_lessons
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.owners import NEEDS_ITS_OWNER, who_to_ask
from review_loop.core.policy.policy import Policy, rule_file_error
from review_loop.lessons.view import LessonView
from review_loop.router.applicable_lessons import find_applicable_lessons


class LessonsCheck(NamedTuple):
    lessons: list[CheckedLesson]
    problems: list[Problem]
    warnings: list[Problem]

    @property
    def needing_a_person(self) -> list[CheckedLesson]:
        return [each for each in self.lessons if each.state in (State.STALE, State.EXPIRED)]

    @property
    def passed(self) -> bool:
        return not self.problems and not self.needing_a_person


def check_all(shelf: LessonView) -> LessonsCheck:
    return _checkup(shelf, shelf.book.lessons, shelf.book.problems, shelf.book.warnings)


def check_changed(shelf: LessonView, base: str | None) -> LessonsCheck:
    """Only what this change brings. Someone else's stale lesson never blocks it."""
    refs, tip = shelf.refs, shelf.snapshot.commit
    if tip is None:  # The first commit brings everything.
        return check_all(shelf)
    start = (
        refs.resolve(base, "--base") if base else shelf.policy.ref if shelf.policy else find_protected(refs, None).ref
    )
    head = None if isinstance(shelf.snapshot, WorkTree) else NamedCommit(shelf.name, tip)
    change = build_change(refs, start, head, shelf.policy.ref.commit if shelf.policy else None)
    if CONFIG_FILE in change.all_names and (fault := rule_file_error(change.head, CONFIG_FILE)):
        raise fault
    old = shelf.book
    if LESSONS_FILE in change.all_names or any(each.problem.path in change.all_names for each in old.misreadings):
        old = (
            LessonsFile()
            if rule_file_error(change.base, LESSONS_FILE)
            else interpret_lessons(read_lessons(change.base), change.base)
        )
    pinned = set(map(_claim, old.lessons))
    ours = [lesson for lesson in shelf.book.lessons if _claim(lesson) not in pinned and lesson.status is State.ACTIVE]
    problems, warnings = (
        new_problems(shelf.book.problems, old.problems),
        new_problems(shelf.book.warnings, old.warnings),
    )
    if shelf.policy:
        warnings += _edited_evidence(change, shelf.policy, shelf, {lesson.id for lesson in ours})
    return _checkup(shelf, ours, problems, warnings)


def _claim(lesson: Lesson) -> tuple[object, ...]:
    """What a person vouches for when they add or confirm a lesson."""
    return lesson.id, lesson.pins, lesson.expires, lesson.status


def _edited_evidence(change: Change, policy: Policy, shelf: LessonView, repinned: set[str]) -> Iterator[Problem]:
    lines = {lesson.id: lesson.line for lesson in shelf.book.lessons if lesson.status is not State.RETIRED}
    for checked, files, touched in find_applicable_lessons(change, policy, shelf.today):
        lesson = checked.lesson
        if touched and checked.state is State.ACTIVE and lesson.id not in repinned:
            where, person = f"{touched[0].path}:{touched[0].start}", who_to_ask(lesson, files, policy)
            yield Problem(
                lines.get(lesson.id, lesson.line),
                f'this change edits the evidence of {lesson.id} "{lesson.title}" at {where}',
                f"ask {person or 'the team'} whether it still holds, then confirm or retire it",
            )


def _checkup(
    shelf: LessonView, lessons: Iterable[Lesson], problems: Iterable[Problem], warnings: Iterable[Problem]
) -> LessonsCheck:
    checked = shelf.check(lessons)
    live = [each.lesson for each in checked if each.state is not State.RETIRED]
    return LessonsCheck(
        checked,
        sorted([*problems, *(mistake for each in checked for mistake in each.mistakes)]),
        sorted([*warnings, *_absent_owners(live, shelf)]),
    )


def _absent_owners(lessons: list[Lesson], shelf: LessonView) -> Iterator[Problem]:
    if shelf.policy is None or shelf.policy.config.is_solo:
        return
    fix = f"run `review-loop lessons reassign`, or map the name under `people` in {CONFIG_FILE}"
    for lesson in lessons:
        for owner in lesson.owners if lesson.kind in NEEDS_ITS_OWNER else ():
            if absence := shelf.policy.config.people.absence(owner):
                yield Problem(lesson.line, f"{owner}, the owner of {lesson.id}, {absence}", fix)
