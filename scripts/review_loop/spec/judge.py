"""From what the checks did on the head and the base to what is known of each requirement."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.spec.blame import names_in
from review_loop.spec.checks import Check, Written
from review_loop.spec.observe import Observation, Seen
from review_loop.spec.requirements import Reason, Requirement
from review_loop.spec.session import Session
from review_loop.text import count, some

_TELLS = (Reason.HEADING, Reason.BACKGROUND)


class Shows(StrEnum):
    PROVES = "proves"  # It passes on the head, and not on the base.
    HOLDS = "holds"  # Old behaviour is still there.
    FAILS = "fails"
    NOTHING = "nothing"
    ERROR = "error"


class Status(StrEnum):
    FAILED = "failed"
    UNPROVEN = "unproven"
    MET = "met"


class Tried(NamedTuple):
    check: Check
    written: Written
    head: Observation = Observation()
    base: Observation = Observation()


class Evidence(NamedTuple):
    tried: Tried
    shows: Shows
    why: str


class Judged(NamedTuple):
    requirement: Requirement
    status: Status
    why: str
    evidence: Sequence[Evidence]

    @property
    def is_after_reading(self) -> bool:
        """Its status rests on no sealed check, or a sealed one that might have failed is no longer as it was."""
        telling = (Shows.FAILS,) if self.status is Status.FAILED else (Shows.PROVES, Shows.HOLDS)
        is_sealed = any(each.shows in telling and each.tried.written is Written.SEALED for each in self.evidence)
        is_altered = any(each.tried.written not in (Written.SEALED, Written.ADDED) for each in self.evidence)
        return self.status is not Status.UNPROVEN and (not is_sealed or (is_altered and self.status is Status.MET))


def weigh(tried: Sequence[Tried], session: Session, in_code: Collection[str]) -> list[Evidence]:
    """`in_code` holds the words of the changed code. A check that cannot find one of them looked in the wrong place."""
    said = [text for each in session.requirements for text in (each.text, each.section, f"`{each.example}`")]
    named = set().union(*map(names_in, [*said, *(each.text for each in session.unnumbered if each.reason in _TELLS)]))
    known = {each.id: each for each in session.requirements}
    return [Evidence(each, *_shows(each, known, named.difference(in_code))) for each in tried]


def _shows(tried: Tried, known: Mapping[str, Requirement], named: Collection[str]) -> tuple[Shows, str]:
    check, head, base = tried.check, tried.head, tried.base
    if tried.written is Written.REMOVED:
        return Shows.NOTHING, "it was removed after the seal"
    if not check.requirements or not set(check.requirements) <= set(known):
        return Shows.ERROR, "its name starts with no known requirement"
    if head.broken_at:
        return Shows.ERROR, f"the code under review does not load, at {head.broken_at}: {head.message}"
    if head.seen is Seen.MISSING:
        lacking = [name for name in head.missing if name in named]
        if lacking and not head.is_whole_file:
            return Shows.FAILS, f"the code has no `{lacking[0]}`, which the spec names: {head.message}"
        cause = "its file did not load" if head.is_whole_file else "it guesses at a name, or at where one is"
        return Shows.ERROR, f"{cause}: {head.message}"
    if head.seen is Seen.ERROR:
        return Shows.ERROR, "its file did not load: " * head.is_whole_file + head.message
    if head.seen is Seen.FAILED:
        return Shows.FAILS, head.message + " (it passed before the change)" * (base.seen is Seen.PASSED)
    if head.seen is not Seen.PASSED:
        return Shows.NOTHING, "it was skipped" if head.seen is Seen.SKIPPED else "it was not run"
    if not check.asserts:
        return Shows.NOTHING, "it asserts nothing"
    # What a lesson says was true before the change, and has to stay so.
    is_old = check.as_before or all(known[name].lesson for name in check.requirements)
    if base.seen is Seen.MISSING:
        return Shows.PROVES, f"it passes, and the base has no `{base.missing[0]}`"
    if base.seen is Seen.FAILED or (base.seen is Seen.ERROR and base.has_run):
        return Shows.PROVES, "it passes, and fails on the base"
    if is_old:
        return Shows.HOLDS, "it passes, as it did on the base" if base.seen is Seen.PASSED else "it passes"
    if base.seen is Seen.PASSED:
        return Shows.NOTHING, "it passes on the base too, so it proves nothing about the change"
    return Shows.NOTHING, f"it passes, but was not run on the base: {base.message}".rstrip(": ")


def judge(session: Session, evidence: Sequence[Evidence], not_checkable: Mapping[str, str]) -> list[Judged]:
    found = []
    for requirement in session.requirements:
        mine = [each for each in evidence if requirement.id in each.tried.check.requirements]
        found.append(Judged(requirement, *_status(requirement, mine, not_checkable.get(requirement.id)), mine))
    return found


def _status(requirement: Requirement, evidence: Sequence[Evidence], excuse: str | None) -> tuple[Status, str]:
    def about(each: Evidence) -> str:
        return f"{each.tried.check.name}: {each.why}"

    if failing := [each for each in evidence if each.shows is Shows.FAILS]:
        return Status.FAILED, about(failing[0])
    if excuse:
        return Status.UNPROVEN, f"not checkable: {excuse}"
    if not evidence:
        return Status.UNPROVEN, "too vague to check" if requirement.question else "it has no check"
    added = {each.tried.check.as_before for each in evidence if each.tried.written is Written.ADDED}
    standing = [x for x in evidence if not (x.tried.written is Written.REMOVED and x.tried.check.as_before in added)]
    # A check that did not run might have been the one to fail (R13).
    silent = [each for each in standing if each.shows is Shows.ERROR or each.tried.head.seen is not Seen.PASSED]
    proving = [each for each in standing if each.shows is Shows.PROVES]
    holding = [each for each in standing if each.shows is Shows.HOLDS]
    # Old behaviour that holds cannot make up for a check of the new that proves nothing.
    idle = [] if proving else [each for each in standing if each.shows is Shows.NOTHING]
    if silent or idle:
        return Status.UNPROVEN, about([*silent, *idle][0])
    names = some((each.tried.check.name for each in proving or holding), 2)
    if proving:
        return Status.MET, f"{count(len(proving), 'check passes', 'checks pass')} only with the change: {names}"
    return Status.MET, f"{count(len(holding), 'check holds', 'checks hold')} as before: {names}"
