"""Tests that are still there, and no longer run."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from review_loop.levels import Level
from review_loop.routing.signals.edits import Edit, Version
from review_loop.routing.signals.model import Signal
from review_loop.routing.signals.roles import Role
from review_loop.routing.signals.testing import is_test, title_of
from review_loop.syntax.languages import Language
from review_loop.syntax.outline import Decorator, Definition
from review_loop.syntax.tree import Node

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


def skip_signals(edit: Edit, fresh: set[Node]) -> Iterator[Signal]:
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


def _changed_marks(version: Version) -> list[_Mark]:
    marks = list(_in_lines(version))
    if version.mentions(*_HINTS):
        marks += [*_in_decorators(version), *(_in_expressions(version) if version.role is Role.TEST else ())]
    return [mark for mark in marks if version.touches(mark.line, mark.line)]


def _in_lines(version: Version) -> Iterator[_Mark]:
    for number in version.changed:
        line = version.lines[number - 1].strip()
        if line in ("//go:build ignore", "// +build ignore", "__test__ = False"):
            yield _Mark(False, number, None)
        elif (
            line in ("return", "return;") and (test := version.definition_at(number)) and _opens(number, test, version)
        ):
            yield _Mark(False, number, test)


def _opens(line: int, test: Definition, version: Version) -> bool:
    """Whether the line is the test's first statement, or follows its docstring, and has others after it."""
    body = test.node.field("body") if line - test.line <= _LONGEST_HEADER and is_test(test, version) else None
    statements = (body.child("statement_list") or body).children if body else []
    return any(statement.start == line for statement in statements[:-1][:2])


def _in_decorators(version: Version) -> Iterator[_Mark]:
    for definition in version.definitions:
        yield from (_Mark(False, mark.node.start, definition) for mark in definition.decorators if _skips(mark))


def _skips(mark: Decorator) -> bool:
    if mark.name == "cfg_attr":
        return bool(re.search(r",\s*+ignore\b", mark.node.text))
    return mark.name.rpartition(".")[2].lower().startswith(_SKIP_MARKS)


def _in_expressions(version: Version) -> Iterator[_Mark]:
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
