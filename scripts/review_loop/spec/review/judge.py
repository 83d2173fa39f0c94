"""From what the checks did on the head and on the base, to whether each requirement is met."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct, field

from review_loop.core.text import count, list_first
from review_loop.spec.review.checks import SealState, SpecCheck
from review_loop.spec.review.requirements import Requirement, UnnumberedReason
from review_loop.spec.review.run_checks import CheckOutcome, CheckResult
from review_loop.spec.review.session import SpecSession
from review_loop.spec.review.wording import code_names_in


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


class CheckRun(Struct, frozen=True):
    check: SpecCheck
    seal_state: SealState = field(name="written")
    head: CheckResult = CheckResult()
    base: CheckResult = CheckResult()


class CheckEvidence(CheckRun, frozen=True, kw_only=True):
    shows: Conclusion
    why: str

    @property
    def summary(self) -> str:
        return f"{self.check.name}: {self.why}"


class JudgedRequirement(NamedTuple):
    requirement: Requirement
    status: RequirementStatus
    why: str
    evidence: Sequence[CheckEvidence]

    @property
    def is_after_reading(self) -> bool:
        """Whether its status rests on no sealed check, or a sealed one that might have failed has been altered."""
        sealed = {each.shows for each in self.evidence if each.seal_state is SealState.SEALED}
        if self.status is RequirementStatus.MET:
            is_altered = any(each.seal_state not in (SealState.SEALED, SealState.ADDED) for each in self.evidence)
            return is_altered or not sealed & {Conclusion.PROVES, Conclusion.HOLDS}
        return self.status is RequirementStatus.FAILED and Conclusion.FAILS not in sealed


def judge_checks(runs: Sequence[CheckRun], session: SpecSession, in_code: Collection[str]) -> list[CheckEvidence]:
    """`in_code` holds the words of the changed code. A check that cannot find one of them looked in the wrong place."""
    texts = [text for each in session.requirements for text in (each.text, each.section, f"`{each.example}`")]
    context = (UnnumberedReason.HEADING, UnnumberedReason.BACKGROUND)
    texts += [each.text for each in session.unnumbered if each.reason in context]
    only_in_spec = set().union(*map(code_names_in, texts)).difference(in_code)
    requirements = {each.id: each for each in session.requirements}
    evidence = []
    for run in runs:
        shows, why = _conclude(run, requirements, only_in_spec)
        evidence.append(CheckEvidence(run.check, run.seal_state, run.head, run.base, shows=shows, why=why))
    return evidence


def judge_requirement(
    requirement: Requirement, checks: Sequence[CheckEvidence], excuse: str | None
) -> JudgedRequirement:
    """`excuse` is the reason that was given with `--not-checkable`."""
    evidence = [each for each in checks if requirement.id in each.check.requirements]

    def judged(status: RequirementStatus, why: str) -> JudgedRequirement:
        return JudgedRequirement(requirement, status, why, evidence)

    if failing := [each for each in evidence if each.shows is Conclusion.FAILS]:
        return judged(RequirementStatus.FAILED, failing[0].summary)
    if excuse:
        return judged(RequirementStatus.UNPROVEN, f"not checkable: {excuse}")
    if not evidence:
        return judged(RequirementStatus.UNPROVEN, "too vague to check" if requirement.question else "it has no check")
    # A removed check no longer counts once one of the same sort, for new or for old behaviour, has replaced it.
    added = {each.check.as_before for each in evidence if each.seal_state is SealState.ADDED}
    replaced = [each for each in evidence if each.seal_state is SealState.REMOVED and each.check.as_before in added]
    current = [each for each in evidence if each not in replaced]
    for each in current:  # A check that did not run might have been the one to fail (R13).
        if each.shows is Conclusion.ERROR or each.head.outcome is not CheckOutcome.PASSED:
            return judged(RequirementStatus.UNPROVEN, each.summary)
    proving = [each for each in current if each.shows is Conclusion.PROVES]
    holding = [each for each in current if each.shows is Conclusion.HOLDS]
    # Old behaviour that holds cannot make up for a check of the new that proves nothing.
    if not proving and (useless := [each for each in current if each.shows is Conclusion.NOTHING]):
        return judged(RequirementStatus.UNPROVEN, useless[0].summary)
    if proving:
        why = f"{count(len(proving), 'check passes', 'checks pass')} only with the change"
    else:
        why = f"{count(len(holding), 'check holds', 'checks hold')} as before"
    return judged(RequirementStatus.MET, f"{why}: {list_first((each.check.name for each in proving or holding), 2)}")


def _conclude(run: CheckRun, known: Mapping[str, Requirement], only_in_spec: Collection[str]) -> tuple[Conclusion, str]:
    check, head, base = run.check, run.head, run.base
    passed_before = base.outcome is CheckOutcome.PASSED
    if run.seal_state is SealState.REMOVED:
        return Conclusion.NOTHING, "it was removed after the seal"
    if not check.requirements or not set(check.requirements) <= set(known):
        return Conclusion.ERROR, "its name starts with no known requirement"
    if head.broken_at:
        return Conclusion.ERROR, f"the code under review does not load, at {head.broken_at}: {head.message}"
    if head.is_whole_file:
        return Conclusion.ERROR, f"its file did not load: {head.message}"
    if head.outcome is CheckOutcome.MISSING:
        if lacking := [name for name in head.missing if name in only_in_spec]:
            return Conclusion.FAILS, f"the code has no `{lacking[0]}`, which the spec names: {head.message}"
        return Conclusion.ERROR, f"it guesses at a name, or at where one is: {head.message}"
    if head.outcome is CheckOutcome.ERROR:
        return Conclusion.ERROR, head.message
    if head.outcome is CheckOutcome.FAILED:
        return Conclusion.FAILS, f"{head.message} (it passed before the change)" if passed_before else head.message
    if head.outcome is not CheckOutcome.PASSED:
        return Conclusion.NOTHING, "it was skipped" if head.outcome is CheckOutcome.SKIPPED else "it was not run"
    if not check.asserts:
        return Conclusion.NOTHING, "it asserts nothing"
    if base.outcome is CheckOutcome.MISSING:
        return Conclusion.PROVES, f"it passes, and the base has no `{base.missing[0]}`"
    if base.outcome is CheckOutcome.FAILED or (base.outcome is CheckOutcome.ERROR and base.has_run):
        return Conclusion.PROVES, "it passes, and fails on the base"
    # What a lesson says was true before the change, and has to stay so.
    if check.as_before or all(known[name].lesson for name in check.requirements):
        return Conclusion.HOLDS, "it passes, as it did on the base" if passed_before else "it passes"
    if passed_before:
        return Conclusion.NOTHING, "it passes on the base too, so it proves nothing about the change"
    return Conclusion.NOTHING, f"it passes, but was not run on the base: {base.message}".rstrip(": ")
