"""Decide by fixed rules what each check proves and whether each requirement is met, from results on head and base."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import Annotated

from msgspec import Struct, field
from msgspec.structs import asdict

from review_loop.core.output.document import doc
from review_loop.core.text import count, list_first
from review_loop.spec.review.checks import SealState, SpecCheck
from review_loop.spec.review.checks_in_sandbox import CheckOutcome, CheckResult
from review_loop.spec.review.requirements import Requirement, RequirementId, UnnumberedReason
from review_loop.spec.review.session import SpecSession
from review_loop.spec.review.wording import code_names_in


class Conclusion(StrEnum):
    PROVES = "proves"  # The check passes on the head, and not on the base.
    HOLDS = "holds"  # The check guards old behaviour, and passes on the head.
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


class CheckVerdict(Struct, frozen=True):
    file: Annotated[str, doc("Inside the checks folder.")]
    name: str
    line: int
    requirements: tuple[RequirementId, ...]
    guards_old_behaviour: Annotated[bool, doc("It guards old behaviour.")] = field(name="as_before")
    seal_state: SealState = field(name="written")
    head: CheckOutcome
    base: CheckOutcome
    conclusion: Conclusion = field(name="shows")
    why: str

    @property
    def summary(self) -> str:
        return f"{self.name}: {self.why}"


class RequirementVerdict(Requirement, frozen=True, kw_only=True):
    status: RequirementStatus
    why: str
    after_reading: Annotated[bool, doc("The status rests on no sealed check.")]


def check_verdicts(runs: Sequence[CheckRun], session: SpecSession, code_words: Collection[str]) -> list[CheckVerdict]:
    """Classify each check. A missing name is a failure only if the spec names it and the changed code lacks it."""
    texts = [text for each in session.requirements for text in (each.text, each.section, f"`{each.example}`")]
    context = (UnnumberedReason.HEADING, UnnumberedReason.BACKGROUND)
    texts += [passage.text for passage in session.unnumbered if passage.reason in context]
    only_in_spec = set().union(*map(code_names_in, texts)).difference(code_words)
    requirements = {requirement.id: requirement for requirement in session.requirements}
    verdicts = []
    for run in runs:
        conclusion, why = _conclude(run, requirements, only_in_spec)
        copied = ("file", "name", "line", "requirements", "guards_old_behaviour")
        fields = {name: getattr(run.check, name) for name in copied}
        fields |= {"seal_state": run.seal_state, "head": run.head.outcome, "base": run.base.outcome}
        verdicts.append(CheckVerdict(**fields, conclusion=conclusion, why=why))
    return verdicts


def requirement_verdict(
    requirement: Requirement, checks: Sequence[CheckVerdict], why_not_checkable: str | None
) -> RequirementVerdict:
    evidence = [check for check in checks if requirement.id in check.requirements]

    def verdict(status: RequirementStatus, why: str) -> RequirementVerdict:
        after_reading = _is_after_reading(status, evidence)
        return RequirementVerdict(**asdict(requirement), status=status, why=why, after_reading=after_reading)

    if failing := [check for check in evidence if check.conclusion is Conclusion.FAILS]:
        return verdict(RequirementStatus.FAILED, failing[0].summary)
    if why_not_checkable:
        return verdict(RequirementStatus.UNPROVEN, f"not checkable: {why_not_checkable}")
    if not evidence:
        return verdict(RequirementStatus.UNPROVEN, "too vague to check" if requirement.question else "it has no check")
    # Ignore a removed check if one of the same kind (new behaviour or old) was added in its place.
    added = {check.guards_old_behaviour for check in evidence if check.seal_state is SealState.ADDED}
    removed = (check for check in evidence if check.seal_state is SealState.REMOVED)
    replaced = [check for check in removed if check.guards_old_behaviour in added]
    current = [check for check in evidence if check not in replaced]
    for each in current:  # A check that did not run might have failed, so it leaves the requirement unproven.
        if each.conclusion is Conclusion.ERROR or each.head is not CheckOutcome.PASSED:
            return verdict(RequirementStatus.UNPROVEN, each.summary)
    proving = [check for check in current if check.conclusion is Conclusion.PROVES]
    holding = [check for check in current if check.conclusion is Conclusion.HOLDS]
    # If no check proves the change, one inconclusive check leaves the requirement unproven.
    if not proving and (inconclusive := [check for check in current if check.conclusion is Conclusion.NOTHING]):
        return verdict(RequirementStatus.UNPROVEN, inconclusive[0].summary)
    if proving:
        why = f"{count(len(proving), 'check passes', 'checks pass')} only with the change"
    else:
        why = f"{count(len(holding), 'check holds', 'checks hold')} as before"
    return verdict(RequirementStatus.MET, f"{why}: {list_first((check.name for check in proving or holding), 2)}")


def _is_after_reading(status: RequirementStatus, checks: Sequence[CheckVerdict]) -> bool:
    """Whether the status depends on checks written or altered after the seal, when the code could be read."""
    sealed = {check.conclusion for check in checks if check.seal_state is SealState.SEALED}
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
    # A requirement from a lesson describes old behaviour, so its check may pass on the base too.
    if check.guards_old_behaviour or all(known[name].lesson for name in check.requirements):
        return Conclusion.HOLDS, "it passes, as it did on the base" if passed_before else "it passes"
    if passed_before:
        return Conclusion.NOTHING, "it passes on the base too, so it proves nothing about the change"
    return Conclusion.NOTHING, f"it passes, but was not run on the base: {base.message}".rstrip(": ")
