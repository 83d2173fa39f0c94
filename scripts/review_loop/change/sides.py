"""Reading one version of a changed file, within what the whole change may hold in memory."""

import hashlib
from typing import NamedTuple

from review_loop.change.limits import LARGEST_COMPARED, MOST_HELD, Amount
from review_loop.change.model import Form, Omission
from review_loop.git.entries import SUBMODULE, SYMLINK, HoldsSecrets, Unreadable
from review_loop.git.lfs import pointed_at
from review_loop.git.snapshot import Snapshot
from review_loop.text import split_lines

MOST_BYTES_READ = 500_000_000
SNIFFED = 64_000  # The bytes at the start of a file that say whether it is binary.
_CONTROLS = bytes({*range(32)} - {*b"\t\n\v\f\r\x1b"})


class Side(NamedTuple):
    mode: str | None
    form: Form = Form.TEXT
    lines: tuple[str, ...] = ()
    identity: str | None = None  # Equal for equal content.
    unread: str = ""
    omission: Omission | None = None


ABSENT = Side(None)


class Reader:
    def __init__(self) -> None:
        self._bytes_read = 0
        self._held = Amount()
        self._known: dict[tuple[str, str], Side] = {}

    def side(self, snapshot: Snapshot, path: str) -> Side:
        """A file that only moves is read once."""
        mode, oid = snapshot.entries[path]
        if mode == SUBMODULE:
            return Side(mode, Form.SUBMODULE, identity=oid)
        if oid is None:
            return self._read(snapshot, path)
        key = mode, oid
        if key not in self._known:
            self._known[key] = self._read(snapshot, path)
        return self._known[key]

    def _read(self, snapshot: Snapshot, path: str) -> Side:
        mode, oid = snapshot.entries[path]
        if self._bytes_read > MOST_BYTES_READ:
            why = f"past the first {MOST_BYTES_READ / 1e6:g} MB of the change"
            return Side(mode, Form.UNREAD, (), oid, why, Omission.PAST_THE_LIMIT)
        try:
            data = snapshot.read(path, LARGEST_COMPARED) or b""
        except Unreadable as reason:
            omission = Omission.SECRETS if isinstance(reason, HoldsSecrets) else None
            return Side(mode, Form.UNREAD, (), oid, str(reason), omission)
        self._bytes_read += len(data)
        if is_binary(data):
            return Side(mode, Form.BINARY, identity=hashlib.sha256(data).hexdigest())
        identity = hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest() if data else None
        held = self._held.plus(Amount(data.count(b"\n"), len(data)))
        if held.exceeds(MOST_HELD):
            why = f"past the first {MOST_HELD.describe()} of the changed files"
            return Side(mode, Form.UNREAD, (), identity, why, Omission.PAST_THE_LIMIT)
        self._held = held
        if mode == SYMLINK:
            return Side(mode, Form.SYMLINK, text_lines(data), identity)
        return Side(mode, Form.TEXT, text_lines(data), identity, omission=Omission.LFS if pointed_at(data) else None)


def text_lines(data: bytes) -> tuple[str, ...]:
    return tuple(split_lines(data.decode("utf-8-sig", "backslashreplace")))


def is_binary(data: bytes) -> bool:
    """Git goes by one NUL, which would let a comment hide a file. What is mostly text is text, whatever its name."""
    if b"\0" not in data[:8000]:
        return False
    start = data[:SNIFFED]
    odd = len(start) - len(start.translate(None, _CONTROLS)) + start.decode(errors="replace").count("\ufffd")
    return start.startswith(b"%PDF-") or odd > max(len(start) / 10, 1 if b"\n" in start else 0)
