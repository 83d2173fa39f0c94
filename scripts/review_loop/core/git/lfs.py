"""Git LFS pointers. They are worked out here, since `git lfs clean` would also store a copy of the file."""

import hashlib
import re
from pathlib import Path

DRIVER = "lfs"
LARGEST_POINTER = 1024

# The whole file must match, so that nothing can ride along in a pointer.
_POINTER = re.compile(
    rb"\s*version (?:https://(?:git-lfs|hawser)\.github\.com/spec/v1|http://git-media\.io/v/2)[\r\n]+"
    rb"(?:ext-\d-[\w-]+ sha256:[0-9a-f]{64}[\r\n]+)*"
    rb"oid sha256:([0-9a-f]{64})[\r\n]+size \+?\d+\s*"
)


def pointer_hash(data: bytes) -> bytes | None:
    """Return the hash of the file that this pointer stands for, or None if it is not a pointer."""
    found = _POINTER.fullmatch(data) if len(data) <= LARGEST_POINTER else None
    return found[1] if found else None


def pointer_for(file: Path) -> bytes:
    """Return what LFS would have git store. It leaves an empty file and a pointer as they are."""
    with file.open("rb") as stream:
        start = stream.read(LARGEST_POINTER + 1)
        if not start or pointer_hash(start):
            return start
        stream.seek(0)
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {stream.tell()}\n".encode()
