"""Counting each finding once, in the run that first made it, however many reviewers and later runs repeat it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from review_loop.core.findings.finding import RecordedFinding, Ruling, RulingKind, Standing
from review_loop.dashboard.measures import EVERYONE, ReviewerGroup, Tally, groups_of
from review_loop.panel.receipt import effective_outcome
from review_loop.panel.review import RawFinding, RawStatus, Review, ValidatorOutcome

_UNCHECKED = "unchecked"
Tallies = Mapping[ReviewerGroup, Tally]


@dataclass(slots=True, eq=False)
class DistinctFinding:
    run: int
    is_from_panel: bool = True
    outcome: str = _UNCHECKED  # The key that this finding increments in each of its tallies.
    # For each group that reported it, the tally of the run in which that group first did.
    tallies: dict[ReviewerGroup, Tally] = field(default_factory=dict)
    families: set[str] = field(default_factory=set)
    copies: list[RecordedFinding] = field(default_factory=list)  # What it was recorded as in each run.
    ruling: Ruling | None = None

    def add_report(self, group: ReviewerGroup, tally: Tally) -> None:
        tally["raw"] += 1
        if group in self.tallies:
            tally["duplicate"] += 1
        else:
            self.tallies[group] = tally


class FindingCounter:
    def __init__(self) -> None:
        self._all: list[DistinctFinding] = []
        self._by_number: dict[int, DistinctFinding] = {}
        self._by_content: dict[object, DistinctFinding] = {}  # Findings that were never recorded, so have no number.
        self._misquoted_defects: set[object] = set()

    def add_submitted(self, findings: Sequence[RecordedFinding], tallies: Tallies) -> None:
        for recorded in findings:
            distinct = DistinctFinding(recorded.run.number, False, outcome=recorded.standing, copies=[recorded])
            self._all.append(distinct)
            for group, tally in tallies.items():
                distinct.add_report(group, tally)

    def add_review(self, review: Review, findings: Sequence[RecordedFinding], tallies: Tallies) -> None:
        recorded, duplicates = {found.number: found for found in findings}, defaultdict[int, list[RawFinding]](list)
        for raw in review.raw_findings:
            if raw.status is not RawStatus.MISQUOTED:
                duplicates[raw.same_as or raw.number].append(raw)
            elif _content_key(review, raw) not in self._misquoted_defects:  # Skip repeats from earlier runs.
                if raw.finding.is_defect:
                    self._misquoted_defects.add(_content_key(review, raw))
                for group in _reporters(review, raw):
                    tallies[group].add(Tally(raw=1, misquoted=1))
        unrecorded: dict[object, DistinctFinding] = {}
        for number, raws in duplicates.items():
            lead = next((raw for raw in raws if raw.number == number), raws[0])
            distinct = self._merge(review, raws, tallies)
            if lead.recorded in recorded:
                distinct.copies.append(recorded[lead.recorded])
                distinct.outcome, self._by_number[lead.recorded] = distinct.copies[0].standing, distinct
                continue
            # Don't count a rejection of a finding that was kept earlier: the defect has usually been fixed since.
            if not distinct.copies and effective_outcome(review, lead) is ValidatorOutcome.REJECTED:
                distinct.outcome = ValidatorOutcome.REJECTED
            unrecorded |= {_content_key(review, raw): distinct for raw in raws}
        self._by_content |= unrecorded

    def finish(self) -> list[DistinctFinding]:
        counted_rulings = set()
        for distinct in self._all:
            if rulings := [(copy.ruling, copy) for copy in distinct.copies if copy.ruling]:
                ruling, copy = max(reversed(rulings), key=lambda pair: pair[0].at)
                if ruling.kind is RulingKind.ACCEPTED:
                    distinct.outcome = Standing.LIVE
                # A ruling on a pasted finding passes to each of its originals, which may be in unrelated runs.
                if (key := (ruling, copy.run.head, copy.finding.where, copy.finding.title)) not in counted_rulings:
                    counted_rulings.add(key)
                    distinct.ruling = ruling
            for tally in distinct.tallies.values():
                tally[distinct.outcome] += 1
                tally["checked"] += distinct.is_from_panel and distinct.outcome not in (_UNCHECKED, RawStatus.DUPLICATE)
                tally["live_with_tokens"] += distinct.outcome == Standing.LIVE and "tokens" in tally
                if distinct.ruling:
                    tally[distinct.ruling.kind] += 1
        return self._all

    def _merge(self, review: Review, raws: Sequence[RawFinding], tallies: Tallies) -> DistinctFinding:
        """Return the one finding that these duplicates report, which an earlier run may have made."""
        assert review.run
        carried = {raw.number: known for raw in raws if (known := self._from_earlier_run(review, raw))}
        distinct = max(carried.values(), key=lambda known: bool(known.copies), default=None)
        if distinct is None:
            self._all.append(distinct := DistinctFinding(review.run))
        for other in carried.values():
            if other is not distinct and other.outcome == _UNCHECKED:  # Its run stopped before they were merged.
                other.outcome = RawStatus.DUPLICATE
        for raw in raws:
            distinct.families.add(review.member(raw.member).family)
            for group in _reporters(review, raw) if raw.number not in carried else ():
                distinct.add_report(group, tallies[group])
        return distinct

    def _from_earlier_run(self, review: Review, raw: RawFinding) -> DistinctFinding | None:
        known = (self._by_number[number] for number in raw.earlier if number in self._by_number)
        return next(known, None) or self._by_content.get(_content_key(review, raw))


def _reporters(review: Review, raw: RawFinding) -> tuple[ReviewerGroup, ...]:
    member = review.member(raw.member)
    return (EVERYONE, *groups_of(member)) if member.is_reviewer else (EVERYONE,)


def _content_key(review: Review, raw: RawFinding) -> object:
    """Return a key that stays the same when a raw finding is carried to a later run."""
    finding, signature = raw.finding, review.member(raw.member).signature
    return review.branch, signature, finding.path, finding.severity, finding.title, finding.body, finding.quote
