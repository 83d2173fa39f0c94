"""Lessons as reports."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile
from operator import eq

from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.lessons.document import lesson_document
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import LESSONS_FILE, Problem, State
from review_loop.core.lines import format_range
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.lessons.check import LessonsCheck
from review_loop.lessons.editing.workspace import EditResult
from review_loop.lessons.view import LessonView
from review_loop.router.lesson_problems import problem_lines, problems_for

_ALL = "add --full"
_ADD = "record a lesson with `review-loop lessons add`. One that is not merged yet shows with `--ref WORKTREE`."
_SETTLE = "ask whether each still holds, then run `review-loop lessons confirm ID` or `review-loop lessons retire ID`."


def list_report(shelf: LessonView, lessons: Sequence[CheckedLesson]) -> Report:
    items = [
        ReportItem(f"{each.state:7}  {each.lesson.kind:10}  {each.lesson.title}", each.lesson.id) for each in lessons
    ]
    step = "see one with `review-loop lessons show ID`." if lessons else _ADD
    return _lookup(shelf, lessons, f"{_tally(lessons)} {_place(shelf)}.", items, step)


def show_report(shelf: LessonView, checked: CheckedLesson) -> Report:
    step = _SETTLE.replace("each", "it") if checked.doubt else "see all with `review-loop lessons list`."
    item = lesson_item(checked, shelf.ask(checked))
    return _lookup(shelf, [checked], f"{checked.lesson.id} is {checked.state} {_place(shelf)}.", [item], step, ())


def for_report(shelf: LessonView, paths: Sequence[str]) -> Report:
    lessons = shelf.covering(paths)
    items = [lesson_item(each, shelf.ask(each), with_code=False) for each in lessons]
    step = "keep to the active ones. Any other is a question for its person, not a rule." if lessons else _ADD
    return _lookup(
        shelf, lessons, f"{_tally(lessons)} for these paths {_place(shelf)}.", items, step, shelf.files_at(paths)
    )


def _lookup(
    shelf: LessonView,
    lessons: Sequence[CheckedLesson],
    headline: str,
    items: list[ReportItem],
    step: str,
    paths: Collection[str] | None = None,
) -> Report:
    book = shelf.book
    if paths is None:
        warnings = problem_lines([*book.problems, *book.warnings])
    else:
        warnings = problems_for(book, paths, [each.lesson.id for each in lessons])
    document = _shelf_document(shelf, lessons, book.problems, book.warnings)
    return Report(headline, [], [ReportSection("", items, _ALL)], step, document, [*shelf.warnings, *warnings])


def check_report(shelf: LessonView, checkup: LessonsCheck, written: Sequence[str], only_changed: bool) -> Report:
    doubted = [each for each in checkup.needing_a_person if not _is_told_as_problem(each)]
    counted = f"{_tally(checkup.lessons)} {'added or re-pinned by this change' if only_changed else _place(shelf)}"
    problems = f"; {count(len(checkup.problems), 'problem')}" if checkup.problems else ""
    verdict = "OK" if checkup.passed else "FAILED"
    unread = {each.problem for each in shelf.book.misreadings}.intersection(checkup.warnings)
    if checkup.passed and unread:
        verdict = "OK" if shelf.book.lessons else "UNSURE"
        problems = f"; {count(len(unread), 'place')} may not be read as meant"
    sections = [
        ReportSection("Problems", [_problem_item(problem) for problem in checkup.problems], _ALL),
        ReportSection("To ask about", [lesson_item(each, shelf.ask(each)) for each in doubted], _ALL),
        ReportSection("Warnings", [_problem_item(warning) for warning in checkup.warnings], _ALL),
        ReportSection(f"Written to {LESSONS_FILE}", [ReportItem(text) for text in written], _ALL),
    ]
    document = _shelf_document(shelf, checkup.lessons, checkup.problems, checkup.warnings)
    return Report(
        f"{verdict}: {counted}{problems}.",
        [],
        sections,
        _after_check(checkup, written, only_changed),
        {"passed": checkup.passed, **document, "written": list(written)},
        shelf.warnings,
    )


def _is_told_as_problem(checked: CheckedLesson) -> bool:
    return bool(checked.lesson.problems or checked.mistakes) and checked.keeps_its_force


def _after_check(checkup: LessonsCheck, written: Sequence[str], only_changed: bool) -> str:
    if checkup.problems:
        return f"mend the problems in {LESSONS_FILE}, then run `review-loop lessons check --ref WORKTREE`."
    if checkup.needing_a_person:
        return _SETTLE
    if written:
        return f"commit {LESSONS_FILE}."
    if checkup.warnings:
        return "look at the warnings. They block nothing."
    if any(each.state is not EvidenceState.UNCHANGED for checked in checkup.lessons for each in checked.evidence):
        return "nothing is needed. `review-loop lessons check --write` would re-pin the lines that moved."
    return "nothing is needed." if checkup.lessons or only_changed else _ADD


def edit_report(edited: EditResult) -> Report:
    asks = [next(iter(each.lesson.owners), None) for each in edited.lessons]
    items = [lesson_item(each, ask) for each, ask in zip(edited.lessons, asks, strict=True)] if len(asks) == 1 else []
    document = {
        "summary": edited.summary,
        "lessons": [lesson_document(each, ask) for each, ask in zip(edited.lessons, asks, strict=True)],
        "written": list(edited.details),
        "warnings": [{"text": text} for text in edited.warnings],
    }
    step = f"commit {LESSONS_FILE} and open a pull request. It applies once it reaches the protected branch."
    if not edited.lessons:
        step = f"`git add {LESSONS_FILE}`, and finish any merge or rebase." if edited.details else "nothing is needed."
    sections = [ReportSection("", [*items, *map(ReportItem, edited.details)], _ALL)]
    return Report(edited.summary, [], sections, step, document, edited.warnings)


def _shelf_document(
    shelf: LessonView, lessons: Sequence[CheckedLesson], problems: Sequence[Problem], warnings: Sequence[Problem]
) -> dict[str, object]:
    return {
        "ref": shelf.name,
        "commit": shelf.snapshot.commit,
        "lessons": [lesson_document(each, shelf.ask(each)) for each in lessons],
        "problems": [problem._asdict() for problem in problems],
        "warnings": [warning._asdict() for warning in warnings],
    }


def _place(shelf: LessonView) -> str:
    return "on disk" if shelf.name == WORKTREE else f"on {shelf.name} at {(shelf.snapshot.commit or '')[:7]}"


def _tally(lessons: Sequence[CheckedLesson]) -> str:
    states = Counter(each.state for each in lessons)
    parts = ", ".join(f"{states[state]:,} {state}" for state in State if states[state])
    return f"{count(len(lessons), 'lesson')} ({parts})" if lessons else "0 lessons"


def _problem_item(problem: Problem) -> ReportItem:
    return ReportItem(problem.text, f"{problem.path}:{problem.line}", [f"Fix: {problem.fix}"])


def lesson_item(checked: CheckedLesson, ask: str | None, with_code: bool = True) -> ReportItem:
    lesson = checked.lesson
    details = [
        f"Ask {ask or 'the team'}: {lesson.id} {checked.doubt}." if checked.doubt else "",
        f"Why: {lesson.why}",
        f"Scope: {', '.join(lesson.scope.patterns)}",
        f"Taught by: {lesson.taught_by}" if lesson.taught_by else "",
        f"Owner: {', '.join(lesson.named_owners)}" if lesson.named_owners else "",
        f"Expires: {lesson.expires}" if lesson.expires else "",
        *(
            f"Evidence: {_where(each)}, {each.state}" + (f". Fix: {each.fix}" if each.fix else "")
            for each in checked.evidence
        ),
    ]
    code = [block for each in checked.evidence for block in _code(each)] if with_code else []
    return ReportItem(f"{lesson.title} ({lesson.kind}, {checked.state})", lesson.id, list(filter(None, details)), code)


def _where(evidence: Evidence) -> str:
    return f"{evidence.path}:{format_range(evidence.start, evidence.end)}"


def _code(evidence: Evidence) -> list[CodeBlock]:
    pin = evidence.pin
    was = f"{pin.path}:{format_range(pin.start, pin.end)}" if pin.start and pin.end else pin.path
    same = sum(takewhile(bool, map(eq, evidence.then, evidence.now)))
    blocks = [CodeBlock(f"Then, {was}", evidence.then, same), CodeBlock(f"Now, {_where(evidence)}", evidence.now, same)]
    return [block for block in blocks if block.lines]
