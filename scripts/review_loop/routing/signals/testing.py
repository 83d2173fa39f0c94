"""Which definitions are tests, what they are called, and what they assert."""

import re

from review_loop.routing.signals.edits import Version
from review_loop.routing.signals.phrases import code
from review_loop.syntax.expressions import UNKNOWN
from review_loop.syntax.languages import Language
from review_loop.syntax.outline import Definition
from review_loop.syntax.tree import Node

_BY_NAME = (Language.PYTHON, Language.GO, Language.JAVA)
_GIVEN_TESTS = frozenset({"it", "xit", "fit", "test", "xtest", "specify"})
_ASSERTING = frozenset({"expect", "should", "verify", "raises", "warns", "eq_", "ne_"})
_ASSERTING_STARTS = ("assert", "_assert", "is_", "expect_", "check")
_ASSERTING_CALLEES = ("require.", "t.error", "t.fatal", "t.fail", "t.is", "t.equal", "t.deepequal", "t.true", "t.false")


def is_test(definition: Definition | None, version: Version) -> bool:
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
    return f"the {'tests in' if is_group else 'test'} {code(name.replace(UNKNOWN, '...'), width)}" if name else "a test"


def assertions_in(version: Version) -> list[Node]:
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
