"""Remembering which paths lessons could cover, so that an edit of any other starts neither git nor the package.

The working tree cannot tell: a branch may be older than the lessons file, or delete it (R1).
"""

import os

from bootstrap import cache_folder
from host_hooks.folders import common_folder, root_of

_REFS = "config packed-refs reftable refs/heads/main refs/heads/master refs/remotes/origin refs/remotes/upstream"


def note_of(root: str) -> str:
    """The file of clues: a covered path holds one of them. Its name changes with whatever could bring a lesson."""
    git = common_folder(root)
    cache = cache_folder()
    watched = [f"{root}/REVIEW-LESSONS.md", f"{cache}/environments", *(f"{git}/{name}" for name in _REFS.split())]
    stamps = [(each.st_ino, each.st_mtime_ns) for each in map(os.stat, filter(os.path.exists, watched))]
    return os.path.join(cache, "shown", f"clues{hash(tuple(stamps))}")


def is_watched(branch: str) -> bool:
    """Whether `note_of` changes when that branch moves."""
    folder, _, name = branch.rpartition("/")
    return folder in ("origin", "upstream") if folder else name in ("main", "master")


def may_have_lessons(call: str, folder: str, file: str) -> bool:
    """A quick no, from a call whose JSON is not decoded. With no `file`, it is a patch."""
    names = [file] if file else [line.partition("\\n")[0].partition(": ")[2] for line in call.split("\\n*** ")[1:]]
    paths = [os.path.join(folder, os.path.expanduser(name)) for name in names if name]
    if any("\\" in path.replace(os.sep, "/") for path in paths):  # An escape, such as that of a quote.
        return True
    return any(map(may_be_covered, map(os.path.realpath, paths)))


def may_be_covered(path: str) -> bool:
    if not (root := root_of(path)):
        return False
    try:
        with open(note_of(root), "rb") as file:
            clues = file.read().split(b"\0")[:-1]
    except OSError:
        return True
    name = os.path.relpath(path, root).replace(os.sep, "/").encode(errors="surrogateescape")
    return any(clue in name for clue in clues)


def keep_clues(note: str, clues: "list[str]") -> None:
    """Whole or not at all, since half a note would hide a lesson."""
    with open(partial := f"{note}.{os.getpid()}", "wb") as file:
        file.write("".join(f"{clue}\0" for clue in clues).encode(errors="surrogateescape"))
    os.replace(partial, note)
