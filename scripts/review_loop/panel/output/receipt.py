"""The second half of a review's report: who read what, and what it took."""

from collections.abc import Iterator
from itertools import groupby
from math import inf

from review_loop.core.lines import format_range
from review_loop.core.models.interface import StopReason
from review_loop.core.output.report import ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.output.document import active_members, finding_counts
from review_loop.panel.receipt import ReviewResult, changed_lines, read_by, total_spending
from review_loop.panel.review import TRIAGE, Member, Review, Spending

_FATES = {
    "misquoted": "misquoted",
    "duplicate": "said twice",
    "unchecked": "not checked yet",
    "rejected": "rejected",
    "silenced": "silenced",
    "explained": "answered by a lesson",
}
_STOPS = {
    StopReason.RATE_LIMIT: "hit a rate limit",
    StopReason.OVERLOADED: "met an overloaded server",
    StopReason.TIMEOUT: "timed out",
    StopReason.DENIED: "was denied access",
    StopReason.REFUSAL: "refused",
    StopReason.CUT_OFF: "was cut off",
    StopReason.MALFORMED: "gave no readable answer",
    StopReason.OVERFLOW: "ran out of context",
    StopReason.TURN_LIMIT: "ran out of turns",
    StopReason.BUDGET: "was stopped by the budget",
    StopReason.INTERRUPTED: "was interrupted",
    StopReason.FAILED: "failed",
}


def receipt_sections(result: ReviewResult) -> list[ReportSection]:
    review = result.review
    unread = [
        ReportItem(
            list_first((f"{format_range(x.start, x.end)}{' (removed)' * (x.side == 'removed')}" for x in each), 20),
            path,
        )
        for path, each in groupby(result.coverage.unread, key=lambda each: each.path)
    ]
    return [
        ReportSection("Receipt", [*_totals(result), *(_seat(review, *each) for each in active_members(review))]),
        ReportSection("Read by nobody", unread, SEE_ALL),
        ReportSection(
            "Not shown to anyone", [ReportItem(each.why, each.path) for each in review.dossier.unshown], SEE_ALL
        ),
    ]


def describe_stop(seat: Member) -> str:
    if seat.stop in _STOPS:
        return _STOPS[seat.stop]
    return "is waiting for a sub-agent" if seat.is_hosted else "did not finish"


def model_name(seat: Member) -> str:
    return seat.choice.model or (
        "the host's model" if seat.is_hosted else f"the model that {seat.choice.backend} picks"
    )


def format_cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return (
        f"${dollars:,.2f}" if dollars >= 1 or not dollars else f"${dollars:.3f}" if dollars >= 0.001 else "under $0.001"
    )


def format_spending(spent: Spending) -> str:
    if spent.input is None or spent.output is None:
        return f"tokens unknown, {format_cost(spent.cost)}"
    cached = f" ({spent.cached:,} cached)" if spent.cached else ""
    return f"{spent.input:,} tokens in{cached}, {spent.output:,} out, {format_cost(spent.cost)}"


def _totals(result: ReviewResult) -> Iterator[ReportItem]:
    review, coverage, tally = result.review, result.coverage, finding_counts(result)
    sensitive = f"{coverage.sensitive - coverage.sensitive_unread:,} of {coverage.sensitive:,}"
    security = f"{sensitive} security-relevant" if coverage.sensitive else "none looks security-relevant"
    read = f"Read: {coverage.changed - coverage.unread_lines:,} of {count(coverage.changed, 'changed line')}"
    if unshown := review.dossier.unshown:
        read += f", with {count(len(unshown), 'file')} not shown in full"
    yield ReportItem(f"{read}; {security}.")
    if review.run is None:
        return
    fates = [f"{tally[name]:,} {words}" for name, words in _FATES.items() if tally[name]]
    yield ReportItem(f"Findings: {', '.join([f'''{tally['raw']:,} raw''', *fates, f'''{tally['live']:,} live'''])}.")
    whole = total_spending(review.spent)
    known = sum(each.cost or 0 for each in review.spent)
    at_least = (
        f" (at least {format_cost(known)})"
        if whole.cost is None and known >= 0.001
        else " at list rates" * bool(whole.cost)
    )
    dollars, tokens = review.budget
    is_over = known > (dollars or inf) or (whole.input or 0) + (whole.output or 0) > (tokens or inf)
    if any(seat.is_hosted for seat in review.reviewers):
        yield ReportItem(f"Spent: unknown, since the host counts its own sub-agents{at_least * bool(known)}.")
    else:
        yield ReportItem(
            f"Spent: {format_spending(whole)}{at_least}; {review.seconds:,.1f} s.{' That is over the budget.' * is_over}"
        )


def _seat(review: Review, seat: Member, spent: Spending) -> ReportItem:
    if seat.is_reviewer:
        carried = len(read_by(review, seat, only_carried=True))
        did = f"read {len(read_by(review, seat)):,} of {len(changed_lines(review.share_of(seat))):,}"
        did += f" ({carried:,} in an earlier run)" * bool(carried)
        did += f", {sum(each.seat == seat.number for each in review.raws):,} raw"
    elif seat.role == TRIAGE:
        did = "ordered the findings" if seat.stop is StopReason.DONE else "gave no order"
    else:
        given = [each for each in review.raws if each.validator == seat.number]
        did = f"checked {sum(not each.awaits_check for each in given):,} of {len(given):,}"
    parts = [did, model_name(seat), *[format_spending(spent)] * bool(spent.turns and not seat.is_hosted)]
    is_short = (review.has_work(seat) and not seat.is_hosted) or seat.stop in _STOPS
    details = [] if seat.had_tools else ["It had no tools, so it could look nothing up."]
    if is_short:
        details.append(f"It {describe_stop(seat)}: {seat.note}" if seat.note else f"It {describe_stop(seat)}")
    return ReportItem("; ".join(parts), seat.name, details)
