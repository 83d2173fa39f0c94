"""Tests that prove less than they did: deleted, skipped, or stripped of assertions."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from review_loop.levels import Level
from review_loop.routing.signals.edits import Edit, Version
from review_loop.routing.signals.model import Signal
from review_loop.routing.signals.pairing import Pair, Pairing, Site
from review_loop.routing.signals.phrases import code
from review_loop.routing.signals.roles import Role
from review_loop.syntax.languages import Language
from review_loop.syntax.outline import Definition
from review_loop.syntax.tree import Node
from review_loop.text import count

_BY_NAME = (Language.PYTHON, Language.GO, Language.JAVA)
_SCRIPT_TEST = r"[xf]?(?:it|test|specify)(?:\.|$)|Deno\.test$"
_SKIP_CALL = (
    r"x(?:it|test|describe)|(?:it|test|describe|suite|context)(?:\.\w+)?\.(?:skip|todo|skipIf|fixme|failing)"
    r"|(?:pytest|this)\.(?:skip|xfail)|self\.skipTest|\w+\.Skip(?:f|Now)?|pytest\.mark\.(?:skip|skipif|xfail)"
)
_FOCUS_CALL = r"fit|fdescribe|(?:it|test|describe|suite|context)\.only(?:\.\w+)?"
_SKIP_MARKS = frozenset({"skip", "skipif", "skipunless", "xfail", "expectedfailure", "disabled", "ignore"})
_ASSERTING = (
    r"(?i)(?:^|\.)(?:_?assert\w*+|expect|should|verify|raises|warns|eq_|ne_|is_\w{0,8}|expect_\w++|check\w*+)(?:[.(]|$)"
    r"|^require\.|^t\.(?:error|fatal|fail|is|equal|deepequal|true|false)"
)


def weakened_test_signals(edits: Sequence[Edit], pairing: Pairing) -> Iterator[Signal]:
    yield from _deleted(pairing)
    tested = [edit for edit in edits if edit.role is Role.TEST or edit.new.language is Language.RUST]
    pairs = defaultdict(list)
    for pair in pairing.edited:
        pairs[pair.old.version].append(pair)
    fresh = {site.definition.node for site in pairing.added if site.definition}
    for edit in tested:
        yield from _skipped(edit, fresh)
        if edit.old.lines and edit.new.lines:
            yield from _stripped(edit, pairs[edit.old])


def _is_test(site: Site) -> bool:
    definition = site.definition
    if not (definition and definition.is_function and site.version.is_test_at(definition.line)):
        return False
    if definition.given_to:
        return bool(re.match(_SCRIPT_TEST, definition.given_to)) or definition.given_to == "t.Run"
    marks = (mark.name.rpartition(".")[2].lower() for mark in definition.decorators)
    is_named = definition.name.startswith(("test", "Test")) and not (
        definition.parent and definition.parent.is_function
    )
    return any(mark.endswith("test") for mark in marks) or (is_named and site.version.language in _BY_NAME)


def title_of(test: Definition | None, width: int = 44) -> str:
    while test and not test.name:
        test = test.parent
    name = test.name.partition("('")[2].removesuffix("')") or test.name if test else ""
    return f"the test {code(name, width)}" if name else "a test"


def _deleted(pairing: Pairing) -> Iterator[Signal]:
    """A test that gives way to a new one in the same file was rewritten, and not deleted."""
    spare = Counter(site.version.file.path for site in pairing.added if _is_test(site) and _replaces(site))
    for site in filter(_is_test, pairing.gone):
        path = site.version.file.path
        if spare[path] and _replaces(site):
            spare[path] -= 1
        else:
            yield Signal("deleted-test", Level.MEDIUM, f"Deletes {title_of(site.definition)}.", site.place)


def _replaces(site: Site) -> bool:
    """Whether its first line is in a hunk that both removes and adds."""
    index = bisect_right(site.version.spans, site.line, key=lambda span: span.start) - 1
    return all(site.version.file.hunks[index])


def _skipped(edit: Edit, fresh: set[Node]) -> Iterator[Signal]:
    marks = [mark for mark in _marks(edit.new) if edit.new.touches(mark[1].start, mark[1].start)]
    if not marks:
        return
    before = Counter(kind for kind, node, _ in _marks(edit.old) if edit.old.touches(node.start, node.start))
    for kind, node, test in marks:
        before[kind] -= 1
        place = edit.new.place(node.start, node.start)
        if before[kind] >= 0:
            continue
        if kind == "only":
            yield Signal("skipped-test", Level.MEDIUM, "Focuses on one test, so the others are skipped.", place)
        elif edit.old.lines and not (test and test.node in fresh):
            text = f"Skips {title_of(test)}." if test and test.name else "Skips tests that used to run."
            yield Signal("skipped-test", Level.MEDIUM, text, place)


def _marks(version: Version) -> Iterator[tuple[str, Node, Definition | None]]:
    """Each skip or focus, with the test that it is on."""
    decorating = set()
    for definition in version.definitions:
        for mark in definition.decorators:
            decorating.add(mark.node.begin + 1)
            if mark.name.rpartition(".")[2].lower() in _SKIP_MARKS:
                yield "skip", mark.node, definition
    for call in version.calls if version.role is Role.TEST else ():
        kind = (
            "only"
            if re.fullmatch(_FOCUS_CALL, call.callee)
            else "skip"
            if re.fullmatch(_SKIP_CALL, call.callee)
            else ""
        )
        if kind and call.node.begin not in decorating and (kind == "skip" or version.language is not Language.PYTHON):
            arguments = call.arguments
            yield kind, call.node, version.around(arguments[-1] if arguments else call.node)


def assertions_in(version: Version) -> list[Node]:
    tree = version.tree
    if tree is None:
        return []
    # In a chain such as `expect(a).toBe(1)`, only the last link is kept.
    calls = [call for call in version.calls if re.search(_ASSERTING, call.callee)]
    links = {call.node.begin: call.node for call in reversed(calls) if call.name != "expect"}
    nodes = [*links.values(), *(call.node for call in calls if call.name == "expect" and "." in call.callee)]
    return [node for node in (*nodes, *tree.find(tree.grammar.asserts)) if version.is_test_at(node.start)]


def _stripped(edit: Edit, pairs: list[Pair]) -> Iterator[Signal]:
    tests = [pair for pair in pairs if _is_test(pair.old) and pair.new.version is edit.new and pair.old.is_edited]
    if not tests:
        return
    old, new = (
        sorted(node.start for node in assertions_in(version) if not _is_vacuous(node))
        for version in (edit.old, edit.new)
    )
    # Assertions that move to a helper or to another test leave the file with as many as before.
    if len(new) >= len(old):
        return
    for pair in tests:
        missing = _within(old, pair.old) - _within(new, pair.new)
        if missing > 0 and not _is_rewritten(pair.new, new):
            first = edit.old.changed[bisect_left(edit.old.changed, pair.old.span[0])]
            text = f"Removes {count(missing, 'assertion')} from {title_of(pair.new.definition)}."
            yield Signal("removed-assertion", Level.MEDIUM, text, edit.old.place(first, first))


def _is_rewritten(test: Site, assertions: list[int]) -> bool:
    """Whether the test gains assertions too, as when several are merged into one."""
    start, end = test.span
    own = assertions[bisect_left(assertions, start) : bisect_right(assertions, end)]
    return any(test.version.touches(line, line) for line in own)


def _is_vacuous(assertion: Node) -> bool:
    return bool(re.fullmatch(r"(?i)[\w.!]++[ (]true\)?(?:\.toBe\(true\))?;?", assertion.text))


def _within(lines: list[int], site: Site) -> int:
    start, end = site.span
    return bisect_right(lines, end) - bisect_left(lines, start)
