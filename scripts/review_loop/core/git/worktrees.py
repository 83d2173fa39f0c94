"""A clone's working trees, from git's own files (gitrepository-layout), so that looking starts no process."""

import os
import re
from contextlib import suppress
from pathlib import Path

SHARED_FOLDER = "review-loop"  # Our folder in git's. scripts/host_hooks/folders.py has both names too.
MAIN_WORKTREE = "main-worktree"  # A file in that folder. It locates the main working tree when git cannot.
_MAX_PATH_BYTES = 8192


def find_worktree_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def common_folder(git: Path) -> Path:
    """Return the folder that all working trees share, given one's git folder or its `.git` file."""
    folder = _path_named_in(git) or git
    return (_path_named_in(folder / "commondir") or folder).resolve()


def worktrees_of(common: Path) -> list[Path]:
    """List them, the main one first. One that git still lists, but whose path holds another repository, is left out."""
    entries = filter(None, map(_path_named_in, sorted(common.glob("worktrees/*/gitdir"))))
    linked = [each.parent.resolve() for each in entries if common_folder(each) == common]
    return [main, *linked] if (main := main_worktree(common)) else linked


def main_worktree(common: Path) -> Path | None:
    """Return None in a bare clone. After `--separate-git-dir` git has no record of it, so we keep our own."""
    entries, record = [common.parent / ".git"], common / SHARED_FOLDER / MAIN_WORKTREE
    if common.name != ".git" or os.path.exists(record):
        entries[:0] = filter(None, [_path_named_in(record), _configured_worktree(common)])
    is_main = (each for each in entries if (_path_named_in(each) or each).resolve() == common)
    return next((each.parent.resolve() for each in is_main), None)


def _configured_worktree(common: Path) -> Path | None:
    """Read `core.worktree`, which a submodule has."""
    with suppress(OSError):
        if found := re.search(rb'(?mi)^\s*worktree\s*=\s*"?(.*?)"?\s*$', (common / "config").read_bytes()):
            return common / os.fsdecode(found[1]) / ".git"
    return None


def added_at(root: Path) -> int:
    """Return when a linked working tree was added, which tells it from an earlier one at its path. 0 for the main."""
    folder = _path_named_in(root / ".git")
    with suppress(OSError):
        return int((folder / "commondir").stat().st_mtime_ns) if folder else 0
    return 0


def _path_named_in(file: Path) -> Path | None:
    if not os.path.isfile(file):
        return None
    with file.open("rb") as stream:
        line = stream.readline(_MAX_PATH_BYTES).partition(b"\0")[0]
    return file.parent / os.fsdecode(line).rstrip("\r\n").removeprefix("gitdir: ")
