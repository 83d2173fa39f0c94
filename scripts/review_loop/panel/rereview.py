"""Patches that are unchanged since the last run, but rely on code that has been edited since.

A re-review reads only what has changed since. The rest is carried over from the last run on the branch.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from review_loop.core.change.diff import find_hunks
from review_loop.core.findings.finding import Finding
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.syntax.outline import Definition, definitions
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import language_of
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.panel.inputs.chunks import rows_in
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.placing import placed, placed_elsewhere
from review_loop.panel.receipt import effective_outcome
from review_loop.panel.review import (
    EARLIER,
    Chunk,
    ChunkRead,
    Member,
    RawFinding,
    RawStatus,
    Review,
    ValidatorOutcome,
    is_defect,
)

_DECLARED = re.compile(r"\b(?:def|function|class|struct|interface|enum|fun|func|fn)\s+(?:self\.)?(\w+)")
_ASSIGNED = re.compile(r"\s*(?:[\w<>\[\]]+ +){0,5}\$?(\w+) *(?::[^=]{0,100})?=(?!=)")
_CONSTRUCTORS = ("__init__", "__new__", "constructor")


def dependents(pieces: Sequence[Chunk], edited: Iterable[str], before: ReviewTools, now: ReviewTools) -> set[Chunk]:
    """The pieces that lie in an edited function, or that name an edited function, type or variable.

    `edited` has the paths that differ between the two runs. Only direct uses are seen.
    """
    names, found = set[str](), set[Chunk]()
    for path in edited:
        old, new = before.lines(path) or [], now.lines(path) or []
        hunks = find_hunks(old, new)
        old_functions = _edited_definitions(path, old, [hunk.old for hunk in hunks])
        new_functions = _edited_definitions(path, new, [hunk.new for hunk in hunks])
        names.update(_name(each) for each in (*(old_functions or ()), *(new_functions or ())))
        names.update(_names_set(old, [hunk.old for hunk in hunks], old_functions or ()))
        names.update(_names_set(new, [hunk.new for hunk in hunks], new_functions or ()))
        its_pieces = [piece for piece in pieces if piece.path == path]
        if new_functions is None and role_of_path(path) is Role.CODE:  # Its functions' bounds are unknown.
            found.update(its_pieces)
        for function in (each for each in new_functions or () if each.is_function):
            found.update(x for x in its_pieces if x.start <= function.end and function.start <= x.end)
    return found | {piece for piece in pieces if names and not names.isdisjoint(_names_used(piece))}


def _edited_definitions(path: str, lines: Sequence[str], edits: Sequence[range]) -> list[Definition] | None:
    """The functions that hold an edit, and the types whose heading does. None if the file cannot be parsed."""
    if language := language_of(path):
        with suppress(TooComplex):
            return [
                each
                for each in definitions(Tree("\n".join(lines), language))
                if any(x.start <= (each.end if each.is_function else each.line) and each.start < x.stop for x in edits)
            ]
    return None


def _name(definition: Definition) -> str:
    is_constructor = definition.name in _CONSTRUCTORS
    return definition.parent.name if is_constructor and definition.parent else definition.name


def _names_set(lines: Sequence[str], edits: Sequence[range], around: Sequence[Definition]) -> Iterator[str]:
    """The names that edited lines declare or assign, except inside a function."""
    local = {number for each in around if each.is_function for number in range(each.start, each.end + 1)}
    for line in (lines[number - 1][:500] for edit in edits for number in edit if number not in local):
        if named := _DECLARED.search(line) or _ASSIGNED.match(line):
            yield named[1]


def _names_used(piece: Chunk) -> Iterator[str]:
    for _, _, text in rows_in(piece):
        target = _ASSIGNED.match(text)
        yield from re.findall(r"\w+", text[target.end(1) :] if target else text)


def carried(
    review: Review, last: Review, desk: ReviewTools, last_desk: ReviewTools | None, accepted: Collection[int]
) -> Review:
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
    seat = review.seats[0]._replace(
        number=len(review.seats), name=EARLIER, role=EARLIER, family=UNKNOWN_FAMILY, signature=""
    )
    raws = (RawFinding(0, seat.number, each, note="it is from the last review of this change") for each in findings)
    return replace(review, seats=(*review.seats, seat), raws=(*review.raws, *raws))


def _reads(
    review: Review, last: Review, successor: Mapping[int, Member], pieces: Sequence[Chunk]
) -> Iterator[ChunkRead]:
    runs = {
        (successor[each.seat].number, last.pieces[each.piece].key): each.carried_from or last.run
        for each in last.reads
        if each.is_answered and each.seat in successor
    }
    for piece in pieces:
        for seat in review.reviewers:
            if run := runs.get((seat.number, piece.key)):
                yield ChunkRead(seat.number, piece.number, True, run)


def _findings(
    review: Review,
    last: Review,
    desk: ReviewTools,
    still_seated: Collection[int],
    accepted: Collection[int],
    has_reads: bool,
) -> Iterator[RawFinding]:
    """Unless nothing has changed, each is checked again: its fix, or the guard that disproved it, may lie anywhere."""
    edited = _edited(review, last)
    is_identical = not edited and (
        (review.origin.change_key, review.origin.base) == (last.origin.change_key, last.origin.base)
    )
    leads = {each.number: each for each in last.raws}
    for old in last.raws:
        lead, finding = leads[old.same_as or old.number], old.finding
        note = "" if old.fate is RawStatus.MISQUOTED else old.note
        new = RawFinding(0, old.seat, finding, note=note, earlier=(*old.earlier, *filter(None, [lead.recorded])))
        if old.fate is RawStatus.MISQUOTED or not placed(finding, review, desk):
            if not is_defect(finding):
                continue
            if old.fate in (RawStatus.NEW, RawStatus.MISQUOTED) or is_identical:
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
        elif is_identical or is_defect(finding) or effective_outcome(last, lead) is not ValidatorOutcome.REJECTED:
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


def _unaffected(review: Review, last: Review, desk: ReviewTools, last_desk: ReviewTools) -> list[Chunk]:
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
