"""What the `lessons` commands print, as text and as JSON."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from shlex import join
from typing import Annotated

from msgspec import UNSET, UnsetType

from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.lessons.document import LessonRecord
from review_loop.core.lessons.evidence.diff import evidence_diff
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import LessonsFile, Problem, State
from review_loop.core.lessons.triggers.field import write_triggers
from review_loop.core.lines import format_location
from review_loop.core.output.document import Document, WarningText, doc
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.lessons.check import LessonsCheck
from review_loop.lessons.editing.trial import TriggerTrial, trial_sections
from review_loop.lessons.editing.workspace import EditResult
from review_loop.lessons.view import LessonView
from review_loop.router.lessons_file import problem_lines, problems_for

_SHOW_ALL = "add --full"
_ADD_STEP = "record a lesson with `review-loop lessons add`. One that is not merged yet shows with `--ref WORKTREE`."
_ASK_STEP = (
    "ask whether each still holds, then run `review-loop lessons confirm ID` or `review-loop lessons retire ID`."
)


class LessonsDocument(Document, kw_only=True):
    """What `review-loop lessons list`, `show`, `for`, `search` and `check` print."""

    SCHEMA = "lessons"
    passed: Annotated[bool | UnsetType, doc("Only from check.")] = UNSET
    ref: str
    commit: str | None
    lessons: list[LessonRecord]
    problems: Sequence[Problem]
    warnings: Sequence[Problem]
    written: Annotated[Sequence[str] | UnsetType, doc("Only from check: what --write did.")] = UNSET


class LessonsEditDocument(Document):
    """What `review-loop lessons add`, `confirm`, `retire`, `reassign` and `repair` print."""

    SCHEMA = "lessons-edit"
    summary: str
    lessons: Annotated[list[LessonRecord], doc("The lessons edited, as they are now.")]
    written: Sequence[str]
    warnings: list[WarningText]
    trial: Annotated[TriggerTrial | UnsetType, doc("Only with a new trigger: where it would have fired.")] = UNSET


def list_report(view: LessonView, lessons: Sequence[CheckedLesson]) -> Report:
    items = list(map(_list_item, lessons))
    step = "see one with `review-loop lessons show ID`." if lessons else _ADD_STEP
    return _lookup_report(view, lessons, f"{_count_by_state(lessons)} {_source_text(view)}.", items, step)


def _list_item(row: CheckedLesson) -> ReportItem:
    lesson = row.lesson
    title = f"{lesson.title} (in {lesson.folder})" if lesson.folder else lesson.title
    when = [f"When: {write_triggers(lesson.triggers)}"] if lesson.triggers else []
    return ReportItem(f"{row.state:7}  {lesson.kind:10}  {title}", lesson.id, when)


def show_report(view: LessonView, lessons: Sequence[CheckedLesson]) -> Report:
    step = "see all with `review-loop lessons list`."
    if doubted := [each for each in lessons if each.doubt]:
        step = _ASK_STEP if doubted[1:] else _ASK_STEP.replace("each", "it")
    states = ", ".join(f"{each.lesson.id} is {each.state}" for each in lessons)
    items = [lesson_item(each, view.ask(each)) for each in lessons]
    return _lookup_report(view, lessons, f"{states} {_source_text(view)}.", items, step, paths=())


def for_report(view: LessonView, paths: Sequence[str]) -> Report:
    lessons = view.covering(paths)
    items = [lesson_item(each, view.ask(each), with_code=False) for each in lessons]
    step = "follow the active ones. Any other is a question for its owner, not a rule." if lessons else _ADD_STEP
    headline = f"{_count_by_state(lessons)} for these paths {_source_text(view)}."
    return _lookup_report(view, lessons, headline, items, step, view.files_at(paths))


def _lookup_report(
    view: LessonView,
    lessons: Sequence[CheckedLesson],
    headline: str,
    items: list[ReportItem],
    step: str,
    paths: Collection[str] | None = None,
) -> Report:
    if paths is None:
        warnings = problem_lines([*view.lessons_file.problems, *view.lessons_file.warnings])
    else:
        warnings = problems_for(view.lessons_file, paths, [each.lesson.id for each in lessons])
    document = _document(view, lessons, view.lessons_file)
    return Report(headline, [], [ReportSection("", items, _SHOW_ALL)], step, document, [*view.warnings, *warnings])


def check_report(view: LessonView, result: LessonsCheck, written: EditResult, only_changed: bool) -> Report:
    to_ask_about = [each for each in result.needing_a_person if not _is_only_malformed(each)]
    which = "added or re-pinned by this change" if only_changed else _source_text(view)
    problems = f"; {count(len(result.problems), 'problem')}" if result.problems else ""
    verdict = "OK" if result.passed else "FAILED"
    unread = {each.problem for each in view.lessons_file.misreadings}.intersection(result.warnings)
    if result.passed and unread:
        verdict = "OK" if view.lessons_file.lessons else "UNSURE"
        problems = f"; {count(len(unread), 'place')} may not be read as meant"
    sections = [
        ReportSection("Problems", [_problem_item(problem) for problem in result.problems], _SHOW_ALL),
        ReportSection("To ask about", [lesson_item(each, view.ask(each)) for each in to_ask_about], _SHOW_ALL),
        ReportSection("Warnings", [_problem_item(warning) for warning in result.warnings], _SHOW_ALL),
        ReportSection(f"Written to {list_first(written.files)}", list(map(ReportItem, written.details)), _SHOW_ALL),
    ]
    document = _document(view, result.lessons, result)
    document.passed, document.written = result.passed, list(written.details)
    step = _step_after_check(result, written.files, only_changed)
    headline = f"{verdict}: {_count_by_state(result.lessons)} {which}{problems}."
    return Report(headline, [], sections, step, document, view.warnings)


def _is_only_malformed(checked: CheckedLesson) -> bool:
    return bool(checked.lesson.problems or checked.mistakes) and checked.still_applies


def _step_after_check(result: LessonsCheck, written: Sequence[str], only_changed: bool) -> str:
    if result.problems:
        files = list_first(dict.fromkeys(problem.path for problem in result.problems))
        return f"fix the problems in {files}, then run `review-loop lessons check --ref WORKTREE`."
    if result.needing_a_person:
        return _ASK_STEP
    if written:
        return f"commit {list_first(written)}."
    if result.warnings:
        return "look at the warnings. They block nothing."
    if any(each.state is not EvidenceState.UNCHANGED for checked in result.lessons for each in checked.evidence):
        return "nothing is needed. `review-loop lessons check --write` would re-pin the lines that moved."
    return "nothing is needed." if result.lessons or only_changed else _ADD_STEP


def edit_report(edited: EditResult) -> Report:
    records = [LessonRecord.of(each, next(iter(each.lesson.owners), None)) for each in edited.lessons]
    items = [lesson_item(edited.lessons[0], records[0].ask)] if len(records) == 1 else []
    warnings = [*edited.warnings, *(edited.trial.warnings if edited.trial else ())]
    document = LessonsEditDocument(
        edited.summary, records, edited.details, list(map(WarningText, warnings)), edited.trial or UNSET
    )
    step = (
        f"commit {list_first(edited.files)} and open a pull request. It applies once it reaches the protected branch."
    )
    if not edited.lessons:
        step = (
            f"`git add {join(edited.files)}`, and finish any merge or rebase." if edited.files else "nothing is needed."
        )
    sections = [ReportSection("", [*items, *map(ReportItem, edited.details)], _SHOW_ALL)]
    sections += trial_sections(edited.trial) if edited.trial else []
    return Report(edited.summary, [], sections, step, document, warnings)


def _document(view: LessonView, lessons: Sequence[CheckedLesson], found: LessonsFile | LessonsCheck) -> LessonsDocument:
    records, commit = [LessonRecord.of(each, view.ask(each)) for each in lessons], view.snapshot.commit
    return LessonsDocument(
        ref=view.name, commit=commit, lessons=records, problems=found.problems, warnings=found.warnings
    )


def _source_text(view: LessonView) -> str:
    return "on disk" if view.name == WORKTREE else f"on {view.name} at {(view.snapshot.commit or '')[:7]}"


def _count_by_state(lessons: Sequence[CheckedLesson]) -> str:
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
        f"When: {write_triggers(lesson.triggers)}" if lesson.triggers else "",
        f"File: {lesson.file}" if lesson.folder else "",
        f"Taught by: {lesson.taught_by}" if lesson.taught_by else "",
        f"Owner: {', '.join(lesson.named_owners)}" if lesson.named_owners else "",
        f"Expires: {lesson.expires}" if lesson.expires else "",
    ]
    for each in checked.evidence:
        fix = f". Fix: {each.fix}" if each.fix else ""
        details.append(f"Evidence: {format_location(each.path, each.start, each.end)}, {each.state}{fix}")
    code = [block for each in checked.evidence for block in _code_blocks(each)] if with_code else []
    return ReportItem(f"{lesson.title} ({lesson.kind}, {checked.state})", lesson.id, list(filter(None, details)), code)


def _code_blocks(evidence: Evidence) -> Iterator[CodeBlock]:
    pin, where = evidence.pin, format_location(evidence.path, evidence.start, evidence.end)
    if diff := evidence_diff(evidence):
        then = f"Then, {format_location(pin.path, pin.start, pin.end)}"
        yield CodeBlock(f"{then} (-), and now, {where} (+)" if evidence.now else then, diff, language="diff")
    elif evidence.now:
        yield CodeBlock(f"Now, {where}", evidence.now)
