"""Code asks a language for a fact, and never tests which language it is. Or a new language would need edits there."""

import ast

from repos import PROJECT
from review_loop.core.languages.table import LANGUAGES

PACKAGE = PROJECT / "scripts" / "review_loop"
LANGUAGE_FOLDERS = ("core/languages/", "spec/runners/")
EXCEPTIONS = {
    "install/": {"python"},  # The interpreter that runs review-loop.
    "spec/sandbox/": {"python"},  # The same.
    "scorecard/trials/": {"python"},  # A command that the agent in a trial may run.
    "spec/mutants/forking_tester": {"review_loop.core.languages.python"},  # It serves only pytest.
    "spec/review/check_paths": {".js"},  # The suffix to suggest when no changed file has one.
    "panel/inputs/omissions": {".js", ".mjs", ".cjs"},  # What web bundlers write.
    "router/signals/irreversible": {"sql"},  # A word in the names of calls and commands.
}


def languages_named_in(source):
    """Names and suffixes of languages, and imports of their files."""
    words = {word for language in LANGUAGES for word in (language.name, *language.suffixes)}
    modules = {type(language).__module__ for language in LANGUAGES}
    named = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant):
            named |= words & {node.value}
        elif isinstance(node, ast.ImportFrom):
            named |= modules & {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return named


def test_a_name_a_suffix_and_an_import_are_all_noticed():
    source = "from review_loop.core.languages import go\npath.endswith('.rs') or language.name == 'java'"

    assert languages_named_in(source) == {"review_loop.core.languages.go", ".rs", "java"}


def test_only_languages_and_their_test_runners_name_a_language():
    files = {file.relative_to(PACKAGE).as_posix(): file for file in PACKAGE.rglob("*.py")}
    found = [
        (path, name)
        for path, file in files.items()
        if not path.startswith(LANGUAGE_FOLDERS)
        for name in languages_named_in(file.read_text(encoding="utf-8"))
        if not any(path.startswith(start) and name in allowed for start, allowed in EXCEPTIONS.items())
    ]

    assert "cli.py" in files
    assert found == []
