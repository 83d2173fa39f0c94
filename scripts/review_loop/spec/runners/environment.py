"""The environment that a package's tests run in, and helpers that toolchains use to inspect a project."""

import functools
import os
import posixpath
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.spec.sandbox.access import checkouts_of
from review_loop.spec.sandbox.sandbox import Sandbox
from review_loop.spec.sandbox.scratch_copy import GIT_LOCK, ScratchCopy

_MAX_MANIFEST_BYTES = 5_000_000
_VIRTUALENV_NAMES = (".venv", "venv", "env", ".env")


class InstalledDependencies(NamedTuple):
    """Folders that are no part of the project, even where git was not told to ignore them."""

    virtualenvs: tuple[str, ...]  # The nearest first.
    node_modules: tuple[str, ...]  # Those of every package in the repository.
    checkouts: frozenset[Path]  # This one and git's other working trees, any of which an editable install may name.

    @property
    def folders(self) -> tuple[str, ...]:
        return (*self.virtualenvs, *self.node_modules)


def folders_above(path: str) -> list[str]:
    """Return the folders that contain `path`, nearest first, ending with "" for the top of the repository."""
    return folder_and_above(posixpath.dirname(path)) if path else []


def folder_and_above(folder: str) -> list[str]:
    return [folder, *folders_above(folder)]


def has_any(snapshot: Snapshot, folder: str, *names: str) -> bool:
    return any(posixpath.join(folder, name) in snapshot.entries for name in names)


def read_text(snapshot: Snapshot, folder: str, name: str) -> str:
    path = posixpath.join(folder, name)
    try:
        with GIT_LOCK:
            data = snapshot.read(path, _MAX_MANIFEST_BYTES) if path in snapshot.entries else None
    except Unreadable:
        return ""
    return (data or b"").decode("utf-8-sig", "replace")


def find_installed(snapshot: Snapshot, folder: str) -> InstalledDependencies:
    repository, above = snapshot.repository, folder_and_above(folder)
    checkout = repository.root.resolve()
    manifests = (path for path in snapshot.entries if posixpath.basename(path) == "package.json")
    projects = {*above, *(posixpath.dirname(path) for path in manifests if "node_modules" not in path.split("/"))}
    tracked = {each.lower() for path in repository.records("ls-files", "-z") for each in folder_and_above(path)}

    def is_users_own(path: str) -> bool:
        """Reject a folder that git tracks or that lies behind a link: the change could have supplied it."""
        parent = (checkout / path).parent
        return (checkout / path).is_dir() and parent.resolve() == parent and path.lower() not in tracked

    virtualenvs = filter(is_users_own, (posixpath.join(each, name) for each in above for name in _VIRTUALENV_NAMES))
    return InstalledDependencies(
        tuple(path for path in virtualenvs if (checkout / path / "pyvenv.cfg").is_file()),
        tuple(filter(is_users_own, sorted(posixpath.join(directory, "node_modules") for directory in projects))),
        checkouts_of(repository),
    )


@dataclass
class SuiteEnvironment:
    snapshot: Snapshot
    copy: ScratchCopy
    sandbox: Sandbox
    folder: Path  # The package's, in the copy.
    installed: InstalledDependencies
    variables: dict[str, str]
    readable: list[Path] = field(default_factory=list)  # Given to the sandbox once all toolchains are set up.
    programs: dict[str, Path] = field(default_factory=dict)
    python_packages: frozenset[str] = frozenset()

    def prepend(self, variable: str, folders: Iterable[Path]) -> None:
        entries = [*map(str, folders), *self.variables.get(variable, "").split(os.pathsep)]
        self.variables[variable] = os.pathsep.join(dict.fromkeys(filter(None, entries)))

    def add_options(self, variable: str, options: str) -> None:
        self.variables[variable] = f"{self.variables.get(variable, '')} {options}".strip()

    def use_program(self, name: str, program: Path) -> None:
        """Put a program first on the tests' PATH, and let them read its installation."""
        self.programs[name] = program
        self.prepend("PATH", [program.parent])
        self.readable += [program.parent, *installation_paths(program)]

    def share_in_home(self, folder: Path, name: str) -> None:
        if folder.is_dir():
            self.readable.append(folder)
            (self.copy.home / name).parent.mkdir(exist_ok=True)
            link(self.copy.home / name, folder, is_folder=True)

    def repository_path(self, path: str) -> str:
        """Turn a path that a runner printed into one from the top of the repository, if it is in the copy."""
        full = Path(os.path.normpath(self.folder / path))
        return full.relative_to(self.copy.root).as_posix() if full.is_relative_to(self.copy.root) else path


def tool_home(variable: str, default_in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default_in_home)


def ask_program(*argv: str | Path) -> str:
    """Run a program from `find_program` outside the sandbox, where shims work. Return its output, or "" on failure."""
    return _cached_output(tuple(map(str, argv)), tuple(os.environ.items()))


@functools.lru_cache(maxsize=32)
def _cached_output(argv: tuple[str, ...], environment: tuple[tuple[str, str], ...]) -> str:
    try:
        # Run from the root folder: a file in the checkout could tell a version manager's shim what to run.
        top = os.path.abspath(os.sep)
        done = subprocess.run(argv, cwd=top, env=dict(environment), input=b"", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).strip()


def installation_paths(program: Path) -> Iterator[Path]:
    """Yield each link on the way to a program, and the folders beside its `bin` that it runs from."""
    for _ in range(10):
        yield program
        if not program.is_symlink():
            break
        program = Path(os.path.normpath(program.parent.resolve() / program.readlink()))
    # Not the whole prefix: ~/.local and ~/.cargo also hold credentials.
    yield from (program.resolve().parent.parent / name for name in ("bin", "lib", "lib64", "libexec", "include"))


def link(path: Path, target: Path, is_folder: bool) -> None:
    if sys.platform != "win32":
        path.symlink_to(target)
    elif is_folder:  # On Windows a symbolic link needs a privilege, and a junction does not.
        import _winapi

        target.mkdir(parents=True, exist_ok=True)
        _winapi.CreateJunction(str(target), str(path))
    elif target.is_file():
        shutil.copy2(target, path)
