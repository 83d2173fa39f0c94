"""Ruling out the calls about which no lesson can have anything to say, without starting git or the package.

Whether a working tree has lessons, and which files are out of their reach, is cached until its protected branch moves.
The lessons file on disk cannot be used instead: a branch may predate it, or delete it (R1). `call` is always the host's
JSON, not decoded.
"""

import os
import time

from bootstrap import cache_folder
from host_hooks.folders import common_folder, worktree_root

_GIT_FILES = "config packed-refs reftable refs/heads/main refs/heads/master refs/remotes/origin refs/remotes/upstream"
_READERS = {"cat", "cd", "echo", "grep", "head", "ls", "nl", "pwd", "rg", "stat", "tail", "wc", "which"}
_GIT_READERS = {"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"}
_MAX_NAMED_PATHS = 20


def has_lessons(root: str) -> "bool | None":
    """None if it is not known. A yes is kept when the branch moves, since a wrong one only costs time."""
    answer, branch, stamp, *_ = _saved(root)
    if answer == "yes":
        return True
    return False if answer and stamp == _stamp(root, branch) else None


def save_answer(root: str, branch: str, may_have_lessons: bool, out_of_reach: list[str], asked_at: int) -> None:
    """Add to what is known. `asked_at` is when the package was started, in nanoseconds."""
    if any(asked_at < each.st_mtime_ns <= time.time_ns() for each in _watched(root, branch)):
        return  # The branch may have moved since the package read it.
    paths = {*out_of_reach, *_known_out_of_reach(root)}
    fields = "yes" if may_have_lessons else "no", branch, _stamp(root, branch), *paths
    with open(_cache_file(root), "w", encoding="utf-8", errors="surrogatepass", newline="") as file:
        file.write("".join(f"{each}\0" for each in fields))


def _file_may_matter(path: str) -> bool:
    """`path` is absolute, with links followed."""
    if not (root := worktree_root(path)) or has_lessons(root) is False:
        return False
    return os.path.relpath(path, root).replace(os.sep, "/") not in _known_out_of_reach(root)


def edit_may_matter(call: str, folder: str, file: str) -> bool:
    """`call` holds a patch if `file` is empty."""
    names = [file] if file else [line.partition("\\n")[0].partition(": ")[2] for line in call.split("\\n*** ")[1:]]
    return _has_escape(folder, *names) or any(_file_may_matter(_resolve(folder, name)) for name in names if name)


def command_may_matter(call: str, folder: str) -> bool:
    text = call.partition('"command"')[2].partition('"')[2].replace("\\\\", "/").replace('\\"', "'")
    command = text.partition('"')[0].replace("\\n", "\n")
    return _has_escape(folder) or bool(roots_to_watch(command, folder))


def roots_to_watch(command: str, folder: str) -> list[str]:
    """The working trees that a shell command may edit: the one that it starts in, and those that it names."""
    if _only_reads(command):
        return []
    command = command.replace(os.sep, "/").replace("\0", "").replace('"', "'")
    words = command.translate(str.maketrans("'=;&|<>()", " " * 9)).split()
    quoted = command.split("'")[1::2]
    after_cd = [word for at, word in enumerate(words[1:]) if words[at] in ("cd", "pushd", "-C")]
    names = dict.fromkeys([".", *after_cd, *(word for word in (*words, *quoted) if "/" in word)])
    local = [name for name in names if not name.startswith("//")]  # On Windows, that is a path on another machine.
    roots = (worktree_root(os.path.join(_resolve(folder, name), ".")) for name in local[:_MAX_NAMED_PATHS])
    return [root for root in dict.fromkeys(roots) if root and has_lessons(root) is not False]


def _only_reads(command: str) -> bool:
    """Whether it is plain that the command edits nothing. Quotes are ignored, which can only turn a yes into a no."""
    command = command.replace("2>&1", "").replace("2>/dev/null", "")
    if any(sign in command for sign in (">", "(", "`", "--output", "--pre", "\\u")):
        return False
    for part in command.translate(str.maketrans(";&|", "\n\n\n")).split("\n"):
        program, first, second, *rest = *part.split(), "", "", ""
        prints_lines = first == "-n" and second.strip("'\"0123456789,$") == "p" and " -" not in " ".join(["", *rest])
        if program and not {"git": first in _GIT_READERS, "sed": prints_lines}.get(program, program in _READERS):
            return False
    return True


def _resolve(folder: str, name: str) -> str:
    return os.path.realpath(os.path.join(folder, os.path.expanduser(name.strip())))


def _has_escape(*paths: str) -> bool:
    """A JSON escape is not decoded here."""
    return any("\\" in path.replace(os.sep, "/") for path in paths)


def _known_out_of_reach(root: str) -> list[str]:
    _, branch, stamp, *paths = _saved(root)
    return paths if paths and stamp == _stamp(root, branch) else []


def _saved(root: str) -> list[str]:
    """The fields that `save_answer` wrote. Each is ended, so one that is only half written is left out."""
    try:
        with open(_cache_file(root), encoding="utf-8", errors="surrogatepass", newline="") as file:
            fields = file.read().split("\0")[:-1]
    except (OSError, ValueError):
        fields = []
    return fields if len(fields) >= 3 else ["", "", ""]


def _cache_file(root: str) -> str:
    return os.path.join(cache_folder(), "shown", f"tree{hash(tuple(map(ord, root)))}")


def _stamp(root: str, branch: str) -> str:
    return str([(each.st_ino, each.st_mtime_ns) for each in _watched(root, branch)])


def _watched(root: str, branch: str) -> list[os.stat_result]:
    """The files that change when a lesson may have come, or when review-loop is set up or upgraded."""
    git = common_folder(root)
    names = [*_GIT_FILES.split(), *(f"{kind}{branch}" for kind in ("", "refs/heads/", "refs/remotes/", "refs/tags/"))]
    ours = f"{root}/REVIEW-LESSONS.md", f"{cache_folder()}/environments", __file__
    return list(map(os.stat, filter(os.path.exists, [*ours, *(f"{git}/{name}" for name in names)])))
