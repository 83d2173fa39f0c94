"""Detect tests that are deleted, skipped, or stripped of assertions."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from review_loop.core.languages.roles import Role, has_test_name
from review_loop.core.languages.syntax.expressions import UNKNOWN
from review_loop.core.languages.syntax.outline import Decorator, Definition
from review_loop.core.languages.syntax.tree import Node
from review_loop.core.languages.table import LANGUAGES
from review_loop.core.levels import Level
from review_loop.core.text import count
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.pairing import CodeUnit, Pairing, UnitPair
from review_loop.router.signals.signal import Place, Signal, quote_code

_TEST_CALLS = frozenset({"it", "xit", "fit", "test", "xtest", "specify"})
_ASSERTION_NAMES = frozenset({"expect", "should", "verify", "raises", "warns", "eq_", "ne_"})
_ASSERTION_PREFIXES = ("assert", "_assert", "is_", "expect_", "check")
_ASSERTION_CALLEES = ("require.", "t.error", "t.fatal", "t.fail", "t.is", "t.equal", "t.deepequal", "t.true", "t.false")
_VACUOUS = r"(?i)[\w.!]++[ (]true\)?(?:\.toBe\(true\))?;?"
_SKIP_WORDS = (  # A change with none of these is not searched for skips.
    "skip", "only", "todo", "fail", "fixme", "disabled", "ignore", "xit", "xtest", "xdescribe", "fit", "fdescribe",
)  # fmt: skip
_SKIP_DECORATORS = ("skip", "xfail", "expectedfailure", "disabled", "ignore")
_SKIP_CALL = "|".join(filter(None, dict.fromkeys(language.skip_call_pattern for language in LANGUAGES)))
_SKIP_LINES = {line for language in LANGUAGES for line in language.skip_lines}
_MAX_HEADER_LINES = 20


class _Skip(NamedTuple):
    line: int
    test: Definition | None
    is_focus: bool = False  # As with `it.only`, which skips all the other tests.


def weakened_test_signals(edits: Sequence[FileEdit], pairing: Pairing) -> Iterator[Signal]:
    yield from _deletion_signals(pairing)
    pairs = defaultdict(list)
    for pair in pairing.edited:
        pairs[pair.old.side].append(pair)
    new_tests = {unit.definition.node for unit in pairing.added if unit.definition}
    helpers = {unit.name for unit in pairing.added if unit.side.role is Role.TEST}
    for edit in edits:
        old_path, path = edit.file.base_path, edit.file.path
        if old_path and old_path != path and has_test_name(old_path) and not has_test_name(path):
            text = f"Renames {quote_code(old_path)}, so that its tests may no longer be found."
            yield Signal("skipped-test", Level.MEDIUM, text, Place(path, 1, 1))
        if edit.new.may_hold_tests:
            yield from _skip_signals(edit, new_tests)
            if edit.old.changed and edit.new.lines:
                yield from _assertion_signals(edit, pairs[edit.old], helpers)


def _is_test(unit: CodeUnit) -> bool:
    definition = unit.definition
    if not (definition and definition.is_function and unit.side.is_test_at(definition.line)):
        return False
    if definition.passed_to:
        return _is_test_callback(definition)
    is_named = definition.name.startswith(("test", "Test")) and not definition.is_local
    return definition.has_test_decorator or (is_named and definition.node.language.finds_tests_by_name)


def _deletion_signals(pairing: Pairing) -> Iterator[Signal]:
    rewrites = Counter(unit.side.file.path for unit in pairing.added if _is_test(unit) and _is_in_replacing_hunk(unit))
    no_longer_tests = [pair.old for pair in pairing.edited if _is_test(pair.old) and not _is_test(pair.new)]
    for unit in (*filter(_is_test, pairing.gone), *no_longer_tests):
        path = unit.side.file.path
        if rewrites[path] and _is_in_replacing_hunk(unit):  # A new test took its place.
            rewrites[path] -= 1
        else:
            yield Signal("deleted-test", Level.MEDIUM, f"Deletes {title_of(unit.definition)}.", unit.place)


def _is_in_replacing_hunk(unit: CodeUnit) -> bool:
    hunk = unit.side.file.hunks[unit.side.hunk_index(unit.line)]
    return bool(hunk.old and hunk.new)


def _assertion_signals(edit: FileEdit, pairs: list[UnitPair], helpers: set[str]) -> Iterator[Signal]:
    """Report tests that lose assertions. `helpers` are new test functions that the assertions may have moved to."""
    tests = [pair for pair in pairs if _is_test(pair.old) and pair.new.side is edit.new and pair.old.is_edited]
    if not tests:
        return
    old, new = _failable_assertion_spans(edit.old), _failable_assertion_spans(edit.new)
    # Assertions that move to a helper or to another test leave the file with as many as before.
    if len(new) >= len(old):
        return
    delegated = sorted((call.node.start, call.node.end) for call in edit.new.calls if call.name in helpers)
    for pair in tests:
        kept = _within(new, pair.new)
        missing = len(_within(old, pair.old)) - len(kept)
        # A test that gains assertions too was rewritten, as when several are merged into one.
        if missing > 0 and not any(edit.new.touches(*span) for span in (*kept, *_within(delegated, pair.new))):
            first = edit.old.changed[bisect_left(edit.old.changed, pair.old.span[0])]
            text = f"Removes {count(missing, 'assertion')} from {title_of(pair.new.definition)}."
            yield Signal("removed-assertion", Level.MEDIUM, text, edit.old.place(first, first))


def _failable_assertion_spans(side: EditSide) -> list[tuple[int, int]]:
    return sorted((node.start, node.end) for node in assertions_in(side) if not re.fullmatch(_VACUOUS, node.text[:100]))


def _within(spans: list[tuple[int, int]], unit: CodeUnit) -> list[tuple[int, int]]:
    start, end = unit.span
    return spans[bisect_left(spans, (start, 0)) : bisect_left(spans, (end + 1, 0))]


def _is_test_callback(definition: Definition) -> bool:
    return definition.passed_to.partition(".")[0] in _TEST_CALLS or definition.passed_to in ("Deno.test", "t.Run")


def title_of(test: Definition | None, width: int = 44) -> str:
    """Name a test for a message. A helper or callback inside a test gets that test's title."""
    inner = test
    while test and not _is_test_callback(test) and test.parent and test.is_local:
        test = test.parent
    if test and test.passed_to and not _is_test_callback(test):
        test = inner
    name = test.name.partition("('")[2].removesuffix("')") or test.name if test else ""
    is_group = test and (not test.is_function or "describe" in test.passed_to)
    noun = "tests in" if is_group else "test"
    return f"the {noun} {quote_code(name.replace(UNKNOWN, '...'), width)}" if name else "a test"


def assertions_in(side: EditSide) -> list[Node]:
    if (tree := side.tree) is None:
        return []
    # In `expect(a).toBe(1)` only the last link counts. In `get(url).expect(200).expect("ok")` each `expect` does.
    calls = [call for call in side.calls if _is_assertion(call.callee.lower())]
    links = {call.node.begin: call.node for call in reversed(calls) if ").expect" not in call.callee}
    nodes = [*links.values(), *(call.node for call in calls if call.callee.endswith(").expect"))]
    return [node for node in (*nodes, *tree.find(tree.grammar.asserts)) if side.is_test_at(node.start)]


def _is_assertion(callee: str) -> bool:
    names = re.findall(r"(?:^|\.)(\w++)", callee)
    has_asserting_name = any(name in _ASSERTION_NAMES or name.startswith(_ASSERTION_PREFIXES) for name in names)
    return has_asserting_name or callee.startswith(_ASSERTION_CALLEES)


def _skip_signals(edit: FileEdit, new_tests: set[Node]) -> Iterator[Signal]:
    """Report added skips, except on new tests, which never ran before."""
    skips = _changed_skips(edit.new)
    before = Counter(skip.is_focus for skip in (_changed_skips(edit.old) if skips else ()))
    for skip in skips:
        before[skip.is_focus] -= 1
        if before[skip.is_focus] >= 0:
            continue
        place = edit.new.place(skip.line, skip.line)
        if skip.is_focus:
            yield Signal("skipped-test", Level.MEDIUM, "Focuses on one test, so the others are skipped.", place)
        elif edit.old.lines and not (skip.test and skip.test.node in new_tests):
            text = f"Skips {title_of(skip.test)}." if skip.test and skip.test.name else "Skips tests that used to run."
            yield Signal("skipped-test", Level.MEDIUM, text, place)


def _changed_skips(side: EditSide) -> list[_Skip]:
    skips = []
    for number in side.changed:
        line = side.lines[number - 1].strip()
        test = side.definition_at(number) if line in ("return", "return;") else None
        if line in _SKIP_LINES or (test and _is_first_statement(number, test, side)):
            skips.append(_Skip(number, test))
    if side.mentions(*_SKIP_WORDS):
        for definition in side.definitions:
            skips += [_Skip(each.node.start, definition) for each in definition.decorators if _is_skip_decorator(each)]
        if side.role is Role.TEST:
            skips += _skips_in_expressions(side)
    return [skip for skip in skips if side.touches(skip.line, skip.line)]


def _is_first_statement(line: int, test: Definition, side: EditSide) -> bool:
    """Whether the line is the test's first or second statement (allowing for a docstring), and not its last."""
    body = test.node.field("body") if line - test.line <= _MAX_HEADER_LINES and _is_test(CodeUnit(side, test)) else None
    statements = (body.child("statement_list") or body).children if body else []
    return any(statement.start == line for statement in statements[:-1][:2])


def _is_skip_decorator(decorator: Decorator) -> bool:
    if decorator.name == "cfg_attr":
        return bool(re.search(r",\s*+ignore\b", decorator.node.text))
    return decorator.last_name.lower().startswith(_SKIP_DECORATORS)


def _skips_in_expressions(side: EditSide) -> Iterator[_Skip]:
    for call in side.calls:
        is_focus = bool(call.callee and re.fullmatch(call.node.language.focus_call_pattern, call.callee))
        if is_focus or re.fullmatch(_SKIP_CALL, call.callee):
            yield _Skip(call.node.start, side.definition_around((call.arguments or [call.node])[-1]), is_focus)
    for binding in side.bindings:
        line = binding.node.start
        if binding.name in ("pytestmark", "marks") and re.search(r"mark\.(?:skip|xfail)", binding.value.text):
            yield _Skip(line, side.definition_around(binding.node))
        elif binding.name in ("skip", "only") and binding.value.kind in ("true", "string"):
            test = side.definition_at(line)
            if test and test.passed_to and test.start == line:  # An option of `test(...)` itself.
                yield _Skip(line, test, is_focus=binding.name == "only")
