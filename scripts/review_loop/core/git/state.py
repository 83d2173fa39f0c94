"""A working tree's own state folder, which is never committed, and writing state so that only its owner can read it.

An agent writes its answers and checks there. What must outlive the working tree is in `shared_state`.
"""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.process import GitResult, start_git, wait_for_git
from review_loop.core.git.repository import Repository
from review_loop.core.text import list_first

STATE_FOLDER = ".review-loop"
HOME_VARIABLE = "REVIEW_LOOP_HOME"
_STATE_FILES = (
    *(".gitignore", ".review-loop-*", "ledger.*", "history.*", "note-*.md"),
    *("typed", "answers", "drafts", "scores", "spec"),
)
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def state_path(root: Path) -> Path:
    """Return the folder unchecked, only to see whether it exists. Read nothing before `state_folder` has checked it."""
    moved = os.environ.get(HOME_VARIABLE)
    return (root / Path(moved).expanduser()).resolve() if moved else root / STATE_FOLDER


def state_folder(repository: Repository) -> Path:
    """Return where the state is or will be. A change could commit files or a link there, and both are refused."""
    folder = state_path(repository.root)
    elsewhere = f"or set {HOME_VARIABLE} to a folder outside the repository"
    if repository.root.is_relative_to(folder):
        raise Failure(f"{HOME_VARIABLE} names {folder}, which holds the repository.", "set it to a folder of its own")
    if folder.is_relative_to(repository.root):
        name = folder.relative_to(repository.root).as_posix()
        if tracked := _tracked_files(repository.attempt, repository.root, name):
            raise Failure(
                f"git tracks {list_first(tracked)}, but {name} is only for review-loop's state, so it was not used.",
                f"remove it with `git rm -r {name}`, {elsewhere}",
            )
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        raise Failure(f"{folder} is a link or a file, so no state is kept there.", f"remove it, {elsewhere}")
    return folder


def is_untrusted_state(root: Path) -> bool:
    """Whether another working tree's state folder is a link, is tracked, or cannot be checked by git."""
    # While one of git's hooks runs, these are about the working tree that started it.
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}

    def git(*arguments: str) -> GitResult:
        command = ["-c", "core.fsmonitor=", "--no-literal-pathspecs", *arguments]
        return wait_for_git(start_git(root, command, environment))

    with suppress(Failure):
        return (root / STATE_FOLDER).is_symlink() or bool(_tracked_files(git, root, STATE_FOLDER))
    return True


def _tracked_files(git: Callable[..., GitResult], root: Path, name: str) -> list[str]:
    """A file in HEAD counts while it is on disk, where `git rm --cached` leaves it."""
    # Without case, since on macOS and Windows `.Review-Loop` is the same folder.
    index = git("ls-files", "-z", "--", f":(literal,icase){name}")
    if index.status:
        raise Unfinished(f"git ls-files failed: {index.error_message}", "git fsck")
    if index.stdout or not os.path.exists(root / name):
        return index.records
    head = git("-c", "protocol.allow=never", "ls-tree", "-rz", "--name-only", "HEAD", "--", name)  # There may be none.
    return [path for path in head.records if os.path.lexists(root / path)]


def make_state_folder(repository: Repository) -> Path:
    folder = state_folder(repository)
    make_folder(folder)
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", "*\n")
    make_state_private(folder)
    return folder


def make_folder(folder: Path) -> None:
    """Create the folder and its parents, each readable only by its owner."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def make_state_private(folder: Path) -> None:
    """Make our state files private. A folder that REVIEW_LOOP_HOME names may hold the user's files too."""
    if not folder.stat().st_mode & _GROUP_AND_OTHERS:
        return
    entries = list(folder.iterdir())
    ours = [entry for entry in entries if folder.name == STATE_FOLDER or any(map(entry.match, _STATE_FILES))]
    for entry in (entry for entry in ours if not entry.is_symlink()):
        for path in (*entry.rglob("*"), entry):
            make_private(path)
    if ours == entries:
        make_private(folder)  # Last, because a private folder makes the next call return early.


def make_private(path: Path) -> None:
    with suppress(OSError):  # It has gone meanwhile, or is not ours to change.
        if not path.is_symlink():
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_GROUP_AND_OTHERS)


def write_atomically(file: Path, text: str) -> None:
    """A reader sees the old file or the new one, even if this process is killed."""
    with atomic_writer(file) as stream:
        stream.write(text.encode(errors="backslashreplace"))


@contextmanager
def atomic_writer(file: Path) -> Iterator[IO[bytes]]:
    """Yield a private file that replaces `file` if the block ends without an error."""
    make_folder(file.parent)
    handle, name = tempfile.mkstemp(dir=file.parent, prefix=".", suffix=".part")
    try:
        with open(name, "wb", opener=lambda *_: handle) as stream:
            yield stream
        os.replace(name, file)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise
