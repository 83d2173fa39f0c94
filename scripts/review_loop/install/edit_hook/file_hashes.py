"""What the hook keeps of a file while a shell command runs: hashes, and none of its text (R14).

`host_hooks.baseline` imports this too, so it must run on Python 3.9 with only the standard library.
"""

from hashlib import blake2b

_LAYOUT = b" \t\r\n\"'(),;"  # What a formatter may add or take out.


def hash_lines(data: bytes) -> list[str]:
    return [_hash(line) for line in data.splitlines()]


def hash_without_layout(data: bytes) -> str:
    return _hash(data.translate(None, _LAYOUT))


def _hash(data: bytes) -> str:
    return blake2b(data, digest_size=6).hexdigest()
