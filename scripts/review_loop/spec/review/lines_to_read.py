"""List the changed lines that a person still has to read, each with a reason, such as that no check reaches it.

A line is left off the list only on evidence: it has mutants, and sealed checks caught every one.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct, field
from rapidfuzz import fuzz, process

from review_loop.core.change.change import Change, FileChange, FileForm, Hunk
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.syntax.outline import Definition, definitions, reachable_names
from review_loop.core.languages.syntax.signatures import public_definitions
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import parsed_language_of
from review_loop.core.output.document import doc
from review_loop.spec.mutants.mutant import Mutant, MutantOutcome

_MIN_EDIT_SIMILARITY_PERCENT = 66  # A new line at least this similar to an old line counts as an edit of it.
_MAX_COMPARED_LINES = 1000
_ONLY_STRUCTURE = re.compile(r"[\s()\[\]{};,:]*(?:else|try|finally)?[\s()\[\]{};,:]*")


class MutantEvidence(Struct):
    """A mutant's outcome against the spec's checks and against the project's own tests. None if it was not tried."""

    mutant: Mutant = field(name="plant")
    checks: MutantOutcome | None = None
    tests: MutantOutcome | None = None
    is_caught_late: bool = False  # The check that caught the mutant was written or altered after the seal.

    @property
    def missed_by(self) -> list[str]:
        sides = (("checks", self.checks), ("tests", self.tests))
        return [name for name, outcome in sides if outcome and outcome.is_missed]


class ReadReason(StrEnum):
    """In the order to read them."""

    FAILING = "failing"
    UNREQUESTED = "unrequested"
    MISSED = "missed"
    REMOVED = "removed"
    LATE = "late"
    UNTRIED = "untried"
    UNMUTATED = "unplanted"
    NOT_TEXT = "not_text"
    NOT_CODE = "not_code"
    TEST = "test"


class SpanToRead(Struct):
    path: str
    start: int
    end: int
    lines: Annotated[int, doc("Changed lines that are not blank.")]
    why: ReadReason


class LinesToRead(Struct, frozen=True):
    lines: int
    changed: int
    share: Annotated[float, Meta(ge=0, le=1)]
    places: list[SpanToRead]

    @property
    def unrequested(self) -> list[SpanToRead]:
        return [span for span in self.places if span.why is ReadReason.UNREQUESTED]


def survivors(mutants: Sequence[MutantEvidence]) -> list[MutantEvidence]:
    """Return at most one missed mutant for each line. Those that both checks and tests missed come first."""

    def rank(each: MutantEvidence) -> tuple[int, bool, bool]:
        was_run = MutantOutcome.SURVIVED in (each.checks, each.tests)
        return -len(each.missed_by), "tests" not in each.missed_by, not was_run

    by_line: dict[tuple[str, int], MutantEvidence] = {}
    for each in sorted((evidence for evidence in mutants if evidence.missed_by), key=rank):
        by_line.setdefault((each.mutant.path, each.mutant.line), each)
    return list(by_line.values())


def find_lines_to_read(
    change: Change, mutants: Sequence[MutantEvidence], asked_for: set[str], failing: set[str] | None
) -> LinesToRead:
    """`asked_for` has the names that the spec or any check uses, and `failing` those of failing checks, if any fail."""
    trees = {file.path: tree for file in change.files if (tree := _code_tree(file))}
    outlines = {path: definitions(tree) for path, tree in trees.items()}
    defined = [definition for outline in outlines.values() for definition in outline]
    asked_for, suspects = reachable_names(asked_for, defined), reachable_names(failing or set(), defined)
    is_failure_untraced = failing is not None and not any(definition.name in suspects for definition in defined)
    spans: list[SpanToRead] = []
    for file in change.files:
        role, added = role_of_path(file.path), [number for number, line in file.added() if line.strip()]
        if role is not Role.CODE:
            reasons = dict.fromkeys(added, ReadReason.TEST if role is Role.TEST else ReadReason.NOT_CODE)
        elif file.path not in trees:
            reasons = dict.fromkeys(added, ReadReason.UNMUTATED)
        else:
            own = [evidence for evidence in mutants if evidence.mutant.path == file.path]
            reasons = _code_reasons(file, trees[file.path], outlines[file.path], own, asked_for)
            # Lines that a failing check reaches are reported as failing, even if no passing check reaches them.
            functions = [each for each in outlines[file.path] if each.is_function and each.name in suspects]
            for line in added:
                if is_failure_untraced or any(_contains(function, line) for function in functions):
                    reasons[line] = ReadReason.FAILING
        spans += [*_merge_added_lines(file, reasons), *_removed_spans(file, role)]
        if not _changed_count(file):
            spans.append(SpanToRead(file.path, start=1, end=1, lines=1, why=ReadReason.NOT_TEXT))
    spans.sort(key=lambda span: (list(ReadReason).index(span.why), span.path, span.start))
    lines, changed = sum(span.lines for span in spans), sum(_changed_count(file) or 1 for file in change.files)
    percent = max(round(100 * lines / changed), 1) if lines else 0  # Never round a non-zero share to 0%.
    return LinesToRead(lines, changed, percent / 100, spans)


def _code_tree(file: FileChange) -> Tree | None:
    language = parsed_language_of(file.path)
    if file.form is FileForm.TEXT and role_of_path(file.path) is Role.CODE and language:
        with suppress(TooComplex):
            return Tree(file.new_text, language)
    return None


def _code_reasons(
    file: FileChange, tree: Tree, outline: list[Definition], mutants: list[MutantEvidence], asked_for: Collection[str]
) -> dict[int, ReadReason]:
    by_line = defaultdict(list)
    for evidence in mutants:
        if evidence.checks is not MutantOutcome.UNBUILDABLE:
            by_line[evidence.mutant.line].append(evidence)
    added = {number for number, line in file.added() if line.strip()}
    reasons = {line: _mutant_reason(by_line[line]) for line in added if line in by_line}  # None for a proven line.
    # A new function that nothing asked for is unrequested, unless a caught mutant shows that a check reaches it.
    caught = {each.mutant.line for each in mutants if each.checks in (MutantOutcome.CAUGHT, MutantOutcome.TIMEOUT)}
    for function in public_definitions(outline, tree):
        if function.is_function and not function.parent and function.name not in asked_for:
            lines = {line for line in added if _contains(function, line)}
            if function.line in added and _is_new(function, file) and not lines & caught:
                reasons |= dict.fromkeys(lines, ReadReason.UNREQUESTED)
    code, proven = tree.lines_without_comments(), [line for line, reason in reasons.items() if reason is None]
    for line in added - set(reasons):
        around = next((each for each in reversed(outline) if each.is_function and _contains(each, line)), None)
        is_new_header = around is not None and line == around.line < around.end and _is_new(around, file)
        # A header needs reading if it has a default value or belongs to an old function: no mutant tests those edits.
        is_plain_header = is_new_header and not re.search(r"\(.*=(?!>)", code[line - 1])
        does_nothing = is_plain_header or _ONLY_STRUCTURE.fullmatch(code[line - 1])
        if not (does_nothing and around and any(_contains(around, other) for other in proven)):
            reasons[line] = ReadReason.UNMUTATED
    return {line: reason for line, reason in reasons.items() if reason}


def _mutant_reason(mutants: Sequence[MutantEvidence]) -> ReadReason | None:
    outcomes = {evidence.checks for evidence in mutants}
    if outcomes - {None} == {MutantOutcome.UNREACHED}:
        return ReadReason.UNREQUESTED
    if any(outcome and outcome.is_missed for outcome in outcomes):
        return ReadReason.MISSED
    if None in outcomes:
        return ReadReason.UNTRIED
    return ReadReason.LATE if any(evidence.is_caught_late for evidence in mutants) else None


def _is_new(definition: Definition, file: FileChange) -> bool:
    return not re.search(rf"\b{re.escape(definition.name)}\b", file.old_text)


def _contains(definition: Definition, line: int) -> bool:
    return definition.start <= line <= definition.end


def _merge_added_lines(file: FileChange, reasons: Mapping[int, ReadReason]) -> list[SpanToRead]:
    spans: list[SpanToRead] = []
    for line, why in sorted(reasons.items()):
        if spans and spans[-1].why is why and not "".join(file.new_lines[spans[-1].end : line - 1]).strip():
            spans[-1].end = line
            spans[-1].lines += 1
        else:
            spans.append(SpanToRead(file.path, start=line, end=line, lines=1, why=why))
    return spans


def _removed_spans(file: FileChange, role: Role) -> Iterator[SpanToRead]:
    """A removed line cannot be mutated, so it always needs reading."""
    why = ReadReason.NOT_CODE if role is Role.DOCS else ReadReason.REMOVED
    for hunk in file.hunks:
        if removed := _removed_count(file, hunk):
            line = max(1, min(hunk.new.start, len(file.new_lines)))
            yield SpanToRead(file.path, start=line, end=line, lines=removed, why=why)


def _changed_count(file: FileChange) -> int:
    return sum(len(_non_blank(file.new_lines, hunk.new)) + _removed_count(file, hunk) for hunk in file.hunks)


def _removed_count(file: FileChange, hunk: Hunk) -> int:
    """Count the old lines that were removed, as opposed to edited into a similar new line."""
    old, new = _non_blank(file.old_lines, hunk.old), _non_blank(file.new_lines, hunk.new)
    if role_of_path(file.path) is not Role.CODE:  # Outside code, every new line needs reading anyway.
        return max(0, len(old) - len(new))
    unmatched, removed = new[:_MAX_COMPARED_LINES], 0
    for line in old:
        if found := process.extractOne(line, unmatched, scorer=fuzz.ratio, score_cutoff=_MIN_EDIT_SIMILARITY_PERCENT):
            del unmatched[found[2]]
        else:
            removed += 1
    return removed


def _non_blank(lines: Sequence[str], numbers: range) -> list[str]:
    return [text for number in numbers if (text := lines[number - 1].strip())]
