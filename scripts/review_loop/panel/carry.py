"""A re-review reads only what has changed since. The rest is carried over from the last run on the branch."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from review_loop.findings.model import Finding
from review_loop.models.catalogue import UNKNOWN
from review_loop.panel.dependents import dependents
from review_loop.panel.desk import Desk
from review_loop.panel.model import EARLIER, Fate, Outcome, Piece, Raw, Read, Review, Seat, is_defect
from review_loop.panel.pieces import rows_in
from review_loop.panel.placing import placed, placed_elsewhere
from review_loop.panel.receipt import outcome_of


def carried(review: Review, last: Review, desk: Desk, last_desk: Desk | None, accepted: Collection[int]) -> Review:
    """Reading passes only to a seat with the same role, model and prompt. Findings pass whoever made them.

    `last_desk` is None if the merge base has moved. No reading passes then, since any code that a patch relies on may
    differ. `accepted` has the numbers of the findings that a person agreed with.
    """
    successor = {old.number: new for old in last.seats for new in review.seats if old.signature == new.signature}
    reads = tuple(_reads(review, last, successor, _unaffected(review, last, desk, last_desk))) if last_desk else ()
    # Reviewers with another prompt or model read everything anew, and the last run may be from before masking.
    withdrawn = tuple(_withdrawn(review, last)) if last_desk and successor else ()
    seats = list(review.seats)

    def seated(number: int) -> int:
        if number not in successor:
            old = last.seat(number)
            name = old.name if old.role == EARLIER else f"{old.name} of run {last.run}"
            successor[number] = old._replace(number=len(seats), name=name, role=EARLIER, stop=None, note="")
            seats.append(successor[number])
        return successor[number].number

    raws = [
        raw._replace(seat=seated(raw.seat), validator=None if raw.validator is None else seated(raw.validator))
        for raw in _findings(review, last, desk, set(successor), accepted, has_reads=bool(reads))
    ]
    worked = {*(each.seat for each in reads), *(raw.validator for raw in raws)}
    without_tools = worked & {new.number for old, new in successor.items() if not last.seat(old).had_tools}
    seats = [seat._replace(had_tools=False) if seat.number in without_tools else seat for seat in seats]
    dossier = review.dossier._replace(withdrawn=withdrawn)
    return replace(review, dossier=dossier, seats=tuple(seats), reads=reads, raws=tuple(raws))


def with_recalled(review: Review, findings: Sequence[Finding]) -> Review:
    """Adds findings of a run that is not in this ledger, of which only the titles and places are known."""
    if not findings:
        return review
    seat = review.seats[0]._replace(number=len(review.seats), name=EARLIER, role=EARLIER, family=UNKNOWN, signature="")
    raws = (Raw(0, seat.number, each, note="it is from the last review of this change") for each in findings)
    return replace(review, seats=(*review.seats, seat), raws=(*review.raws, *raws))


def _reads(review: Review, last: Review, successor: Mapping[int, Seat], pieces: Sequence[Piece]) -> Iterator[Read]:
    runs = {
        (successor[each.seat].number, last.pieces[each.piece].key): each.carried_from or last.run
        for each in last.reads
        if each.is_answered and each.seat in successor
    }
    for piece in pieces:
        for seat in review.reviewers:
            if run := runs.get((seat.number, piece.key)):
                yield Read(seat.number, piece.number, True, run)


def _findings(
    review: Review, last: Review, desk: Desk, still_seated: Collection[int], accepted: Collection[int], has_reads: bool
) -> Iterator[Raw]:
    """Unless nothing has changed, each is checked again: its fix, or the guard that disproved it, may lie anywhere."""
    edited = _edited(review, last)
    is_identical = not edited and (
        (review.origin.change_key, review.origin.base) == (last.origin.change_key, last.origin.base)
    )
    leads = {each.number: each for each in last.raws}
    for old in last.raws:
        lead, finding = leads[old.same_as or old.number], old.finding
        note = "" if old.fate is Fate.MISQUOTED else old.note
        new = Raw(0, old.seat, finding, note=note, earlier=(*old.earlier, *filter(None, [lead.recorded])))
        if old.fate is Fate.MISQUOTED or not placed(finding, review, desk):
            if not is_defect(finding):
                continue
            if old.fate in (Fate.NEW, Fate.MISQUOTED) or is_identical:
                # No quote shows whether it was fixed, so it stands for as long as the reading that it came from.
                if not edited or (has_reads and finding.path not in edited):
                    yield new
            elif moved := placed_elsewhere(finding, review, desk):
                yield new._replace(finding=moved)
            continue
        # A model does not get a second try at what a person has confirmed.
        is_settled = lead.recorded in accepted and finding.path in review.pieces_by_path.keys() - edited
        if old.outcome and (is_settled or (is_identical and old.validator in still_seated)):
            yield new._replace(validator=old.validator, outcome=old.outcome, reason=old.reason, rank=old.rank)
        elif is_identical or is_defect(finding) or outcome_of(last, lead) is not Outcome.REJECTED:
            yield new


def _edited(review: Review, last: Review) -> set[str]:
    """The paths whose patches differ between the two runs."""
    return {path for path in (*review.pieces_by_path, *last.pieces_by_path) if _keys(review, path) != _keys(last, path)}


def _withdrawn(review: Review, last: Review) -> Iterator[tuple[str, str]]:
    """A line that the change added and then lost is in no patch."""

    def added(of: Review, path: str) -> Counter[str]:
        return Counter(text for x in of.pieces_by_path.get(path, ()) for _, sign, text in rows_in(x) if sign == "+")

    for path in last.pieces_by_path:
        if _keys(review, path) != _keys(last, path):
            yield from ((path, text) for text in added(last, path) - added(review, path) if text.strip())


def _keys(review: Review, path: str) -> list[str]:
    return [each.key for each in review.pieces_by_path.get(path, ())]


def _unaffected(review: Review, last: Review, desk: Desk, last_desk: Desk) -> list[Piece]:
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
    affected = dependents(kept, _edited(review, last), last_desk, desk)
    return [piece for piece in kept if piece not in affected]
