"""The second half of a review's report: who read what, and what it took."""

from collections.abc import Iterator
from itertools import groupby
from math import inf

from review_loop.lessons.values import span
from review_loop.models.model import Stop
from review_loop.panel.model import TRIAGE, Review, Seat, Spent
from review_loop.panel.receipt import Result, lines_of, read_by, total
from review_loop.render.findings import ALL
from review_loop.render.report import Item, Section
from review_loop.render.review_document import counts, seats_that_sat
from review_loop.text import count, some

_FATES = {
    "misquoted": "misquoted",
    "duplicate": "said twice",
    "unchecked": "not checked yet",
    "rejected": "rejected",
    "silenced": "silenced",
    "explained": "answered by a lesson",
}
_STOPS = {
    Stop.RATE_LIMIT: "hit a rate limit",
    Stop.OVERLOADED: "met an overloaded server",
    Stop.TIMEOUT: "timed out",
    Stop.DENIED: "was denied access",
    Stop.REFUSAL: "refused",
    Stop.CUT_OFF: "was cut off",
    Stop.MALFORMED: "gave no readable answer",
    Stop.OVERFLOW: "ran out of context",
    Stop.TURN_LIMIT: "ran out of turns",
    Stop.BUDGET: "was stopped by the budget",
    Stop.INTERRUPTED: "was interrupted",
    Stop.FAILED: "failed",
}


def receipt_sections(result: Result) -> list[Section]:
    review = result.review
    unread = [
        Item(some((f"{span(x.start, x.end)}{' (removed)' * (x.side == 'removed')}" for x in each), 20), path)
        for path, each in groupby(result.coverage.unread, key=lambda each: each.path)
    ]
    return [
        Section("Receipt", [*_totals(result), *(_seat(review, *each) for each in seats_that_sat(review))]),
        Section("Read by nobody", unread, ALL),
        Section("Not shown to anyone", [Item(each.why, each.path) for each in review.dossier.unshown], ALL),
    ]


def how_it_ended(seat: Seat) -> str:
    if seat.stop in _STOPS:
        return _STOPS[seat.stop]
    return "is waiting for a sub-agent" if seat.is_hosted else "did not finish"


def model_name(seat: Seat) -> str:
    return seat.choice.model or (
        "the host's model" if seat.is_hosted else f"the model that {seat.choice.backend} picks"
    )


def money(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return (
        f"${dollars:,.2f}" if dollars >= 1 or not dollars else f"${dollars:.3f}" if dollars >= 0.001 else "under $0.001"
    )


def spending(spent: Spent) -> str:
    if spent.input is None or spent.output is None:
        return f"tokens unknown, {money(spent.cost)}"
    cached = f" ({spent.cached:,} cached)" if spent.cached else ""
    return f"{spent.input:,} tokens in{cached}, {spent.output:,} out, {money(spent.cost)}"


def _totals(result: Result) -> Iterator[Item]:
    review, coverage, tally = result.review, result.coverage, counts(result)
    sensitive = f"{coverage.sensitive - coverage.sensitive_unread:,} of {coverage.sensitive:,}"
    security = f"{sensitive} security-relevant" if coverage.sensitive else "none looks security-relevant"
    read = f"Read: {coverage.changed - coverage.unread_lines:,} of {count(coverage.changed, 'changed line')}"
    if unshown := review.dossier.unshown:
        read += f", with {count(len(unshown), 'file')} not shown in full"
    yield Item(f"{read}; {security}.")
    if review.run is None:
        return
    fates = [f"{tally[name]:,} {words}" for name, words in _FATES.items() if tally[name]]
    yield Item(f"Findings: {', '.join([f'''{tally['raw']:,} raw''', *fates, f'''{tally['live']:,} live'''])}.")
    whole = total(review.spent)
    known = sum(each.cost or 0 for each in review.spent)
    at_least = (
        f" (at least {money(known)})" if whole.cost is None and known >= 0.001 else " at list rates" * bool(whole.cost)
    )
    dollars, tokens = review.budget
    is_over = known > (dollars or inf) or (whole.input or 0) + (whole.output or 0) > (tokens or inf)
    if any(seat.is_hosted for seat in review.reviewers):
        yield Item(f"Spent: unknown, since the host counts its own sub-agents{at_least * bool(known)}.")
    else:
        yield Item(
            f"Spent: {spending(whole)}{at_least}; {review.seconds:,.1f} s.{' That is over the budget.' * is_over}"
        )


def _seat(review: Review, seat: Seat, spent: Spent) -> Item:
    if seat.is_reviewer:
        carried = len(read_by(review, seat, only_carried=True))
        did = f"read {len(read_by(review, seat)):,} of {len(lines_of(review.share_of(seat))):,}"
        did += f" ({carried:,} in an earlier run)" * bool(carried)
        did += f", {sum(each.seat == seat.number for each in review.raws):,} raw"
    elif seat.role == TRIAGE:
        did = "ordered the findings" if seat.stop is Stop.DONE else "gave no order"
    else:
        given = [each for each in review.raws if each.validator == seat.number]
        did = f"checked {sum(not each.awaits_check for each in given):,} of {len(given):,}"
    parts = [did, model_name(seat), *[spending(spent)] * bool(spent.turns and not seat.is_hosted)]
    is_short = (review.has_work(seat) and not seat.is_hosted) or seat.stop in _STOPS
    details = [] if seat.had_tools else ["It had no tools, so it could look nothing up."]
    if is_short:
        details.append(f"It {how_it_ended(seat)}: {seat.note}" if seat.note else f"It {how_it_ended(seat)}")
    return Item("; ".join(parts), seat.name, details)
