"""Where a working tree, its clone and their state are. It imports only `os`, since most calls need no more."""

import os


def root_of(path: str) -> str:
    """The top of the working tree that holds a real path, or nothing."""
    while path != (path := os.path.dirname(path)):
        if os.path.exists(os.path.join(path, ".git")):
            return path
    return ""


def common_folder(root: str) -> str:
    """Git's folder with the refs, which all of a clone's working trees share."""
    git = os.path.join(root, ".git")
    git = _named_in(git) or git
    return _named_in(os.path.join(git, "commondir")) or git


def shared_state_of(root: str) -> str:
    return os.path.join(common_folder(root), "review-loop")


def worktrees_of(root: str) -> "list[str]":
    common = os.path.normpath(common_folder(root))
    listed = os.path.join(common, "worktrees")
    names = os.listdir(listed) if os.path.isdir(listed) else []
    main = _named_in(os.path.join(common, "review-loop", "main-worktree")) or common
    entries = [main, *(_named_in(os.path.join(listed, name, "gitdir")) for name in names)]
    return [root, *map(os.path.dirname, filter(None, entries))]


def _named_in(file: str) -> str:
    if not os.path.isfile(file):
        return ""
    with open(file, "rb") as stream:
        named = os.fsdecode(stream.read(4096)).strip().removeprefix("gitdir: ")
    return os.path.join(os.path.dirname(file), named)
