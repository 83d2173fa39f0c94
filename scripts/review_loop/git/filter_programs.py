"""Whether a change has a say in what a filter's command runs (R1).

A shell command cannot be followed exactly. So every word that could name a file is taken to, in the command and in each
script that it reaches.
"""

import os
import posixpath
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from review_loop.git.entries import Entry
from review_loop.globs import folders_of

_WORD = re.compile(r"[\w.@+*/-]+")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'|((?:\S+\\ )+\S+)""")
_MODULE_ENDINGS = (
    ".py", "/__init__.py", "/__main__.py", ".js", ".cjs", ".mjs", ".ts", "/index.js", ".rb", ".pl", ".pm", ".lua",
)  # fmt: skip
_IMPORTABLE = re.compile(r"[^/]+(?:/__init__)?\.(?:py|pyc|pyd|so)")
_PROSE = (".md", ".rst", ".adoc")
_LARGEST_SCRIPT = 1_000_000
# These build the project, or load its settings as code, so any file may be part of what they run.
_RUNS_THE_PROJECT = re.compile(
    r"""(?m)(?:^|[;&|(`/]|\b(?:exec|env|then|do|else)\s|=\S*\s)[ \t"']*+"""
    r"(?:npx|npm|pnpm|pnpx|yarn|bunx?|deno|uv|poetry|pdm|hatch|pipenv|pixi|tox|nox|pre-commit|make|just|rake|bundle|"
    r"cargo|go run|gradlew?|mvnw?|dotnet|mix|composer|nix|nix-shell|direnv|mise|bazel|prettier|eslint|Rscript)"
    r"""(?:\.exe|\.cmd)?(?![^\s"';])"""
)
_IMPORTS_FROM_ITS_FOLDER = re.compile(r"""\b(?:python|pypy|py)[\w.]*["']?\s+(?:-\w+\s+(?:\w+\s+)?)*-\w*[mc]""")


class Programs:
    """`protected` and `now` list the protected branch and the working tree. `is_edited` compares one file of them."""

    def __init__(
        self, root: Path, protected: Mapping[str, Entry], now: Mapping[str, Entry], is_edited: Callable[[str], bool]
    ) -> None:
        self._root, self._is_edited = root, is_edited
        self._paths = protected.keys() | now.keys()
        self._added = now.keys() - protected.keys()
        self._by_name = defaultdict(list)
        for path in self._paths:
            self._by_name[posixpath.basename(path)].append(path)

    def safe_form(self, command: str, is_filtered: Callable[[str], bool]) -> str | None:
        """The command as it may be run, or None if the change could alter what it does."""
        if (reach := self._reach(command)) is None:
            return None
        reached, texts = reach
        runs_the_project = any(map(_RUNS_THE_PROJECT.search, texts))
        involved = reached | {path for path in self._paths if not is_filtered(path)} if runs_the_project else reached
        if any(map(self._is_edited, involved)):
            return None
        if not reached and _IMPORTS_FROM_ITS_FOLDER.search(command):
            return f"cd / && {command}"
        # Python looks for every import beside its script first, or with -m and -c in the current folder.
        folders = {folders_of(path)[-1] for path in reached if self._is_python(path)}
        if any(map(_IMPORTS_FROM_ITS_FOLDER.search, texts)):
            folders.add("")
        beside = (path.removeprefix(folder) for folder in folders for path in self._added if path.startswith(folder))
        return None if any(map(_IMPORTABLE.fullmatch, beside)) else command

    def _reach(self, command: str) -> tuple[set[str], list[str]] | None:
        """The repository's files that it names, and the text of it and of its scripts.

        None if it leads through a link or into a submodule, where names cannot be followed.
        """
        reached: set[str] = set()
        waiting = [("", command)]
        for word in _words(command):
            inside = posixpath.normpath(word.removeprefix(self._root.as_posix()).lstrip("/"))
            if any(folder[:-1] in self._paths for folder in folders_of(inside)):
                return None
            if "*" in word or (inside != "." and os.path.isdir(self._root / inside)):
                start = inside.partition("*")[0] if "*" in word else f"{inside}/"
                reached.update(path for path in self._paths if start and path.startswith(start))
            # A program that is installed elsewhere may be a link into the working tree, or a script that calls into it.
            program = Path(os.path.realpath(shutil.which(word) or self._root / os.path.expanduser(word)))
            if os.path.isfile(program):
                own = program.relative_to(self._root).as_posix() if program.is_relative_to(self._root) else ""
                waiting.append(("", own if own in self._paths else _script(program)))
        for folder, text in waiting:  # The list grows as it is read.
            for path in set(self._named(folder, text)) - reached:
                reached.add(path)
                if not path.endswith(_PROSE):
                    waiting.append((folders_of(path)[-1], _script(self._root / path)))
        return reached, [text for _, text in waiting]

    def _named(self, folder: str, text: str) -> Iterator[str]:
        for word in _words(text):
            yield from self._by_name.get(posixpath.basename(word), ())
            parts = word.strip(".").split(".")
            modules = {word, *("/".join(parts[:length]) for length in range(1, min(len(parts), 8) + 1))}
            for start in {"", "src/", folder}:
                for module in modules:
                    stem = posixpath.normpath(start + module)
                    yield from (stem + ending for ending in _MODULE_ENDINGS if stem + ending in self._paths)

    def _is_python(self, path: str) -> bool:
        return path.endswith(".py") or bool(re.match(r"#!.*python", _script(self._root / path)))


def _words(text: str) -> set[str]:
    quoted = ("".join(groups).replace("\\ ", " ") for groups in _QUOTED.findall(text))
    return {*_WORD.findall(text.replace("\\", "/")), *quoted}


def _script(file: Path) -> str:
    """A link's target or a script's text. Empty for a compiled program, or a file that cannot be read."""
    with suppress(OSError):
        if file.is_symlink():
            return os.readlink(file)
        if file.is_file() and file.stat().st_size <= _LARGEST_SCRIPT and b"\0" not in (data := file.read_bytes()):
            return os.fsdecode(data)
    return ""
