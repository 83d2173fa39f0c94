"""Reading one version of a changed file, within what the whole change may hold in memory."""

import hashlib
from functools import partial
from typing import NamedTuple

from review_loop.core.change.change import FileForm, Omission
from review_loop.core.change.limits import LARGEST_COMPARED, MOST_IN_MEMORY, DiffSize
from review_loop.core.git.lfs import pointer_hash
from review_loop.core.git.objects import SUBMODULE, SYMLINK, HoldsSecrets, TreeEntry, Unreadable
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.text import split_lines

MOST_BYTES_READ = 500_000_000
SNIFFED_BYTES = 64_000  # The bytes at the start of a file that say whether it is binary.
_CONTROL_BYTES = bytes({*range(32)} - {*b"\t\n\v\f\r\x1b"})


class FileVersion(NamedTuple):
    mode: str | None
    form: FileForm = FileForm.TEXT
    lines: tuple[str, ...] = ()
    identity: str | None = None  # Equal for equal content.
    unread: str = ""
    omission: Omission | None = None


ABSENT = FileVersion(None)


class VersionReader:
    def __init__(self) -> None:
        self._bytes_read = 0
        self._in_memory = DiffSize()
        self._cache: dict[TreeEntry, FileVersion] = {}

    def version(self, snapshot: Snapshot, path: str) -> FileVersion:
        entry = snapshot.entries[path]
        if entry.mode == SUBMODULE:
            return FileVersion(entry.mode, FileForm.SUBMODULE, identity=entry.oid)
        if entry.oid is None:
            return self._read(snapshot, path)
        if entry not in self._cache:  # A file that only moves is read once.
            self._cache[entry] = self._read(snapshot, path)
        return self._cache[entry]

    def _read(self, snapshot: Snapshot, path: str) -> FileVersion:
        mode, oid = snapshot.entries[path].mode, snapshot.entries[path].oid
        skipped = partial(FileVersion, mode, FileForm.UNREAD, identity=oid, omission=Omission.PAST_THE_LIMIT)
        if self._bytes_read > MOST_BYTES_READ:
            return skipped(unread=f"past the first {MOST_BYTES_READ / 1e6:g} MB of the change")
        try:
            data = snapshot.read(path, LARGEST_COMPARED) or b""
        except Unreadable as reason:
            return skipped(unread=str(reason), omission=Omission.SECRETS if isinstance(reason, HoldsSecrets) else None)
        self._bytes_read += len(data)
        if is_binary(data):
            return FileVersion(mode, FileForm.BINARY, identity=hashlib.sha256(data).hexdigest())
        identity = hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest() if data else None
        in_memory = self._in_memory.plus(DiffSize(data.count(b"\n"), len(data)))
        if in_memory.exceeds(MOST_IN_MEMORY):
            return skipped(identity=identity, unread=f"past the first {MOST_IN_MEMORY.describe()} of the changed files")
        self._in_memory = in_memory
        if mode == SYMLINK:
            return FileVersion(mode, FileForm.SYMLINK, text_lines(data), identity)
        omission = Omission.LFS if pointer_hash(data) else None
        return FileVersion(mode, FileForm.TEXT, text_lines(data), identity, omission=omission)


def text_lines(data: bytes) -> tuple[str, ...]:
    return tuple(split_lines(data.decode("utf-8-sig", "backslashreplace")))


def is_binary(data: bytes) -> bool:
    """Git goes by one NUL, which would let a comment hide a file. What is mostly text is text, whatever its name."""
    if b"\0" not in data[:8000]:
        return False
    start = data[:SNIFFED_BYTES]
    non_text = len(start) - len(start.translate(None, _CONTROL_BYTES)) + start.decode(errors="replace").count("\ufffd")
    return start.startswith(b"%PDF-") or non_text > max(len(start) / 10, 1 if b"\n" in start else 0)
