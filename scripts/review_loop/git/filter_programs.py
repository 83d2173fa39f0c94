"""Running a filter's command so that a change has no say in what it runs (R1).

What a command will open cannot be told from its text, so it runs in a copy of the protected branch.
"""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from review_loop.git.entries import Entry
from review_loop.git.protected_copy import ProtectedCopy
from review_loop.git.repository import Repository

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


class Programs:
    """`protected` and `now` list the protected branch and the working tree. `is_edited` compares one file of them."""

    def __init__(
        self,
        repository: Repository,
        protected: Mapping[str, Entry],
        now: Mapping[str, Entry],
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
