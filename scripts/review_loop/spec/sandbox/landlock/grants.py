"""Turn access rules into Landlock rules. Landlock cannot deny, so a folder with a hidden path is granted by entry."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from review_loop.spec.sandbox.access import FIXED_PORT_MARKER, SYSTEM, AccessRules, is_below
from review_loop.spec.sandbox.process import Launch

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


def confine(version: int, launch: Launch, rules: AccessRules) -> Launch:
    secrets = [path.resolve() for path in rules.secrets]
    # Grant all of /proc, since a rule cannot name a future /proc/self. Landlock still guards other processes' memory.
    system = (folder.resolve() for folder in (*SYSTEM, Path("/proc")) if folder.exists())
    roots = {*(folder for folder in system if folder not in rules.private), *map(Path.resolve, rules.readable)}
    grants = [grant for root in sorted(roots) for grant in _grants(root, rules.private, secrets)]
    settings = {
        "version": version,
        "grants": [*grants, *((name, "device") for name in _DEVICES), (str(rules.writable), "write")],
        "writable": str(rules.writable),
        "shared_memory": str(rules.writable.parent / "shm"),
        "fixed_port": str(rules.writable.parent / FIXED_PORT_MARKER),
        "ports": rules.ports,
        "sockets": [str(path.resolve()) for path in rules.sockets],
    }
    return launch._replace(landlock=settings)


def _grants(path: Path, private: Sequence[Path], secrets: Sequence[Path]) -> Iterator[tuple[str, str]]:
    private, secrets = _below(path, private), _below(path, secrets)
    if not private and not secrets:
        yield str(path), "read"
        return
    if not private:  # An import needs to list the folder. This also lists the folders below, but opens no file.
        yield str(path), "list"
    with contextlib.suppress(OSError):
        for entry in list(path.iterdir()):
            if not entry.is_symlink() and not is_below(entry, (*private, *secrets)):
                yield from _grants(entry, private, secrets)


def _below(folder: Path, paths: Sequence[Path]) -> list[Path]:
    prefix = f"{folder}/"
    return [path for path in paths if str(path).startswith(prefix)]
