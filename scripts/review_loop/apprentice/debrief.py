"""What a session comes to. The agent is not assumed right: only a lesson or a senior settles a dispute."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.apprentice.matching import match
from review_loop.apprentice.session import ApprenticeSession, Opinion, ReviewPoint, SessionItem
from review_loop.core.change.change import Change
from review_loop.core.findings.finding import RecordedFinding, Ruling, RulingKind, RunSource


class JudgementResult(StrEnum):
    AGREED = "agreed"
    SAW_THROUGH = "saw_through"  # They rejected one that had been refuted, or that a senior then overrode.
    BACKED = "backed"  # They rejected it, and a lesson backs them.
    TAKEN_IN = "taken_in"  # They agreed with one that had been refuted.
    UPHELD = "upheld"  # They rejected it, and a senior accepted it.
    DISPUTED = "disputed"
    UNSURE = "unsure"
    NOT_JUDGED = "not_judged"

    @property
    def is_credit(self) -> bool:
        return self in (JudgementResult.SAW_THROUGH, JudgementResult.BACKED)


class AssessedItem(NamedTuple):
    number: int  # From 1.
    item: SessionItem
    result: JudgementResult
    is_caught: bool
    refuted: str  # Now, which may be after it was judged.
    is_accepted: bool  # By a senior.

    @property
    def lessons(self) -> tuple[str, ...]:
        cited = self.item.judgement.lessons if self.item.judgement else ()
        return tuple(dict.fromkeys(filter(None, (*self.item.finding.lessons, self.item.refuted_by, *cited))))


class OwnPoint(NamedTuple):
    point: ReviewPoint
    recorded: RecordedFinding | None


class Debrief(NamedTuple):
    session: ApprenticeSession
    assessed: list[AssessedItem]
    own: list[OwnPoint]
    change: Change | None

    @property
    def real(self) -> list[AssessedItem]:
        return [each for each in self.assessed if not each.refuted]

    @property
    def only_junior(self) -> list[ReviewPoint]:
        return [each.point for each in self.own]

    @property
    def disagreements(self) -> list[AssessedItem]:
        """What a senior has yet to rule on."""
        return [
            each
            for each in self.real
            if each.result in (JudgementResult.BACKED, JudgementResult.DISPUTED, JudgementResult.UNSURE)
            and not each.is_accepted
        ]


def result_of(item: SessionItem, refuted: str, is_accepted: bool) -> JudgementResult:
    judgement = item.judgement
    if judgement is None:
        return JudgementResult.NOT_JUDGED
    if judgement.stance is Opinion.UNSURE:
        return JudgementResult.UNSURE
    if judgement.stance is Opinion.AGREE:
        return JudgementResult.TAKEN_IN if refuted else JudgementResult.AGREED
    if refuted or is_accepted:
        return JudgementResult.SAW_THROUGH if refuted else JudgementResult.UPHELD
    # A lesson that the finding itself rests on is what the two disagree about.
    return JudgementResult.BACKED if set(judgement.lessons) - set(item.finding.lessons) else JudgementResult.DISPUTED


def assess(session: ApprenticeSession, recorded: Sequence[RecordedFinding], change: Change | None = None) -> Debrief:
    rulings = {each.number: each.ruling for each in recorded}
    matched = match(session.points, session.items)
    matched = {point: index for point, index in matched.items() if session.items[index].is_caught is not False}
    assessed = []
    for index, item in enumerate(session.items):
        refuted, is_accepted = _settled(item, rulings.get(item.recorded or 0))
        is_caught = item.is_caught or index in matched.values()
        assessed.append(
            AssessedItem(index + 1, item, result_of(item, refuted, is_accepted), is_caught, refuted, is_accepted)
        )
    theirs = {
        x.finding.body: x
        for x in recorded
        if (x.run.source, x.run.change_key) == (RunSource.APPRENTICE, session.change_key)
    }
    own = [
        OwnPoint(point, theirs.get(point.text)) for index, point in enumerate(session.points) if index not in matched
    ]
    return Debrief(session, assessed, own, change)


def _settled(item: SessionItem, ruling: Ruling | None) -> tuple[str, bool]:
    if ruling is None:
        return item.refuted, False
    if ruling.kind is RulingKind.ACCEPTED:
        return "", True
    return f"{ruling.person} overrode it" + f": {ruling.why}" * bool(ruling.why), False
