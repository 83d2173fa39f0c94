"""A temporary folder that stands in for the working tree, with none of the change in it.

Running a filter's command so that a change has no say in what it runs (R1).

What a command will open cannot be told from its text, so it runs in a copy of the protected branch.

Which clean filters may run: those that the user has set up, where the change has no say in it (R1).
"""

import os
import re
import shlex
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from review_loop.core.git import lfs
from review_loop.core.git.attributes import TrustedAttributes
from review_loop.core.git.objects import EXECUTABLE, SUBMODULE, SYMLINK, TreeEntry, Unreadable, is_blob
from review_loop.core.git.repository import Repository
from review_loop.core.globs import parent_folders

_LARGEST_COPIED = 10_000_000


class ProtectedCopy:
    """The `files` of the protected branch, and links to `.git` and to what that branch ignores, such as `.venv`.

    `now` lists the working tree. An untracked folder that `commands` name is linked too, since it may ignore itself.
    """

    def __init__(
        self, repository: Repository, files: Mapping[str, TreeEntry], now: Iterable[str], commands: str
    ) -> None:
        self._repository = repository
        self.folder = Path(tempfile.mkdtemp(prefix="review-loop-filter-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._write({path: entry for path, entry in files.items() if entry.mode != SUBMODULE})
        for path in (".git", *self._ignored(now, commands)):
            if not os.path.lexists(self.folder / path):
                (self.folder / path).symlink_to(repository.root / path)

    def _write(self, files: Mapping[str, TreeEntry]) -> None:
        paths = sorted(files, key=lambda path: files[path].mode == SYMLINK)  # So that no file is written through one.
        stored = self._repository.objects([str(files[path].oid) for path in paths], _LARGEST_COPIED)
        for path, found in zip(paths, stored, strict=True):
            if found is None or found.data is None or {"..", ".git"} & set(path.split("/")):
                continue
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if files[path].mode == SYMLINK:
                file.symlink_to(os.fsdecode(found.data))
            else:
                file.write_bytes(found.data)
                file.chmod(0o700 if files[path].mode == EXECUTABLE else 0o600)

    def _ignored(self, now: Iterable[str], commands: str) -> list[str]:
        taken = {name.rstrip("/") for path in now for name in (path, *parent_folders(path))}
        untracked = [
            path
            for path in self._repository.records("ls-files", "-z", "--others", "--directory")
            if path.rstrip("/") not in taken and not path.endswith("__pycache__/") and self._has_parent(path)
        ]
        asked = b"".join(os.fsencode(f"./{path}") + b"\0" for path in untracked)
        there = "-C", str(self.folder), f"--work-tree={self.folder}"
        ignored = self._repository.attempt(*there, "check-ignore", "--no-index", "--stdin", "-z", stdin=asked)
        named = (path for path in untracked if path.endswith("/") and path in commands)
        return [*(path.removeprefix("./") for path in ignored.text.split("\0")[:-1]), *named]

    def _has_parent(self, path: str) -> bool:
        parent = (self.folder / path).parent
        return parent.is_dir() and parent.resolve() == parent


_WORD = re.compile(r""""([^"\n]+)"|'([^'\n]+)'|([^\s"';&|<>()=]+)""")
_LARGEST_SCRIPT = 1_000_000
_AT_HOME = ("~/", "$HOME/", "${HOME}/")
_NEVER_RUN = (".ipynb", ".csv", ".tsv", ".md")
# These tie what is installed or built to the folder that they run in, so they cannot be given a copy.
_RUNS_THE_PROJECT = re.compile(
    r"""(?m)(?:^|[;&|(`/]|\b(?:exec|env|then|do|else)\s|=\S*\s)[ \t"']*+"""
    r"(?:npx|npm|pnpm|pnpx|yarn|bunx?|deno|uv|poetry|pdm|hatch|pipenv|pixi|tox|nox|pre-commit|make|just|rake|bundle|"
    r"cargo|go run|gradlew?|mvnw?|dotnet|mix|composer|nix|nix-shell|direnv|mise|bazel|prettier|eslint|Rscript)"
    r"""(?:\.exe|\.cmd)?(?![^\s"';])"""
)


class FilterPrograms:
    """`protected` and `now` list the protected branch and the working tree. `is_edited` compares one file of them."""

    def __init__(
        self,
        repository: Repository,
        protected: Mapping[str, TreeEntry],
        now: Mapping[str, TreeEntry],
        is_edited: Callable[[str], bool],
    ) -> None:
        self._repository, self._protected, self._now, self._is_edited = repository, protected, now, is_edited
        self._root = repository.root
        self._paths = protected.keys() | now.keys()
        self._top_folder = re.compile(rf"""{re.escape(self._root.as_posix())}(?![^/\s"':;])""")
        self._copies: list[ProtectedCopy] = []  # Each lasts as long as it is held.

    def safe_form(self, command: str, is_filtered: Callable[[str], bool]) -> str | None:
        """The command as it may be run, or None if it may not."""
        words = _words(command)
        files = {file for word in words for file in self._files_named(word)}
        # The edited script may hold back more than the protected branch's does.
        if any(self._is_edited(path) for path in map(self._path_of, files) if path):
            return None
        scripts = list(map(_script, files))
        if self._reaches_outer_repository(files, [command, *scripts]):
            return None
        needs_working_tree = (
            any(map(_RUNS_THE_PROJECT.search, [command, *scripts]))
            or any(map(self._top_folder.search, scripts))
            or any(map(self._leads_back, words))
            or any(self._leads_back(word) for text in scripts for word in _words(text) if word.startswith(_AT_HOME))
        )
        if needs_working_tree:
            others = (path for path in self._paths if not (path.endswith(_NEVER_RUN) and is_filtered(path)))
            return None if any(map(self._is_edited, others)) else command
        try:
            return self._in_copy(command, is_filtered)
        except OSError:
            return None

    def _in_copy(self, command: str, is_filtered: Callable[[str], bool]) -> str:
        def is_copied(path: str) -> bool:
            now = self._now.get(path)
            if now and now.oid is None:  # A filter that opens `%f` must fail, and not find the old text there.
                return not ("%f" in command and is_filtered(path))
            return now is None or os.path.lexists(self._root / path)  # A sparse checkout stays sparse.

        files = {path: entry for path, entry in self._protected.items() if is_copied(path)}
        self._copies.append(ProtectedCopy(self._repository, files, self._now, command))
        folder = self._copies[-1].folder.as_posix()

        def moved(text: str) -> str:
            return self._top_folder.sub(lambda _: folder, text)

        variables = {name: moved(x) for name, x in os.environ.items() if re.fullmatch(r"(?!GIT_)\w*PATH", name)}
        # Ahead of an editable install, which leads to the working tree.
        modules = filter(None, [variables.get("PYTHONPATH"), f"{folder}/src", folder])
        variables |= {"GIT_WORK_TREE": folder, "PYTHONPATH": os.pathsep.join(modules), "UV_NO_SYNC": "1"}
        changed = [f"{name}={value}" for name, value in variables.items() if value != os.environ.get(name)]
        return f"cd {shlex.quote(folder)} || exit 1; export {shlex.join(changed)}; {moved(command)}"

    def _files_named(self, word: str) -> Iterator[Path]:
        for name in filter(None, [shutil.which(word), _expanded(word)]):
            if os.path.isfile(self._root / name):
                yield Path(os.path.realpath(self._root / name))

    def _leads_back(self, word: str) -> bool:
        """Whether it reaches the working tree's files from outside, as `~/project/clean.sh` or a link in `~/bin` do."""
        name = shutil.which(word) or word
        is_moved = self._top_folder.match(name) or not _expanded(name).startswith(("/", "../"))
        target = Path(os.path.realpath(self._root / _expanded(name)))
        return not is_moved and bool(self._path_of(target) or (target.is_relative_to(self._root) and target.is_dir()))

    def _reaches_outer_repository(self, files: set[Path], texts: list[str]) -> bool:
        """From a submodule. The change may have edited anything there."""
        outer = self._repository.outermost
        is_named = any(outer.as_posix() in self._top_folder.sub("", text) for text in texts)
        is_run = any(file.is_relative_to(outer) and not file.is_relative_to(self._root) for file in files)
        return outer != self._root and (is_named or is_run)

    def _path_of(self, file: Path) -> str | None:
        path = file.relative_to(self._root).as_posix() if file.is_relative_to(self._root) else None
        return path if path in self._paths else None


def _words(text: str) -> set[str]:
    return {"".join(groups) for groups in _WORD.findall(text)}


def _expanded(word: str) -> str:
    return os.path.expanduser(os.path.expandvars(re.sub(r"^\$(?:PWD|\{PWD\})", ".", word)))


def _script(file: Path) -> str:
    """Empty for a compiled program, or a file that cannot be read."""
    with suppress(OSError):
        if file.stat().st_size <= _LARGEST_SCRIPT and b"\0" not in (data := file.read_bytes()):
            return os.fsdecode(data)
    return ""


def drivers_of(repository: Repository) -> dict[str, dict[str, str]]:
    """The `clean` and `process` commands of each filter in the user's settings, other than LFS."""
    drivers: dict[str, dict[str, str]] = {}
    for key, command in repository.config.items():
        driver, _, kind = key.removeprefix("filter.").rpartition(".")
        if key.startswith("filter.") and kind in ("clean", "process") and command and driver != lfs.DRIVER:
            drivers.setdefault(driver, {})[kind] = command
    return drivers


class CleanFilters:
    """`protected` and `now` list the protected branch and the working tree."""

    def __init__(
        self, repository: Repository, protected: Mapping[str, TreeEntry], now: Mapping[str, TreeEntry]
    ) -> None:
        self._repository, self._protected, self._now = repository, protected, now
        self._drivers = drivers_of(repository)
        self._commands: dict[str, dict[str, str | None]] = {}

    def driver_for(self, path: str, on_disk: str | None) -> str | None:
        """The filter that this file goes through. `on_disk` is the one that the working tree's attributes name."""
        agreed = self._agreed(path)
        if agreed and self._has_edited_settings:
            raise Unreadable(f"behind the filter {agreed}, and the change edits git's settings")
        if agreed != on_disk and agreed in self._drivers:
            raise Unreadable(f"behind the filter {agreed}, which the change's attributes take away")
        if agreed != on_disk and on_disk in self._drivers:
            raise Unreadable(f"behind the filter {on_disk}, which the protected branch does not give it")
        return on_disk if on_disk in self._drivers else None

    def commands_of(self, driver: str) -> dict[str, str]:
        if driver not in self._commands:
            self._commands[driver] = {
                kind: self._programs.safe_form(command, lambda path: self._agreed(path) == driver)
                for kind, command in self._drivers[driver].items()
            }
        commands = {kind: command for kind, command in self._commands[driver].items() if command}
        if commands.keys() != self._drivers[driver].keys():
            raise Unreadable(f"behind the filter {driver}, whose program the change may have altered")
        return commands

    def _agreed(self, path: str) -> str | None:
        return self._attributes.filter_of(path)

    @cached_property
    def _attributes(self) -> TrustedAttributes:
        return TrustedAttributes(self._repository, self._protected)

    @cached_property
    def _has_edited_settings(self) -> bool:
        """Teams share their filters in a tracked file, which each clone's settings include."""
        records = self._repository.records("config", "--list", "--show-origin", "-z")
        for origin, setting in zip(records[::2], records[1::2], strict=True):
            key, _, value = setting.partition("\n")
            file = self._repository.root / origin.removeprefix("file:")
            is_include = key.startswith("include") and key.endswith(".path")
            if is_include and self._is_edited_file(file.parent / os.path.expanduser(value)):
                return True
        return False

    @cached_property
    def _programs(self) -> FilterPrograms:
        return FilterPrograms(self._repository, self._protected, self._now, self._is_edited)

    def _is_edited_file(self, file: Path) -> bool:
        root = self._repository.root
        names = {Path(os.path.normpath(file)), Path(os.path.realpath(file))}
        return any(self._is_edited(name.relative_to(root).as_posix()) for name in names if name.is_relative_to(root))

    def _is_edited(self, path: str) -> bool:
        old, new = self._protected.get(path), self._now.get(path)
        if old and new and new.is_file and new.oid is None:
            with suppress(OSError):
                return not is_blob((self._repository.root / path).read_bytes(), old.oid)
        return old != new
