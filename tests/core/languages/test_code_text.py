"""Telling an edit of logic from one of comments and layout, and reading any text without failing."""

import random

import pytest

from review_loop.core.change.change import FileChange, FileForm, FileStatus
from review_loop.core.change.diff import find_hunks
from review_loop.core.languages.code_text import CodeText, edits_logic
from review_loop.core.languages.structure.structure import Structure
from review_loop.core.lessons.evidence.homes import may_move


@pytest.mark.parametrize(
    ("path", "old", "new", "is_logic"),
    [
        ("a.py", "x = f(1, 'a')", 'x = f(\n    1,\n    "a",\n)  # Why.', False),
        ("a.py", 'def f():\n    """Old."""\n    g()', 'def f():\n    r"""New.\n    """\n    g()', False),
        ("a.py", 'run(\n    """select 1"""\n)', 'run(\n    """select 2"""\n)', True),
        ("a.py", "if a:\n    f()\n    g()", "if a:\n    f()\ng()", True),
        ("a.py", 'x = "a b"', 'x = "a  b"', True),
        ("a.py", 'x = "# a"', 'x = "# b"', True),
        ("a.py", "x = a * b", "x = a / b", True),
        ("a.ts", "f();\ng();", "/*\nf();\n*/\ng();", True),
        ("a.ts", "f(a); // One.", "/** Two. */\nf(a)", False),
        ("a.ts", "f(a);", "// @ts-ignore\nf(a);", True),
        ("a.tsx", "<a>http://a.example</a>", "<a>http://b.example</a>", True),
        ("a.go", "package a", "//go:build linux\npackage a", True),
        ("a.rb", "def f\n  g\nend", "def f\n    g # Why.\nend", False),
        ("a.rb", "x = <<~A\n  #{a}\nA", "x = <<~A\n  #{b}\nA", True),
        ("a.yml", "a: 1", "a: 1  # Why.", False),
        ("a.md", "# One", "# Two", True),
    ],
)
def test_edits_logic(path, old, new, is_logic):
    sides = tuple(old.split("\n")), tuple(new.split("\n"))
    file = FileChange(path, None, FileStatus.MODIFIED, FileForm.TEXT, "100644", "100644", *sides, find_hunks(*sides))
    assert edits_logic(file) is is_logic


@pytest.mark.parametrize("suffix", ["py", "tsx", "go", "java", "rs", "rb", "cs", "php", "sh"])
def test_any_text_has_a_structure_with_its_own_offsets(suffix):
    listed = (
        "def |fn |function |class |if |else |return |import |use |from |a|é|self.|@|$|x = |(|)|{|}|[|]|:|,|;|.|::|*|"
        '"|\'|"""|`|${|#|//|/*|*/|\n|\n  |\n    |=>| as |1'
    )
    pieces, chance = listed.split("|"), random.Random(suffix)
    for _ in range(60):
        text = "".join(chance.choices(pieces, k=40))
        source, file = CodeText(f"a.{suffix}", text), Structure(f"a.{suffix}", text)
        assert [len(line) for line in source.bare_lines] == [len(line) for line in text.split("\n")]
        assert all(0 <= each.binding.begin <= each.binding.stop <= len(text) for each in file.declared)
        for name, at in file.reads(range(len(text))):
            assert all(each.name[0] == name[0] for each in file.locals_reaching(name, at))


@pytest.mark.parametrize(
    ("old", "new", "may"),
    [
        ("shop/fees.py", "billing/archive/fees.py", True),
        ("shop/fees.py", "legacy/fees.py", True),
        ("src/Fees.java", "src/main/java/com/example/Fees.java", True),
        ("deploy.sh", "bin/deploy", True),
        ("tests/fees.py", "shop/fees.py", True),
        ("docs/a.md", "docs/guides/a.md", True),
        ("shop/fees.py", "archive/fees.py", False),
        ("shop/fees.py", "shop/_old/fees.py", False),
        ("shop/fees.py", "shop/fees.txt", False),
        ("shop/fees.py", "shop/fees.old.py", False),
        ("shop/fees.py", "shop/fees.py~", False),
        ("shop/fees.py", "packages/shop/examples/fees.py", False),
        ("src/Fees.cs", "Shop.Tests/Fees.cs", False),
        ("config.yml", "config.yml.orig", False),
    ],
)
def test_where_evidence_may_move(old, new, may):
    assert may_move(old, new) is may


def test_a_long_line_of_unclosed_strings_is_taken_for_code():
    text = '"\\' * 200_000 + "\nx = 1  # A comment.\n"
    assert CodeText("a.py", text).code == text.replace("# A comment.", " " * 12)
