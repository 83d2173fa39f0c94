"""A review as JSON."""

from collections import Counter
from typing import Any

from review_loop.core.findings.finding import Standing
from review_loop.core.records import to_json
from review_loop.panel.comparison import ReplayComparison
from review_loop.panel.findings.report import finding_json
from review_loop.panel.receipt import (
    KeptFinding,
    ReviewResult,
    changed_lines,
    effective_outcome,
    ranges,
    read_by,
    total_spending,
    votes,
)
from review_loop.panel.review import TRIAGE, Member, RawFinding, RawStatus, Review, Spending, ValidatorOutcome

Document = dict[str, Any]


def review_document(result: ReviewResult) -> Document:
    review, coverage = result.review, result.coverage
    return {
        "run": review.run,
        "empty": not review.pieces,
        "withheld": False,
        "verdict": result.verdict,
        "level": review.level,
        "route": review.dossier.route.document,
        "findings": [_finding(review, each) for each in result.findings],
        "coverage": {
            "changed": coverage.changed,
            "unread": coverage.unread_lines,
            "unread_ranges": to_json(coverage.unread),
            "security": {"changed": coverage.sensitive, "unread": coverage.sensitive_unread},
            "not_shown": to_json(review.dossier.unshown),
        },
        "counts": finding_counts(result),
        "raw": [_raw(review, each) for each in review.raws],
        "seats": [_seat(review, seat, spent) for seat, spent in active_members(review)],
        "usage": _usage(total_spending(review.spent)) | {"seconds": round(review.seconds, 2)},
        "budget": to_json(review.budget),
        "replay_of": review.replay_of,
    }


def comparison_document(comparison: ReplayComparison) -> Document:
    before = review_document(comparison.before)
    return {
        **{key: before[key] for key in ("run", "verdict", "counts", "usage")},
        "both": [[old.recorded.id, new.recorded.id] for old, new in comparison.both],
        "gone": [_finding(comparison.before.review, each) for each in comparison.gone],
        "new": [each.recorded.id for each in comparison.new],
    }


def finding_counts(result: ReviewResult) -> dict[str, int]:
    """Each raw finding is counted under one of the other names."""
    review = result.review
    tally = Counter(_fate(review, raw) for raw in review.raws) + Counter(x.recorded.standing for x in result.findings)
    names = (RawStatus.MISQUOTED, RawStatus.DUPLICATE, "unchecked", ValidatorOutcome.REJECTED, *reversed(Standing))
    return {"raw": len(review.raws), **{str(name): tally[name] for name in names}}


def active_members(review: Review) -> list[tuple[Member, Spending]]:
    """A validator that was given nothing, or a triage that was not needed, is left out."""
    checkers = {raw.validator for raw in review.raws}
    spent = review.spent or [Spending()] * len(review.seats)
    return [
        (seat, each)
        for seat, each in zip(review.seats, spent, strict=True)
        if seat.is_reviewer or seat.number in checkers or (seat.role == TRIAGE and seat.stop)
    ]


def found_by(review: Review, raw: RawFinding) -> list[str]:
    return list(dict.fromkeys(review.seat(each.seat).name for each in (raw, *review.twins_of(raw))))


def _fate(review: Review, raw: RawFinding) -> str:
    if raw.fate in (RawStatus.MISQUOTED, RawStatus.DUPLICATE):
        return raw.fate
    return (
        "held"
        if raw.recorded
        else ValidatorOutcome.REJECTED
        if effective_outcome(review, raw) is ValidatorOutcome.REJECTED
        else "unchecked"
    )


def _finding(review: Review, held: KeptFinding) -> Document:
    raw = held.raw
    return finding_json(held.recorded) | {
        "raw": raw.id,
        "found_by": found_by(review, raw),
        "families": sorted(review.families_of(raw)),
        "votes": votes(review, raw),
        "outcome": held.outcome,
        "check": _check(review, raw),
    }


def _check(review: Review, raw: RawFinding) -> Document | None:
    if raw.outcome is None or raw.validator is None:
        return None
    seat = review.seat(raw.validator)
    return {
        "by": seat.name,
        "model": seat.choice.model,
        "family": seat.family,
        "outcome": raw.outcome,
        "reason": raw.reason,
    }


def _raw(review: Review, raw: RawFinding) -> Document:
    return {
        "id": raw.id,
        "by": review.seat(raw.seat).name,
        **to_json(raw.finding),
        "fate": _fate(review, raw),
        "note": raw.note,
        "same_as": raw.same_as and f"R-{raw.same_as}",
        "check": _check(review, raw),
        "finding": raw.recorded and f"F-{raw.recorded}",
    }


def _seat(review: Review, seat: Member, spent: Spending) -> Document:
    read = read_by(review, seat) if seat.is_reviewer else set()
    return {
        "name": seat.name,
        "role": seat.role,
        **seat.choice._asdict(),
        "family": seat.family,
        "prompt": seat.version,
        "stop": seat.stop,
        "note": seat.note,
        "had_tools": seat.had_tools,
        "given": len(changed_lines(review.share_of(seat))) if seat.is_reviewer else 0,
        "read": len(read),
        "carried": len(read_by(review, seat, only_carried=True)) if read else 0,
        "read_ranges": to_json(list(ranges(read))),
        "raw": sum(each.seat == seat.number for each in review.raws),
        "usage": _usage(spent) | {"seconds": round(spent.seconds, 2)},
    }


def _usage(spent: Spending) -> Document:
    return spent._asdict() | {"cost": spent.cost and round(spent.cost, 6)}
