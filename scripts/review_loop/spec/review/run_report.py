"""What `spec run` and `spec report` print."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from review_loop.core.lines import format_range
from review_loop.core.output.formats import WIDTH
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.records import to_json
from review_loop.core.text import count, list_first, shorten
from review_loop.spec.mutants.mutant import MutantOutcome
from review_loop.spec.review.checks import SealState
from review_loop.spec.review.judge import CheckEvidence, Conclusion, JudgedRequirement, RequirementStatus
from review_loop.spec.review.lines_to_read import MutantEvidence, ReadReason, SpanToRead, survivors
from review_loop.spec.review.requirements import UnnumberedReason
from review_loop.spec.review.result import SpecResult
from review_loop.spec.review.start_report import (
    protection_text,
    question_items,
    questions_json,
    subject_json,
    subject_text,
    unnumbered_json,
    worded,
)

_ALL = "add --full"
_MOST_SURVIVORS = 5
_WHY = {
    ReadReason.FAILING: "a failing check goes through it",
    ReadReason.UNREQUESTED: "no check reaches it",
    ReadReason.MISSED: "the checks missed a bug planted there",
    ReadReason.REMOVED: "lines were removed there",
    ReadReason.LATE: "its evidence is a check written after reading",
    ReadReason.UNTRIED: "its planted bugs were not tried against the checks",
    ReadReason.UNPLANTED: "no bug could be planted there",
    ReadReason.NOT_TEXT: "it changed in a way that has no lines",
    ReadReason.NOT_CODE: "it is not code",
    ReadReason.TEST: "the change's own tests",
}
_WRITTEN = {
    SealState.ADDED: "added after the seal",
    SealState.EDITED: "edited after the seal",
    SealState.HELPERS_EDITED: "its imports or helpers were edited after the seal",
    SealState.REMOVED: "removed after the seal",
}


def run_report(review: SpecResult) -> Report:
    shown = Counter(each.shows for each in review.evidence if each.tried.written is not SealState.REMOVED)
    words = {
        Conclusion.FAILS: "failed",
        Conclusion.ERROR: "in error",
        Conclusion.PROVES: "passed only with the change",
        Conclusion.HOLDS: "held as before",
        Conclusion.NOTHING: "proved nothing",
    }
    counted = ", ".join(f"{shown[shows]} {word}" for shows, word in words.items() if shown[shows])
    mend = f"a check in error is not a finding: mend it in {review.checks_folder} and run again, or "
    return Report(
        "Stopped early. " * (not review.run.is_finished)
        + count(shown.total(), "check")
        + f": {counted}" * bool(counted),
        [*_moved(review), _plants_text(review.run.plants), *review.run.notes],
        [
            ReportSection(title, [_check_item(each) for each in review.evidence if each.shows is shows], _ALL)
            for shows, title in (
                (Conclusion.FAILS, "Failed"),
                (Conclusion.ERROR, "In error"),
                (Conclusion.NOTHING, "Prove nothing"),
            )
        ],
        mend * bool(shown[Conclusion.ERROR] and not _broken_at(review)) + "run `review-loop spec report`.",
        _document(review),
        review.policy.warnings,
    )


def review_report(review: SpecResult, whole: bool) -> Report:
    reading, missed = review.reading, survivors(review.run.plants)
    unrequested = [each for each in reading.spans if each.why is ReadReason.UNREQUESTED]
    unproven = [each.requirement.id for each in review.requirements if each.status is RequirementStatus.UNPROVEN]
    late = [each.tried for each in review.evidence if each.tried.written is not SealState.SEALED]
    shown = missed if whole else missed[:_MOST_SURVIVORS]
    more = [ReportItem(f"and {len(missed) - len(shown):,} more: {_ALL}")] * (len(shown) < len(missed))
    fence = f"Fence: {review.run.fence.summary}" if review.run.fence else "No check was run."
    sections = [
        ReportSection("Requirements", list(_requirement_items(review.requirements, whole)), _ALL),
        ReportSection("Questions", question_items(review.session), _ALL),
        ReportSection(
            "Written after reading", [ReportItem(_WRITTEN[x.written], shorten(x.check.name, 80)) for x in late], _ALL
        ),
        ReportSection(
            "Planted bugs that survived (one for a line; JSON has all)",
            [*(_survivor_item(x, review) for x in shown), *more],
            _ALL,
        ),
        ReportSection(
            "No requirement asked for", [_unrequested_item(each, review, unproven) for each in unrequested], _ALL
        ),
        ReportSection("Still to read", list(_reading_items(reading.spans, whole)), _ALL),
        ReportSection(
            "How far to trust this",
            [
                ReportItem(text)
                for text in (
                    *_unnumbered_text(review),
                    protection_text(review.seal.protection),
                    _plants_text(review.run.plants),
                    *review.run.notes,
                    fence,
                )
            ],
        ),
    ]
    about = [
        f"Still to read: {reading.lines:,} of {count(reading.changed, 'changed line')} ({_percent(review)}%), "
        "blank ones aside. " + subject_text(review.change, review.policy, review.session),
        *_moved(review),
    ]
    return Report(_headline(review), about, sections, _next_step(review), _document(review), review.policy.warnings)


def _headline(review: SpecResult) -> str:
    def having(status: RequirementStatus) -> list[str]:
        return [each.requirement.id for each in review.requirements if each.status is status]

    parts = [
        f"{list_first(having(x), 5)} {x}" for x in (RequirementStatus.FAILED, RequirementStatus.UNPROVEN) if having(x)
    ]
    parts += [f"{len(having(RequirementStatus.MET))} of {count(len(review.requirements), 'requirement')} met"]
    parts += [count(len(asked), "question")] if (asked := question_items(review.session)) else []
    parts += ["no check reaches some of the code"] * any(
        each.why is ReadReason.UNREQUESTED for each in review.reading.spans
    )
    parts += ["the run stopped early"] * (not review.run.is_finished)
    is_incomplete = not review.run.is_finished and review.verdict is not RequirementStatus.FAILED
    return f"{'INCOMPLETE' if is_incomplete else review.verdict.upper()}: {'; '.join(parts)}."


def _next_step(review: SpecResult) -> str:
    if not review.run.is_finished:
        return "run `review-loop spec run` to its end."
    if review.verdict is RequirementStatus.FAILED:
        return "hold each failing check against the spec and the code. After a fix, run `review-loop spec run`."
    if place := _broken_at(review):
        return f"tell the author that the code does not load, at {place}."
    if review.exit_code:
        return f"mend the checks that are in error, in {review.checks_folder}, and run `review-loop spec run`."
    unproven = [each.requirement.id for each in review.requirements if each.status is RequirementStatus.UNPROVEN]
    steps = [
        *[f"see whether the code does {list_first(unproven, 5)}"] * bool(unproven),
        *["read the lines listed above against the spec"] * bool(review.reading.spans),
        *["get the questions answered"] * bool(question_items(review.session)),
    ]
    return f"{', and '.join(steps) or 'ask for the approvals'}."


def _broken_at(review: SpecResult) -> str:
    return next(filter(None, (each.head.broken_at for each in review.run.tried)), "")


def _unnumbered_text(review: SpecResult) -> list[str]:
    left = (UnnumberedReason.BACKGROUND, UnnumberedReason.OUT_OF_SCOPE)
    lines = list(dict.fromkeys(str(each.line) for each in review.session.unnumbered if each.reason in left))
    return [f"Taken as background or out of scope, so not checked: the spec's line {list_first(lines, 12)}."] * bool(
        lines
    )


def _percent(review: SpecResult) -> int:
    lines = review.reading.lines
    return max(round(100 * lines / max(1, review.reading.changed)), min(lines, 1))  # Something is never 0%.


def _moved(review: SpecResult) -> list[str]:
    text = (
        f"The change has moved on since the seal ({list_first(review.moved)}). These results are for it as it is now."
    )
    return [text] * bool(review.moved)


def _requirement_items(judged: Sequence[JudgedRequirement], whole: bool) -> Iterator[ReportItem]:
    order = list(RequirementStatus)
    for each in sorted(judged, key=lambda each: order.index(each.status)):
        lead = f"{each.requirement.id} {each.status}" + " (after reading)" * each.is_after_reading
        if whole:
            details = [f"{x.tried.check.name}: {x.why}" for x in each.evidence]
            yield ReportItem(worded(each.requirement), lead, list(dict.fromkeys([each.why, *details])))
        elif each.status is RequirementStatus.MET:
            proof = f" ({_proof(each)})"
            yield ReportItem(_ends(worded(each.requirement), WIDTH - 4 - len(lead + proof)) + proof, lead)
        else:
            others = [
                f"{x.tried.check.name}: {x.why}"
                for x in each.evidence
                if x.shows in (Conclusion.ERROR, Conclusion.FAILS)
            ]
            details = list(dict.fromkeys([each.why, *others]))[:3]
            yield ReportItem(_ends(worded(each.requirement), 300), lead, [shorten(text, 400) for text in details])


def _proof(judged: JudgedRequirement) -> str:
    shown = Counter(each.shows for each in judged.evidence)
    idle = f"; {shown[Conclusion.NOTHING]} proved nothing" * bool(shown[Conclusion.NOTHING])
    return (
        count(shown[Conclusion.PROVES] + shown[Conclusion.HOLDS], "check")
        + ", as before" * (not shown[Conclusion.PROVES])
        + idle
    )


def _ends(text: str, width: int) -> str:
    """Requirements from one list start alike, so the end is kept too."""
    if len(text) <= width:
        return text
    start = text[: width // 2 - 2].rsplit(" ", 1)[0]
    return f"{start} ... {text[len(start) + 5 - width :].split(' ', 1)[-1]}"


def _check_item(each: CheckEvidence) -> ReportItem:
    check = each.tried.check
    return ReportItem(each.why, f"{check.file}:{check.line} {shorten(check.name, 80)}")


def _plants_text(plants: Sequence[MutantEvidence]) -> str:
    def side(name: str, outcomes: Sequence[MutantOutcome | None]) -> str:
        tried = [each for each in outcomes if each and each is not MutantOutcome.UNBUILDABLE]
        left = outcomes.count(None)
        caught = f"{name} caught {sum(not each.is_missed for each in tried)} of {len(tried)}"
        return (
            f"none was tried against {name}" if left == len(outcomes) else caught + f" ({left} not tried)" * bool(left)
        )

    if not plants:
        return "There was nowhere to plant a bug."
    checks, tests = (
        side("the checks", [x.checks for x in plants]),
        side("the project's tests", [x.tests for x in plants]),
    )
    return f"{count(len(plants), 'planted bug')}: {checks}; {tests}."


def _survivor_item(each: MutantEvidence, review: SpecResult) -> ReportItem:
    plant, old = each.plant, each.plant.before.split("\n")
    rows = textwrap.dedent(f"{plant.before}\n{plant.after}").split("\n")
    diff = [f"{'-' if index < len(old) else '+'} {row}" for index, row in enumerate(rows) if row.strip()]
    # A check that fails already cannot catch a plant, which may even be the fix.
    names = {
        "checks": "the checks" + " that pass" * (review.verdict is RequirementStatus.FAILED),
        "tests": "the project's tests",
    }
    missed = " and ".join(names[side] for side in each.missed_by)
    return ReportItem("", f"{plant.path}:{plant.line}", code=[CodeBlock(f"missed by {missed}", diff)])


def _unrequested_item(place: SpanToRead, review: SpecResult, unproven: Sequence[str]) -> ReportItem:
    lines = next(file.new_lines for file in review.change.files if file.path == place.path)
    caveat = f" (it may be for {list_first(unproven)})" * bool(unproven)
    return ReportItem(
        f"`{shorten(lines[place.start - 1], 80)}`: no check reaches it{caveat}",
        f"{place.path}:{format_range(place.start, place.end)}",
    )


def _reading_items(spans: Sequence[SpanToRead], whole: bool) -> Iterator[ReportItem]:
    for (why, path), group in groupby(spans, lambda each: (each.why, each.path)):
        ranges = [format_range(each.start, each.end) for each in group]
        yield ReportItem(_WHY[why], f"{path}:{list_first(ranges, len(ranges) if whole else 30)}")


def _document(review: SpecResult) -> dict[str, object]:
    run, reading = review.run, review.reading

    def place(each: SpanToRead) -> dict[str, object]:
        return {"path": each.path, "start": each.start, "end": each.end, "lines": each.lines, "why": each.why}

    return {
        "verdict": review.verdict if run.is_finished or review.verdict is RequirementStatus.FAILED else "incomplete",
        "finished": run.is_finished,
        **subject_json(review.change, review.policy),
        "moved_since_seal": list(review.moved),
        "requirements": [
            to_json(each.requirement) | {"status": each.status, "why": each.why, "after_reading": each.is_after_reading}
            for each in review.requirements
        ],
        "checks": list(map(_check_json, review.evidence)),
        "questions": questions_json(review.session),
        "unnumbered": unnumbered_json(review.session),
        "mutants": list(map(_planted_json, run.plants)),
        "survivors": list(map(_planted_json, survivors(run.plants))),
        "unrequested": [place(each) for each in reading.spans if each.why is ReadReason.UNREQUESTED],
        "to_read": {
            "lines": reading.lines,
            "changed": reading.changed,
            "share": _percent(review) / 100,
            "places": list(map(place, reading.spans)),
        },
        "protection": to_json(review.seal.protection),
        "fence": run.fence and {"level": run.fence.level, "summary": run.fence.summary},
        "notes": list(run.notes),
    }


def _check_json(each: CheckEvidence) -> dict[str, object]:
    check = each.tried.check
    return {
        "file": check.file,
        "name": check.name,
        "line": check.line,
        "requirements": list(check.requirements),
        "as_before": check.as_before,
        "written": each.tried.written,
        "head": each.tried.head.seen,
        "base": each.tried.base.seen,
        "shows": each.shows,
        "why": each.why,
    }


def _planted_json(each: MutantEvidence) -> dict[str, object]:
    path, line, kind, before, after = each.plant[:5]
    return {
        "path": path,
        "line": line,
        "kind": kind,
        "before": before,
        "after": after,
        "checks": each.checks,
        "tests": each.tests,
    }
