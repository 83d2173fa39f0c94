"""A route parses only the part of a Python file that a change touches."""

import ast
import random

from repos import PROJECT
from review_loop.core.languages.python import Python
from review_loop.core.languages.syntax.outline import definitions

AWKWARD = """
QUOTES = '\"\"\"'  # Or '''.
@decorated(
    1,
)
class A(
    B,
):
    '''
def quoted(): \\'''
    def indented():
# '''
# A comment at the margin.
    class Inner:
        def first(self): ...
        @property
        async def second(self):
            return \"\"\"
class Quoted:
\"\"\"
    def last(self,
a):
        pass
def after(): pass"""


def test_an_excerpt_holds_the_definitions_that_python_sees_around_a_line():
    chance = random.Random(1)
    files = chance.sample(sorted((PROJECT / "scripts" / "review_loop" / "router").rglob("*.py")), 15)
    for text in (AWKWARD, *(file.read_text(encoding="utf-8") for file in files)):
        kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
        known = [(node.name, node.lineno, node.end_lineno) for node in ast.walk(ast.parse(text)) if type(node) in kinds]
        lines = range(1, text.count("\n") + 2)
        for line in chance.sample(lines, min(len(lines), 30)):
            tree = Python().parse_around(text, [line])

            found = {(each.name, each.line) for each in definitions(tree)}
            assert {(name, start) for name, start, end in known if start <= line <= end} <= found
            assert found <= {(name, start) for name, start, _ in known}
            assert (tree.syntax_errors, tree.text.count("\n")) == ([], text.count("\n"))


def test_an_excerpt_leaves_out_the_rest():
    tree = Python().parse_around(AWKWARD.replace("\na):", " a):"), [17])

    assert [each.qualified for each in definitions(tree)] == ["A", "A.Inner", "A.Inner.second"]
