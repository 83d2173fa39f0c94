"""What one run read, spent and missed: in all, and for each reviewer and prompt in it."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from review_loop.core.ledger.database import Ledger
from review_loop.dashboard.measures import EVERYONE, UNFINISHED, ReviewerGroup, Tally, groups_of, new_tally
from review_loop.panel.ledger.misses import Defect, Miss, why_overlooked
from review_loop.panel.receipt import ReviewResult, changed_lines
from review_loop.panel.review import EARLIER, Member, Review, Spending, Verdict

Sitting = tuple[Member, Spending]


def sittings(review: Review) -> list[Sitting]:
    """The host counts its own sub-agents, so what they spent is unknown even before they answer."""
    unknown = Spending(0, None, None, None, None)
    members = (member for member in review.active_members if member.role != EARLIER)
    return [(member, unknown if member.is_hosted else member.spending) for member in members]


def lines_read(result: ReviewResult) -> dict[int, tuple[int, int]]:
    """For each reviewer's seat, the lines that it read and those that it was given."""
    review, changed, had = result.review, result.coverage.changed, defaultdict(set)
    for read in review.reads:
        had[read.member].add(read.chunk)
    generated = len(changed_lines(each for each in review.chunks if each.is_generated))
    return {
        seat.number: (
            changed - len(changed_lines(each for each in review.chunks if each.number not in had[seat.number])),
            changed - generated * (not seat.takes_generated),
        )
        for seat in review.reviewers
    }


def tallies_of(ledger: Ledger, result: ReviewResult, misses: Sequence[Miss]) -> dict[ReviewerGroup, Tally]:
    review, coverage, lines = result.review, result.coverage, lines_read(result)
    sat, seated = sittings(review), defaultdict(list)
    for sitting in sat:
        for who in groups_of(sitting[0]):
            seated[who].append(sitting)
    whole = _spending(sat)
    whole.update(lines=coverage.changed, lines_read=coverage.changed - coverage.unread_lines)
    whole["files_not_shown"] = len(review.context.omitted)
    whole["incomplete"] = result.verdict is Verdict.INCOMPLETE
    for miss in misses:
        whole[miss.cause] += 1
    tallies = {EVERYONE: whole}
    for who, theirs in seated.items():
        tally = tallies[who] = _spending(theirs)
        reviewers = [seat for seat, _ in theirs if seat.is_reviewer]
        for seat in reviewers:
            tally["lines_read"] += lines[seat.number][0]
            tally["lines"] += lines[seat.number][1]
            tally["files_not_shown"] += len(review.context.omitted)
        tally["incomplete"] = whole["incomplete"] and any(review.has_work(seat) for seat, _ in theirs)
        for miss in misses if reviewers else ():
            tally[_cause_for(ledger, result, reviewers, miss)] += 1
    return tallies


def _spending(sat: Sequence[Sitting]) -> Tally:
    """As in the receipt, a sum is known only if all of its parts are."""
    tally, tokens, costs = new_tally(), [], []
    tally["runs"] = tally["panel_runs"] = 1
    for seat, spent in sat:
        tally[seat.stop or UNFINISHED] += 1
        tokens += [spent.input, spent.output]
        costs.append(spent.cost)
    for name, parts in (("tokens", tokens), ("cost", costs)):
        if None not in parts:
            tally[name], tally[f"runs_with_{name}"] = sum(filter(None, parts)), 1
    return tally


def _cause_for(ledger: Ledger, result: ReviewResult, seats: Sequence[Member], miss: Miss) -> str:
    """One that reported it shares the run's cause. Each other is asked, as the run was, whether it had the lines."""
    review, numbers = result.review, {seat.number for seat in seats}
    told = next((raw.same_as or raw.number for raw in review.raw_findings if raw.id == miss.raw), None)
    if any(raw.member in numbers and (raw.same_as or raw.number) == told for raw in review.raw_findings):
        return miss.cause
    alone = result._replace(review=replace(review, members=tuple(seats)))
    return why_overlooked(ledger, alone, Defect(miss.path, miss.start, miss.end, miss.severity, miss.title))[0]
