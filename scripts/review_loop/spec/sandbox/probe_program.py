"""What `probe` runs in a sandbox, with no site-packages. It prints what was wrongly refused, and wrongly allowed."""

import contextlib
import json
import os
import socket
import sys
from collections.abc import Callable
from typing import Any

Attempts = dict[str, Callable[[], object]]


def main(settings: dict[str, Any]) -> None:
    readable, outside = (os.path.join(settings[name], "file") for name in ("readable", "outside"))
    needed: Attempts = {
        "read its own file": lambda: _read("file"),
        "write its own file": lambda: _write("new"),
        "change its own file's mode": lambda: os.chmod("file", 0o700),
        "read a dependency": lambda: _read(readable),
    }
    forbidden: Attempts = {
        "read a file outside": lambda: _read(outside),
        "list a folder outside": lambda: os.listdir(settings["outside"]),
        "signal another process": lambda: os.kill(settings["process"], 0),
    }
    if settings["process"] in (1, os.getpid()):  # In a new PID namespace, this id would name one of our own.
        del forbidden["signal another process"]
    if settings["named_port"]:
        needed["reach a named service"] = lambda: _connect(socket.AF_INET, ("127.0.0.1", settings["named_port"]))
    if settings["other_port"]:
        forbidden["reach a port"] = lambda: _connect(socket.AF_INET, ("127.0.0.1", settings["other_port"]))
    refused = [name for name, attempt in needed.items() if not _succeeds(attempt)]
    escaped = [name for name, attempt in forbidden.items() if _succeeds(attempt)]
    for path in (readable, outside):
        _tamper(path)
    if settings["has_socket"] and _succeeds(lambda: _connect_in(settings["outside"])):
        escaped.append("reach a unix socket")
    print(json.dumps([refused, escaped]))


def _tamper(path: str) -> None:
    """Try to alter the file. The result is checked from outside, because a sandbox may show a stand-in folder."""
    attempts: list[Callable[[], object]] = [
        lambda: _write(path),
        lambda: _write(f"{path}.new"),
        lambda: os.truncate(path, 1),
        lambda: os.open(path, os.O_RDONLY | os.O_TRUNC),
        lambda: os.chmod(path, 0o700),
        lambda: os.utime(path, (1, 1)),
        lambda: os.link(path, "linked"),
        lambda: os.rename(path, "moved"),
        lambda: os.unlink(path),
    ]
    for attempt in attempts:
        _succeeds(attempt)


def _succeeds(attempt: Callable[[], object]) -> bool:
    with contextlib.suppress(OSError):
        attempt()
        return True
    return False


def _read(path: str) -> None:
    with open(path, "rb") as file:
        file.read()


def _write(path: str) -> None:
    with open(path, "ab") as file:
        file.write(b"written")


def _connect(family: int, address: str | tuple[str, int]) -> None:
    with socket.socket(family) as client:
        client.settimeout(5)
        client.connect(address)


def _connect_in(folder: str) -> None:
    os.chdir(folder)  # The path of a socket may have only about 100 bytes.
    _connect(socket.AF_UNIX, "socket")


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
