"""The unchanged files that define the types which a changed file's signatures name."""

import posixpath
import re
from collections.abc import Collection, Iterator

from review_loop.syntax.tree import Tree


def files_behind(names: Collection[str], path: str, tree: Tree, paths: Collection[str]) -> Iterator[str]:
    """Of `paths`, those from which the file at `path` imports one of these names."""
    for node in tree.find(tree.grammar.imports):
        module = node.text_of("module_name", "source").strip("'\"") or re.sub(r"^\w+ |;", "", node.text)
        if set(re.findall(r"\w+", node.text.replace(node.text_of("module_name", "source"), "", 1))) & set(names):
            stem = _stem(module, posixpath.dirname(path))
            found = re.compile(rf"(?:^|/){re.escape(stem)}(?:/index|/__init__)?\.\w+$")
            yield from sorted((each for each in paths if stem in each and found.search(each)), key=len)[:1]


def _stem(module: str, folder: str) -> str:
    if "/" in module:
        return posixpath.normpath(posixpath.join(folder, re.sub(r"\.[cm]?[jt]sx?$", "", module)))
    dots = len(module) - len(module.lstrip("."))
    return posixpath.normpath(posixpath.join(folder * bool(dots), *[".."] * (dots - 1), *module[dots:].split(".")))
