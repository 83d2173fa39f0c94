"""Looking at a project's manifests, and at the dependencies that are installed in its checkout."""

import posixpath
from pathlib import Path
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.spec.sandbox.access import checkouts_of
from review_loop.spec.sandbox.scratch_copy import GIT_LOCK

_LARGEST_MANIFEST = 5_000_000
_VIRTUALENV_NAMES = (".venv", "venv", "env", ".env")


class InstalledDependencies(NamedTuple):
    """Folders that are no part of the project, even where git was not told to ignore them."""

    virtualenvs: tuple[str, ...]  # The nearest first.
    node_modules: tuple[str, ...]  # Those of every package in the repository.
    checkouts: frozenset[Path]  # This one and git's other working trees, any of which an editable install may name.

    @property
    def folders(self) -> tuple[str, ...]:
        return (*self.virtualenvs, *self.node_modules)


def folders_above(path: str) -> list[str]:
    """Return the nearest first, and last "" for the top of the repository."""
    return folder_and_above(posixpath.dirname(path)) if path else []


def folder_and_above(folder: str) -> list[str]:
    return [folder, *folders_above(folder)]


def has_any(snapshot: Snapshot, folder: str, *names: str) -> bool:
    return any(posixpath.join(folder, name) in snapshot.entries for name in names)


def read_text(snapshot: Snapshot, folder: str, name: str) -> str:
    """Return "" for a file that is missing or cannot be read."""
    path = posixpath.join(folder, name)
    try:
        with GIT_LOCK:
            data = snapshot.read(path, _LARGEST_MANIFEST) if path in snapshot.entries else None
    except Unreadable:
        return ""
    return (data or b"").decode("utf-8-sig", "replace")


def find_installed(snapshot: Snapshot, folder: str) -> InstalledDependencies:
    repository, above = snapshot.repository, folder_and_above(folder)
    checkout = repository.root.resolve()
    manifests = (path for path in snapshot.entries if posixpath.basename(path) == "package.json")
    projects = {*above, *(posixpath.dirname(path) for path in manifests if "node_modules" not in path.split("/"))}
    tracked = {each.lower() for path in repository.records("ls-files", "-z") for each in folder_and_above(path)}

    def is_the_users(path: str) -> bool:
        """A folder that git tracks, or that lies behind a link, could come from the change and point anywhere."""
        parent = (checkout / path).parent
        return (checkout / path).is_dir() and parent.resolve() == parent and path.lower() not in tracked

    virtualenvs = filter(is_the_users, (posixpath.join(each, name) for each in above for name in _VIRTUALENV_NAMES))
    return InstalledDependencies(
        tuple(path for path in virtualenvs if (checkout / path / "pyvenv.cfg").is_file()),
        tuple(filter(is_the_users, sorted(posixpath.join(each, "node_modules") for each in projects))),
        checkouts_of(repository),
    )
