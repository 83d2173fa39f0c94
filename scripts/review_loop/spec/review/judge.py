"""From what the checks did on the head and on the base, to whether each requirement is met."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import Annotated

from msgspec import Struct, field
from msgspec.structs import asdict

from review_loop.core.output.document import doc
from review_loop.core.text import count, list_first
from review_loop.spec.review.checks import SealState, SpecCheck
from review_loop.spec.review.requirements import Requirement, RequirementId, UnnumberedReason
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


class JudgedCheck(Struct, frozen=True):
    file: Annotated[str, doc("Inside the checks folder.")]
    name: str
    line: int
    requirements: tuple[RequirementId, ...]
    as_before: Annotated[bool, doc("It guards old behaviour.")]
    seal_state: SealState = field(name="written")
    head: CheckOutcome
    base: CheckOutcome
    shows: Conclusion
    why: str

    @property
    def summary(self) -> str:
        return f"{self.name}: {self.why}"


class JudgedRequirement(Requirement, frozen=True, kw_only=True):
    status: RequirementStatus
    why: str
    after_reading: Annotated[bool, doc("The status rests on no sealed check.")]


def judge_checks(runs: Sequence[CheckRun], session: SpecSession, in_code: Collection[str]) -> list[JudgedCheck]:
    """`in_code` holds the words of the changed code. A check that cannot find one of them looked in the wrong place."""
    texts = [text for each in session.requirements for text in (each.text, each.section, f"`{each.example}`")]
    context = (UnnumberedReason.HEADING, UnnumberedReason.BACKGROUND)
    texts += [passage.text for passage in session.unnumbered if passage.reason in context]
    only_in_spec = set().union(*map(code_names_in, texts)).difference(in_code)
    requirements = {requirement.id: requirement for requirement in session.requirements}
    judged = []
    for run in runs:
        shows, why = _conclude(run, requirements, only_in_spec)
        own = {name: getattr(run.check, name) for name in ("file", "name", "line", "requirements", "as_before")}
        head, base = run.head.outcome, run.base.outcome
        judged.append(JudgedCheck(**own, seal_state=run.seal_state, head=head, base=base, shows=shows, why=why))
    return judged


def judge_requirement(requirement: Requirement, checks: Sequence[JudgedCheck], excuse: str | None) -> JudgedRequirement:
    """`excuse` is the reason that was given with `--not-checkable`."""
    evidence = [check for check in checks if requirement.id in check.requirements]

    def judged(status: RequirementStatus, why: str) -> JudgedRequirement:
        after_reading = _is_after_reading(status, evidence)
        return JudgedRequirement(**asdict(requirement), status=status, why=why, after_reading=after_reading)

    if failing := [check for check in evidence if check.shows is Conclusion.FAILS]:
        return judged(RequirementStatus.FAILED, failing[0].summary)
    if excuse:
        return judged(RequirementStatus.UNPROVEN, f"not checkable: {excuse}")
    if not evidence:
        return judged(RequirementStatus.UNPROVEN, "too vague to check" if requirement.question else "it has no check")
    # A removed check no longer counts once one of the same sort, for new or for old behaviour, has replaced it.
    added = {check.as_before for check in evidence if check.seal_state is SealState.ADDED}
    replaced = [check for check in evidence if check.seal_state is SealState.REMOVED and check.as_before in added]
    current = [check for check in evidence if check not in replaced]
    for each in current:  # A check that did not run might have been the one to fail (R13).
        if each.shows is Conclusion.ERROR or each.head is not CheckOutcome.PASSED:
            return judged(RequirementStatus.UNPROVEN, each.summary)
    proving = [check for check in current if check.shows is Conclusion.PROVES]
    holding = [check for check in current if check.shows is Conclusion.HOLDS]
    # Old behaviour that holds cannot make up for a check of the new that proves nothing.
    if not proving and (useless := [check for check in current if check.shows is Conclusion.NOTHING]):
        return judged(RequirementStatus.UNPROVEN, useless[0].summary)
    if proving:
        why = f"{count(len(proving), 'check passes', 'checks pass')} only with the change"
    else:
        why = f"{count(len(holding), 'check holds', 'checks hold')} as before"
    return judged(RequirementStatus.MET, f"{why}: {list_first((check.name for check in proving or holding), 2)}")


def _is_after_reading(status: RequirementStatus, checks: Sequence[JudgedCheck]) -> bool:
    """Whether the status rests on no sealed check, or a sealed one that might have failed has been altered."""
    sealed = {check.shows for check in checks if check.seal_state is SealState.SEALED}
    if status is RequirementStatus.MET:
        is_altered = any(check.seal_state not in (SealState.SEALED, SealState.ADDED) for check in checks)
        return is_altered or not sealed & {Conclusion.PROVES, Conclusion.HOLDS}
    return status is RequirementStatus.FAILED and Conclusion.FAILS not in sealed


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
