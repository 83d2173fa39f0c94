"""Taking out of a test file whatever needs names that do not exist, so that the rest of it can load."""

import re
from collections.abc import Collection, Iterator

from review_loop.syntax.cases import reached_from
from review_loop.syntax.languages import Language
from review_loop.syntax.outline import definitions
from review_loop.syntax.tree import Node, Tree


def pruned(tree: Tree, missing: Collection[str]) -> tuple[str, dict[str, str]]:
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
            if lost.keys() & reached_from({each.name}, defined):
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
