"""Running the user's clean filters so that a change has no say in what they run (R1).

What a command will open cannot be told from its text, so it runs in a temporary copy of the protected branch.
Throughout, `protected` lists that branch and `working` lists the working tree. Start at `CleanFilters`.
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

_MAX_COPIED_BYTES = 10_000_000


class ProtectedCopy:
    """A temporary folder with `files` of the protected branch, and links to `.git` and to what it ignores, as `.venv`.

    An untracked folder that `commands` name is linked too, since it may ignore itself.
    """

    def __init__(
        self, repository: Repository, files: Mapping[str, TreeEntry], working: Iterable[str], commands: str
    ) -> None:
        self._repository = repository
        self.folder = Path(tempfile.mkdtemp(prefix="review-loop-filter-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._write({path: entry for path, entry in files.items() if entry.mode != SUBMODULE})
        for path in (".git", *self._ignored(working, commands)):
            if not os.path.lexists(self.folder / path):
                (self.folder / path).symlink_to(repository.root / path)

    def _write(self, files: Mapping[str, TreeEntry]) -> None:
        paths = sorted(files, key=lambda path: files[path].mode == SYMLINK)  # Links last: never write through one.
        stored = self._repository.objects([str(files[path].oid) for path in paths], _MAX_COPIED_BYTES)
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

    def _ignored(self, working: Iterable[str], commands: str) -> list[str]:
        tracked = {name.rstrip("/") for path in working for name in (path, *parent_folders(path))}
        untracked = [
            path
            for path in self._repository.records("ls-files", "-z", "--others", "--directory")
            if path.rstrip("/") not in tracked and not path.endswith("__pycache__/") and self._has_parent(path)
        ]
        stdin = b"".join(os.fsencode(f"./{path}") + b"\0" for path in untracked)
        in_copy = "-C", str(self.folder), f"--work-tree={self.folder}"
        ignored = self._repository.attempt(*in_copy, "check-ignore", "--no-index", "--stdin", "-z", stdin=stdin)
        named = (path for path in untracked if path.endswith("/") and path in commands)
        return [*(path.removeprefix("./") for path in ignored.records), *named]

    def _has_parent(self, path: str) -> bool:
        parent = (self.folder / path).parent
        return parent.is_dir() and parent.resolve() == parent


_WORD = re.compile(r""""([^"\n]+)"|'([^'\n]+)'|([^\s"';&|<>()=]+)""")
_MAX_SCRIPT_BYTES = 1_000_000
_HOME_PREFIXES = ("~/", "$HOME/", "${HOME}/")
_DATA_SUFFIXES = (".ipynb", ".csv", ".tsv", ".md")
# These tools need what is installed or built in the working tree, so they cannot run in a copy.
_RUNS_THE_PROJECT = re.compile(
    r"""(?m)(?:^|[;&|(`/]|\b(?:exec|env|then|do|else)\s|=\S*\s)[ \t"']*+"""
    r"(?:npx|npm|pnpm|pnpx|yarn|bunx?|deno|uv|poetry|pdm|hatch|pipenv|pixi|tox|nox|pre-commit|make|just|rake|bundle|"
    r"cargo|go run|gradlew?|mvnw?|dotnet|mix|composer|nix|nix-shell|direnv|mise|bazel|prettier|eslint|Rscript)"
    r"""(?:\.exe|\.cmd)?(?![^\s"';])"""
)


class FilterPrograms:
    """Rewrites a filter's command so that it is safe to run. `is_edited` says whether the change edits a path."""

    def __init__(
        self,
        repository: Repository,
        protected: Mapping[str, TreeEntry],
        working: Mapping[str, TreeEntry],
        is_edited: Callable[[str], bool],
    ) -> None:
        self._repository, self._protected, self._working, self._is_edited = repository, protected, working, is_edited
        self._root = repository.root
        self._paths = protected.keys() | working.keys()
        self._top_folder = re.compile(rf"""{re.escape(self._root.as_posix())}(?![^/\s"':;])""")
        self._copies: list[ProtectedCopy] = []  # A copy is deleted when nothing refers to it.

    def safe_form(self, command: str, is_filtered: Callable[[str], bool]) -> str | None:
        """Return the command as it may be run, or None if it may not."""
        words = _shell_words(command)
        files = {file for word in words for file in self._files_named(word)}
        # The edited script may strip more from the file than the protected branch's does.
        if any(self._is_edited(path) for path in map(self._path_of, files) if path):
            return None
        scripts = list(map(_script_text, files))
        if self._reaches_outer_repository(files, [command, *scripts]):
            return None
        needs_working_tree = (
            any(map(_RUNS_THE_PROJECT.search, [command, *scripts]))
            or any(map(self._top_folder.search, scripts))
            or any(map(self._reaches_working_tree, words))
            or any(
                self._reaches_working_tree(word)
                for text in scripts
                for word in _shell_words(text)
                if word.startswith(_HOME_PREFIXES)
            )
        )
        if needs_working_tree:
            others = (path for path in self._paths if not (path.endswith(_DATA_SUFFIXES) and is_filtered(path)))
            return None if any(map(self._is_edited, others)) else command
        try:
            return self._in_copy(command, is_filtered)
        except OSError:
            return None

    def _in_copy(self, command: str, is_filtered: Callable[[str], bool]) -> str:
        def is_copied(path: str) -> bool:
            working = self._working.get(path)
            if working and working.oid is None:  # A filter that opens `%f` must fail, and not find the old text there.
                return not ("%f" in command and is_filtered(path))
            return working is None or os.path.lexists(self._root / path)  # A sparse checkout stays sparse.

        files = {path: entry for path, entry in self._protected.items() if is_copied(path)}
        self._copies.append(ProtectedCopy(self._repository, files, self._working, command))
        folder = self._copies[-1].folder.as_posix()

        def redirected(text: str) -> str:
            return self._top_folder.sub(lambda _: folder, text)

        variables = {
            name: redirected(os.environ[name]) for name in os.environ if re.fullmatch(r"(?!GIT_)\w*PATH", name)
        }
        # These go ahead of an editable install, which would lead to the working tree.
        modules = filter(None, [variables.get("PYTHONPATH"), f"{folder}/src", folder])
        variables |= {"GIT_WORK_TREE": folder, "PYTHONPATH": os.pathsep.join(modules), "UV_NO_SYNC": "1"}
        changed = [f"{name}={value}" for name, value in variables.items() if value != os.environ.get(name)]
        return f"cd {shlex.quote(folder)} || exit 1; export {shlex.join(changed)}; {redirected(command)}"

    def _files_named(self, word: str) -> Iterator[Path]:
        for name in filter(None, [shutil.which(word), _expand_path(word)]):
            if os.path.isfile(self._root / name):
                yield Path(os.path.realpath(self._root / name))

    def _reaches_working_tree(self, word: str) -> bool:
        """Whether the word leads into the working tree from outside, like `~/project/clean.sh` or a link in `~/bin`."""
        name = shutil.which(word) or word
        is_redirected = self._top_folder.match(name) or not _expand_path(name).startswith(("/", "../"))
        target = Path(os.path.realpath(self._root / _expand_path(name)))
        is_inside = bool(self._path_of(target)) or (target.is_relative_to(self._root) and target.is_dir())
        return is_inside and not is_redirected

    def _reaches_outer_repository(self, files: set[Path], texts: list[str]) -> bool:
        """Whether a submodule's filter reaches the repository around it, where the change may have edited anything."""
        outer = self._repository.outermost
        is_named = any(outer.as_posix() in self._top_folder.sub("", text) for text in texts)
        is_run = any(file.is_relative_to(outer) and not file.is_relative_to(self._root) for file in files)
        return outer != self._root and (is_named or is_run)

    def _path_of(self, file: Path) -> str | None:
        path = file.relative_to(self._root).as_posix() if file.is_relative_to(self._root) else None
        return path if path in self._paths else None


def _shell_words(text: str) -> set[str]:
    return {"".join(groups) for groups in _WORD.findall(text)}


def _expand_path(word: str) -> str:
    return os.path.expanduser(os.path.expandvars(re.sub(r"^\$(?:PWD|\{PWD\})", ".", word)))


def _script_text(file: Path) -> str:
    """Return "" for a compiled program, or for a file that cannot be read."""
    with suppress(OSError):
        if file.stat().st_size <= _MAX_SCRIPT_BYTES and b"\0" not in (data := file.read_bytes()):
            return os.fsdecode(data)
    return ""


class CleanFilters:
    """Decides which filter a file goes through, and whether that filter may run."""

    def __init__(
        self, repository: Repository, protected: Mapping[str, TreeEntry], working: Mapping[str, TreeEntry]
    ) -> None:
        self._repository, self._protected, self._working = repository, protected, working
        self._drivers: dict[str, dict[str, str]] = {}  # The commands of each filter in git's config, other than LFS.
        for key, command in repository.config.items():
            driver, _, kind = key.removeprefix("filter.").rpartition(".")
            if key.startswith("filter.") and kind in ("clean", "process") and command and driver != lfs.DRIVER:
                self._drivers.setdefault(driver, {})[kind] = command
        self._commands: dict[str, dict[str, str | None]] = {}

    def driver_for(self, path: str, on_disk: str | None) -> str | None:
        """Return the file's filter. `on_disk` is the one that the working tree's attributes name."""
        trusted = self._attributes.filter_of(path)
        if trusted and self._has_edited_settings:
            raise Unreadable(f"behind the filter {trusted}, and the change edits git's settings")
        if trusted != on_disk and trusted in self._drivers:
            raise Unreadable(f"behind the filter {trusted}, which the change's attributes take away")
        if trusted != on_disk and on_disk in self._drivers:
            raise Unreadable(f"behind the filter {on_disk}, which the protected branch does not give it")
        return on_disk if on_disk in self._drivers else None

    def commands_of(self, driver: str) -> dict[str, str]:
        if driver not in self._commands:
            self._commands[driver] = {
                kind: self._programs.safe_form(command, lambda path: self._attributes.filter_of(path) == driver)
                for kind, command in self._drivers[driver].items()
            }
        commands = {kind: command for kind, command in self._commands[driver].items() if command}
        if commands.keys() != self._drivers[driver].keys():
            raise Unreadable(f"behind the filter {driver}, whose program the change may have altered")
        return commands

    @cached_property
    def _attributes(self) -> TrustedAttributes:
        return TrustedAttributes(self._repository, self._protected)

    @cached_property
    def _has_edited_settings(self) -> bool:
        """Whether the change edits a file that git's config includes. Teams share their filters that way."""
        records = self._repository.records("config", "--list", "--show-origin", "-z")
        for origin, setting in zip(records[::2], records[1::2], strict=True):
            key, _, value = setting.partition("\n")
            file = self._repository.root / origin.removeprefix("file:")
            is_include = key.startswith("include") and key.endswith(".path")
            if is_include and self._is_edited_on_disk(file.parent / os.path.expanduser(value)):
                return True
        return False

    @cached_property
    def _programs(self) -> FilterPrograms:
        return FilterPrograms(self._repository, self._protected, self._working, self._is_edited)

    def _is_edited_on_disk(self, file: Path) -> bool:
        root = self._repository.root
        names = {Path(os.path.normpath(file)), Path(os.path.realpath(file))}
        return any(self._is_edited(name.relative_to(root).as_posix()) for name in names if name.is_relative_to(root))

    def _is_edited(self, path: str) -> bool:
        old, new = self._protected.get(path), self._working.get(path)
        if old and new and new.is_file and new.oid is None:
            with suppress(OSError):
                return not is_blob((self._repository.root / path).read_bytes(), old.oid)
        return old != new
