"""Which definitions are tests, what they are called, and what they assert.

Tests that are still there, and no longer run.

Tests that prove less than they did: deleted, skipped, or stripped of assertions.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_loop.core.languages.roles import Role, has_test_name
from review_loop.core.languages.syntax.expressions import UNKNOWN
from review_loop.core.languages.syntax.outline import Decorator, Definition
from review_loop.core.languages.syntax.tree import Node
from review_loop.core.languages.table import Language
from review_loop.core.levels import Level
from review_loop.core.text import count
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.pairing import CodeUnit, Pairing, UnitPair
from review_loop.router.signals.signal import Place, Signal, quote_code

_BY_NAME = (Language.PYTHON, Language.GO, Language.JAVA)
_GIVEN_TESTS = frozenset({"it", "xit", "fit", "test", "xtest", "specify"})
_ASSERTING = frozenset({"expect", "should", "verify", "raises", "warns", "eq_", "ne_"})
_ASSERTING_STARTS = ("assert", "_assert", "is_", "expect_", "check")
_ASSERTING_CALLEES = ("require.", "t.error", "t.fatal", "t.fail", "t.is", "t.equal", "t.deepequal", "t.true", "t.false")


def is_test(definition: Definition | None, version: EditSide) -> bool:
    if not (definition and definition.is_function and version.is_test_at(definition.line)):
        return False
    if definition.given_to:
        return _is_given_test(definition)
    marks = (mark.name.rpartition(".")[2].lower() for mark in definition.decorators)
    is_nested = definition.parent and definition.parent.is_function
    is_named = definition.name.startswith(("test", "Test")) and not is_nested and version.language in _BY_NAME
    return is_named or any(mark.endswith("test") for mark in marks)


def _is_given_test(definition: Definition) -> bool:
    return definition.given_to.partition(".")[0] in _GIVEN_TESTS or definition.given_to in ("Deno.test", "t.Run")


def title_of(test: Definition | None, width: int = 44) -> str:
    """For a helper or a callback inside a test, the test's own title."""
    inner = test
    while test and not _is_given_test(test) and test.parent and test.parent.is_function:
        test = test.parent
    if test and test.given_to and not _is_given_test(test):
        test = inner
    name = test.name.partition("('")[2].removesuffix("')") or test.name if test else ""
    is_group = test and (not test.is_function or "describe" in test.given_to)
    return (
        f"the {'tests in' if is_group else 'test'} {quote_code(name.replace(UNKNOWN, '...'), width)}"
        if name
        else "a test"
    )


def assertions_in(version: EditSide) -> list[Node]:
    tree = version.tree
    if tree is None:
        return []
    # In `expect(a).toBe(1)` only the last link counts. In `get(url).expect(200).expect("ok")` each `expect` does.
    calls = [call for call in version.calls if _asserts(call.callee.lower())]
    links = {call.node.begin: call.node for call in reversed(calls) if ").expect" not in call.callee}
    nodes = [*links.values(), *(call.node for call in calls if call.callee.endswith(").expect"))]
    return [node for node in (*nodes, *tree.find(tree.grammar.asserts)) if version.is_test_at(node.start)]


def _asserts(callee: str) -> bool:
    names = re.findall(r"(?:^|\.)(\w++)", callee)
    return callee.startswith(_ASSERTING_CALLEES) or any(
        name in _ASSERTING or name.startswith(_ASSERTING_STARTS) for name in names
    )


_HINTS = (
    "skip",
    "only",
    "todo",
    "fail",
    "fixme",
    "disabled",
    "ignore",
    "xit",
    "xtest",
    "xdescribe",
    "fit",
    "fdescribe",
)
_SKIP_CALL = (
    r"x(?:it|test|describe)|(?:it|test|describe|suite|context)(?:\.\w+)?\.(?:skip|todo|skipIf|fixme|failing)"
    r"|(?:pytest|this|t|ctx)\.(?:skip|xfail)|self\.skipTest|(?:unittest\.)?SkipTest"
    r"|(?:t|tt|tb|b|\w+\.T\(\))\.Skip(?:f|Now)?"
)
_FOCUS_CALL = r"fit|fdescribe|(?:it|test|describe|suite|context)\.only(?:\.\w+)?"
_SKIP_MARKS = ("skip", "xfail", "expectedfailure", "disabled", "ignore")
_LONGEST_HEADER = 20  # Lines.


class _Mark(NamedTuple):
    is_focus: bool
    line: int
    test: Definition | None


def skip_signals(edit: FileEdit, fresh: set[Node]) -> Iterator[Signal]:
    """`fresh` holds the tests that the change adds. One that starts out skipped takes nothing away."""
    marks = _changed_marks(edit.new)
    before = Counter(mark.is_focus for mark in (_changed_marks(edit.old) if marks else ()))
    for is_focus, line, test in marks:
        before[is_focus] -= 1
        place = edit.new.place(line, line)
        if before[is_focus] >= 0:
            continue
        if is_focus:
            yield Signal("skipped-test", Level.MEDIUM, "Focuses on one test, so the others are skipped.", place)
        elif edit.old.lines and not (test and test.node in fresh):
            text = f"Skips {title_of(test)}." if test and test.name else "Skips tests that used to run."
            yield Signal("skipped-test", Level.MEDIUM, text, place)


def _changed_marks(version: EditSide) -> list[_Mark]:
    marks = list(_in_lines(version))
    if version.mentions(*_HINTS):
        marks += [*_in_decorators(version), *(_in_expressions(version) if version.role is Role.TEST else ())]
    return [mark for mark in marks if version.touches(mark.line, mark.line)]


def _in_lines(version: EditSide) -> Iterator[_Mark]:
    for number in version.changed:
        line = version.lines[number - 1].strip()
        if line in ("//go:build ignore", "// +build ignore", "__test__ = False"):
            yield _Mark(False, number, None)
        elif (
            line in ("return", "return;") and (test := version.definition_at(number)) and _opens(number, test, version)
        ):
            yield _Mark(False, number, test)


def _opens(line: int, test: Definition, version: EditSide) -> bool:
    """Whether the line is the test's first statement, or follows its docstring, and has others after it."""
    body = test.node.field("body") if line - test.line <= _LONGEST_HEADER and is_test(test, version) else None
    statements = (body.child("statement_list") or body).children if body else []
    return any(statement.start == line for statement in statements[:-1][:2])


def _in_decorators(version: EditSide) -> Iterator[_Mark]:
    for definition in version.definitions:
        yield from (_Mark(False, mark.node.start, definition) for mark in definition.decorators if _skips(mark))


def _skips(mark: Decorator) -> bool:
    if mark.name == "cfg_attr":
        return bool(re.search(r",\s*+ignore\b", mark.node.text))
    return mark.name.rpartition(".")[2].lower().startswith(_SKIP_MARKS)


def _in_expressions(version: EditSide) -> Iterator[_Mark]:
    is_python = version.language is Language.PYTHON
    for call in version.calls:
        is_focus = not is_python and bool(re.fullmatch(_FOCUS_CALL, call.callee))
        if is_focus or re.fullmatch(_SKIP_CALL, call.callee):
            yield _Mark(is_focus, call.node.start, version.around((call.arguments or [call.node])[-1]))
    for binding in version.bindings:
        line = binding.node.start
        if binding.name in ("pytestmark", "marks") and re.search(r"mark\.(?:skip|xfail)", binding.value.text):
            yield _Mark(False, line, version.around(binding.node))
        elif not is_python and binding.name in ("skip", "only") and binding.value.kind in ("true", "string"):
            test = version.definition_at(line)
            if test and test.given_to and test.start == line:  # An option of `test(...)` itself.
                yield _Mark(binding.name == "only", line, test)


def weakened_test_signals(edits: Sequence[FileEdit], pairing: Pairing) -> Iterator[Signal]:
    yield from _deleted(pairing)
    pairs = defaultdict(list)
    for pair in pairing.edited:
        pairs[pair.old.version].append(pair)
    fresh = {site.definition.node for site in pairing.added if site.definition}
    helpers = {site.name for site in pairing.added if site.version.role is Role.TEST}
    for edit in edits:
        yield from _out_of_reach(edit)
        if edit.role is Role.TEST or edit.new.language is Language.RUST:
            yield from skip_signals(edit, fresh)
            if edit.old.changed and edit.new.lines:
                yield from _stripped(edit, pairs[edit.old], helpers)


def _is_test(site: CodeUnit) -> bool:
    return is_test(site.definition, site.version)


def _deleted(pairing: Pairing) -> Iterator[Signal]:
    """A test that gives way to a new one in the same file was rewritten, and not deleted."""
    spare = Counter(site.version.file.path for site in pairing.added if _is_test(site) and _replaces(site))
    demoted = [pair.old for pair in pairing.edited if _is_test(pair.old) and not _is_test(pair.new)]
    for site in (*filter(_is_test, pairing.gone), *demoted):
        path = site.version.file.path
        if spare[path] and _replaces(site):
            spare[path] -= 1
        else:
            yield Signal("deleted-test", Level.MEDIUM, f"Deletes {title_of(site.definition)}.", site.place)


def _replaces(site: CodeUnit) -> bool:
    """Whether its first line is in a hunk that both removes and adds."""
    index = bisect_right(site.version.spans, site.line, key=lambda span: span.start) - 1
    return all(site.version.file.hunks[index])


def _out_of_reach(edit: FileEdit) -> Iterator[Signal]:
    """Test runners find files by their names."""
    old_path, path = edit.file.base_path, edit.file.path
    if old_path and old_path != path and has_test_name(old_path) and not has_test_name(path):
        text = f"Renames {quote_code(old_path)}, so that its tests may no longer be found."
        yield Signal("skipped-test", Level.MEDIUM, text, Place(path, 1, 1))


def _stripped(edit: FileEdit, pairs: list[UnitPair], helpers: set[str]) -> Iterator[Signal]:
    """`helpers` names the functions that the change adds to the tests, which may assert in their place."""
    tests = [pair for pair in pairs if _is_test(pair.old) and pair.new.version is edit.new and pair.old.is_edited]
    if not tests:
        return
    old, new = (
        sorted((node.start, node.end) for node in assertions_in(version) if not _is_vacuous(node))
        for version in (edit.old, edit.new)
    )
    # Assertions that move to a helper or to another test leave the file with as many as before.
    if len(new) >= len(old):
        return
    delegated = sorted((call.node.start, call.end) for call in edit.new.calls if call.name in helpers)
    for pair in tests:
        kept = _within(new, pair.new)
        missing = len(_within(old, pair.old)) - len(kept)
        # A test that gains assertions too was rewritten, as when several are merged into one.
        if missing > 0 and not any(edit.new.touches(*span) for span in (*kept, *_within(delegated, pair.new))):
            first = edit.old.changed[bisect_left(edit.old.changed, pair.old.span[0])]
            text = f"Removes {count(missing, 'assertion')} from {title_of(pair.new.definition)}."
            yield Signal("removed-assertion", Level.MEDIUM, text, edit.old.place(first, first))


def _is_vacuous(assertion: Node) -> bool:
    text = assertion.text[:100].lower()
    return "true" in text and bool(re.fullmatch(r"[\w.!]++[ (]true\)?(?:\.tobe\(true\))?;?", text))


def _within(spans: list[tuple[int, int]], site: CodeUnit) -> list[tuple[int, int]]:
    start, end = site.span
    return spans[bisect_left(spans, (start, 0)) : bisect_left(spans, (end + 1, 0))]
