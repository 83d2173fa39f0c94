"""Counting each finding once, in the run that first made it, however many reviewers and later runs repeat it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from review_loop.core.findings.finding import RecordedFinding, Ruling, RulingKind, Standing
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.core.models.interface import StopReason
from review_loop.dashboard.measures import EVERYONE, ReviewerGroup, Tally, groups_of
from review_loop.panel.receipt import effective_outcome
from review_loop.panel.review import RawFinding, RawStatus, Review, ValidatorOutcome

_UNCHECKED = "unchecked"


@dataclass(slots=True, eq=False)
class DistinctFinding:
    run: int
    is_of_the_panel: bool = True
    fate: str = _UNCHECKED
    tallies: dict[ReviewerGroup, Tally] = field(
        default_factory=dict
    )  # For each who said it, of the run in which they first did.
    families: set[str] = field(default_factory=set)
    copies: list[RecordedFinding] = field(default_factory=list)  # The finding that it was in each run.
    ruling: Ruling | None = None

    def said_by(self, who: ReviewerGroup, tally: Tally) -> None:
        tally["raw"] += 1
        if who in self.tallies:
            tally["duplicate"] += 1
        else:
            self.tallies[who] = tally


def finished_families(review: Review) -> frozenset[str]:
    return frozenset(seat.family for seat in review.reviewers if seat.stop is StopReason.DONE) - {UNKNOWN_FAMILY}


class FindingCounter:
    """Give it the runs oldest first, and then `settle` it."""

    def __init__(self) -> None:
        self._all: list[DistinctFinding] = []
        self._by_finding: dict[int, DistinctFinding] = {}
        self._by_words: dict[object, DistinctFinding] = {}  # One that never held has no number to be carried by.
        self._dropped: set[object] = set()  # The words of each bug or blocker that was misquoted.

    def take_findings(self, found: Sequence[RecordedFinding], tallies: Mapping[ReviewerGroup, Tally]) -> None:
        """Of a run that the panel did not make."""
        for each in found:
            self._all.append(matter := DistinctFinding(each.run.number, False, each.standing, copies=[each]))
            for who, tally in tallies.items():
                matter.said_by(who, tally)

    def take_review(
        self, review: Review, found: Sequence[RecordedFinding], tallies: Mapping[ReviewerGroup, Tally]
    ) -> None:
        assert review.run
        recorded, groups = {each.number: each for each in found}, defaultdict[int, list[RawFinding]](list)
        for raw in review.raw_findings:
            if raw.status is not RawStatus.MISQUOTED:
                groups[raw.same_as or raw.number].append(raw)
                continue
            if (words := _words(review, raw)) in self._dropped:  # It is carried from an earlier run.
                continue
            if raw.finding.is_defect:
                self._dropped.add(words)
            for who in _sayers(review, raw):
                tallies[who]["raw"] += 1
                tallies[who]["misquoted"] += 1
        unheld: dict[object, DistinctFinding] = {}
        for number, group in groups.items():
            lead = next((raw for raw in group if raw.number == number), group[0])
            matter = self._matter_of(review, review.run, group, tallies)
            if lead.recorded in recorded:
                matter.copies.append(recorded[lead.recorded])
                matter.fate, self._by_finding[lead.recorded] = matter.copies[0].standing, matter
                continue
            # One that held and is rejected later has, as a rule, been fixed. That is no fault of its reviewer's.
            if not matter.copies and effective_outcome(review, lead) is ValidatorOutcome.REJECTED:
                matter.fate = ValidatorOutcome.REJECTED
            unheld |= {_words(review, raw): matter for raw in group}
        self._by_words |= unheld

    def settle(self) -> list[DistinctFinding]:
        """Adds what became of each to its tallies."""
        counted = set()
        for matter in self._all:
            rulings = [(each.ruling, each) for each in matter.copies if each.ruling]
            if rulings:
                ruling, on = max(reversed(rulings), key=lambda each: each[0].at)
                matter.fate = Standing.LIVE if ruling.kind is RulingKind.ACCEPTED else matter.fate
                # A ruling on a pasted finding passes to every twin, and they may be in unrelated runs.
                if (act := (ruling, on.run.head, on.finding.where, on.finding.title)) not in counted:
                    counted.add(act)
                    matter.ruling = ruling
            for tally in matter.tallies.values():
                for name in _counted_as(matter, "tokens" in tally):
                    tally[name] += 1
        return self._all

    def _matter_of(
        self, review: Review, run: int, group: Sequence[RawFinding], tallies: Mapping[ReviewerGroup, Tally]
    ) -> DistinctFinding:
        before = {raw.number: known for raw in group if (known := self._carried(review, raw))}
        matter = max(before.values(), key=lambda each: bool(each.copies), default=None)
        if matter is None:
            self._all.append(matter := DistinctFinding(run))
        for other in before.values():
            if other is not matter and other.fate == _UNCHECKED:  # Its run stopped before they were merged.
                other.fate = RawStatus.DUPLICATE
        for raw in group:
            matter.families.add(review.member(raw.member).family)
            for who in _sayers(review, raw) if raw.number not in before else ():
                matter.said_by(who, tallies[who])
        return matter

    def _carried(self, review: Review, raw: RawFinding) -> DistinctFinding | None:
        known = (self._by_finding[number] for number in raw.earlier if number in self._by_finding)
        return next(known, None) or self._by_words.get(_words(review, raw))


def _counted_as(matter: DistinctFinding, has_tokens: bool) -> Iterator[str]:
    yield matter.fate
    if matter.is_of_the_panel and matter.fate not in (_UNCHECKED, RawStatus.DUPLICATE):
        yield "checked"
    if matter.fate == Standing.LIVE and has_tokens:
        yield "live_with_tokens"
    if matter.ruling:
        yield matter.ruling.kind


def _sayers(review: Review, raw: RawFinding) -> tuple[ReviewerGroup, ...]:
    seat = review.member(raw.member)
    return (EVERYONE, *groups_of(seat)) if seat.is_reviewer else (EVERYONE,)


def _words(review: Review, raw: RawFinding) -> object:
    said = raw.finding
    return (
        review.branch,
        review.member(raw.member).signature,
        said.path,
        said.severity,
        said.title,
        said.body,
        said.quote,
    )
