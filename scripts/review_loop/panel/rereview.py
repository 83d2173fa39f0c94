"""A re-review reads only what has changed since the last run on the branch, and reuses the rest of that run's work."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from review_loop.core.change.diff import find_hunks
from review_loop.core.findings.finding import Finding
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.syntax.outline import Definition, definitions
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import parsed_language_of
from review_loop.core.models.catalogue import UNKNOWN_FAMILY
from review_loop.panel.candidates import locate, locate_in_another_file
from review_loop.panel.inputs.chunks import patch_rows
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.receipt import effective_outcome
from review_loop.panel.review import EARLIER, Chunk, ChunkRead, Member, RawFinding, RawStatus, Review, ValidatorOutcome

_DECLARED = re.compile(r"\b(?:def|function|class|struct|interface|enum|fun|func|fn)\s+(?:self\.)?(\w+)")
_ASSIGNED = re.compile(r"\s*(?:[\w<>\[\]]+ +){0,5}\$?(\w+) *(?::[^=]{0,100})?=(?!=)")


def with_earlier_work(
    review: Review, last: Review, tools: ReviewTools, old_tools: ReviewTools | None, accepted: Collection[int]
) -> Review:
    """Skip chunks that a member with the same role, model and prompt has read. Carry over any member's findings.

    `tools` and `old_tools` read the files as they are now and as they were. `old_tools` is None if the merge base has
    moved: any code may then differ, so no reading is reused. `accepted` numbers the findings that a person accepted.
    """
    new_members = {old.number: new for old in last.members for new in review.members if old.signature == new.signature}
    unaffected = _unaffected_chunks(review, last, tools, old_tools) if old_tools else []
    reads = tuple(_reused_reads(review, last, new_members, unaffected))
    # Skipped if no member carries over: new reviewers read everything, and the last run may hold unmasked secrets.
    withdrawn = tuple(_withdrawn_lines(review, last)) if old_tools and new_members else ()
    members = list(review.members)

    def carry_member(number: int) -> int:
        if number not in new_members:
            old = last.member(number)
            name = old.name if old.role == EARLIER else f"{old.name} of run {last.run}"
            new_members[number] = replace(old, number=len(members), name=name, role=EARLIER, stop=None, note="")
            members.append(new_members[number])
        return new_members[number].number

    raws = []
    for raw in _reused_findings(review, last, tools, set(new_members), accepted, has_reads=bool(reads)):
        finder, validator = carry_member(raw.member), None if raw.validator is None else carry_member(raw.validator)
        raws.append(replace(raw, member=finder, validator=validator))
    with_reused_work = {*(read.member for read in reads), *(raw.validator for raw in raws)}
    without_tools = with_reused_work & {
        new.number for old, new in new_members.items() if not last.member(old).had_tools
    }
    members = [replace(member, had_tools=False) if member.number in without_tools else member for member in members]
    context = replace(review.context, withdrawn=withdrawn)
    return replace(review, context=context, members=tuple(members), reads=reads, raw_findings=tuple(raws))


def with_external_findings(review: Review, findings: Sequence[Finding]) -> Review:
    """Add findings known only by title and place, as from the bot's comments when it has no ledger of the last run."""
    if not findings:
        return review
    number = len(review.members)
    member = replace(review.members[0], number=number, name=EARLIER, role=EARLIER, family=UNKNOWN_FAMILY, signature="")
    raws = (RawFinding(0, number, finding, note="it is from the last review of this change") for finding in findings)
    return replace(review, members=(*review.members, member), raw_findings=(*review.raw_findings, *raws))


def _reused_reads(
    review: Review, last: Review, new_members: Mapping[int, Member], chunks: Sequence[Chunk]
) -> Iterator[ChunkRead]:
    run_that_read = {
        (new_members[read.member].number, last.chunks[read.chunk].key): read.carried_from or last.run
        for read in last.reads
        if read.is_answered and read.member in new_members
    }
    for chunk in chunks:
        for member in review.reviewers:
            if run := run_that_read.get((member.number, chunk.key)):
                yield ChunkRead(member.number, chunk.number, is_answered=True, carried_from=run)


def _reused_findings(
    review: Review, last: Review, tools: ReviewTools, retained: set[int], accepted: Collection[int], has_reads: bool
) -> Iterator[RawFinding]:
    """Yield the last run's findings that still apply, to be checked again if anything changed: a fix may be anywhere.

    `retained` has the numbers of the last run's members that are on this panel too.
    """
    edited = _edited_paths(review, last)
    is_same_change = (review.origin.change_key, review.origin.base) == (last.origin.change_key, last.origin.base)
    is_identical = is_same_change and not edited
    by_number = {raw.number: raw for raw in last.raw_findings}
    for old in last.raw_findings:
        original, finding = by_number[old.same_as or old.number], old.finding
        note = "" if old.status is RawStatus.MISQUOTED else old.note
        new = RawFinding(0, old.member, finding, note=note, earlier=(*old.earlier, *filter(None, [original.recorded])))
        if old.status is RawStatus.MISQUOTED or not locate(finding, review, tools):
            if not finding.is_defect:
                continue
            if old.status in (RawStatus.NEW, RawStatus.MISQUOTED) or is_identical:
                # No quote shows whether it was fixed. Keep it if its file is unedited and some reading was reused.
                if not edited or (has_reads and finding.path not in edited):
                    yield new
            elif moved := locate_in_another_file(finding, review, tools):
                yield replace(new, finding=moved)
            continue
        # Don't validate again a finding that a person accepted, unless its file was edited.
        is_settled = original.recorded in accepted and finding.path in review.chunks_by_path.keys() - edited
        if old.outcome and (is_settled or (is_identical and old.validator in retained)):
            yield replace(new, validator=old.validator, outcome=old.outcome, reason=old.reason, rank=old.rank)
        elif is_identical or finding.is_defect or effective_outcome(last, original) is not ValidatorOutcome.REJECTED:
            yield new


def _chunk_keys(review: Review, path: str) -> list[str]:
    return [chunk.key for chunk in review.chunks_by_path.get(path, ())]


def _edited_paths(review: Review, last: Review) -> set[str]:
    paths = (*review.chunks_by_path, *last.chunks_by_path)
    return {path for path in paths if _chunk_keys(review, path) != _chunk_keys(last, path)}


def _withdrawn_lines(review: Review, last: Review) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each line that the last run's patch added and the current patch no longer has."""

    def added(version: Review, path: str) -> Counter[str]:
        chunks = version.chunks_by_path.get(path, ())
        return Counter(row.text for chunk in chunks for row in patch_rows(chunk) if row.sign == "+")

    for path in last.chunks_by_path:
        yield from ((path, text) for text in added(last, path) - added(review, path) if text.strip())


def _unaffected_chunks(review: Review, last: Review, tools: ReviewTools, old_tools: ReviewTools) -> list[Chunk]:
    """Return the chunks that no edit affects, or an empty list if an edit was undone, since any may depend on it."""
    if last.chunks_by_path.keys() - review.chunks_by_path.keys():
        return []
    reusable = []
    for path, chunks in review.chunks_by_path.items():
        before, now = _chunk_keys(last, path), _chunk_keys(review, path)
        if len(now) < len(before) and set(now) <= set(before):
            return []
        is_unambiguous = len(set(now)) == len(now) or before == now  # Of two equal chunks, either may be new.
        if is_unambiguous and len(now) >= len(before):
            reusable += chunks
    affected = _dependent_chunks(reusable, _edited_paths(review, last), old_tools, tools)
    return [chunk for chunk in reusable if chunk not in affected]


def _dependent_chunks(
    chunks: Sequence[Chunk], edited: Iterable[str], then: ReviewTools, now: ReviewTools
) -> set[Chunk]:
    """Return the chunks that lie in an edited function, or that name an edited function, type or variable."""
    names, dependents = set[str](), set[Chunk]()
    for path in edited:
        old, new = then.lines(path) or [], now.lines(path) or []
        hunks = find_hunks(old, new)
        old_edits, new_edits = [hunk.old for hunk in hunks], [hunk.new for hunk in hunks]
        new_definitions = _edited_definitions(path, new, new_edits)
        names.update(_edited_names(old, old_edits, _edited_definitions(path, old, old_edits) or ()))
        names.update(_edited_names(new, new_edits, new_definitions or ()))
        in_file = [chunk for chunk in chunks if chunk.path == path]
        if new_definitions is None and role_of_path(path) is Role.CODE:  # Its functions' bounds are unknown.
            dependents.update(in_file)
        for function in (definition for definition in new_definitions or () if definition.is_function):
            dependents.update(chunk for chunk in in_file if chunk.start <= function.end and function.start <= chunk.end)
    return dependents | {chunk for chunk in chunks if names and not names.isdisjoint(_names_used(chunk))}


def _edited_definitions(path: str, lines: Sequence[str], edits: Sequence[range]) -> list[Definition] | None:
    """Return the edited functions, and the types with an edited header. None if the file cannot be parsed."""

    def is_edited(found: Definition) -> bool:
        last = found.end if found.is_function else found.line
        return any(edit.start <= last and found.start < edit.stop for edit in edits)

    if language := parsed_language_of(path):
        with suppress(TooComplex):
            return [found for found in definitions(Tree("\n".join(lines), language)) if is_edited(found)]
    return None


def _edited_names(lines: Sequence[str], edits: Sequence[range], edited: Sequence[Definition]) -> Iterator[str]:
    """Yield the edited definitions' names, and those that edited lines outside any function declare or assign."""
    for found in edited:
        is_constructor = found.name in (*found.node.language.constructors, "__new__")
        yield found.parent.name if is_constructor and found.parent else found.name
    local = {number for found in edited if found.is_function for number in range(found.start, found.end + 1)}
    for line in (lines[number - 1][:500] for edit in edits for number in edit if number not in local):
        if named := _DECLARED.search(line) or _ASSIGNED.match(line):
            yield named[1]


def _names_used(chunk: Chunk) -> Iterator[str]:
    for row in patch_rows(chunk):
        target = _ASSIGNED.match(row.text)
        yield from re.findall(r"\w+", row.text[target.end(1) :] if target else row.text)
