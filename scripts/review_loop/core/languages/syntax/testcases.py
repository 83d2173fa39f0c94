"""Find the tests in a test file, disable one, or remove the code that needs missing names."""

import re
from collections.abc import Collection
from typing import NamedTuple

from review_loop.core.languages.base import Language
from review_loop.core.languages.syntax.expressions import call_of, string_value
from review_loop.core.languages.syntax.outline import Definition, definitions
from review_loop.core.languages.syntax.tree import Node, Tree

_ASSERTION = (
    r"\b(?:assert|raise|throw)\b|(?i:\b(?:assert\w*|raises|warns|should\w*|verify\w*|fail\w*|throws|panic)!?\()"
    r"|\.should\b|\b(?:require|expect)\.\w+\(|\.expect\w*\(|\.(?:Error|Fatal)f?\(|\(t[,)]|\bshould_panic\b"
)
_TEST_CALL = r"(it|test|describe|suite)(?:\.(?:each|for|only|skip\w*|runIf|concurrent|fails))*[(`<]"


class DeclaredTest(NamedTuple):
    name: str
    groups: tuple[str, ...]  # The classes or `describe` blocks that it is in, outermost first.
    begin: int  # Offsets in characters, decorators included.
    stop: int
    line: int
    asserts: bool


def find_tests(tree: Tree) -> list[DeclaredTest]:
    defined = definitions(tree)
    helpers = {each.name for each in defined if each.is_function and _asserts(_code_without_prose(each.node, tree))}

    def declared(node: Node, name: str, groups: tuple[str, ...], begin: int) -> DeclaredTest:
        code = _code_without_prose(node, tree)
        asserts = _asserts(code) or not (helpers - {name}).isdisjoint(re.findall(r"(\w+)\(", code))
        return DeclaredTest(name=name, groups=groups, begin=begin, stop=node.stop, line=node.start, asserts=asserts)

    tests = []
    if tree.language.test_style == "called":
        blocks: list[tuple[Node, str]] = []
        for call in map(call_of, tree.find(tree.grammar.calls)):
            # The callee of `it.each([...])("title", ...)` may be too long to be kept whole, so match the node's text.
            node, arguments = call.node, call.arguments
            title = string_value(arguments[0]) if re.match(_TEST_CALL, node.text) and len(arguments) > 1 else None
            if title is None:
                continue
            if node.text.startswith(("describe", "suite")):
                blocks.append((node, title))
            else:
                groups = tuple(name for block, name in blocks if block.contains(node))
                tests.append(declared(node, title, groups, node.begin))
    else:
        for each in filter(_is_test_function, defined):
            begin = min([each.node.begin, *(decorator.node.begin for decorator in each.decorators)])
            tests.append(declared(each.node, each.name, tuple(each.qualified.split(".")[:-1]), begin))
    return tests


def disable_test(text: str, test: DeclaredTest, language: Language) -> str:
    if language.test_style == "named":
        return re.sub(rf"\b((?:def|fn|fun|func|function)\s+)(?={re.escape(test.name)}\b)", r"\1off_", text, count=1)
    if language.test_style == "annotated":
        return re.sub(r"@\w*Test\b|#\[[\w:]*test\]", "", text, count=1)
    return ("it" if text.startswith("it") else "test") + '.skip("off", () => {})'


def without_missing_names(tree: Tree, missing: Collection[str]) -> tuple[str, dict[str, str]]:
    """Take out of a test file whatever needs names that do not exist, so that the rest of it can load.

    Return the new text, and a map from each name that is now undefined to the missing name that caused it.
    """
    text, lost_imports = tree.language.without_missing(tree, missing)
    return text, {name: name for name in missing} | lost_imports


def _is_test_function(definition: Definition) -> bool:
    if not definition.is_function or definition.is_local:
        return False
    if definition.node.language.test_style == "annotated":
        return definition.has_test_decorator
    is_fixture = any("fixture" in decorator.name for decorator in definition.decorators)
    return bool(re.match("test|Test(?!Main$)", definition.name)) and not is_fixture


def _asserts(code: str) -> bool:
    expects = re.finditer(r"\b[Ee]xpect\w*\(", code)
    return bool(re.search(_ASSERTION, code)) or any(_has_matcher(code, found.end()) for found in expects)


def _has_matcher(code: str, start: int) -> bool:
    """Whether a matcher follows `expect(...)`. Without one, `expect(total === 5)` cannot fail."""
    depth = 1
    for bracket in re.finditer(r"[()]", code[start:]):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return code[start + bracket.end() :].lstrip().startswith(".")
    return False


def _code_without_prose(node: Node, tree: Tree) -> str:
    prose = filter(node.contains, tree.find([*tree.grammar.strings, *tree.grammar.comments]))
    return tree.edited(((each, " ") for each in prose), node.begin, node.stop)
