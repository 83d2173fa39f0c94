"""A re-review reads only what has changed since. The rest is carried over from the last run on the branch."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from review_loop.findings.model import Severity
from review_loop.panel.desk import Desk
from review_loop.panel.model import EARLIER, Fate, Outcome, Piece, Raw, Read, Review, Seat
from review_loop.panel.pieces import rows_in
from review_loop.panel.placing import placed
from review_loop.panel.receipt import outcome_of


def carried(review: Review, last: Review, desk: Desk, accepted: Collection[int]) -> Review:
    """Reading passes only to a seat with the same role, model and prompt. Findings pass whoever made them.

    `accepted` has the numbers of the findings that a person agreed with.
    """
    successor = {old.number: new for old in last.seats for new in review.seats if old.signature == new.signature}
    reads, seats = tuple(_reads(review, last, successor)), list(review.seats)

    def seated(number: int) -> int:
        if number not in successor:
            old = last.seat(number)
            name = old.name if old.role == EARLIER else f"{old.name} of run {last.run}"
            successor[number] = old._replace(number=len(seats), name=name, role=EARLIER, stop=None, note="")
            seats.append(successor[number])
        return successor[number].number

    raws = [
        raw._replace(seat=seated(raw.seat), validator=None if raw.validator is None else seated(raw.validator))
        for raw in _findings(review, last, set(successor), accepted)
        if placed(raw.finding, review, desk)
    ]
    dossier = review.dossier._replace(withdrawn=tuple(_withdrawn(review, last)) if reads else ())
    return replace(review, dossier=dossier, seats=tuple(seats), reads=reads, raws=tuple(raws))


def _reads(review: Review, last: Review, successor: Mapping[int, Seat]) -> Iterator[Read]:
    runs = {
        (successor[each.seat].number, last.pieces[each.piece].key): each.carried_from or last.run
        for each in last.reads
        if each.is_answered and each.seat in successor
    }
    for piece in _unaffected(review, last):
        for seat in review.reviewers:
            if run := runs.get((seat.number, piece.key)):
                yield Read(seat.number, piece.number, True, run)


def _findings(review: Review, last: Review, still_seated: Collection[int], accepted: Collection[int]) -> Iterator[Raw]:
    """Unless nothing has changed, each is checked again: its fix, or the guard that disproved it, may lie anywhere."""
    same_files = {path for path in review.pieces_by_path if _keys(review, path) == _keys(last, path)}
    is_identical = same_files == review.pieces_by_path.keys() and (
        (review.origin.change_key, review.origin.base) == (last.origin.change_key, last.origin.base)
    )
    leads = {each.number: each for each in last.raws}
    for old in (each for each in last.raws if each.fate is not Fate.MISQUOTED):
        lead = leads[old.same_as or old.number]
        new = Raw(0, old.seat, old.finding, earlier=(*old.earlier, *filter(None, [lead.recorded])))
        # A model does not get a second try at what a person has confirmed.
        is_settled = lead.recorded in accepted and old.finding.path in same_files
        is_grave = old.finding.severity in (Severity.BLOCKER, Severity.BUG)
        if old.outcome and (is_settled or (is_identical and old.validator in still_seated)):
            yield new._replace(validator=old.validator, outcome=old.outcome, reason=old.reason, rank=old.rank)
        elif is_identical or is_grave or outcome_of(last, lead) is not Outcome.REJECTED:
            yield new


def _withdrawn(review: Review, last: Review) -> Iterator[tuple[str, str]]:
    """A line that the change added and then lost is in no patch."""

    def added(of: Review, path: str) -> Counter[str]:
        return Counter(text for x in of.pieces_by_path.get(path, ()) for _, sign, text in rows_in(x) if sign == "+")

    for path in last.pieces_by_path:
        if _keys(review, path) != _keys(last, path):
            yield from ((path, text) for text in added(last, path) - added(review, path) if text.strip())


def _keys(review: Review, path: str) -> list[str]:
    return [each.key for each in review.pieces_by_path.get(path, ())]


def _unaffected(review: Review, last: Review) -> list[Piece]:
    """An edit that is taken back leaves no patch to read. Others may have leant on it, so they are read again."""
    if last.pieces_by_path.keys() - review.pieces_by_path.keys():
        return []
    kept = []
    for path, pieces in review.pieces_by_path.items():
        before, now = _keys(last, path), _keys(review, path)
        is_plain = len(set(now)) == len(now) or before == now  # Of two equal patches, either may be the new one.
        if len(now) < len(before) and set(now) <= set(before):
            return []
        kept += pieces if is_plain and len(now) >= len(before) else []
    return kept
