"""Each planted bug, with what the spec's checks and the project's own tests made of it.

What the planted bugs say of the changed lines: which nobody asked for, and which a person still has to read.

A line is spared only on evidence: bugs were planted in it, and checks that were sealed caught every one (R13).
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from rapidfuzz import fuzz, process

from review_loop.core.change.change import Change, FileChange, FileForm, Hunk
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.syntax.outline import Definition, definitions
from review_loop.core.languages.syntax.signatures import public_definitions
from review_loop.core.languages.syntax.testcases import reachable_names
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import GRAMMARS, language_of
from review_loop.spec.mutants.mutant import Mutant, MutantOutcome


class MutantEvidence(NamedTuple):
    plant: Mutant
    checks: MutantOutcome | None = None  # None if it was not tried against them.
    tests: MutantOutcome | None = None
    is_caught_late: bool = False  # The check that caught it was written after reading.

    @property
    def is_caught_by_checks(self) -> bool:
        return self.checks in (MutantOutcome.CAUGHT, MutantOutcome.TIMEOUT)

    @property
    def missed_by(self) -> tuple[str, ...]:
        sides = (("checks", self.checks), ("tests", self.tests))
        return tuple(name for name, outcome in sides if outcome and outcome.is_missed)


def survivors(plants: Sequence[MutantEvidence]) -> list[MutantEvidence]:
    """At most one for a line, and first those that nothing noticed."""

    def rank(each: MutantEvidence) -> tuple[int, bool, bool]:
        return (
            -len(each.missed_by),
            "tests" not in each.missed_by,
            MutantOutcome.SURVIVED not in (each.checks, each.tests),
        )

    by_line: dict[tuple[str, int], MutantEvidence] = {}
    for each in sorted((each for each in plants if each.missed_by), key=rank):
        by_line.setdefault((each.plant.path, each.plant.line), each)
    return list(by_line.values())


_EDITED = 66  # Percent alike.
_MOST_COMPARED = 1000
_ONLY_STRUCTURE = re.compile(r"[\s()\[\]{};,:]*(?:else|try|finally)?[\s()\[\]{};,:]*")


class ReadReason(StrEnum):
    """In the order to read them."""

    FAILING = "failing"
    UNREQUESTED = "unrequested"
    MISSED = "missed"
    REMOVED = "removed"
    LATE = "late"
    UNTRIED = "untried"
    UNPLANTED = "unplanted"
    NOT_TEXT = "not_text"
    NOT_CODE = "not_code"
    TEST = "test"


class SpanToRead(NamedTuple):
    path: str
    start: int
    end: int
    lines: int  # Changed lines in it that are not blank.
    why: ReadReason


class LinesToRead(NamedTuple):
    spans: Sequence[SpanToRead]
    changed: int

    @property
    def lines(self) -> int:
        return sum(span.lines for span in self.spans)


class LineEvidence(NamedTuple):
    plants: Sequence[MutantEvidence]
    failing: Collection[str] | None  # The names that failing checks use. None if no check fails.
    asked_for: Collection[str]  # The names that the spec or any check uses.


def find_lines_to_read(change: Change, known: LineEvidence) -> LinesToRead:
    trees = {file.path: tree for file in change.files if (tree := _tree(file))}
    outlines = {path: definitions(tree) for path, tree in trees.items()}
    everything = [each for outline in outlines.values() for each in outline]
    failing = reachable_names(set(known.failing or ()), everything)
    is_untraced = known.failing is not None and not any(each.name in failing for each in everything)
    asked_for = reachable_names(set(known.asked_for), everything)
    spans: list[SpanToRead] = []
    for file in change.files:
        role, added = role_of_path(file.path), [number for number, line in file.added() if line.strip()]
        if role is not Role.CODE:
            whys = dict.fromkeys(added, ReadReason.TEST if role is Role.TEST else ReadReason.NOT_CODE)
        elif file.path not in trees:
            whys = dict.fromkeys(added, ReadReason.UNPLANTED)
        else:
            plants = [each for each in known.plants if each.plant.path == file.path]
            whys = _code_reasons(file, trees[file.path], outlines[file.path], plants, asked_for)
            # What only a failing check reaches was asked for, though no passing one shows it.
            suspect = [each for each in outlines[file.path] if each.is_function and each.name in failing]
            whys |= {
                line: ReadReason.FAILING for line in added if is_untraced or any(_contains(x, line) for x in suspect)
            }
        spans += [*_spans(file, whys), *_removals(file, role)]
        spans += [SpanToRead(file.path, 1, 1, 1, ReadReason.NOT_TEXT)] * (not _changed_count(file))
    order = list(ReadReason)
    changed = sum(_changed_count(file) or 1 for file in change.files)
    return LinesToRead(sorted(spans, key=lambda span: (order.index(span.why), span.path, span.start)), changed)


def _tree(file: FileChange) -> Tree | None:
    language = language_of(file.path)
    if file.form is FileForm.TEXT and role_of_path(file.path) is Role.CODE and language and language in GRAMMARS:
        with suppress(TooComplex):
            return Tree(file.new_text, language)
    return None


def _code_reasons(
    file: FileChange,
    tree: Tree,
    outline: list[Definition],
    plants: Sequence[MutantEvidence],
    asked_for: Collection[str],
) -> dict[int, ReadReason]:
    by_line = defaultdict(list)
    for each in plants:
        if each.checks is not MutantOutcome.UNBUILDABLE:
            by_line[each.plant.line].append(each)
    added = {number for number, line in file.added() if line.strip()}
    whys = {line: _mutant_reason(by_line[line]) for line in added if line in by_line}
    # A new function that nothing asked for has no need of plants to show it, unless they show that a check reaches it.
    caught = {each.plant.line for each in plants if each.is_caught_by_checks}
    for function in public_definitions(outline, tree):
        lines = {line for line in added if _contains(function, line)}
        is_new = function.line in added and _is_new(function, file)
        if (
            function.is_function
            and not function.parent
            and is_new
            and function.name not in asked_for
            and not lines & caught
        ):
            whys |= dict.fromkeys(lines, ReadReason.UNREQUESTED)
    code, planted = tree.without(tree.remarks()), dict(whys)
    for line in added - set(planted):
        around = next((each for each in reversed(outline) if each.is_function and _contains(each, line)), None)
        is_header = around is not None and line == around.line < around.end
        # A default, or an edit of an old function's header, can change behaviour that no plant has tried.
        is_bare = around and is_header and _is_new(around, file) and not re.search(r"\(.*=(?!>)", code[line - 1])
        is_inert = is_bare or _ONLY_STRUCTURE.fullmatch(code[line - 1])
        is_proven = around and any(why is None and _contains(around, other) for other, why in planted.items())
        whys[line] = None if is_inert and is_proven else ReadReason.UNPLANTED
    return {line: why for line, why in whys.items() if why}


def _mutant_reason(plants: Sequence[MutantEvidence]) -> ReadReason | None:
    outcomes = {each.checks for each in plants}
    if outcomes - {None} == {MutantOutcome.UNREACHED}:
        return ReadReason.UNREQUESTED
    if any(outcome and outcome.is_missed for outcome in outcomes):
        return ReadReason.MISSED
    if None in outcomes:
        return ReadReason.UNTRIED
    return ReadReason.LATE if any(each.is_caught_late for each in plants) else None


def _is_new(definition: Definition, file: FileChange) -> bool:
    return not re.search(rf"\b{re.escape(definition.name)}\b", file.old_text)


def _contains(definition: Definition, line: int) -> bool:
    return definition.start <= line <= definition.end


def _spans(file: FileChange, whys: Mapping[int, ReadReason]) -> Iterator[SpanToRead]:
    span = None
    for line, why in sorted(whys.items()):
        if span and span.why is why and not "".join(file.new_lines[span.end : line - 1]).strip():
            span = span._replace(end=line, lines=span.lines + 1)
        else:
            yield from [span] if span else []
            span = SpanToRead(file.path, line, line, 1, why)
    yield from [span] if span else []


def _removals(file: FileChange, role: Role) -> Iterator[SpanToRead]:
    """No bug can be planted in a line that is gone."""
    for hunk in file.hunks:
        gone = _removed_count(file, hunk)
        line = max(1, min(hunk.new.start, len(file.new_lines)))
        if gone > 0:
            yield SpanToRead(
                file.path, line, line, gone, ReadReason.NOT_CODE if role is Role.DOCS else ReadReason.REMOVED
            )


def _changed_count(file: FileChange) -> int:
    return sum(len(_non_blank(file.new_lines, hunk.new)) + _removed_count(file, hunk) for hunk in file.hunks)


def _removed_count(file: FileChange, hunk: Hunk) -> int:
    """How many old lines have no new one that is an edit of them. One that has is counted as that."""
    old, new = _non_blank(file.old_lines, hunk.old), _non_blank(file.new_lines, hunk.new)
    if role_of_path(file.path) is not Role.CODE:  # All its new lines are to be read anyway.
        return max(0, len(old) - len(new))
    left = new[:_MOST_COMPARED]
    for line in old:
        if found := process.extractOne(line, left, scorer=fuzz.ratio, score_cutoff=_EDITED):
            del left[found[2]]
    return len(old) - (len(new[:_MOST_COMPARED]) - len(left))


def _non_blank(lines: Sequence[str], numbers: range) -> list[str]:
    return [text for number in numbers if (text := lines[number - 1].strip())]
