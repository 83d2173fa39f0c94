"""The state that a clone's working trees share. It is in git's common folder, which `git clean` leaves alone.

Where that folder is read-only, as in Codex's sandbox, state is written in the working tree under the same names.
That state is "waiting" to be merged into the shared folder, as is the state of 0.4.0 and earlier. Readers see both.
"""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.git import state, worktrees
from review_loop.core.git.repository import Repository
from review_loop.core.git.state import HOME_VARIABLE, STATE_FOLDER, atomic_writer
from review_loop.core.git.worktrees import common_folder, main_worktree, worktrees_of


def shared_folder_of(git: Path) -> Path:
    """`git` is a working tree's git folder or its `.git` file."""
    return common_folder(git) / worktrees.SHARED_FOLDER


def pending_ledgers(folder: Path) -> list[Path]:
    """Return the waiting ledgers of the clone around this folder, if they could be merged now. It starts no git."""
    root = worktrees.find_worktree_root(folder)
    if root is None or any(map(os.environ.get, (HOME_VARIABLE, "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"))):
        return []
    common = common_folder(root / ".git")
    files = (top / STATE_FOLDER / "ledger.sqlite" for top in dict.fromkeys([root, *worktrees_of(common)]))
    return [file for file in files if os.path.isfile(file) and os.access(common, os.W_OK)]


class SharedState:
    """With REVIEW_LOOP_HOME set, everything is in that folder and nothing waits."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.is_moved = bool(os.environ.get(HOME_VARIABLE))
        self.own = state.state_path(repository.root)  # This working tree's folder.
        self.folder = self.own if self.is_moved else shared_folder_of(repository.git_dir)

    @cached_property
    def is_writable(self) -> bool:
        """Found by trying, since `os.access` does not know of every sandbox."""
        try:
            tempfile.TemporaryFile(dir=self.folder if self.folder.is_dir() else self.folder.parent).close()
        except OSError as error:
            return self.is_moved or error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM)
        return True

    def folder_to_write(self) -> Path:
        if self.is_moved or not self.is_writable:
            return state.make_state_folder(self.repository)
        state.make_folder(self.folder)
        root, common = self.repository.root, self.folder.parent
        if self.repository.git_dir.resolve() == common and (root / ".git").is_file() and main_worktree(common) != root:
            with atomic_writer(self.folder / worktrees.MAIN_WORKTREE) as stream:
                stream.write(os.fsencode(root / ".git"))
        return self.folder

    def lock(self) -> AbstractContextManager[None]:
        """Lock the whole clone, inside a sandbox and out. Whoever also locks a working tree locks that first."""
        from review_loop.core.git.locks import locked  # A route only reads.

        return locked(self.folder_to_write() if self.is_moved else self.folder.parent)

    def waiting(self, name: str) -> list[Path]:
        """Return the files or folders of this name in the working trees, with this one's first.

        State that a change has committed is refused in this working tree, and skipped in another.
        """
        own = self.own / name
        if self.is_moved or os.path.lexists(own):
            state.state_folder(self.repository)
        if self.is_moved:
            return []
        if os.path.islink(own):
            raise Failure(f"{own} is a link, so it was not used.", "remove it, or put the file itself there")
        others = (root for root in self.other_roots if os.path.exists(root / STATE_FOLDER / name))
        found = [own, *(root / STATE_FOLDER / name for root in others if not state.is_untrusted_state(root))]
        return [path for path in found if os.path.exists(path) and not path.is_symlink()]

    def latest(self, name: str) -> Path | None:
        """Return the file of this name, shared or waiting, that was written last."""
        files = [file for file in (*self.waiting(name), self.folder / name) if file.is_file()]
        return max(files, key=written_at, default=None)

    def latest_under(self, name: str) -> dict[Path, Path]:
        """Return the latest copy of each file under a folder, by its path there."""
        found = [(file, top) for top in (self.folder / name, *self.waiting(name)) for file in files_under(top)]
        return {file.relative_to(top): file for file, top in sorted(found, key=lambda each: written_at(each[0]))}

    @cached_property
    def roots(self) -> list[Path]:
        """The top folders of the working trees that share this state, with the main one first."""
        listed = [] if self.is_moved else worktrees_of(self.folder.parent)
        return listed if self.repository.root in listed else [self.repository.root, *listed]

    @property
    def other_roots(self) -> list[Path]:
        return [root for root in self.roots if root != self.repository.root]


def files_under(top: Path) -> Iterator[Path]:
    """Yield plain files only: no link is followed, and a half-written file is left out."""
    for parent, _, names in os.walk(top):
        files = (Path(parent, name) for name in names if not name.endswith(".part"))
        yield from (file for file in files if file.is_file() and not file.is_symlink())


def written_at(file: Path) -> int:
    """Return the modification time in nanoseconds, or 0 if there is no such file."""
    try:
        return file.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def copy_atomically(file: Path, to: Path) -> None:
    """The copy keeps the modification time, by which copies are compared."""
    with file.open("rb") as source, atomic_writer(to) as copy:
        shutil.copyfileobj(source, copy)
        copy.flush()
        status = os.fstat(source.fileno())
        os.utime(copy.name, ns=(status.st_atime_ns, status.st_mtime_ns))
