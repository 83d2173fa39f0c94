"""Git's objects: the entries of a tree, why a file may be unreadable, and reading through a long-lived `cat-file`."""

import hashlib
import os
import subprocess
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from review_loop.core.git.process import start_git

REGULAR = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"


class TreeEntry(NamedTuple):
    mode: str
    oid: str | None  # None for a file on disk that may differ from what git has stored.

    @property
    def is_file(self) -> bool:
        return self.mode in (REGULAR, EXECUTABLE)


class Unreadable(Exception):
    """The file exists, but its content cannot be read. The message completes "the file is ..."."""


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


_PIPE_CAPACITY = 4000  # Bytes, on any system. Asking for more at once could leave both sides waiting to write.


class GitObject(NamedTuple):
    oid: str
    kind: str
    size: int
    data: bytes | None = None  # None where it was not asked for, or is past the limit.


class CatFile:
    """One `cat-file`, started when first needed. `mode` is `--batch`, or `--batch-check` for no content."""

    def __init__(self, folder: Path, environment: Mapping[str, str], mode: str) -> None:
        self._folder, self._environment, self._mode = folder, dict(environment), mode
        self._running: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        weakref.finalize(self, _stop, self._running)

    def ask(self, names: Iterable[str], limit: float = 0) -> Iterator[GitObject | None]:
        """Yield the object for each name, such as `abc123:path`, or None if this clone has no such object."""
        for pending in _request_batches(names):
            while pending:
                with self._lock:
                    answers = list(self._exchange(pending, limit))
                yield from answers
                pending = pending[len(answers) :]

    def _exchange(self, requests: Sequence[bytes], limit: float) -> Iterator[GitObject | None]:
        """Answer at least the first request."""
        if not self._running:
            command = ["cat-file", self._mode]
            self._running.append(start_git(self._folder, command, self._environment, subprocess.DEVNULL))
        stdin, answers = self._running[0].stdin, self._running[0].stdout
        assert stdin
        assert answers
        with suppress(BrokenPipeError):
            stdin.write(b"".join(requests))
            stdin.flush()
        for _ in requests:
            header = answers.readline()
            *fields, size = header.split() or [b""]
            if header and not size.isdigit():  # "missing" or "ambiguous".
                yield None
                continue
            found = GitObject(fields[0].decode(), fields[1].decode(), int(size)) if header else None
            if found and self._mode == "--batch-check":
                yield found
            elif found and found.size > limit:
                _stop(self._running)  # Cheaper than reading it to the end.
                yield found
                return
            elif found and len(data := answers.read(found.size)) == found.size and answers.read(1):
                yield found._replace(data=data)
            else:
                # In a partial clone a fetch that fails ends `cat-file`. The next must not wait on the network again.
                self._environment["GIT_ALLOW_PROTOCOL"] = "none"
                _stop(self._running)
                yield None
                return


def _request_batches(names: Iterable[str]) -> Iterator[list[bytes]]:
    requests: list[bytes] = []
    size = 0
    for name in names:
        request = os.fsencode(name) + b"\n"
        if requests and size + len(request) > _PIPE_CAPACITY:
            yield requests
            requests, size = [], 0
        requests.append(request)
        size += len(request)
    yield requests


def _stop(running: list[subprocess.Popen[bytes]]) -> None:
    while running:
        with suppress(BrokenPipeError), running.pop() as process:
            process.kill()
