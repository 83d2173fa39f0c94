"""One file of a snapshot, and the reasons why it may not be readable."""

import hashlib
from typing import NamedTuple

REGULAR = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"


class Entry(NamedTuple):
    mode: str
    oid: str | None  # None for a file on disk that may differ from what git has stored.

    @property
    def is_file(self) -> bool:
        return self.mode in (REGULAR, EXECUTABLE)


class Unreadable(Exception):
    """The file exists, but its content is not to be had. The message completes "the file is ..."."""


class TooLarge(Unreadable):
    pass


class HoldsSecrets(Unreadable):
    pass


def is_blob(data: bytes, oid: str | None) -> bool:
    """Whether git would store these bytes under this id."""
    if oid is None:
        return False
    digest = hashlib.new("sha1" if len(oid) == 40 else "sha256", b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest() == oid


def check_size(size: int, limit: float) -> None:
    if size > limit:
        raise TooLarge(f"too large ({size / 1e6:.1f} MB; the limit is {limit / 1e6:g} MB)")
