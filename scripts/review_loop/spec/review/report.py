"""The text that the `spec` commands print. Until the seal, none of it shows the code."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from review_loop.core.change.change import Change
from review_loop.core.lines import format_location, format_range
from review_loop.core.output.formats import WIDTH
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP, head_label, no_changes_text, policy_source_text
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count, list_first, shorten
from review_loop.router.result import also_at_text
from review_loop.spec.mutants.mutant import MutantOutcome
from review_loop.spec.mutants.report import mutant_diff
from review_loop.spec.review import document as documents
from review_loop.spec.review.checks import SealState
from review_loop.spec.review.lines_to_read import MutantEvidence, ReadReason, survivors
from review_loop.spec.review.protection import HookState, Protection, SubAgentEvidence
from review_loop.spec.review.requirements import Requirement, UnnumberedReason
from review_loop.spec.review.result import SpecResult
from review_loop.spec.review.seal import SealResult
from review_loop.spec.review.session import ReviewFolder, SpecSession
from review_loop.spec.review.start import StartResult
from review_loop.spec.review.verdicts import Conclusion, RequirementStatus

_SEE_ALL = "add --full"
_SEE_BRIEF = "see the brief, or add --full"
_UNNUMBERED_WORDS = {
    UnnumberedReason.OUT_OF_SCOPE: "out of scope",
    UnnumberedReason.BACKGROUND: "background",
    UnnumberedReason.COMMENT: "a comment",
    UnnumberedReason.DIFF: "a diff, kept out of the workspace",
}
_HOOK_WORDS = {
    HookState.ACTIVE: "The hook was seen active until the seal",
    HookState.LAPSED: "The hook's hour of blocking reads had run out before the seal",
    HookState.NOT_SEEN: "No hook was seen, so nothing stopped the code from being read before the seal",
}
_SUB_AGENT_WORDS = {
    SubAgentEvidence.SEEN: "A fresh sub-agent was seen to write the checks.",
    SubAgentEvidence.CLAIMED: "A fresh sub-agent is said to have written the checks, which was not seen.",
    SubAgentEvidence.NONE: "No fresh sub-agent wrote the checks.",
}
_MAX_SHOWN_SURVIVORS = 5
_CONCLUSION_WORDS = {
    Conclusion.FAILS: "failed",
    Conclusion.ERROR: "in error",
    Conclusion.PROVES: "passed only with the change",
    Conclusion.HOLDS: "held as before",
    Conclusion.NOTHING: "proved nothing",
}
_CONCLUSION_TITLES = {Conclusion.FAILS: "Failed", Conclusion.ERROR: "In error", Conclusion.NOTHING: "Prove nothing"}
_READ_REASON_WORDS = {
    ReadReason.FAILING: "a failing check goes through it",
    ReadReason.UNREQUESTED: "no check reaches it",
    ReadReason.MISSED: "the checks missed a mutant there",
    ReadReason.REMOVED: "lines were removed there",
    ReadReason.LATE: "its evidence is a check written after reading",
    ReadReason.UNTRIED: "its mutants were not tried against the checks",
    ReadReason.UNMUTATED: "no mutant could be made there",
    ReadReason.NOT_TEXT: "it changed in a way that has no lines",
    ReadReason.NOT_CODE: "it is not code",
    ReadReason.TEST: "the change's own tests",
}
_SEAL_WORDS = {
    SealState.ADDED: "added after the seal",
    SealState.EDITED: "edited after the seal",
    SealState.HELPERS_EDITED: "its imports or helpers were edited after the seal",
    SealState.REMOVED: "removed after the seal",
}


def start_report(started: StartResult) -> Report:
    folder, session, document = started.folder, started.session, documents.start_document(started)
    if folder is None or session is None:
        headline = f"{no_changes_text(started.change)} No review was started."
        return Report(headline, [], [], NO_CHANGES_NEXT_STEP, document, started.policy.warnings)
    headline = f"{count(len(session.requirements), 'requirement')} from {session.spec_name}"
    if any(requirement.lesson for requirement in session.requirements):
        headline += " and the team's lessons"
    if questions := _question_items(session):
        headline += f", and {count(len(questions), 'question')}"
    requirements = [ReportItem(_requirement_text(requirement), requirement.id) for requirement in session.requirements]
    unnumbered = []
    for passage in session.unnumbered:
        if passage.reason in _UNNUMBERED_WORDS:
            text = "" if passage.reason is UnnumberedReason.DIFF else shorten(passage.text, 70)
            unnumbered.append(ReportItem(f"({_UNNUMBERED_WORDS[passage.reason]}) {text}", f"line {passage.line}"))
    return Report(
        f"{headline}. Do not read the changed code until the checks are sealed.",
        [_change_text(started.change, started.policy, session)],
        [
            ReportSection("Requirements", requirements, _SEE_BRIEF),
            ReportSection("Questions", questions, _SEE_ALL),
            ReportSection("Not numbered", unnumbered, _SEE_ALL),
            ReportSection("The brief", [ReportItem("", str(folder.brief))]),
            ReportSection("Files to create", [ReportItem("", str(file)) for file in started.check_files], _SEE_BRIEF),
        ],
        f"have a fresh sub-agent follow {folder.brief} (or follow it yourself), then run `review-loop spec seal`.",
        document,
        started.policy.warnings,
    )


def seal_report(sealed: SealResult) -> Report:
    document, requirements = documents.seal_document(sealed), {each.id: each for each in sealed.session.requirements}
    checked = {name for check in document.checks for name in check.requirements}
    size = f"{count(len(document.checks), 'check')} for {len(checked)} of {count(len(requirements), 'requirement')}"
    if sealed.is_recorded:
        headline, next_step = f"Sealed {size}. The code may now be read.", "run `review-loop spec run`."
    else:
        headline = f"Ready to seal {size}. Nothing is sealed yet."
        next_step = "run `review-loop spec seal` without --dry-run."
        if document.unchecked:
            next_step = f'add the missing checks, or give each a --not-checkable "R1: REASON". Then {next_step}'
    unchecked = [ReportItem(shorten(_requirement_text(requirements[name]), 160), name) for name in document.unchecked]
    excused = [ReportItem(excuse.reason, excuse.id) for excuse in document.not_checkable]
    sections = [ReportSection("No check", unchecked, _SEE_ALL), ReportSection("Not checkable", excused, _SEE_ALL)]
    changed = list_first(sealed.changed_since_start)
    warnings = [f"the change has moved on since the workspace was made: {changed}."] if changed else []
    return Report(headline, [_protection_text(document.protection)], sections, next_step, document, warnings)


def cancel_report(folder: ReviewFolder | None) -> Report:
    return Report(
        "The spec review is cancelled, and nothing is blocked any more." if folder else "No spec review is open here.",
        [f"Its checks are still in {folder.checks}."] if folder else [],
        [],
        "to start another, run `review-loop spec start SPEC`.",
        documents.SpecCancelDocument(cancelled=folder is not None),
    )


def run_report(result: SpecResult) -> Report:
    counts = Counter(check.conclusion for check in result.checks if check.seal_state is not SealState.REMOVED)
    headline = ("" if result.run.is_finished else "Stopped early. ") + count(counts.total(), "check")
    if counts:
        parts = (f"{counts[each]} {words}" for each, words in _CONCLUSION_WORDS.items() if counts[each])
        headline += f": {', '.join(parts)}"
    sections = []
    for conclusion, title in _CONCLUSION_TITLES.items():
        checks = (check for check in result.checks if check.conclusion is conclusion)
        items = [ReportItem(check.why, f"{check.file}:{check.line} {shorten(check.name, 80)}") for check in checks]
        sections.append(ReportSection(title, items, _SEE_ALL))
    next_step = "run `review-loop spec report`."
    if counts[Conclusion.ERROR] and not _broken_at(result):
        next_step = f"a check in error is not a finding: fix it in {result.checks_folder} and run again, or {next_step}"
    about = [*_changed_since_seal(result), _mutants_text(result.run.mutants), *result.run.notes]
    return Report(headline, about, sections, next_step, documents.report_document(result), result.policy.warnings)


def review_report(result: SpecResult, full: bool) -> Report:
    to_read = result.to_read
    late = ((check.name, check.seal_state) for check in result.checks if check.seal_state is not SealState.SEALED)
    items = {
        "Requirements": list(_requirement_items(result, full)),
        "Questions": _question_items(result.session),
        "Lessons to check": list(_lesson_items(result)),
        "Written after reading": [ReportItem(_SEAL_WORDS[state], shorten(name, 80)) for name, state in late],
        "Mutants that survived (one for a line; JSON has all)": list(_survivor_items(result, full)),
        "No requirement asked for": list(_unrequested_items(result)),
        "Still to read": list(_to_read_items(result, full)),
    }
    sections = [ReportSection(title, items[title], _SEE_ALL) for title in items]
    sections.append(ReportSection("How far to trust this", [ReportItem(text) for text in _trust_texts(result)]))
    about = [
        f"Still to read: {to_read.lines:,} of {count(to_read.changed, 'changed line')} ({to_read.share:.0%}), "
        f"blank ones aside. {_change_text(result.change, result.policy, result.session)}",
        *_changed_since_seal(result),
    ]
    document = documents.report_document(result)
    return Report(_headline(result), about, sections, _next_step(result), document, result.policy.warnings)


def _requirement_text(requirement: Requirement) -> str:
    text = " ".join(requirement.text.split())
    return f"{text} (lesson {requirement.lesson})" if requirement.lesson else text


def _change_text(change: Change, policy: Policy, session: SpecSession) -> str:
    base = change.base_name[:7] if change.base_name == change.base.commit else change.base_name
    compared = f"{count(len(change.files), 'file')}: {head_label(session.head_name)} against {base}."
    return f"{compared} {policy_source_text(policy)}"


def _protection_text(protection: Protection) -> str:
    hook = _HOOK_WORDS[protection.hook]
    if protection.hook is HookState.ACTIVE and protection.refused_reads:
        hook += f", and refused {count(protection.refused_reads, 'read')}"
    again = " An earlier review here had already let this code be read." if protection.was_open_before else ""
    return f"{hook}. {_SUB_AGENT_WORDS[protection.sub_agent]}{again}"


def _question_items(session: SpecSession) -> list[ReportItem]:
    return [
        ReportItem(shorten(question.text, 400), question.requirement or f"for {question.ask or 'the team'}")
        for question in documents.open_questions(session)
    ]


def _headline(result: SpecResult) -> str:
    not_met = (RequirementStatus.FAILED, RequirementStatus.UNPROVEN)
    parts = [f"{list_first(ids, 5)} {status}" for status in not_met if (ids := result.ids_with(status))]
    met = result.ids_with(RequirementStatus.MET)
    parts.append(f"{len(met)} of {count(len(result.requirements), 'requirement')} met")
    if questions := _question_items(result.session):
        parts.append(count(len(questions), "question"))
    if result.to_read.unrequested:
        parts.append("no check reaches some of the code")
    if not result.run.is_finished:
        parts.append("the run stopped early")
    return f"{(result.verdict or 'incomplete').upper()}: {'; '.join(parts)}."


def _lesson_items(result: SpecResult) -> Iterator[ReportItem]:
    """One item for each lesson, so that cutting the list cannot leave only the hits of the first."""
    for _, of_lesson in groupby(result.lessons, key=lambda each: each.lesson):
        places = list(of_lesson)
        first = places[0]
        text = f"{first.text} {also_at_text(places)}".strip()
        yield ReportItem(text, format_location(first.path, first.start, first.end))


def _next_step(result: SpecResult) -> str:
    if not result.run.is_finished:
        return "run `review-loop spec run` to its end."
    if result.verdict is RequirementStatus.FAILED:
        return "compare each failing check with the spec and the code. After a fix, run `review-loop spec run`."
    if place := _broken_at(result):
        return f"tell the author that the code does not load, at {place}."
    if result.exit_code:
        return f"fix the checks that are in error, in {result.checks_folder}, and run `review-loop spec run`."
    steps = []
    if unproven := result.ids_with(RequirementStatus.UNPROVEN):
        steps.append(f"see whether the code does {list_first(unproven, 5)}")
    if result.to_read.places:
        steps.append("read the lines listed above against the spec")
    if result.lessons:
        steps.append("check the code against the lessons")
    if _question_items(result.session):
        steps.append("get the questions answered")
    return f"{', and '.join(steps) or 'ask for the approvals'}."


def _broken_at(result: SpecResult) -> str:
    return next(filter(None, (ran.head.broken_at for ran in result.run.checks)), "")


def _changed_since_seal(result: SpecResult) -> Iterator[str]:
    if paths := list_first(result.changed_since_seal):
        yield f"The change has moved on since the seal ({paths}). These results are for it as it is now."


def _trust_texts(result: SpecResult) -> Iterator[str]:
    unchecked = (UnnumberedReason.BACKGROUND, UnnumberedReason.OUT_OF_SCOPE)
    if lines := dict.fromkeys(str(each.line) for each in result.session.unnumbered if each.reason in unchecked):
        yield f"Taken as background or out of scope, so not checked: the spec's line {list_first(lines, 12)}."
    yield _protection_text(result.seal.protection)
    yield _mutants_text(result.run.mutants)
    yield from result.run.notes
    yield f"Sandbox: {result.run.isolation.summary}" if result.run.isolation else "No check was run."


def _requirement_items(result: SpecResult, full: bool) -> Iterator[ReportItem]:
    for verdict in sorted(result.requirements, key=lambda verdict: list(RequirementStatus).index(verdict.status)):
        text = _requirement_text(verdict)
        checks = [check for check in result.checks if verdict.id in check.requirements]
        lead = f"{verdict.id} {verdict.status}{' (after reading)' if verdict.after_reading else ''}"
        if full:
            yield ReportItem(text, lead, list(dict.fromkeys([verdict.why, *(check.summary for check in checks)])))
        elif verdict.status is RequirementStatus.MET:
            proof = f" ({_proof_text(Counter(check.conclusion for check in checks))})"
            yield ReportItem(_shorten_middle(text, WIDTH - 4 - len(lead + proof)) + proof, lead)
        else:
            problems = (check.summary for check in checks if check.conclusion in (Conclusion.ERROR, Conclusion.FAILS))
            details = list(dict.fromkeys([verdict.why, *problems]))[:3]
            yield ReportItem(_shorten_middle(text, 300), lead, [shorten(detail, 400) for detail in details])


def _proof_text(counts: Counter[Conclusion]) -> str:
    text = count(counts[Conclusion.PROVES] + counts[Conclusion.HOLDS], "check")
    if not counts[Conclusion.PROVES]:
        text += ", as before"
    return f"{text}; {counts[Conclusion.NOTHING]} proved nothing" if counts[Conclusion.NOTHING] else text


def _shorten_middle(text: str, width: int) -> str:
    """Cut out the middle, since requirements from one list often differ only at the end."""
    if len(text) <= width:
        return text
    start = text[: width // 2 - 2].rsplit(" ", 1)[0]
    return f"{start} ... {text[len(start) + 5 - width :].split(' ', 1)[-1]}"


def _mutants_text(mutants: Sequence[MutantEvidence]) -> str:
    def score(name: str, outcomes: Sequence[MutantOutcome | None]) -> str:
        if not any(outcomes):
            return f"none was tried against {name}"
        built = [outcome for outcome in outcomes if outcome and outcome is not MutantOutcome.UNBUILDABLE]
        caught = f"{name} caught {sum(not outcome.is_missed for outcome in built)} of {len(built)}"
        return f"{caught} ({outcomes.count(None)} not tried)" if None in outcomes else caught

    if not mutants:
        return "There was nothing to mutate."
    by_checks = score("the checks", [evidence.checks for evidence in mutants])
    by_tests = score("the project's tests", [evidence.tests for evidence in mutants])
    return f"{count(len(mutants), 'mutant')}: {by_checks}; {by_tests}."


def _survivor_items(result: SpecResult, full: bool) -> Iterator[ReportItem]:
    # A check that fails already cannot catch a mutant, which may even be the fix.
    checks = "the checks that pass" if result.verdict is RequirementStatus.FAILED else "the checks"
    missed = survivors(result.run.mutants)
    for evidence in missed if full else missed[:_MAX_SHOWN_SURVIVORS]:
        mutant, diff = evidence.mutant, mutant_diff(evidence.mutant)
        names = " and ".join(checks if side == "checks" else "the project's tests" for side in evidence.missed_by)
        yield ReportItem("", f"{mutant.path}:{mutant.line}", code=[CodeBlock(f"missed by {names}", diff)])
    if not full and len(missed) > _MAX_SHOWN_SURVIVORS:
        yield ReportItem(f"and {len(missed) - _MAX_SHOWN_SURVIVORS:,} more: {_SEE_ALL}")


def _unrequested_items(result: SpecResult) -> Iterator[ReportItem]:
    unproven = result.ids_with(RequirementStatus.UNPROVEN)
    caveat = f" (it may be for {list_first(unproven)})" if unproven else ""
    for span in result.to_read.unrequested:
        lines = next(file.new_lines for file in result.change.files if file.path == span.path)
        text = f"`{shorten(lines[span.start - 1], 80)}`: no check reaches it{caveat}"
        yield ReportItem(text, format_location(span.path, span.start, span.end))


def _to_read_items(result: SpecResult, full: bool) -> Iterator[ReportItem]:
    for (why, path), spans in groupby(result.to_read.places, lambda span: (span.why, span.path)):
        ranges = [format_range(span.start, span.end) for span in spans]
        yield ReportItem(_READ_REASON_WORDS[why], f"{path}:{list_first(ranges, len(ranges) if full else 30)}")
