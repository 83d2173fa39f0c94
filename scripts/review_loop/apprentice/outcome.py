"""What a session comes to. The agent is not assumed right: only a lesson or a senior settles a dispute."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.apprentice.model import Item, Point, Session, Stance
from review_loop.apprentice.points import match
from review_loop.change.model import Change
from review_loop.findings.model import Call, Recorded, Ruling, Source


class Result(StrEnum):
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
        return self in (Result.SAW_THROUGH, Result.BACKED)


class Assessed(NamedTuple):
    number: int  # From 1.
    item: Item
    result: Result
    is_caught: bool
    refuted: str  # Now, which may be after it was judged.
    is_accepted: bool  # By a senior.

    @property
    def lessons(self) -> tuple[str, ...]:
        cited = self.item.judgement.lessons if self.item.judgement else ()
        return tuple(dict.fromkeys(filter(None, (*self.item.finding.lessons, self.item.refuted_by, *cited))))


class Own(NamedTuple):
    point: Point
    recorded: Recorded | None


class Debrief(NamedTuple):
    session: Session
    assessed: list[Assessed]
    own: list[Own]
    change: Change | None

    @property
    def real(self) -> list[Assessed]:
        return [each for each in self.assessed if not each.refuted]

    @property
    def only_junior(self) -> list[Point]:
        return [each.point for each in self.own]

    @property
    def disagreements(self) -> list[Assessed]:
        """What a senior has yet to rule on."""
        return [
            each
            for each in self.real
            if each.result in (Result.BACKED, Result.DISPUTED, Result.UNSURE) and not each.is_accepted
        ]


def result_of(item: Item, refuted: str, is_accepted: bool) -> Result:
    judgement = item.judgement
    if judgement is None:
        return Result.NOT_JUDGED
    if judgement.stance is Stance.UNSURE:
        return Result.UNSURE
    if judgement.stance is Stance.AGREE:
        return Result.TAKEN_IN if refuted else Result.AGREED
    if refuted or is_accepted:
        return Result.SAW_THROUGH if refuted else Result.UPHELD
    # A lesson that the finding itself rests on is what the two disagree about.
    return Result.BACKED if set(judgement.lessons) - set(item.finding.lessons) else Result.DISPUTED


def assess(session: Session, recorded: Sequence[Recorded], change: Change | None = None) -> Debrief:
    rulings = {each.number: each.ruling for each in recorded}
    matched = match(session.points, session.items)
    matched = {point: index for point, index in matched.items() if session.items[index].is_caught is not False}
    assessed = []
    for index, item in enumerate(session.items):
        refuted, is_accepted = _settled(item, rulings.get(item.recorded or 0))
        is_caught = item.is_caught or index in matched.values()
        assessed.append(
            Assessed(index + 1, item, result_of(item, refuted, is_accepted), is_caught, refuted, is_accepted)
        )
    theirs = {
        x.finding.body: x
        for x in recorded
        if (x.run.source, x.run.change_key) == (Source.APPRENTICE, session.change_key)
    }
    own = [Own(point, theirs.get(point.text)) for index, point in enumerate(session.points) if index not in matched]
    return Debrief(session, assessed, own, change)


def _settled(item: Item, ruling: Ruling | None) -> tuple[str, bool]:
    if ruling is None:
        return item.refuted, False
    if ruling.kind is Call.ACCEPTED:
        return "", True
    return f"{ruling.person} overrode it" + f": {ruling.why}" * bool(ruling.why), False
