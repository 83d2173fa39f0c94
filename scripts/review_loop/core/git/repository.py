"""Running git so that neither the user's settings nor the change can alter an answer or start a program."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from math import inf
from pathlib import Path

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.objects import CatFile, GitObject
from review_loop.core.git.process import INSTALL_GIT, GitResult, run_git, start_git, wait_for_git

_ENVIRONMENT = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": os.path.join(os.devnull, "none"),
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "0",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
    "GIT_FLUSH": "1",
}
_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.safecrlf": "false",
    "core.untrackedCache": "false",
    "color.ui": "never",
    "log.showSignature": "false",
    "log.follow": "false",
    "log.showRoot": "true",
    "submodule.recurse": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# Git sets these for a hook. They must not follow us into a submodule.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


class Repository:
    """The repository that holds `folder`. Without `may_fetch`, what a partial clone lacks stays missing."""

    def __init__(self, folder: Path, *, may_fetch: bool = True, inherited: Mapping[str, str] = os.environ) -> None:
        settings = start_git(folder, ["config", "--list", "-z"], inherited)
        rev_parse = "rev-parse", "--path-format=absolute", "--is-shallow-repository", "--git-dir", "--show-toplevel"
        found = wait_for_git(start_git(folder, rev_parse, inherited))
        entries = (entry.partition("\n") for entry in wait_for_git(settings).records)
        if found.status:
            raise _not_a_work_tree(folder, found)
        if found.text.startswith("--path-format"):  # Older versions echo an option they do not know.
            raise Unfinished("this version of git is too old.", INSTALL_GIT)
        shallow, git_dir, root = found.text.split("\n", 2)
        self.root = Path(root)
        self.outermost = self.root  # For a submodule, the top folder of the repository under review.
        self.git_dir = Path(git_dir)
        self.is_shallow = shallow == "true"
        self.config = {key: value for key, _, value in entries}
        self._environment = {**inherited, **_safe_environment(self.config), "GIT_DIR": git_dir, "GIT_WORK_TREE": root}
        if not may_fetch:  # An older git ignores GIT_NO_LAZY_FETCH.
            self._environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
        if index := inherited.get("GIT_INDEX_FILE"):  # Set during `git commit`, relative to where the hook runs.
            self._environment["GIT_INDEX_FILE"] = str(folder / index)
        self._headers = CatFile(self.root, self._environment, "--batch-check")
        self._contents = CatFile(self.root, self._environment, "--batch")

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        """Return the repository that holds `folder`, or None if there is none."""
        return None if "not a git repository" in run_git(folder, "rev-parse").stderr else cls(folder)

    def submodule(self, path: str) -> "Repository | None":
        """Return None unless the submodule is checked out."""
        folder = self.root / path
        if not (os.path.isfile(folder / ".git") or os.path.exists(folder / ".git/HEAD")):
            return None
        inherited = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
        inner = Repository(folder, may_fetch=False, inherited=inherited | {"GIT_WORK_TREE": str(folder)})
        inner.outermost = self.outermost
        return inner

    def attempt(self, *arguments: str, stdin: bytes | None = None) -> GitResult:
        """Run git, and return its result even if it fails."""
        return wait_for_git(start_git(self.root, arguments, self._environment), stdin)

    def attempt_with_filter(self, driver: str, commands: Mapping[str, str], arguments: Sequence[str]) -> GitResult:
        """Run git with one filter enabled, which no other method allows. If the filter's `commands` fail, git does."""
        others = {key: value for key, value in self.config.items() if key.rpartition(".")[0] != f"filter.{driver}"}
        allowed = {f"filter.{driver}.{kind}": value for kind, value in {**commands, "required": "true"}.items()}
        return wait_for_git(start_git(self.root, arguments, self._environment | _safe_environment(others, allowed)))

    def run(self, *arguments: str) -> str:
        return self.require_success(arguments[0], self.attempt(*arguments)).text

    def records(self, *arguments: str, stdin: bytes | None = None) -> list[str]:
        """Run a command that was given `-z`, and split its output."""
        return self.require_success(arguments[0], self.attempt(*arguments, stdin=stdin)).records

    def records_of(self, commands: Sequence[Sequence[str]]) -> list[list[str]]:
        """Like `records`, for several commands in parallel."""
        results = list(map(wait_for_git, [start_git(self.root, command, self._environment) for command in commands]))
        return [self.require_success(each[0], result).records for each, result in zip(commands, results, strict=True)]

    @cached_property
    def is_partial(self) -> bool:
        return any(key.endswith(".promisor") or key == "extensions.partialclone" for key in self.config)

    def info(self, name: str) -> GitObject | None:
        """Return the object named, as by `abc123:path`, without its content. None if this clone lacks it."""
        return next(self.infos([name]))

    def infos(self, names: Iterable[str]) -> Iterator[GitObject | None]:
        return self._headers.ask(names)

    def objects(self, names: Iterable[str], limit: float) -> Iterator[GitObject | None]:
        """Yield the objects named, each with its content unless that is larger than `limit`."""
        return self._contents.ask(names, limit)

    def content(self, oid: str) -> bytes:
        """Return the bytes of an object that `info` has found."""
        found = next(self.objects([oid], inf))
        if found is None or found.data is None:
            raise Unfinished(f"git cannot read the object {oid}.", self._suggested_fix)
        return found.data

    def start_of(self, oid: str, size: int) -> bytes:
        """Return the first bytes of a blob, however large it is."""
        with start_git(self.root, ["cat-file", "blob", oid], self._environment) as process:
            assert process.stdout is not None
            return process.stdout.read(size)

    def require_success(self, command: str, result: GitResult) -> GitResult:
        if result.status:
            raise Unfinished(f"git {command} failed: {result.error_message}", self._suggested_fix)
        return result

    @property
    def _suggested_fix(self) -> str:
        return "go online, so that this partial clone can fetch what it lacks" if self.is_partial else "git fsck"


def _safe_environment(config: Mapping[str, str], allowed: Mapping[str, str] | None = None) -> dict[str, str]:
    settings = dict(_SETTINGS)
    for driver in {key.rpartition(".")[0] for key in config if key.startswith("filter.")}:
        settings |= {f"{driver}.{name}": "" for name in ("clean", "smudge", "process")}
        settings[f"{driver}.required"] = "false"
    settings |= allowed or {}
    # This is how `git -c` hands settings to the commands below it. It outranks every other source; the last one wins.
    quoted = " ".join(f"{_single_quoted(key)}={_single_quoted(value)}" for key, value in settings.items())
    inherited = os.environ.get("GIT_CONFIG_PARAMETERS", "")
    return _ENVIRONMENT | {"GIT_CONFIG_PARAMETERS": f"{inherited} {quoted}".strip()}


def _single_quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "'\\''"))


def _not_a_work_tree(folder: Path, result: GitResult) -> Failure:
    if "not a git repository" in result.stderr:
        return Failure(f"{folder} is not in a git repository.", "cd into the repository to review, or run: git init")
    if "dubious ownership" in result.stderr:
        return Failure(f"git refuses to read {folder}: another user owns it.", result.stderr.splitlines()[-1].strip())
    return Failure(f"git cannot use {folder}: {result.error_message}", "run this inside a clone's working tree")
