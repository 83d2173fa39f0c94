"""A lesson as other tools get it, and what `lessons export` did or `--check` found."""

import re
from collections.abc import Container, Iterable, Iterator

from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.output.escape import markdown_code, markdown_text
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.lessons.exporting.entries import lines_by_id, replaced_lines
from review_loop.lessons.exporting.plan import Drift, ExportPlan, PlannedFile

_DONE = {Drift.NONE: "unchanged", Drift.MISSING: "created", Drift.DIFFERS: "updated", Drift.LEFT_OVER: "deleted"}
_FOUND = {
    Drift.NONE: "up to date",
    Drift.MISSING: "missing",
    Drift.DIFFERS: "out of date or edited",
    Drift.LEFT_OVER: "left over",
}
_REST = "add --full"


def lesson_line(lesson: Lesson) -> str:
    """One line, so that no text of a lesson can be a marker, a heading or a key.

    It has no line numbers, which would change as the code moves.
    """
    paths = ", ".join(
        f"except {markdown_code(each[1:])}" if each.startswith("!") else markdown_code(each)
        for each in lesson.scope.patterns
    )
    until = f" until {lesson.expires}" if lesson.expires else ""
    ask = f"; ask {_text(' or '.join(lesson.owners))}" if lesson.owners else ""
    line = f"- **{lesson.id} {_text(lesson.title)}** ({lesson.kind}{until}; {paths}{ask}): {_text(lesson.why)}"
    return re.sub(r"(?<=\s)@", r"\\@", line)  # In code spans too, since not every importer knows them.


def _text(text: str) -> str:
    """Agents read `@path` as an order to load that file."""
    return markdown_text(" ".join(text.split()), lambda piece: re.sub(r"(?<![^\W_])@", r"\\@", piece))


def export_report(export: ExportPlan, is_check: bool) -> Report:
    drifted, active = export.drifted, count(len(export.active), "active lesson")
    where = "on disk" if export.source == WORKTREE else f"at {export.source}"
    command = f"review-loop lessons export {' '.join(export.plans)}"
    command += f" --ref {export.source}" * (export.source != WORKTREE)
    over = {target: _without(export.active, plan.lessons) for target, plan in export.plans.items()}
    if not drifted:
        headline = f"The export is up to date with the {active} {where}."
        step = "nothing to do." if export.active else "record a lesson with `review-loop lessons add`."
        if any(over.values()):
            step = "to make room, shorten your own text or the longest whys, or retire lessons."
    elif is_check:
        headline = f"{count(len(drifted), 'file')} out of step with the {active} {where}."
        step = f"run `{command}`, and commit the result."
    else:
        headline = f"Brought {count(len(drifted), 'file')} in step with the {active} {where}."
        step = f"commit the result with the lessons. In CI, `{command} --check` keeps them in step."
    if crowded := {identity for ids in over.values() for identity in ids}:
        headline += f" {len(crowded):,} did not fit."
    if drifted and export.unchecked:
        fix = next(iter(export.unchecked.values()))
        step = f"{list_first(export.unchecked)} could not be checked here, which may be the cause: {fix}. Then run this again."
    files = [
        _file_item(each, is_check)
        for plan in export.plans.values()
        for each in plan.files
        if each.lessons or each.drift is not Drift.NONE
    ]
    sections = [
        ReportSection("", files, _REST),
        *(
            ReportSection(
                f"No room in {target}: the limit is {export.plans[target].limit}", list(map(ReportItem, ids)), _REST
            )
            for target, ids in over.items()
        ),
        ReportSection(
            "Not active, so left out", [ReportItem(why, identity) for identity, why in export.inactive.items()], _REST
        ),
    ]
    document = {
        "ref": export.source,
        "check": is_check,
        "passed": not (is_check and drifted),
        "targets": [
            {
                "target": target,
                "limit": plan.limit,
                "files": [
                    {"path": each.file.name, "was": each.drift, "lessons": list(each.lessons)}
                    for each in plan.files
                    if each.lessons or each.drift is not Drift.NONE
                ],
                "no_room": over[target],
            }
            for target, plan in export.plans.items()
        ],
        "inactive": [{"id": identity, "why": why} for identity, why in export.inactive.items()],
    }
    no_room = [f"{target} has no room for {list_first(ids, 5)}." for target, ids in over.items() if ids]
    return Report(headline, [], sections, step, document, [*export.warnings, *no_room, *_replaced(drifted, is_check)])


def _replaced(drifted: Iterable[PlannedFile], is_check: bool) -> Iterator[str]:
    """In full, since it may be the only copy."""
    for each in drifted:
        if lines := replaced_lines(each.file.text, each.text):
            verb = "would be" if is_check else "was"
            yield (
                f"text inside the block in {each.file.name} {verb} replaced. To keep it, put it outside the markers: "
                + " ".join(f'"{line}"' for line in lines)
            )


def _without(identities: Iterable[str], others: Container[str]) -> list[str]:
    return [each for each in identities if each not in others]


def _file_item(planned: PlannedFile, is_check: bool) -> ReportItem:
    old, new = lines_by_id(planned.file.text), lines_by_id(planned.text)
    changes = {
        "Lacks" if is_check else "Added": _without(new, old),
        "Should not have" if is_check else "Removed": _without(old, new),
        "Differs in" if is_check else "Changed": [each for each in new if old.get(each, new[each]) != new[each]],
    }
    details = [
        f"{verb} {list_first(ids, 8)}" for verb, ids in changes.items() if ids and planned.drift is Drift.DIFFERS
    ]
    held = f", {count(len(planned.lessons), 'lesson')}" * (planned.text is not None)
    return ReportItem(f"{(_FOUND if is_check else _DONE)[planned.drift]}{held}", planned.file.name, details)
