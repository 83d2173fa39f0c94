"""The table of tools that lessons can be exported to, and the choice of which lessons go out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import WorkTree
from review_loop.core.lessons.evidence.tracker import EvidenceState
from review_loop.core.lessons.lesson import LESSONS_FILE, State
from review_loop.core.lessons.parse import REPAIR
from review_loop.core.text import list_first
from review_loop.lessons.exporting.block import export_entries
from review_loop.lessons.exporting.coderabbit import plan_coderabbit
from review_loop.lessons.exporting.copilot import plan_copilot
from review_loop.lessons.exporting.plan import ExportEntry, ExportPlan, TargetPlan
from review_loop.lessons.exporting.single_file import AGENTS, BUGBOT, CLAUDE, plan_single
from review_loop.lessons.view import LessonView
from review_loop.router.lesson_problems import problem_lines

TARGETS: Mapping[str, Callable[[WorkTree, Sequence[ExportEntry]], TargetPlan]] = {
    "copilot": plan_copilot,
    "bugbot": partial(plan_single, BUGBOT),
    "coderabbit": plan_coderabbit,
    "claude": partial(plan_single, CLAUDE),
    "agents": partial(plan_single, AGENTS),
}


def plan_export(view: LessonView, targets: Sequence[str]) -> ExportPlan:
    """This writes nothing, so a fault in one target's file leaves every file as it was."""
    if view.book.has_conflict:
        raise Failure(f"{LESSONS_FILE} has merge conflict markers, so nothing was exported.", REPAIR)
    checked = view.check(view.book.lessons)
    active = (each.lesson for each in checked if each.state is State.ACTIVE)
    entries = export_entries(active, view.snapshot.entries)
    inactive = {each.lesson.id: each.doubt or "is retired" for each in checked if each.state is not State.ACTIVE}
    unchecked = {
        each.lesson.id: evidence.fix
        for each in checked
        for evidence in each.evidence
        if each.keeps_its_force and evidence.state is EvidenceState.UNKNOWN and not evidence.is_mistake
    }
    tree = view.snapshot if isinstance(view.snapshot, WorkTree) else WorkTree(view.refs.repository, view.refs.head)
    plans = {target: TARGETS[target](tree, entries) for target in targets}
    return ExportPlan(view.name, plans, [entry.id for entry in entries], inactive, unchecked, [*_warnings(view, plans)])


def _warnings(view: LessonView, plans: Mapping[str, TargetPlan]) -> Iterator[str]:
    parsed, repository = view.book, view.refs.repository
    of_lessons = {problem for lesson in parsed.lessons for problem in lesson.problems}
    yield from problem_lines([each for each in (*parsed.problems, *parsed.warnings) if each not in of_lessons])
    places = {each.file.real_path for plan in plans.values() for each in plan.files if each.lessons}
    names = "".join(f"{real_path.relative_to(repository.root).as_posix()}\0" for real_path in sorted(places))
    if ignored := repository.attempt("check-ignore", "-z", "--stdin", stdin=names.encode()).text.split("\0")[:-1]:
        yield f"git ignores {list_first(ignored)}, so a hosted reviewer will not see the lessons there."
    for plan in plans.values():
        yield from plan.warnings
