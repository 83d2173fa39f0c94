"""Where a working tree, its clone and their state are. Most hook runs need only this, so it imports little."""

import os

from bootstrap import cache_folder


def field(event: str, key: str) -> str:
    """Pick a string out of undecoded JSON. Importing `json` would take longer than the rest of an idle hook."""
    return event.partition(f'"{key}"')[2].partition('"')[2].partition('"')[0].replace("\\\\", "\\")


def worktree_root(path: str) -> str:
    """The top of the working tree that contains this resolved path, or "" if there is none."""
    while path != (path := os.path.dirname(path)):
        if os.path.exists(os.path.join(path, ".git")):
            return path
    return ""


def git_folder(root: str) -> str:
    git = os.path.join(root, ".git")
    return _read_path_file(git) or git


def common_folder(root: str) -> str:
    """Git's folder with the refs, which all of a clone's working trees share."""
    git = git_folder(root)
    return _read_path_file(os.path.join(git, "commondir")) or git


def shared_state_folder(root: str) -> str:
    return os.path.join(common_folder(root), "review-loop")


def worktree_roots(root: str) -> "list[str]":
    common = os.path.normpath(common_folder(root))
    worktrees_folder = os.path.join(common, "worktrees")
    names = os.listdir(worktrees_folder) if os.path.isdir(worktrees_folder) else []
    main = _read_path_file(os.path.join(common, "review-loop", "main-worktree")) or common
    entries = [main, *(_read_path_file(os.path.join(worktrees_folder, name, "gitdir")) for name in names)]
    return [root, *map(os.path.dirname, filter(None, entries))]


def conversation_file(conversation: str) -> str:
    """Where `typed_text` keeps a conversation: in the user's cache, which an agent in a sandbox cannot write."""
    return os.path.join(cache_folder(), "typed", "".join(filter(str.isalnum, conversation))[:100] + ".json")


def baseline_file(event: str) -> str:
    """Where `baseline` keeps what was on disk while a shell command runs. `event` is the host's JSON, not decoded."""
    ids = " ".join(field(event, key) for key in ("session_id", "agent_id", "tool_use_id"))
    return os.path.join(cache_folder(), "baselines", str(abs(hash(tuple(map(ord, ids))))))


def _read_path_file(file: str) -> str:
    """The path that a file such as `.git` or `commondir` points to, or "" if it is not a file."""
    if not os.path.isfile(file):
        return ""
    with open(file, "rb") as stream:
        target = os.fsdecode(stream.read(4096)).strip().removeprefix("gitdir: ")
    return os.path.join(os.path.dirname(file), target)
