"""A re-review reads only what has changed since. The rest is carried over from the last run on the branch."""

from dataclasses import replace

from review_loop.panel.desk import Desk
from review_loop.panel.model import Fate, Outcome, Piece, Raw, Read, Review
from review_loop.panel.receipt import outcome_of
from review_loop.panel.sift import placed


def carried(review: Review, last: Review, desk: Desk) -> Review:
    """Only between seats with the same role, model and prompt."""
    successor = {old.number: new for old in last.seats for new in review.seats if old.signature == new.signature}
    same = {piece.key: piece for piece in _unaffected(review, last)}
    reads = {
        (successor[each.seat].number, key): each.carried_from or last.run
        for each in last.reads
        if each.is_answered and each.seat in successor and (key := last.pieces[each.piece].key) in same
    }
    is_identical = [x.key for x in review.pieces] == [x.key for x in last.pieces] and (
        (review.origin.change_key, review.origin.base) == (last.origin.change_key, last.origin.base)
    )
    leads, raws = {each.number: each for each in last.raws}, []
    for old in (each for each in last.raws if each.seat in successor and each.fate is not Fate.MISQUOTED):
        lead = leads[old.same_as or old.number]
        new = Raw(0, successor[old.seat].number, old.finding, earlier=(*old.earlier, *filter(None, [lead.recorded])))
        if is_identical and old.outcome and old.validator in successor:
            validator = successor[old.validator].number
            raws.append(new._replace(validator=validator, outcome=old.outcome, reason=old.reason, rank=old.rank))
        elif (is_identical or outcome_of(last, lead) is not Outcome.REJECTED) and placed(old.finding, review, desk):
            raws.append(new)  # It is checked again, since its fix may lie anywhere.
    found = (
        Read(seat.number, piece.number, True, reads[seat.number, piece.key])
        for seat in review.reviewers
        for piece in review.pieces
        if (seat.number, piece.key) in reads
    )
    return replace(review, reads=tuple(found), raws=tuple(raws))


def _unaffected(review: Review, last: Review) -> list[Piece]:
    """An edit that is taken back leaves no patch to read. Others may have leant on it, so they are read again."""
    if last.pieces_by_path.keys() - review.pieces_by_path.keys():
        return []
    kept = []
    for path, pieces in review.pieces_by_path.items():
        before, now = [each.key for each in last.pieces_by_path.get(path, ())], [each.key for each in pieces]
        is_plain = len(set(now)) == len(now) or before == now  # Of two equal patches, either may be the new one.
        if len(now) < len(before) and set(now) <= set(before):
            return []
        kept += pieces if is_plain and len(now) >= len(before) else []
    return kept
