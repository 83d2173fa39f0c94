"""Labels by the usual SZZ method: a fix blames the commits that last wrote the lines that it removes.

Lines are followed by their numbers along the first parents. Labels from the index's own hashes would flatter it.
"""

import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from clones import ENVIRONMENT

SOURCES = ".java", ".scala", ".groovy", ".py", ".js", ".ts", ".go"
_HUNK = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_COMMENT = re.compile(rb"-\s*(?:$|#|//|/\*|\*)")


def blames(folder: Path, is_fix: Callable[[str], bool]) -> defaultdict[str, set[str]]:
    """For each commit, the files in which it is blamed."""
    writers: dict[bytes, list[str]] = defaultdict(list)
    found: defaultdict[str, set[str]] = defaultdict(set)
    commit, path, fixes, removed_by = "", b"", False, iter(list[str]())
    for line in _log(folder):
        if line[:1] == b"-":
            if (writer := next(removed_by, None)) and not _COMMENT.match(line):
                found[writer].add(path.decode(errors="replace"))
        elif line[:1] == b"+":
            continue
        elif hunk := _HUNK.match(line):
            removed, added = int(hunk[2] or 1), int(hunk[4] or 1)
            start = int(hunk[3]) - bool(added)
            removed_by = iter(writers[path][start : start + removed] if fixes else ())
            writers[path][start : start + removed] = [commit] * added
        elif line.startswith(b"diff --git "):
            old, _, path = line[13:-1].partition(b" b/")
            writers[path], removed_by = writers.pop(old, []), iter(())
        elif line[:1] == b"\x01":
            commit = line[1:].decode().strip()
            fixes = is_fix(commit)
    return found


def _log(folder: Path) -> Iterator[bytes]:
    command = ["git", "log", "--first-parent", "--reverse", "-p", "-U0", "-M", "--format=%x01%H", "--"]
    command += [f"*{suffix}" for suffix in SOURCES]
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield from process.stdout
    if process.returncode:
        raise SystemExit(f"git log failed in {folder}")
