"""The tests that a test file defines.

Taking out of a test file whatever needs names that do not exist, so that the rest of it can load.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from review_loop.core.languages.syntax.expressions import call_of, string_value
from review_loop.core.languages.syntax.outline import Definition, definitions
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import Language

_ASSERTS = re.compile(
    r"\b(?:assert|raise|throw)\b|(?i:\b(?:assert\w*|raises|warns|should\w*|verify\w*|fail\w*|throws|panic)!?\()"
    r"|\.should\b|\b(?:require|expect)\.\w+\(|\.expect\w*\(|\.(?:Error|Fatal)f?\(|\(t[,)]|\bshould_panic\b"
)
_EXPECT = re.compile(r"\b[Ee]xpect\w*\(")


class DeclaredTest(NamedTuple):
    name: str
    groups: tuple[str, ...]  # The classes or `describe` blocks that it is in, outermost first.
    begin: int  # Offsets in characters, with its decorators.
    stop: int
    line: int
    asserts: bool


def find_tests(tree: Tree) -> list[DeclaredTest]:
    defined = definitions(tree)
    helpers = {each.name for each in defined if each.is_function and _asserts(_code(each.node, tree))}
    is_script = tree.language in (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)
    found = []
    for name, groups, node, begin in _called(tree) if is_script else _declared(defined, tree):
        code = _code(node, tree)
        asserts = bool(_asserts(code) or (helpers - {name}) & set(re.findall(r"(\w+)\(", code)))
        found.append(DeclaredTest(name, groups, begin, node.stop, node.start, asserts))
    return found


def _asserts(code: str) -> bool:
    return bool(_ASSERTS.search(code)) or any(_has_matcher(code, found.end()) for found in _EXPECT.finditer(code))


def _has_matcher(code: str, start: int) -> bool:
    """`expect(total === 5)` with nothing after it cannot fail."""
    depth = 1
    for bracket in re.finditer(r"[()]", code[start:]):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return code[start + bracket.end() :].lstrip().startswith(".")
    return False


def reachable_names(words: set[str], defined: Sequence[Definition]) -> set[str]:
    """These names, and every name in the definitions that they lead to."""
    waiting = list(defined)
    while named := [each for each in waiting if each.name in words]:
        waiting = [each for each in waiting if each.name not in words]
        words = words.union(*(re.findall(r"\w+", each.node.text) for each in named))
    return words


def disable_test(text: str, case: DeclaredTest, language: Language) -> str:
    """The text of a test, changed so that its runner passes it over."""
    if language in (Language.PYTHON, Language.GO):
        return re.sub(rf"\b(def|func)(\s+){re.escape(case.name)}\b", rf"\1\2off_{case.name}", text, count=1)
    if language in (Language.JAVA, Language.RUST):
        return re.sub(r"@\w*Test\b|#\[[\w:]*test\]", "", text, count=1)
    return ("it" if text.startswith("it") else "test") + '.skip("off", () => {})'


_Found = list[tuple[str, tuple[str, ...], Node, int]]


def _declared(defined: list[Definition], tree: Tree) -> _Found:
    found = []
    for each in defined:
        if tree.language in (Language.PYTHON, Language.GO):
            is_fixture = any("fixture" in mark.name for mark in each.decorators)
            is_test = re.match("test|Test(?!Main$)", each.name) and not is_fixture
        else:
            is_test = any(mark.name.lower().endswith("test") for mark in each.decorators)
        if is_test and each.is_function and not (each.parent and each.parent.is_function):
            begin = min([each.node.begin, *(mark.node.begin for mark in each.decorators)])
            found.append((each.name, tuple(each.qualified.split(".")[:-1]), each.node, begin))
    return found


def _called(tree: Tree) -> _Found:
    found: _Found = []
    blocks: list[tuple[Node, str]] = []
    for call in map(call_of, tree.find(["call_expression"])):
        # The node's own text, since the callee of `it.each([...])("title", ...)` may be too long to be kept whole.
        word = re.match(
            r"(it|test|describe|suite)(?:\.(?:each|for|only|skip\w*|runIf|concurrent|fails))*[(`<]", call.node.text
        )
        title = string_value(call.arguments[0], tree) if word and len(call.arguments) > 1 else None
        if word is None or title is None:
            continue
        if word[1] in ("describe", "suite"):
            blocks.append((call.node, title))
        else:
            groups = tuple(name for node, name in blocks if node.holds(call.node))
            found.append((title, groups, call.node, call.node.begin))
    return found


def _code(node: Node, tree: Tree) -> str:
    """Without strings and comments, where a word such as "should" is only prose."""
    pieces, position = [], node.begin
    for each in tree.find([*tree.grammar.strings, *tree.grammar.comments]):
        if node.holds(each) and each.begin >= position:
            pieces.append(tree.text[position : each.begin])
            position = each.stop
    return " ".join([*pieces, tree.text[position : node.stop]])


def without_missing_names(tree: Tree, missing: Collection[str]) -> tuple[str, dict[str, str]]:
    """The new text, and each name that it no longer has, with the missing one that is to blame."""
    lost = {name: name for name in missing}
    edits = []
    for node in tree.find(tree.grammar.imports) if tree.language is not Language.GO else ():
        bound = list(_bound(node))
        gone = {local: name for _, local, needs in bound for name in missing if name in needs}
        kept = ", ".join(text for text, local, _ in bound if local not in gone)
        start = f"from {node.text_of('module_name')} import" if node.field("module_name") else "import"
        nothing = "pass" if tree.language is Language.PYTHON else ""
        edits += [(node, f"{start} {kept}" if kept and nothing else nothing)] * bool(gone)
        lost |= gone
    if tree.language is Language.GO:
        defined = [each for each in definitions(tree) if each.is_function and each.name and not each.parent]
        for each in defined:
            if lost.keys() & reachable_names({each.name}, defined):
                edits.append((each.node, f"func {each.name}(*testing.T) {{}}" if each.name.startswith("Test") else ""))
    text = tree.text
    for node, instead in reversed(edits):
        text = text[: node.begin] + instead + text[node.stop :]
    return _with_imports_used(text) if tree.language is Language.GO else text, lost


def _bound(statement: Node) -> Iterator[tuple[str, str, list[str]]]:
    """Each part of an import: its text, the name that it gives, and the names that it needs."""
    if source := statement.field("source"):
        module = re.sub(r"\.[cm]?[jt]sx?$", "", source.text.strip("'\"")).rpartition("/")[2]
        clause = statement.child("import_clause")
        names = set(re.findall(r"[\w$]+", clause.text if clause else "")) - {"as", "type"}
        yield from (("", name, module.split(".")) for name in names)
    for part in statement.fields("name"):
        needs = f"{statement.text_of('module_name')}.{part.text_of('name') or part.text}".split(".")
        yield part.text, part.text_of("alias") or needs[-1], needs


def _with_imports_used(text: str) -> str:
    def blank(found: re.Match[str]) -> str:
        name = found[2] or found[3].strip('"').rpartition("/")[2]
        return found[0] if re.search(rf"\b{re.escape(name)}\.", text) else f"{found[1]}_ {found[3]}"

    return re.sub(r'(?m)^(import[ \t]+|[ \t]+)(?:(\w+)[ \t]+)?("[\w./-]+")$', blank, text)
