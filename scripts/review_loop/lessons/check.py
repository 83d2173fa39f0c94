"""`lessons check`: which lessons need a person, and what is wrong with the file."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from review_loop.core.change.build import build_change
from review_loop.core.change.change import Change
from review_loop.core.git.refs import NamedCommit
from review_loop.core.git.snapshot import WorkTree
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.interpret import load_lessons
from review_loop.core.lessons.lesson import Kind, Lesson, Problem, State, is_lessons_file, new_problems
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.policy.policy import NEEDS_ITS_OWNER, Policy, rule_file_error, who_to_ask
from review_loop.core.text import list_first, shorten
from review_loop.lessons.view import LessonView
from review_loop.router.applicable_lessons import LessonPlace, find_applicable_lessons

_MAX_WHY_SHOWN = 300
_confirmed_parts = attrgetter("id", "pins", "expires", "status")  # The fields that adding or confirming sets.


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


def check_all(view: LessonView) -> LessonsCheck:
    return _check(view, view.lessons_file.lessons, view.lessons_file.problems, view.lessons_file.warnings)


def check_changed(view: LessonView, base: str | None) -> LessonsCheck:
    """Check only the lessons and problems that this change adds, so that another's stale lesson never blocks it."""
    refs, tip = view.refs, view.snapshot.commit
    if tip is None:  # Before the first commit, everything is new.
        return check_all(view)
    protected = view.policy.ref if view.policy else None
    start = refs.resolve(base, "--base") if base else protected or find_protected(refs, None).ref
    head = None if isinstance(view.snapshot, WorkTree) else NamedCommit(view.name, tip)
    change = build_change(refs, start, head, protected.commit if protected else None)
    if CONFIG_FILE in change.all_names and (fault := rule_file_error(change.head, CONFIG_FILE)):
        raise fault
    old, misplaced = view.lessons_file, {each.problem.path for each in view.lessons_file.misreadings}
    if any(is_lessons_file(name) or name in misplaced for name in change.all_names):
        old = load_lessons(change.base)
    confirmed = set(map(_confirmed_parts, old.lessons))
    active = (lesson for lesson in view.lessons_file.lessons if lesson.status is State.ACTIVE)
    added_or_repinned = [lesson for lesson in active if _confirmed_parts(lesson) not in confirmed]
    warnings = new_problems(view.lessons_file.warnings, old.warnings)
    if view.policy:
        warnings += _lessons_in_the_way(change, view.policy, view, {lesson.id for lesson in added_or_repinned})
    return _check(view, added_or_repinned, new_problems(view.lessons_file.problems, old.problems), warnings)


def _lessons_in_the_way(change: Change, policy: Policy, view: LessonView, repinned: set[str]) -> Iterator[Problem]:
    """Warn of the active lessons whose evidence the change edits or walks around, or whose triggers it matches."""
    now = {lesson.id: lesson for lesson in view.lessons_file.lessons if lesson.status is not State.RETIRED}
    for applicable in find_applicable_lessons(change, policy, view.today):
        lesson, touched, hits = applicable.checked.lesson, applicable.touched, applicable.hits
        if applicable.checked.state is not State.ACTIVE or not (touched or hits):
            continue
        named, listed = f'{lesson.id} "{lesson.title}"', now.get(lesson.id, lesson)
        person = who_to_ask(lesson, applicable.files, policy) or "the team"
        if touched and lesson.id not in repinned:
            fix = f"ask {person} whether it still holds, then confirm or retire it"
            yield Problem(
                listed.line, f"this change edits the evidence of {named} at {_how(touched)}", fix, listed.file
            )
        if hits and lesson.kind is not Kind.EXCEPTION:
            fix = f'keep to the lesson, or ask {person}. Its why: "{shorten(lesson.why, _MAX_WHY_SHOWN)}"'
            yield Problem(listed.line, f"this change matches the trigger of {named} at {_how(hits)}", fix, listed.file)


def _how(places: Sequence[LessonPlace]) -> str:
    return list_first(f"{each.place.path}:{each.place.start} (it {each.because})" for each in places)


def _check(
    view: LessonView, lessons: Iterable[Lesson], problems: Iterable[Problem], warnings: Iterable[Problem]
) -> LessonsCheck:
    checked = view.check(lessons)
    in_use = [each.lesson for each in checked if each.state is not State.RETIRED]
    mistakes = [mistake for each in checked for mistake in each.mistakes]
    return LessonsCheck(checked, sorted([*problems, *mistakes]), sorted([*warnings, *_absent_owners(in_use, view)]))


def _absent_owners(lessons: list[Lesson], view: LessonView) -> Iterator[Problem]:
    if view.policy is None or view.policy.config.is_solo:
        return
    fix = f"run `review-loop lessons reassign`, or map the name under `people` in {CONFIG_FILE}"
    for lesson in lessons:
        for owner in lesson.owners if lesson.kind in NEEDS_ITS_OWNER else ():
            if absence := view.policy.config.people.absence(owner):
                yield Problem(lesson.line, f"{owner}, the owner of {lesson.id}, {absence}", fix, lesson.file)
