"""A clone's working trees, from git's own files (gitrepository-layout), so that looking starts no process."""

import os
import re
from contextlib import suppress
from pathlib import Path

SHARED_FOLDER = "review-loop"  # Our folder in git's. scripts/host_hooks/folders.py has both names too.
MAIN_WORKTREE = "main-worktree"  # A file there that names its `.git`, where git has no record of it.
_LONGEST = 8192  # Bytes in a file that names a folder.


def find_worktree_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def common_folder(git: Path) -> Path:
    """The folder that all working trees share, given one's git folder or its `.git` file."""
    folder = _named_in(git) or git
    return (_named_in(folder / "commondir") or folder).resolve()


def worktrees_of(common: Path) -> list[Path]:
    """The main one first. Git may still list one whose path now holds another repository. That one is left out."""
    entries = filter(None, map(_named_in, sorted(common.glob("worktrees/*/gitdir"))))
    linked = [each.parent.resolve() for each in entries if common_folder(each) == common]
    return [main, *linked] if (main := main_worktree(common)) else linked


def main_worktree(common: Path) -> Path | None:
    """None in a bare clone. After `--separate-git-dir` git does not know it either, so we note it when we run there."""
    entries = [common.parent / ".git"]
    if common.name != ".git" or os.path.exists(common / SHARED_FOLDER / MAIN_WORKTREE):
        entries[:0] = filter(None, [_named_in(common / SHARED_FOLDER / MAIN_WORKTREE), _configured(common)])
    is_main = (each for each in entries if (_named_in(each) or each).resolve() == common)
    return next((each.parent.resolve() for each in is_main), None)


def _configured(common: Path) -> Path | None:
    """By `core.worktree`, as in a submodule."""
    with suppress(OSError):
        if found := re.search(rb'(?mi)^\s*worktree\s*=\s*"?(.*?)"?\s*$', (common / "config").read_bytes()):
            return common / os.fsdecode(found[1]) / ".git"
    return None


def added_at(root: Path) -> int:
    """What tells a linked working tree from an earlier one at its path: git writes `commondir` once. 0 for the main."""
    folder = _named_in(root / ".git")
    with suppress(OSError):
        return int((folder / "commondir").stat().st_mtime_ns) if folder else 0
    return 0


def _named_in(file: Path) -> Path | None:
    if not os.path.isfile(file):
        return None
    with file.open("rb") as stream:
        line = stream.readline(_LONGEST).partition(b"\0")[0]
    return file.parent / os.fsdecode(line).rstrip("\r\n").removeprefix("gitdir: ")
