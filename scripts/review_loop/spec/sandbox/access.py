"""What sandboxed code may read, write and connect to. Every back end enforces the same rules."""

import contextlib
import functools
import os
import shutil
import socket
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Unfinished
from review_loop.core.git.repository import Repository
from review_loop.core.masking.files import is_secrets_file

# The only system folders that are visible. A read-only view of `/` would expose the sockets in /run and /tmp.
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
_CONFIG_FOLDERS = ("/etc", "/usr/local/etc", "/opt/homebrew/etc")
_ALWAYS_HIDDEN = (".git", ".review-loop")
_PACKAGE_MARKERS = ("pyvenv.cfg", "__init__.py", "package.json")
_SEARCH_DEPTH = 4
# Created beside the writable folder when a test binds a fixed port, by a sandbox that shares the host's network.
FIXED_PORT_MARKER = "fixed-port"


class AccessRules(NamedTuple):
    """The folders in `SYSTEM` are readable too. Where two paths overlap, the longer one wins."""

    writable: Path
    readable: Sequence[Path] = ()  # Each as it was named, and with its links resolved.
    private: Sequence[Path] = ()  # Folders that stay hidden even inside one of the system's.
    secrets: Sequence[Path] = ()  # Files and folders that stay hidden inside a readable folder.
    ports: Sequence[int] = ()
    sockets: Sequence[Path] = ()


def path_folders() -> list[Path]:
    """Return PATH without its relative entries, which would find the programs of whatever folder we are in."""
    return [Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry)]


def path_folders_outside(checkout: Path) -> list[Path]:
    return [folder for folder in path_folders() if not leads_through(folder, checkout)]


def leads_through(path: Path, checkout: Path) -> bool:
    """Whether the path is in the checkout, or passes through a link there, which a change could point anywhere."""
    return any(Path(os.path.realpath(step)).is_relative_to(checkout) for step in (path, *path.parents))


def find_program(name: str, checkout: Path) -> Path | None:
    """Find a program on PATH that is safe to run outside the sandbox, because no change can have supplied it."""
    found = shutil.which(name, path=os.pathsep.join(map(str, path_folders_outside(checkout))))
    return Path(found) if found and os.path.isabs(found) else None


def checkouts_of(repository: Repository) -> frozenset[Path]:
    lines = repository.run("worktree", "list", "--porcelain").split("\n")
    listed = (Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree "))
    return frozenset(folder.resolve() for folder in (repository.root, *listed))


def private_folders(repository: Repository) -> frozenset[Path]:
    folders = [Path.home(), *checkouts_of(repository), Path(repository.run("rev-parse", "--git-common-dir"))]
    folders.append(Path(os.path.expanduser(os.environ.get("REVIEW_LOOP_HOME", ""))))
    return frozenset((repository.root / folder).resolve() for folder in folders)


def access_rules(
    writable: Path, shared: Iterable[Path], private: Iterable[Path], services: Sequence[int | str] = ()
) -> AccessRules:
    """`writable` lies in a scratch folder. A `shared` folder that would expose a private one is left out."""
    scratch = writable.parent
    hidden = sorted({*private, scratch.parent} - {Path(writable.anchor)})
    named = {form for path in shared if os.path.exists(path) for form in (Path(os.path.abspath(path)), path.resolve())}
    readable = sorted(
        path
        for path in named
        if not path.is_relative_to(scratch)
        and not any(folder.is_relative_to(path.resolve()) for folder in (*hidden, scratch))
    )
    in_system = (path for path in _system_secrets() if not is_below(path, hidden))
    secrets = {*in_system, *(path for folder in readable for path in _secrets_in(folder))}
    return AccessRules(
        writable=writable,
        readable=readable,
        private=hidden,
        secrets=sorted(path for path in secrets - named if os.path.exists(path)),
        ports=[service for service in services if isinstance(service, int)],
        sockets=[Path(service) for service in services if isinstance(service, str)],
    )


def is_below(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def require_running(service: int | str) -> None:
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


def _secrets_in(folder: Path, depth: int = 0) -> Iterator[Path]:
    """Yield the secret files in a readable folder, such as the `.env` of a library installed from its own checkout.

    Only a PATH folder in the home folder, such as `~/bin`, is searched recursively, since libraries ship certificates.
    """
    with contextlib.suppress(OSError):
        names = os.listdir(folder)
        is_at_home = folder.resolve().is_relative_to(Path.home().resolve())
        is_personal = is_at_home or ".git" in names
        if is_at_home and not depth and os.path.realpath(folder) in map(os.path.realpath, os.get_exec_path()):
            depth = _SEARCH_DEPTH
        for name in names:
            is_named = is_secrets_file(name) or is_secrets_file(f"{folder.name}/{name}")
            is_secret = name in _ALWAYS_HIDDEN or (is_named and (is_personal or name.startswith(".")))
            if not (is_secret or depth > 1) or name == "node_modules" or os.path.islink(folder / name):
                continue
            if any(os.path.exists(folder / name / mark) for mark in _PACKAGE_MARKERS):
                continue
            if is_secret:
                yield folder / name
            else:
                yield from _secrets_in(folder / name, depth - 1)


@functools.cache
def _system_secrets() -> tuple[Path, ...]:
    """Return system files to hide, such as /etc/shadow and host keys, which tests could read when run as root."""
    settings = (Path(name).resolve() for name in _CONFIG_FOLDERS)
    applications = (folder for folder in Path("/opt").glob("*") if not folder.is_symlink())
    return (
        *(path for folder in settings for path in _not_world_readable(folder)),
        *(path for folder in applications for path in _secrets_in(folder)),
    )


def _not_world_readable(folder: Path) -> Iterator[Path]:
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(folder)):
            with contextlib.suppress(OSError):
                if entry.is_symlink():
                    continue
                if not entry.stat().st_mode & stat.S_IROTH:
                    if os.access(entry, os.R_OK):
                        yield Path(entry)
                elif entry.is_dir():
                    yield from _not_world_readable(Path(entry))
