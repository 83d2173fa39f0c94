"""The local servers that a project's tests need.

What fenced code may use. Every sandbox enforces the same view.
"""

import contextlib
import functools
import os
import socket
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.masking.files import is_secrets_file

Service = int | str  # A loopback port, or the path of a unix socket.


def require_running(service: Service) -> None:
    name = f"port {service}" if isinstance(service, int) else service
    try:
        if isinstance(service, int):
            socket.create_connection(("localhost", service), 5).close()
        elif not Path(service).is_socket():
            raise FileNotFoundError
    except PermissionError:
        raise Unfinished(
            f"the tests need the service at {name}, and this sandbox allows no connection.",
            "approve running this command outside the sandbox",
        ) from None
    except OSError:
        raise Unfinished(
            f"the tests need a service at {name}, and none is there.", "start it, then run this again"
        ) from None


# Only these are shown. A read-only view of everything would still let a test talk to the sockets in /run and /tmp.
_LINUX = (
    "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /gnu/store /run/current-system"
    " /home/linuxbrew/.linuxbrew"
)
# Not all of /System, because /System/Volumes/Data leads to the home folders.
_MACOS = (
    "/usr /bin /sbin /opt /nix/store /private/etc /private/var/select /private/var/db/timezone /private/var/db/dyld"
    " /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Developer"
    " /Library/Frameworks /Library/Java /Applications/Xcode.app"
)
SYSTEM = tuple(map(Path, (_MACOS if sys.platform == "darwin" else _LINUX).split()))
_SETTINGS = ("/etc", "/usr/local/etc", "/opt/homebrew/etc")
_OWN_RECORDS = (".git", ".review-loop")
_MARKS_OF_A_PACKAGE = ("pyvenv.cfg", "__init__.py", "package.json")
_DEEPEST_SEARCHED = 4
FIXED_PORT_NOTE = "fixed-port"  # Beside the writable folder. A sandbox with no network of its own leaves it.


class AccessRules(NamedTuple):
    """The system's folders can be read too. Where two paths overlap, the longer one decides."""

    writable: Path
    readable: Sequence[Path] = ()  # Each as it was named, and with its links resolved.
    private: Sequence[Path] = ()  # Folders that stay hidden even inside one of the system's.
    secrets: Sequence[Path] = ()  # Files and folders that stay hidden inside a readable folder.
    ports: Sequence[int] = ()
    sockets: Sequence[Path] = ()


def private_folders(repository: Repository) -> frozenset[Path]:
    """The home folder, every working tree of the clone, its git folder, and our state if it was moved."""
    trees = repository.run("worktree", "list", "--porcelain").split("\n")
    folders = [Path.home(), repository.root, Path(repository.run("rev-parse", "--git-common-dir"))]
    folders += [Path(line.removeprefix("worktree ")) for line in trees if line.startswith("worktree ")]
    folders.append(Path(os.path.expanduser(os.environ.get("REVIEW_LOOP_HOME", ""))))
    return frozenset((repository.root / folder).resolve() for folder in folders)


def access_rules(
    area: Path, lent: Iterable[Path], private: Iterable[Path], services: Sequence[Service] = ()
) -> AccessRules:
    """`area` lies in a scratch folder. A lent folder that would uncover a private one is left out."""
    scratch = area.parent
    hidden = sorted({*private, scratch.parent} - {Path(area.anchor)})
    named = {form for path in lent if os.path.exists(path) for form in (Path(os.path.abspath(path)), path.resolve())}
    readable = sorted(
        path
        for path in named
        if not path.is_relative_to(scratch)
        and not any(folder.is_relative_to(path.resolve()) for folder in (*hidden, scratch))
    )
    in_system = (path for path in _system_secrets() if not is_below(path, hidden))
    secrets = {*in_system, *(path for folder in readable for path in _secrets_in(folder))}
    return AccessRules(
        area,
        readable,
        hidden,
        sorted(path for path in secrets - named if os.path.exists(path)),
        [service for service in services if isinstance(service, int)],
        [Path(service) for service in services if isinstance(service, str)],
    )


def is_below(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _secrets_in(folder: Path, depth: int = 0) -> Iterator[Path]:
    """A library that is installed from its own checkout has its `.env`, keys and history beside the code.

    People keep keys in `~/bin` too. Only a folder on PATH is searched deeper, since libraries ship certificates.
    """
    with contextlib.suppress(OSError):
        names = os.listdir(folder)
        is_at_home = folder.resolve().is_relative_to(Path.home().resolve())
        is_personal = is_at_home or ".git" in names
        if is_at_home and not depth and os.path.realpath(folder) in map(os.path.realpath, os.get_exec_path()):
            depth = _DEEPEST_SEARCHED
        for name in names:
            is_named = is_secrets_file(name) or is_secrets_file(f"{folder.name}/{name}")
            is_secret = name in _OWN_RECORDS or (is_named and (is_personal or name.startswith(".")))
            if not (is_secret or depth > 1) or name == "node_modules" or os.path.islink(folder / name):
                continue
            if any(os.path.exists(folder / name / mark) for mark in _MARKS_OF_A_PACKAGE):
                continue
            if is_secret:
                yield folder / name
            else:
                yield from _secrets_in(folder / name, depth - 1)


@functools.cache
def _system_secrets() -> tuple[Path, ...]:
    """Root can read /etc/shadow and the machine's keys, which the system keeps from everyone else."""
    settings = (Path(name).resolve() for name in _SETTINGS)
    applications = (folder for folder in Path("/opt").glob("*") if not folder.is_symlink())
    return (
        *(path for folder in settings for path in _not_for_everyone(folder)),
        *(path for folder in applications for path in _secrets_in(folder)),
    )


def _not_for_everyone(folder: Path) -> Iterator[Path]:
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(folder)):
            with contextlib.suppress(OSError):
                if entry.is_symlink():
                    continue
                if not entry.stat().st_mode & stat.S_IROTH:
                    if os.access(entry, os.R_OK):
                        yield Path(entry)
                elif entry.is_dir():
                    yield from _not_for_everyone(Path(entry))
