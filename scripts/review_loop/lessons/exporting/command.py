"""`review-loop lessons export`, and its report of what was written or what `--check` found."""

import re
import sys
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from datetime import date
from typing import Annotated

import click
from msgspec import Meta, Struct

from review_loop.core.errors import Failure
from review_loop.core.git.locks import locked
from review_loop.core.git.snapshot import WORKTREE, WorkTree
from review_loop.core.lessons.evidence.tracker import EvidenceState
from review_loop.core.lessons.lesson import LESSONS_FILE, REPAIR, State
from review_loop.core.options import current_repository, format_option, full_option
from review_loop.core.output.document import Document, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.exported_block import COPIED, END, HEADING, START
from review_loop.core.text import count, list_first
from review_loop.lessons.exporting.block import NO_LESSONS, export_entries
from review_loop.lessons.exporting.plan import Drift, PlannedFile, write_files
from review_loop.lessons.exporting.targets import TARGETS
from review_loop.lessons.view import LessonView
from review_loop.router.lessons_file import problem_lines

_TARGET = click.Choice(list(TARGETS), case_sensitive=False)
_OUTCOMES = {Drift.NONE: "unchanged", Drift.MISSING: "created", Drift.DIFFERS: "updated", Drift.LEFT_OVER: "deleted"}
_VERDICTS = {
    Drift.NONE: "up to date",
    Drift.MISSING: "missing",
    Drift.DIFFERS: "out of date or edited",
    Drift.LEFT_OVER: "left over",
}
_SHOW_ALL = "add --full"
_LESSON_LINE = re.compile(r"(?m)^ *(- \*\*(L-\d+)\b.*?)\r?$")
_GENERATED_LINE = re.compile(
    r"""^(?:- \*\*L-\d|- path:|instructions: \|$|applyTo *:|---$|["']?(?:reviews|path_instructions)["']? *:)|"""
    + "|".join(map(re.escape, (START, END, HEADING, COPIED, NO_LESSONS)))
)


class ExportedFile(Struct):
    path: str
    was: Annotated[Drift, doc("How the file stood before this command.")]
    lessons: Sequence[str]


class ExportedTarget(Struct):
    target: Annotated[str, Meta(extra_json_schema={"enum": list(TARGETS)})]
    limit: str
    files: list[ExportedFile]
    no_room: Annotated[list[str], doc("Active lessons that did not fit in the limit.")]


class InactiveLesson(Struct):
    id: str
    why: str


class LessonsExportDocument(Document):
    """What `review-loop lessons export` prints."""

    SCHEMA = "lessons-export"
    ref: Annotated[str, doc("Where the lessons were read. WORKTREE is what is on disk.")]
    check: bool
    passed: Annotated[bool, doc("False only when --check found a file out of date.")]
    targets: list[ExportedTarget]
    inactive: list[InactiveLesson]


class ExportPlan:
    """What every target's files should hold. Planning writes nothing, so an error leaves all files as they were."""

    def __init__(self, view: LessonView, targets: Sequence[str]) -> None:
        if view.lessons_file.has_conflict:
            raise Failure(f"a {LESSONS_FILE} has merge conflict markers, so nothing was exported.", REPAIR)
        for failure in view.lessons_file.unreadable.values():  # Its lessons would vanish from the copies.
            raise failure
        checked, tree = view.check(view.lessons_file.lessons), view.snapshot
        self.source = view.name
        self.active = export_entries((each.lesson for each in checked if each.state is State.ACTIVE), tree.entries)
        self.inactive = {each.lesson.id: each.doubt or "is retired" for each in checked if each.state != State.ACTIVE}
        self.unchecked = {  # The fix for each lesson that a fuller clone may find active.
            each.lesson.id: evidence.fix
            for each in checked
            for evidence in each.evidence
            if each.still_applies and evidence.state is EvidenceState.UNKNOWN and not evidence.is_mistake
        }
        on_disk = tree if isinstance(tree, WorkTree) else WorkTree(view.refs.repository, view.refs.head)
        self.plans = {target: TARGETS[target](on_disk, self.active) for target in targets}
        files = [planned for plan in self.plans.values() for planned in plan.files]
        # Each file is listed once, even if links make it serve two targets.
        self.out_of_date = list({each.file.real_path: each for each in files if each.drift is not Drift.NONE}.values())
        self.warnings = [*_warnings(view, files), *(text for plan in self.plans.values() for text in plan.warnings)]


@click.command("export")
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True, type=_TARGET)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the export would change a file.")
@click.option("--ref", metavar="REF", default=WORKTREE, help="Export this ref's lessons. Default: those on disk.")
@format_option
@full_option
def export_lessons(targets: tuple[str, ...], check: bool, ref: str, form: str, full: bool) -> None:
    """Write the active lessons for another review tool.

    TARGET is copilot, bugbot, coderabbit, claude (REVIEW.md) or agents (AGENTS.md).
    """
    repository = current_repository()
    with locked(repository.root):  # Otherwise a slower export could overwrite newer lessons.
        export = ExportPlan(LessonView(repository, ref, None, date.today()), targets)
        if not check:
            write_files(export.out_of_date)
    print_report(_report(export, check), form, full)
    sys.exit(1 if check and export.out_of_date else 0)


def _warnings(view: LessonView, files: Iterable[PlannedFile]) -> Iterator[str]:
    parsed, repository = view.lessons_file, view.refs.repository
    of_lessons = {problem for lesson in parsed.lessons for problem in lesson.problems}
    yield from problem_lines([each for each in (*parsed.problems, *parsed.warnings) if each not in of_lessons])
    paths = sorted({planned.file.real_path for planned in files if planned.lessons})
    names = "".join(f"{path.relative_to(repository.root).as_posix()}\0" for path in paths)
    if ignored := repository.attempt("check-ignore", "-z", "--stdin", stdin=names.encode()).records:
        yield f"git ignores {list_first(ignored)}, so a hosted reviewer will not see the lessons there."


def _report(export: ExportPlan, is_check: bool) -> Report:
    targets, file_items, no_room_sections, warnings = [], [], [], list(export.warnings)
    for name, plan in export.plans.items():
        planned = [each for each in plan.files if each.lessons or each.drift is not Drift.NONE]
        files = [ExportedFile(each.file.name, each.drift, each.lessons) for each in planned]
        no_room = _not_in((entry.id for entry in export.active), {lesson for file in files for lesson in file.lessons})
        targets.append(ExportedTarget(name, plan.limit, files, no_room))
        file_items += [_file_item(each, is_check) for each in planned]
        if no_room:
            title = f"No room in {name}: the limit is {plan.limit}"
            no_room_sections.append(ReportSection(title, list(map(ReportItem, no_room)), _SHOW_ALL))
            warnings.append(f"{name} has no room for {list_first(no_room, 5)}.")
    warnings += _replaced_text_warnings(export.out_of_date, is_check)
    inactive = [InactiveLesson(identifier, why) for identifier, why in export.inactive.items()]
    sections = [
        ReportSection("", file_items, _SHOW_ALL),
        *no_room_sections,
        ReportSection("Not active, so left out", [ReportItem(each.why, each.id) for each in inactive], _SHOW_ALL),
    ]
    headline, step = _headline_and_step(export, is_check, {each for target in targets for each in target.no_room})
    document = LessonsExportDocument(export.source, is_check, not (is_check and export.out_of_date), targets, inactive)
    return Report(headline, [], sections, step, document, warnings)


def _headline_and_step(export: ExportPlan, is_check: bool, no_room: Collection[str]) -> tuple[str, str]:
    files, active = count(len(export.out_of_date), "file"), count(len(export.active), "active lesson")
    where, command = "on disk", f"review-loop lessons export {' '.join(export.plans)}"
    if export.source != WORKTREE:
        where, command = f"at {export.source}", f"{command} --ref {export.source}"
    if not export.out_of_date:
        headline = f"The export is up to date with the {active} {where}."
        step = "nothing to do." if export.active else "record a lesson with `review-loop lessons add`."
        if no_room:
            step = "to make room, shorten your own text or the longest whys, or retire lessons."
    elif is_check:
        headline = f"{files} out of step with the {active} {where}."
        step = f"run `{command}`, and commit the result."
    else:
        headline = f"Brought {files} in step with the {active} {where}."
        step = f"commit the result with the lessons. In CI, `{command} --check` keeps them in step."
    if no_room:
        headline += f" {len(no_room):,} did not fit."
    if export.out_of_date and export.unchecked:
        unchecked, fix = list_first(export.unchecked), next(iter(export.unchecked.values()))
        step = f"{unchecked} could not be checked here, which may be the cause: {fix}. Then run this again."
    return headline, step


def _replaced_text_warnings(files: Iterable[PlannedFile], is_check: bool) -> Iterator[str]:
    """Quote in full any lines that someone typed inside the block, since they may have no other copy."""
    for each in files:
        old, kept = (map(str.strip, (text or "").split("\n")) for text in (each.file.text, each.text))
        known = {"", *kept}
        if typed := " ".join(f'"{line}"' for line in old if line not in known and not _GENERATED_LINE.search(line)):
            fault = f"text inside the block in {each.file.name} {'would be' if is_check else 'was'} replaced."
            yield f"{fault} To keep it, put it outside the markers: {typed}"


def _not_in(ids: Iterable[str], others: Container[str]) -> list[str]:
    return [each for each in ids if each not in others]


def _file_item(planned: PlannedFile, is_check: bool) -> ReportItem:
    texts = planned.file.text, planned.text
    old, new = ({identifier: line for line, identifier in _LESSON_LINE.findall(text or "")} for text in texts)
    changes = {
        "Lacks" if is_check else "Added": _not_in(new, old),
        "Should not have" if is_check else "Removed": _not_in(old, new),
        "Differs in" if is_check else "Changed": [each for each in new if old.get(each, new[each]) != new[each]],
    }
    is_edited = planned.drift is Drift.DIFFERS
    details = [f"{verb} {list_first(ids, 8)}" for verb, ids in changes.items() if ids and is_edited]
    lessons = "" if planned.text is None else f", {count(len(planned.lessons), 'lesson')}"
    return ReportItem(f"{(_VERDICTS if is_check else _OUTCOMES)[planned.drift]}{lessons}", planned.file.name, details)
