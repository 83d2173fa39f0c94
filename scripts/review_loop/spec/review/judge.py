"""From what the checks did on the head and the base to what is known of each requirement."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.core.text import count, list_first
from review_loop.spec.review.checks import SealState, SpecCheck
from review_loop.spec.review.failure_messages import code_names_in
from review_loop.spec.review.requirements import Requirement, UnnumberedReason
from review_loop.spec.review.run_checks import CheckOutcome, CheckResult
from review_loop.spec.review.session import SpecSession

_CONTEXT_REASONS = (UnnumberedReason.HEADING, UnnumberedReason.BACKGROUND)


class Conclusion(StrEnum):
    PROVES = "proves"  # It passes on the head, and not on the base.
    HOLDS = "holds"  # Old behaviour is still there.
    FAILS = "fails"
    NOTHING = "nothing"
    ERROR = "error"


class RequirementStatus(StrEnum):
    FAILED = "failed"
    UNPROVEN = "unproven"
    MET = "met"


class CheckRun(NamedTuple):
    check: SpecCheck
    written: SealState
    head: CheckResult = CheckResult()
    base: CheckResult = CheckResult()


class CheckEvidence(NamedTuple):
    tried: CheckRun
    shows: Conclusion
    why: str


class JudgedRequirement(NamedTuple):
    requirement: Requirement
    status: RequirementStatus
    why: str
    evidence: Sequence[CheckEvidence]

    @property
    def is_after_reading(self) -> bool:
        """Its status rests on no sealed check, or a sealed one that might have failed is no longer as it was."""
        telling = (
            (Conclusion.FAILS,) if self.status is RequirementStatus.FAILED else (Conclusion.PROVES, Conclusion.HOLDS)
        )
        is_sealed = any(each.shows in telling and each.tried.written is SealState.SEALED for each in self.evidence)
        is_altered = any(each.tried.written not in (SealState.SEALED, SealState.ADDED) for each in self.evidence)
        return self.status is not RequirementStatus.UNPROVEN and (
            not is_sealed or (is_altered and self.status is RequirementStatus.MET)
        )


def judge_checks(tried: Sequence[CheckRun], session: SpecSession, in_code: Collection[str]) -> list[CheckEvidence]:
    """`in_code` holds the words of the changed code. A check that cannot find one of them looked in the wrong place."""
    said = [text for each in session.requirements for text in (each.text, each.section, f"`{each.example}`")]
    named = set().union(
        *map(code_names_in, [*said, *(each.text for each in session.unnumbered if each.reason in _CONTEXT_REASONS)])
    )
    known = {each.id: each for each in session.requirements}
    return [CheckEvidence(each, *_conclude(each, known, named.difference(in_code))) for each in tried]


def _conclude(tried: CheckRun, known: Mapping[str, Requirement], named: Collection[str]) -> tuple[Conclusion, str]:
    check, head, base = tried.check, tried.head, tried.base
    if tried.written is SealState.REMOVED:
        return Conclusion.NOTHING, "it was removed after the seal"
    if not check.requirements or not set(check.requirements) <= set(known):
        return Conclusion.ERROR, "its name starts with no known requirement"
    if head.broken_at:
        return Conclusion.ERROR, f"the code under review does not load, at {head.broken_at}: {head.message}"
    if head.seen is CheckOutcome.MISSING:
        lacking = [name for name in head.missing if name in named]
        if lacking and not head.is_whole_file:
            return Conclusion.FAILS, f"the code has no `{lacking[0]}`, which the spec names: {head.message}"
        cause = "its file did not load" if head.is_whole_file else "it guesses at a name, or at where one is"
        return Conclusion.ERROR, f"{cause}: {head.message}"
    if head.seen is CheckOutcome.ERROR:
        return Conclusion.ERROR, "its file did not load: " * head.is_whole_file + head.message
    if head.seen is CheckOutcome.FAILED:
        return Conclusion.FAILS, head.message + " (it passed before the change)" * (base.seen is CheckOutcome.PASSED)
    if head.seen is not CheckOutcome.PASSED:
        return Conclusion.NOTHING, "it was skipped" if head.seen is CheckOutcome.SKIPPED else "it was not run"
    if not check.asserts:
        return Conclusion.NOTHING, "it asserts nothing"
    # What a lesson says was true before the change, and has to stay so.
    is_old = check.as_before or all(known[name].lesson for name in check.requirements)
    if base.seen is CheckOutcome.MISSING:
        return Conclusion.PROVES, f"it passes, and the base has no `{base.missing[0]}`"
    if base.seen is CheckOutcome.FAILED or (base.seen is CheckOutcome.ERROR and base.has_run):
        return Conclusion.PROVES, "it passes, and fails on the base"
    if is_old:
        return Conclusion.HOLDS, "it passes, as it did on the base" if base.seen is CheckOutcome.PASSED else "it passes"
    if base.seen is CheckOutcome.PASSED:
        return Conclusion.NOTHING, "it passes on the base too, so it proves nothing about the change"
    return Conclusion.NOTHING, f"it passes, but was not run on the base: {base.message}".rstrip(": ")


def judge_requirements(
    session: SpecSession, evidence: Sequence[CheckEvidence], not_checkable: Mapping[str, str]
) -> list[JudgedRequirement]:
    found = []
    for requirement in session.requirements:
        mine = [each for each in evidence if requirement.id in each.tried.check.requirements]
        found.append(
            JudgedRequirement(requirement, *_status(requirement, mine, not_checkable.get(requirement.id)), mine)
        )
    return found


def _status(
    requirement: Requirement, evidence: Sequence[CheckEvidence], excuse: str | None
) -> tuple[RequirementStatus, str]:
    def about(each: CheckEvidence) -> str:
        return f"{each.tried.check.name}: {each.why}"

    if failing := [each for each in evidence if each.shows is Conclusion.FAILS]:
        return RequirementStatus.FAILED, about(failing[0])
    if excuse:
        return RequirementStatus.UNPROVEN, f"not checkable: {excuse}"
    if not evidence:
        return RequirementStatus.UNPROVEN, "too vague to check" if requirement.question else "it has no check"
    added = {each.tried.check.as_before for each in evidence if each.tried.written is SealState.ADDED}
    standing = [x for x in evidence if not (x.tried.written is SealState.REMOVED and x.tried.check.as_before in added)]
    # A check that did not run might have been the one to fail (R13).
    silent = [
        each for each in standing if each.shows is Conclusion.ERROR or each.tried.head.seen is not CheckOutcome.PASSED
    ]
    proving = [each for each in standing if each.shows is Conclusion.PROVES]
    holding = [each for each in standing if each.shows is Conclusion.HOLDS]
    # Old behaviour that holds cannot make up for a check of the new that proves nothing.
    idle = [] if proving else [each for each in standing if each.shows is Conclusion.NOTHING]
    if silent or idle:
        return RequirementStatus.UNPROVEN, about([*silent, *idle][0])
    names = list_first((each.tried.check.name for each in proving or holding), 2)
    if proving:
        return (
            RequirementStatus.MET,
            f"{count(len(proving), 'check passes', 'checks pass')} only with the change: {names}",
        )
    return RequirementStatus.MET, f"{count(len(holding), 'check holds', 'checks hold')} as before: {names}"
