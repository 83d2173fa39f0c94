"""What the toolchains share."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from review_loop.core.git.snapshot import Snapshot
from review_loop.spec.runners.installed import InstalledDependencies
from review_loop.spec.runners.packages import Package
from review_loop.spec.sandbox.sandbox import Sandbox
from review_loop.spec.sandbox.scratch_copy import ScratchCopy
from review_loop.spec.sandbox.variables import is_within, search_path


@dataclass
class SuiteEnvironment:
    """A copy on its way to being ready for one package. Each toolchain adds to it."""

    snapshot: Snapshot
    package: Package
    copy: ScratchCopy
    fence: Sandbox
    installed: InstalledDependencies
    environment: dict[str, str]
    readable: list[Path] = field(default_factory=list)
    programs: dict[str, Path] = field(default_factory=dict)
    python_packages: frozenset[str] = frozenset()

    @property
    def folder(self) -> Path:
        return self.copy.root / self.package.folder

    def put_first(self, variable: str, folders: Iterable[Path]) -> None:
        entries = [*map(str, folders), *self.environment.get(variable, "").split(os.pathsep)]
        self.environment[variable] = os.pathsep.join(dict.fromkeys(filter(None, entries)))

    def use(self, name: str, program: Path) -> None:
        """Make a program, with the installation around it, the one that the tests find."""
        self.programs[name] = program
        self.put_first("PATH", [program.parent])
        self.readable += [program.parent, *installation_paths(program)]

    def from_top(self, path: str) -> str:
        """A path that a runner printed, from the top of the repository if it is in the copy."""
        full = Path(os.path.normpath(self.folder / path))
        return full.relative_to(self.copy.root).as_posix() if full.is_relative_to(self.copy.root) else path


def find_program(name: str, checkout: Path) -> Path | None:
    """A program that is safe to ask about itself outside the fence, because no change can have supplied it."""
    folders = (str(folder) for folder in search_path() if not is_within(folder, checkout))
    found = shutil.which(name, path=os.pathsep.join(folders))
    return Path(found) if found and os.path.isabs(found) else None


def ask_program(*argv: str | Path) -> str:
    """What an installed program says about itself, or "". A version manager's shim works only outside the fence."""
    return _ask(tuple(map(str, argv)), tuple(os.environ.items()))


@functools.lru_cache(maxsize=32)
def _ask(argv: tuple[str, ...], environment: tuple[tuple[str, str], ...]) -> str:
    try:
        # Not from the checkout, where a file could tell the shim what to run.
        top = os.path.abspath(os.sep)
        done = subprocess.run(argv, cwd=top, env=dict(environment), input=b"", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).strip()


def installation_paths(program: Path) -> Iterator[Path]:
    """Each link on the way to a program, and the folders beside its `bin` that it runs from."""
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
    elif is_folder:  # A symbolic link needs a privilege there, and a junction does not.
        import _winapi

        target.mkdir(parents=True, exist_ok=True)
        _winapi.CreateJunction(str(target), str(path))
    elif target.is_file():
        shutil.copy2(target, path)
