"""What goes into a scratch copy: what git would commit, in the form that the user's own tests see."""

from collections.abc import Iterator
from typing import NamedTuple

from review_loop.errors import Unfinished
from review_loop.fence import confined
from review_loop.fence.confined import File
from review_loop.git import lfs
from review_loop.git.entries import is_blob
from review_loop.git.repository import Repository
from review_loop.git.snapshot import EXECUTABLE, SUBMODULE, SYMLINK, Commit, Entry, Snapshot, Unreadable, WorkTree

LARGEST_FILE = 1_000_000_000


class Content(NamedTuple):
    path: str
    file: File | None  # None if what git would commit cannot be told.
    differs_on_disk: bool = False  # By a filter, such as encryption, or by an edit that git was told to overlook.


def contents_of(snapshot: Snapshot, without: tuple[str, ...] = ()) -> Iterator[Content]:
    """`without` holds folders, each ending in `/`."""
    secrets = _untracked_secrets(snapshot)
    for path, entry in snapshot.entries.items():
        if f"{path}/".startswith(without) or path in secrets:
            continue
        if entry.mode == SUBMODULE:
            if inner := _submodule(snapshot, path, entry):
                yield from (each._replace(path=f"{path}/{each.path}") for each in contents_of(inner))
        elif content := _content(snapshot, path, entry):
            yield content


def _untracked_secrets(snapshot: Snapshot) -> set[str]:
    """Git may not be ignoring them: a change can take `.env` out of .gitignore."""
    return set(filter(snapshot.is_secret, snapshot.entries)) if isinstance(snapshot, WorkTree) else set()


def _content(snapshot: Snapshot, path: str, entry: Entry) -> Content | None:
    on_disk = confined.read(snapshot.repository.root, path, LARGEST_FILE) if isinstance(snapshot, WorkTree) else None
    if on_disk and entry.oid and is_blob(on_disk.data, entry.oid):
        return Content(path, on_disk)
    try:
        data = snapshot.read(path, LARGEST_FILE)
    except Unreadable as error:
        if on_disk:
            return Content(path, None, differs_on_disk=True)
        raise Unfinished(f"cannot copy {path}: it is {error}.", "make it readable, or have git ignore it") from None
    if data is None:
        return None
    if on_disk and (lfs.pointed_at(data) or on_disk.data.replace(b"\r\n", b"\n") == data.replace(b"\r\n", b"\n")):
        return Content(path, on_disk)
    return Content(path, File(data, entry.mode == EXECUTABLE, entry.mode == SYMLINK), on_disk is not None)


def _submodule(snapshot: Snapshot, path: str, entry: Entry) -> Snapshot | None:
    folder = snapshot.repository.root.resolve() / path
    if folder.resolve() != folder or not (folder / ".git").exists():
        return None
    repository = Repository(folder)
    if isinstance(snapshot, Commit) and entry.oid and repository.info(entry.oid):
        return Commit(repository, entry.oid)
    return WorkTree(repository, None)
