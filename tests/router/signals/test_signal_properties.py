"""Seeded properties of our own readers, on this project's source and on damaged copies of the cases."""

import ast
import random

from signal_cases import read_cases, route_edit

from repos import PROJECT
from review_loop.core.languages.sql import STRING, read_sql
from review_loop.core.languages.syntax.excerpt import parse_around
from review_loop.core.languages.syntax.outline import definitions
from review_loop.core.languages.table import Language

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
    files = chance.sample(sorted((PROJECT / "scripts" / "review_loop" / "routing").rglob("*.py")), 15)
    for text in (AWKWARD, *(file.read_text(encoding="utf-8") for file in files)):
        kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
        known = [(node.name, node.lineno, node.end_lineno) for node in ast.walk(ast.parse(text)) if type(node) in kinds]
        lines = range(1, text.count("\n") + 2)
        for line in chance.sample(lines, min(len(lines), 30)):
            tree = parse_around(text, Language.PYTHON, [line])

            found = {(each.name, each.line) for each in definitions(tree)}
            assert {(name, start) for name, start, end in known if start <= line <= end} <= found
            assert found <= {(name, start) for name, start, _ in known}
            assert (tree.faults, tree.text.count("\n")) == ([], text.count("\n"))


def test_an_excerpt_leaves_out_the_rest():
    tree = parse_around(AWKWARD.replace("\na):", " a):"), Language.PYTHON, [17])

    assert [each.qualified for each in definitions(tree)] == ["A", "A.Inner", "A.Inner.second"]


def test_nothing_quoted_in_sql_is_read_as_a_word():
    chance = random.Random(2)
    for _ in range(300):
        inside = "".join(chance.choices(["DROP ", ";", "--", "/* ", "''", '"', "$$", "\n"], k=8))
        quoted = chance.choice([f"'{inside}'", f"$tag${inside}$tag$"])

        script = read_sql(f"SELECT {quoted}; /* {inside} */ END")

        assert [[token.word for token in statement] for statement in script.statements] == [["SELECT", STRING], ["END"]]


def test_damaged_source_is_routed_and_every_place_exists(repo):
    chance = random.Random(3)

    def damaged(text):
        at = chance.randrange(len(text))
        return text[:at] + chance.choice(["", "(", "}", '"', "\n", "\xe9"]) + text[at + chance.randrange(12) :]

    before, after = {}, {}
    for number, case in enumerate(read_cases()):
        before |= {f"{number}/{path}": chance.choice([text, damaged(text)]) for path, text in case.before.items()}
        after |= {f"{number}/{path}": damaged(text) for path, text in case.after.items()}

    route = route_edit(repo, before, after)

    assert len(route["read_first"]) == 3
    for place in route["read_first"]:
        assert 1 <= place["start"] <= place["end"] <= (before | after)[place["path"]].count("\n") + 1
