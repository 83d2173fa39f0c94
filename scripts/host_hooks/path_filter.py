"""A cached filter that rules out most edited paths without starting git or the package.

It is a list of substrings, and every path that a lesson covers contains one of them. It is valid until the protected
branch moves. The lessons file on disk cannot be used instead: a branch may predate it, or delete it (R1).
"""

import os

from bootstrap import cache_folder
from host_hooks.folders import common_folder, worktree_root

_GIT_FILES = "config packed-refs reftable refs/heads/main refs/heads/master refs/remotes/origin refs/remotes/upstream"


def filter_file(root: str) -> str:
    """Where the filter is cached. The name changes whenever a file that could bring a new lesson changes."""
    git = common_folder(root)
    cache = cache_folder()
    watched = [f"{root}/REVIEW-LESSONS.md", f"{cache}/environments", *(f"{git}/{name}" for name in _GIT_FILES.split())]
    stamps = [(each.st_ino, each.st_mtime_ns) for each in map(os.stat, filter(os.path.exists, watched))]
    return os.path.join(cache, "shown", f"clues{hash(tuple(stamps))}")


def is_watched(branch: str) -> bool:
    """Whether `filter_file` changes when that branch moves."""
    folder, _, name = branch.rpartition("/")
    return folder in ("origin", "upstream") if folder else name in ("main", "master")


def may_have_lessons(call: str, folder: str, file: str) -> bool:
    """False if no lesson can cover the edit. `call` is undecoded JSON, and holds a patch if `file` is empty."""
    names = [file] if file else [line.partition("\\n")[0].partition(": ")[2] for line in call.split("\\n*** ")[1:]]
    paths = [os.path.join(folder, os.path.expanduser(name)) for name in names if name]
    if any("\\" in path.replace(os.sep, "/") for path in paths):  # A JSON escape, which is not decoded here.
        return True
    return any(map(may_be_covered, map(os.path.realpath, paths)))


def may_be_covered(path: str) -> bool:
    if not (root := worktree_root(path)):
        return False
    try:
        with open(filter_file(root), "rb") as file:
            substrings = file.read().split(b"\0")[:-1]
    except OSError:
        return True
    name = os.path.relpath(path, root).replace(os.sep, "/").encode(errors="surrogateescape")
    return any(substring in name for substring in substrings)


def save_filter(file_path: str, substrings: "list[str]") -> None:
    """Write atomically, since half a filter would hide a lesson."""
    with open(partial := f"{file_path}.{os.getpid()}", "wb") as file:
        file.write("".join(f"{substring}\0" for substring in substrings).encode(errors="surrogateescape"))
    os.replace(partial, file_path)
