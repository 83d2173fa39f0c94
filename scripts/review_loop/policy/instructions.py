"""Files that are rules under another name: what a rule file links to, and what agent instructions import (R3)."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from review_loop.git.snapshot import SYMLINK, Commit, Unreadable
from review_loop.globs import Patterns, literal
from review_loop.lessons.model import LESSONS_FILE
from review_loop.levels import Level
from review_loop.policy.floor import Floor, FloorRule

_IMPORTERS = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "REVIEW.md")
_IMPORT = re.compile(r"(?ms)^```.*?^```|`[^`\n]*`|(?<!\S)@(\S*\w)")
_LARGEST = 1_000_000


def with_linked_rules(floor: Floor, tree: Commit) -> Floor:
    starts = [
        path
        for path, entry in tree.entries.items()
        if (entry.mode == SYMLINK or path.endswith(_IMPORTERS)) and any(Floor(()).rules_for(path))
    ]
    reached = list(starts)
    for path in reached:
        reached += [each for each in dict.fromkeys(_targets(path, tree)) if each not in (*reached, LESSONS_FILE)]
    paths = [path for path in reached if path != "." and not any(Floor(()).rules_for(path))]
    patterns = Patterns(f"/{literal(path).lstrip('/')}" for path in paths)
    rule = FloorRule(patterns, Level.HIGH, "a file that they link to or import", guards_rules=True)
    return Floor((*floor.rules, rule)) if paths else floor


def _targets(path: str, tree: Commit) -> Iterator[str]:
    def beside(name: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))

    is_link = path in tree.entries and tree.entries[path].mode == SYMLINK
    if is_link or (path in tree.entries and path.endswith(".md")):
        with suppress(Unreadable):
            text = (tree.read(path, _LARGEST) or b"").decode(errors="replace")
            imported = (beside(name) for name in _IMPORT.findall(text) if name)
            yield from [beside(text)] if is_link else (each for each in imported if each in tree.entries)
