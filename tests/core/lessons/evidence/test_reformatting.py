"""What is layout and what is not, language by language."""

import random

import pytest

from lesson_files import STATEMENT
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons.evidence.fingerprint import Excerpt
from review_loop.core.lessons.evidence.follow import follow_excerpt

LAYOUT = [
    ("py", "x = f(a, b)", "x = f(\n    a,\n    b,\n)"),
    ("py", "x = a + \\\n  b", "x = (\n    a\n    + b\n)"),
    ("py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
    ("py", "from a import b", "from a import (\n    b,\n)"),
    ("py", "if a and b: c(); d()", "if (\n    a\n    and b\n):\n    c()\n    d()"),
    ("py", "assert a, 'it\\'s'", 'assert (\n    a\n), "it\'s"'),
    ("py", "for (a, b) in c: pass", "for a, b in c:\n  pass"),
    ("py", "class A():\n  '''Doc.\n  more  \n  '''", 'class A:\n    """Doc.\n    more"""'),
    ("py", "x = 0XAB #note", "x = 0xAB  # note"),
    ("js", "var a = {'b': 'c'}\n  , d = x => new Foo", 'var a = { b: "c" },\n  d = (x) => new Foo();'),
    ("js", "return a && b || c * d / e", "return (\n  (a && b) ||\n  (c * d) / e\n);"),
    ("js", "s.replace(/['\"]/, 'x')", 's.replace(\n  /[\'"]/,\n  "x",\n);'),
    ("ts", "/* one two\n * three */ f()", "/*\n * one\n * two three\n */\nf();"),
    ("go", "if (a>b) { c(); d() }", "if a > b {\n\tc()\n\td()\n}"),
    ("rs", "fn f<'a>(x: &'a str) { g('\"', x) }", "fn f<'a>(\n    x: &'a str,\n) {\n    g('\"', x)\n}"),
    ("java", "int[] a={1,2};", "int[] a = {\n  1,\n  2,\n};"),
    ("sql", "select a,b from t", "select\n  a,\n  b\nfrom t"),
    ("yml", "a:\n    b: [ 'c' ]", 'a:\n  b: ["c"]'),
    ("md", "one two\nthree", "one\ntwo three"),
]
MEANING = [
    ("py", "x = (a + b) * c", "x = a + b * c"),
    ("py", "x = a - (b - c)", "x = a - b - c"),
    ("py", "x = -(a % b)", "x = -a % b"),
    ("py", "x = not (a or b)", "x = not a or b"),
    ("py", "x = (a,)", "x = (a)"),
    ("py", "x = a[b,]", "x = a[b]"),
    ("py", "f((a, b))", "f(a, b)"),
    ("py", "assert (a, b)", "assert a, b"),
    ("py", "x = [(a for a in b)]", "x = [a for a in b]"),
    ("py", "x = ['a', 'b']", "x = ['a' 'b']"),
    ("py", "x = f(a)", "x = f(*a)"),
    ("py", "x = a / b", "x = a // b"),
    ("py", "x = a", "x = 'a'"),
    ("py", "x = r'\\''", 'x = r"\'"'),
    ("py", "x = '''a\n  b'''", "x = '''a\n    b'''"),
    ("py", "if a:\n  b\n  c", "if a:\n  b\nc"),
    ("py", "class A:\n  x = 1\n  def f(): pass", "class A:\n  x = 1\ndef f(): pass"),
    ("js", "return a", "return\na"),
    ("js", "f = () => ({a})", "f = () => {a}"),
    ("js", "x = `a b`", "x = `a  b`"),
    ("js", "x = / a/.test(b) || /a b/", "x = / a/.test(b) || /a  b/"),
    ("js", "// a\nb()", "// a b()"),
    ("go", "x := (a + b) << c", "x := a + b << c"),
    ("go", "x := 'a'", 'x := "a"'),
    ("rs", "fn f() { a }", "fn f() { a; }"),
    ("yml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
    ("sh", "a=b", "a = b"),
]


def survives(suffix, old, new):
    then = SourceFile(f"a.{suffix}", old.encode())
    return follow_excerpt(Excerpt(then, 1, len(then.lines)), SourceFile(f"a.{suffix}", new.encode())) is not None


@pytest.mark.parametrize(("suffix", "first", "second"), LAYOUT)
def test_a_change_of_layout_keeps_the_lines(suffix, first, second):
    assert survives(suffix, first, second)
    assert survives(suffix, second, first)


@pytest.mark.parametrize(("suffix", "first", "second"), MEANING)
def test_a_change_of_meaning_loses_the_lines(suffix, first, second):
    assert not survives(suffix, first, second)
    assert not survives(suffix, second, first)


def test_part_of_a_statement_survives_its_lines_being_joined_but_not_a_new_argument():
    pinned = Excerpt(SourceFile("a.py", b"x = compute(\n    first,\n    second,\n)\ny = 2\n"), 3, 3)
    assert follow_excerpt(pinned, SourceFile("a.py", b"x = compute(first, second)\ny = 2\n")) == (1, 1, False)
    assert follow_excerpt(pinned, SourceFile("a.py", b"x = compute(first, second, third)\ny = 2\n")) is None


def test_edits_elsewhere_never_lose_the_lines_and_an_edit_within_always_does():
    chance, lines = random.Random(7), STATEMENT.splitlines()
    code = [number for number, line in enumerate(lines) if line]
    for _ in range(300):
        first, last = sorted(chance.choices(code, k=2))
        pinned = Excerpt(SourceFile("a.py", STATEMENT.encode()), first + 1, last + 1)
        new = list(lines)
        for number in chance.sample(
            [number for number in range(len(lines)) if not first <= number <= last] * 3 + [99] * 3, 3
        ):
            new[number : number + 1] = [chance.choice(["", "extra = 1", "# a note"])]
        assert follow_excerpt(pinned, SourceFile("a.py", "\n".join(["import os", *new]).encode())) == (
            first + 2,
            last + 2,
            True,
        )
        target = chance.choice([number for number in code if first <= number <= last])
        at = chance.randrange(len(new[target]) + 1)
        new[target] = new[target][:at] + chance.choice("x1_.+") + new[target][at:]
        assert follow_excerpt(pinned, SourceFile("a.py", "\n".join(new).encode())) is None


@pytest.mark.parametrize("suffix", ["py", "js", "go", "rs", "java", "sql", "yml", "md", "sh"])
def test_tokens_cover_the_skeleton_of_any_text(suffix):
    chance = random.Random(8)
    pieces = [*"()[]{},;:#/*\\'\"`\n\n \té", "'''", '"""', "/*", "*/", "--", "def a", "\nclass B", "if ", "r", "x"]
    for _ in range(300):
        source = SourceFile(f"a.{suffix}", ("x" + "".join(chance.choices(pieces, k=30))).encode())
        tokens = source.tokens_around(1, len(source.lines))
        assert sum(token.width for token in tokens) == len(source.skeleton)
        assert all(source.line_at(token.offset) == token.line for token in tokens if token.width)
