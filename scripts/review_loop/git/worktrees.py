"""A clone's working trees, from git's own files (gitrepository-layout), so that looking starts no process."""

import os
from pathlib import Path

_LONGEST = 8192  # Bytes in a file that names a folder.


def root_around(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def common_folder(git: Path) -> Path:
    """The folder that all working trees share, given one's git folder or its `.git` file."""
    folder = _named_in(git) or git
    return (_named_in(folder / "commondir") or folder).resolve()


def worktrees_of(common: Path) -> list[Path]:
    """Git may still list one whose path now holds another repository. That one is left out."""
    entries = [common.parent / ".git", *filter(None, map(_named_in, sorted(common.glob("worktrees/*/gitdir"))))]
    return [each.parent.resolve() for each in entries if common_folder(each) == common]


def _named_in(file: Path) -> Path | None:
    if not os.path.isfile(file):
        return None
    with file.open("rb") as stream:
        line = stream.readline(_LONGEST).partition(b"\0")[0]
    return file.parent / os.fsdecode(line).rstrip("\r\n").removeprefix("gitdir: ")
