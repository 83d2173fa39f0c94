"""A language is one file and one line in the table."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from repos import PROJECT
from review_loop.core.languages.base import Language
from review_loop.core.languages.syntax.tree import Tree
from review_loop.core.languages.table import WITH_UNPARSED

PACKAGE = PROJECT / "scripts" / "review_loop"

SCALA_FILE = """
from review_loop.core.languages.base import Grammar, Language


class Scala(Language):
    name = "scala"
    suffixes = (".scala",)
    is_compiled = True
    grammar = Grammar(
        functions=("function_definition",),
        types=("class_definition", "object_definition"),
        calls=("call_expression",),
        strings=("string",),
        comments=("comment", "block_comment"),
        branches=("if_expression",),
        operations=("infix_expression",),
        returns=("return_expression",),
        raises=("throw_expression",),
    )
"""
BEFORE = """object Cart {
  def total(price: Int): Int = {
    if (price < 0) {
      throw new IllegalArgumentException("negative")
    }
    return price * 77
  }

  private def secret(): Int = 1
}
"""
AFTER = """object Cart {
  def total(price: Int, note: String = "zq", tax: Int): Int = {
    return price * 77
  }

  private def secret(): Int = 1
}
"""
READ_CART = """
import json
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.languages.syntax.outline import definitions
from review_loop.core.languages.syntax.stubs import stub_lines
from review_loop.core.languages.syntax.tree import Tree
from review_loop.core.languages.table import language_of
from review_loop.spec.mutants.operators.find import find_mutations

text, language = open("Cart.scala").read(), language_of("Cart.scala")
found = {"tokens": repr(SourceFile("Cart.scala", text.encode()).tokens_around(1, 7))}
if language:
    tree = Tree(text, language)
    found["names"] = [each.qualified for each in definitions(tree)]
    found["stub"] = stub_lines(tree)
    found["mutants"] = [[text[each.begin : each.stop], each.text] for each in find_mutations(tree, [3])]
print(json.dumps(found))
"""


def run_python(scripts, folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(scripts)}
    done = subprocess.run([sys.executable, "-P", *arguments], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_one_file_and_one_line_add_a_language(repo, tmp_path_factory):
    scripts = tmp_path_factory.mktemp("with-scala") / "scripts"
    languages = shutil.copytree(PACKAGE, scripts / "review_loop") / "core" / "languages"
    (languages / "scala.py").write_text(SCALA_FILE)
    table = (languages / "table.py").read_text()
    table = table.replace("    sql.Sql(),\n", "    sql.Sql(),\n    scala.Scala(),\n")
    (languages / "table.py").write_text(table.replace(" sql, ", " scala, sql, ", 1))
    repo.commit({"Cart.scala": BEFORE, "Shop.scala": "object Shop {\n  def pay(): Int = Cart.total(1)\n}\n"})
    repo.write({"Cart.scala": AFTER})

    route = run_python(scripts, repo.path, "-m", "review_loop", "route", "--format", "json")
    found = run_python(scripts, repo.path, "-c", READ_CART)

    assert {reason["rule"]: reason["text"] for reason in route["reasons"] if reason["source"] == "signal"} == {
        "removed-guard": "Removes a check in `Cart.total` on `price < 0`. (Cart.scala:2)",
        "changed-signature": "The signature of `Cart.total` gains `tax`; 1 other file uses it. (Cart.scala:2)",
    }
    assert found.pop("names") == ["Cart", "Cart.total", "Cart.secret"]
    assert found.pop("stub") == ["object Cart", "    def total(price: Int, note: String = ..., tax: Int): Int = ..."]
    assert found.pop("mutants") == [["*", "/"], ["77", "78"]]
    assert found == run_python(PACKAGE.parent, repo.path, "-c", READ_CART)  # Fingerprints are made of the same tokens.


@pytest.mark.parametrize("language", WITH_UNPARSED, ids=lambda language: type(language).__name__)
def test_a_language_sets_only_what_the_base_class_has(language):
    assert {name for name in vars(type(language)) if not name.startswith("_")} <= set(dir(Language))
    assert not language.is_parsed or Tree("", language).syntax_errors == []  # The parser refuses an unknown kind.


def test_importing_the_table_compiles_no_pattern_and_loads_no_parser(tmp_path):
    script = """
import json, re, sys
compile, callers = re._compile, []
re._compile = lambda *given: (callers.append(sys._getframe(2).f_globals["__name__"]), compile(*given))[1]
import review_loop.core.languages.table
re.compile("the hook works")
print(json.dumps([[name for name in callers if name.startswith(("review_loop", "__main__"))], list(sys.modules)]))
"""
    compilers, modules = run_python(PACKAGE.parent, tmp_path, "-c", script)

    assert compilers == ["__main__"]
    assert "ast_grep_py" not in modules
