"""Running git so that neither the user's settings nor the change can alter an answer or start a program."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from review_loop.errors import Failure, Unfinished

try:
    from git.cmd import Git
except ImportError as error:  # GitPython looks for git as it is imported.
    raise Unfinished("git was not found.", "install git 2.31 or later and put it on PATH") from error

OLDEST_GIT = (2, 31)  # The first with `rev-parse --path-format` and quoted keys in GIT_CONFIG_PARAMETERS.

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


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.stdout).removesuffix("\n")

    @property
    def complaint(self) -> str:
        lines = self.stderr.strip().splitlines() or [f"exit status {self.status}"]
        return next((line for line in lines if line.startswith("fatal: ")), lines[0]).removeprefix("fatal: ")


@dataclass(frozen=True)
class ObjectInfo:
    oid: str
    kind: str
    size: int


def run_git(folder: Path, *arguments: str, environment: Mapping[str, str] | None = None) -> Outcome:
    """One git command with the caller's own environment, for work outside a `Repository`."""
    status, stdout, stderr = Git(folder).execute(
        ["git", *arguments],
        env=environment,
        with_extended_output=True,
        with_exceptions=False,
        stdout_as_string=False,
        strip_newline_in_stdout=False,
    )
    return Outcome(status, stdout, stderr)


def git_version() -> tuple[int, ...]:
    return Git().version_info


class Repository:
    """The repository that holds `folder`."""

    def __init__(self, folder: Path) -> None:
        found = run_git(
            folder, "rev-parse", "--path-format=absolute", "--is-shallow-repository", "--git-dir", "--show-toplevel"
        )
        if found.status:
            raise _not_a_work_tree(folder, found)
        if found.text.startswith("--path-format"):  # Older versions echo an option they do not know.
            raise Unfinished("this version of git is too old.", "install git {}.{} or later".format(*OLDEST_GIT))
        shallow, git_dir, root = found.text.split("\n", 2)
        self.root = Path(root)
        self.git_dir = Path(git_dir)
        self.is_shallow = shallow == "true"
        self.config = _read_config(folder)
        self._environment = _environment(self.config) | {"GIT_DIR": git_dir, "GIT_WORK_TREE": root}
        if index := os.environ.get("GIT_INDEX_FILE"):  # Set during `git commit`, relative to where the hook runs.
            self._environment["GIT_INDEX_FILE"] = str(folder / index)
        self._objects = self._object_reader()

    def attempt(self, *arguments: str) -> Outcome:
        return run_git(self.root, *arguments, environment=self._environment)

    def run(self, *arguments: str) -> str:
        outcome = self.attempt(*arguments)
        if outcome.status:
            raise Unfinished(
                f"git {arguments[0]} failed: {outcome.complaint}",
                "go online, so that this partial clone can fetch what it lacks" if self.is_partial else "git fsck",
            )
        return outcome.text

    def records(self, *arguments: str) -> list[str]:
        """The NUL-separated output of a command that was given `-z`."""
        return self.run(*arguments).split("\0")[:-1]

    @cached_property
    def is_partial(self) -> bool:
        return any(key.endswith(".promisor") or key == "extensions.partialclone" for key in self.config)

    def info(self, name: str) -> ObjectInfo | None:
        """What an object name such as `abc123:path` stands for, or None if this clone has no such object."""
        try:
            oid, kind, size = self._objects.get_object_header(name)
        except (ValueError, BrokenPipeError):
            self._recover()
            return None
        return ObjectInfo(os.fsdecode(oid), os.fsdecode(kind), size)

    def content(self, oid: str) -> bytes:
        """The bytes of an object that `info` has found."""
        return self._objects.get_object_data(oid)[3]

    def _object_reader(self) -> Git:
        reader = Git(self.root)
        reader.update_environment(**self._environment)
        return reader

    def _recover(self) -> None:
        # In a partial clone a fetch that fails can end `cat-file`. Start another, and do not wait on the network again.
        if not self.is_partial:
            return
        try:
            self._objects.get_object_header("HEAD")
        except (ValueError, BrokenPipeError):
            self._environment["GIT_ALLOW_PROTOCOL"] = "none"
            self._objects = self._object_reader()


def _read_config(folder: Path) -> dict[str, str]:
    entries = (entry.partition("\n") for entry in run_git(folder, "config", "--list", "-z").text.split("\0")[:-1])
    return {key: value for key, _, value in entries}


def _environment(config: Mapping[str, str]) -> dict[str, str]:
    settings = dict(_SETTINGS)
    for driver in {key.rpartition(".")[0] for key in config if key.startswith("filter.")}:
        settings |= {f"{driver}.{name}": "" for name in ("clean", "smudge", "process")}
        settings[f"{driver}.required"] = "false"
    # This is how `git -c` hands settings to the commands below it. It outranks every other source; the last one wins.
    quoted = " ".join("'{}'='{}'".format(key.replace("'", "'\\''"), value) for key, value in settings.items())
    inherited = os.environ.get("GIT_CONFIG_PARAMETERS", "")
    return _ENVIRONMENT | {"GIT_CONFIG_PARAMETERS": f"{inherited} {quoted}".strip()}


def _not_a_work_tree(folder: Path, outcome: Outcome) -> Failure:
    if "not a git repository" in outcome.stderr:
        return Failure(f"{folder} is not in a git repository.", "cd into the repository to review, or run: git init")
    if "dubious ownership" in outcome.stderr:
        return Failure(f"git refuses to read {folder}: another user owns it.", outcome.stderr.splitlines()[-1].strip())
    return Failure(f"git cannot use {folder}: {outcome.complaint}", "run this inside a clone's working tree")
