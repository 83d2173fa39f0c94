"""Functions found by indentation."""

import ast
import random

import pytest

from repos import PROJECT
from review_loop.core.languages.functions import FunctionIndex


def index_of(path, text):
    return FunctionIndex.of(path, text.split("\n"))


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("a.py", "class Cart:\n  def total(\n    self,\n  ):\n    if a:\n      HERE\n  b = 1", "Cart.total"),
        ("a.py", "class Cart:\n  def total(self):\n    def inner():\n      HERE", "Cart.total"),
        ("a.py", "class Cart:\n  def total(self):\n    pass\n  HERE = 1", None),
        ("a.py", "def total():\n  a = 1\n# b = 2\n  HERE", "total"),
        ("a.py", "def total():\n  pass\n\n# HERE\ndef other():\n  pass", None),
        ("a.js", "cart.total = function total(a) {\n  each(function () {\n    HERE\n  })\n}", "cart.total"),
        ("a.js", "Cart.prototype.total = function total(a) {\n  if (a) {\n    HERE", "Cart.total"),
        ("a.ts", "export const total = async (a) => {\n  HERE", "total"),
        ("a.go", "func (c *Cart) Total(a int) int {\nretry:\n\tHERE\n}\nfunc Other() {\n}", "Cart.Total"),
        ("a.go", "import (\n\tHERE\n)", None),
        ("a.java", "class Cart {\n  class In {}\n  List<X> total(int a) throws E\n  {\n    HERE;\n  }", "Cart.total"),
        ("a.rs", "impl Cart {\n    pub fn total(&self) -> u32 {\n        HERE", "Cart.total"),
        ("a.ex", "defmodule Cart do\n  defp total(a) do\n    HERE\n  end\nend", "total"),
    ],
)
def test_a_line_is_in_its_outermost_function(path, text, name):
    found = index_of(path, text).at(text.partition("HERE")[0].count("\n") + 1)

    assert (found and found.name) == name


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'def total():\n    sql = """\nSELECT 1\nclass Not:\n"""\n    return sql\ndef other():\n    pass'),
        ("a.go", "func total() {\n\tsql := `\nSELECT 1\nfunc not() {\n`\n}\nfunc other() {\n}"),
        ("a.js", "function total() {\n  /*\nSELECT 1\nfunction not() {\n*/\n}\nfunction other() {\n}"),
    ],
)
def test_a_function_goes_on_after_a_string_or_comment_with_text_in_column_0(path, text):
    assert index_of(path, text).spans == [("total", range(1, 7)), ("other", range(7, 9))]


def test_the_bounds_are_those_that_python_sees():
    files = sorted((PROJECT / "tests").rglob("test_*.py"))  # They are full of code in strings.
    for file in random.Random(1).sample(files, 40):
        text = file.read_text(encoding="utf-8")
        lines = text.split("\n")
        index = FunctionIndex.of(file.name, lines)
        for node in ast.parse(text).body:
            found = index.at(node.lineno)
            if isinstance(node, ast.FunctionDef):
                last = max(number for number in found.lines if lines[number - 1].strip())
                assert (found.name, found.lines.start, last) == (node.name, node.lineno, node.end_lineno), file
            else:
                assert found is None, (file, node.lineno)
