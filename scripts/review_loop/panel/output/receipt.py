"""The receipt in a review's report: who read what, and what it cost."""

from collections.abc import Iterator
from itertools import groupby
from math import inf

from review_loop.core.lines import format_range
from review_loop.core.models.catalogue import HOST
from review_loop.core.models.interface import ModelChoice, StopReason
from review_loop.core.output.report import ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.output.document import finding_counts, member_entry
from review_loop.panel.receipt import ChangedRange, ReviewResult
from review_loop.panel.review import TRIAGE, Member, Review, Spending

_COUNT_LABELS = {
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
    review, unread_by_path = result.review, groupby(result.coverage.unread, key=lambda lines: lines.path)
    unread = [ReportItem(list_first(map(_format_lines, ranges), 20), path) for path, ranges in unread_by_path]
    members = [_member_item(review, member) for member in review.active_members]
    return [
        ReportSection("Receipt", [*map(ReportItem, _totals(result)), *members]),
        ReportSection("Read by nobody", unread, SEE_ALL),
        ReportSection("Not shown to anyone", [ReportItem(x.why, x.path) for x in review.context.omitted], SEE_ALL),
    ]


def describe_stop(member: Member) -> str:
    if member.stop in _STOPS:
        return _STOPS[member.stop]
    return "is waiting for a sub-agent" if member.is_hosted else "did not finish"


def model_name(choice: ModelChoice) -> str:
    return choice.model or ("the host's model" if choice.backend == HOST else f"the model that {choice.backend} picks")


def format_cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    if dollars >= 1 or not dollars:
        return f"${dollars:,.2f}"
    return f"${dollars:.3f}" if dollars >= 0.001 else "under $0.001"


def format_spending(spending: Spending) -> str:
    if spending.input is None or spending.output is None:
        return f"tokens unknown, {format_cost(spending.cost)}"
    cached = f" ({spending.cached:,} cached)" if spending.cached else ""
    return f"{spending.input:,} tokens in{cached}, {spending.output:,} out, {format_cost(spending.cost)}"


def _format_lines(lines: ChangedRange) -> str:
    return format_range(lines.start, lines.end) + (" (removed)" if lines.side == "removed" else "")


def _totals(result: ReviewResult) -> Iterator[str]:
    review, coverage, counts = result.review, result.coverage, finding_counts(result)
    read = f"Read: {coverage.changed - coverage.unread_lines:,} of {count(coverage.changed, 'changed line')}"
    if review.context.omitted:
        read += f", with {count(len(review.context.omitted), 'file')} not shown in full"
    sensitive = f"{coverage.sensitive - coverage.sensitive_unread:,} of {coverage.sensitive:,} security-relevant"
    yield f"{read}; {sensitive if coverage.sensitive else 'none looks security-relevant'}."
    if review.run is not None:
        others = [f"{number:,} {label}" for name, label in _COUNT_LABELS.items() if (number := getattr(counts, name))]
        yield f"Findings: {', '.join([f'{counts.raw:,} raw', *others, f'{counts.live:,} live'])}."
        yield f"Spent: {_total_spending(review)}"


def _total_spending(review: Review) -> str:
    total, known_cost = review.spending, sum(member.spending.cost or 0 for member in review.members)
    if total.cost is None and known_cost >= 0.001:
        caveat = f" (at least {format_cost(known_cost)})"
    else:
        caveat = " at list rates" if total.cost else ""
    if any(member.is_hosted for member in review.reviewers):
        return f"unknown, since the host counts its own sub-agents{caveat}."
    tokens = (total.input or 0) + (total.output or 0)
    is_over = known_cost > (review.budget.dollars or inf) or tokens > (review.budget.tokens or inf)
    return f"{format_spending(total)}{caveat}; {review.seconds:,.1f} s.{' That is over the budget.' if is_over else ''}"


def _member_item(review: Review, member: Member) -> ReportItem:
    if member.is_reviewer:
        entry = member_entry(review, member)
        carried = f" ({entry.carried:,} in an earlier run)" if entry.carried else ""
        work = f"read {entry.read:,} of {entry.given:,}{carried}, {entry.raw:,} raw"
    elif member.role == TRIAGE:
        work = "ordered the findings" if member.stop is StopReason.DONE else "gave no order"
    else:
        given = [raw for raw in review.raw_findings if raw.validator == member.number]
        work = f"checked {sum(not raw.awaits_check for raw in given):,} of {len(given):,}"
    text = f"{work}; {model_name(member.choice)}"
    if member.spending.turns and not member.is_hosted:
        text += f"; {format_spending(member.spending)}"
    details = [] if member.had_tools else ["It had no tools, so it could look nothing up."]
    if (review.has_work(member) and not member.is_hosted) or member.stop in _STOPS:
        details.append(f"It {describe_stop(member)}: {member.note}" if member.note else f"It {describe_stop(member)}")
    return ReportItem(text, member.name, details)
