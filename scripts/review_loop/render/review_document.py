"""A review as JSON."""

from collections import Counter
from typing import Any

from review_loop.findings.model import Standing
from review_loop.panel.comparison import Comparison
from review_loop.panel.model import TRIAGE, Fate, Outcome, Raw, Review, Seat, Spent
from review_loop.panel.receipt import Held, Result, lines_of, outcome_of, ranges, read_by, total, votes
from review_loop.records import plain
from review_loop.render.findings import finding_json

Document = dict[str, Any]


def review_document(result: Result) -> Document:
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
            "unread_ranges": plain(coverage.unread),
            "security": {"changed": coverage.sensitive, "unread": coverage.sensitive_unread},
            "not_shown": plain(review.dossier.unshown),
        },
        "counts": counts(result),
        "raw": [_raw(review, each) for each in review.raws],
        "seats": [_seat(review, seat, spent) for seat, spent in seats_that_sat(review)],
        "usage": _usage(total(review.spent)) | {"seconds": round(review.seconds, 2)},
        "budget": plain(review.budget),
        "replay_of": review.replay_of,
    }


def comparison_document(comparison: Comparison) -> Document:
    before = review_document(comparison.before)
    return {
        **{key: before[key] for key in ("run", "verdict", "counts", "usage")},
        "both": [[old.recorded.id, new.recorded.id] for old, new in comparison.both],
        "gone": [_finding(comparison.before.review, each) for each in comparison.gone],
        "new": [each.recorded.id for each in comparison.new],
    }


def counts(result: Result) -> dict[str, int]:
    """Each raw finding is counted under one of the other names."""
    review = result.review
    tally = Counter(_fate(review, raw) for raw in review.raws) + Counter(x.recorded.standing for x in result.findings)
    names = (Fate.MISQUOTED, Fate.DUPLICATE, "unchecked", Outcome.REJECTED, *reversed(Standing))
    return {"raw": len(review.raws), **{str(name): tally[name] for name in names}}


def seats_that_sat(review: Review) -> list[tuple[Seat, Spent]]:
    """A validator that was given nothing, or a triage that was not needed, is left out."""
    checkers = {raw.validator for raw in review.raws}
    spent = review.spent or [Spent()] * len(review.seats)
    return [
        (seat, each)
        for seat, each in zip(review.seats, spent, strict=True)
        if seat.is_reviewer or seat.number in checkers or (seat.role == TRIAGE and seat.stop)
    ]


def finders(review: Review, raw: Raw) -> list[str]:
    return list(dict.fromkeys(review.seat(each.seat).name for each in (raw, *review.twins_of(raw))))


def _fate(review: Review, raw: Raw) -> str:
    if raw.fate in (Fate.MISQUOTED, Fate.DUPLICATE):
        return raw.fate
    return "held" if raw.recorded else Outcome.REJECTED if outcome_of(review, raw) is Outcome.REJECTED else "unchecked"


def _finding(review: Review, held: Held) -> Document:
    raw = held.raw
    return finding_json(held.recorded) | {
        "raw": raw.id,
        "found_by": finders(review, raw),
        "families": sorted(review.families_of(raw)),
        "votes": votes(review, raw),
        "outcome": held.outcome,
        "check": _check(review, raw),
    }


def _check(review: Review, raw: Raw) -> Document | None:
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


def _raw(review: Review, raw: Raw) -> Document:
    return {
        "id": raw.id,
        "by": review.seat(raw.seat).name,
        **plain(raw.finding),
        "fate": _fate(review, raw),
        "note": raw.note,
        "same_as": raw.same_as and f"R-{raw.same_as}",
        "check": _check(review, raw),
        "finding": raw.recorded and f"F-{raw.recorded}",
    }


def _seat(review: Review, seat: Seat, spent: Spent) -> Document:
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
        "given": len(lines_of(review.share_of(seat))) if seat.is_reviewer else 0,
        "read": len(read),
        "carried": len(read_by(review, seat, only_carried=True)) if read else 0,
        "read_ranges": plain(list(ranges(read))),
        "raw": sum(each.seat == seat.number for each in review.raws),
        "usage": _usage(spent) | {"seconds": round(spent.seconds, 2)},
    }


def _usage(spent: Spent) -> Document:
    return spent._asdict() | {"cost": spent.cost and round(spent.cost, 6)}
