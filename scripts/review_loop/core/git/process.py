"""Starting git, in a user's repository or in a new one of our own that takes nothing from the user's settings."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Unfinished

OLDEST_GIT = (2, 31)  # The first with `rev-parse --path-format` and quoted keys in GIT_CONFIG_PARAMETERS.
INSTALL_GIT = "install git {}.{} or later and put it on PATH".format(*OLDEST_GIT)
_IN_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}  # Some failures can only be told apart by their message.

if os.name == "nt":  # Windows would look for `git.exe` in the repository under review first.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"


class GitResult(NamedTuple):
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.stdout).removesuffix("\n")

    @property
    def records(self) -> list[str]:
        """The NUL-terminated output of a command that was given `-z`."""
        return self.text.split("\0")[:-1]

    @property
    def error_message(self) -> str:
        lines = self.stderr.strip().splitlines() or [f"exit status {self.status}"]
        return next((line for line in lines if line.startswith("fatal: ")), lines[0]).removeprefix("fatal: ")


def start_git(
    folder: Path, arguments: Sequence[str], environment: Mapping[str, str], stderr: int = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    """Git gets only `environment`, and inherits nothing else."""
    pipe, whole = subprocess.PIPE, {**environment, **_IN_ENGLISH}
    try:
        return subprocess.Popen(["git", *arguments], cwd=folder, env=whole, stdin=pipe, stdout=pipe, stderr=stderr)
    except FileNotFoundError as error:
        if error.filename not in ("git", None):
            raise
        raise Unfinished("git was not found.", INSTALL_GIT) from None


def wait_for_git(process: subprocess.Popen[bytes], stdin: bytes | None = None) -> GitResult:
    stdout, stderr = process.communicate(stdin)
    return GitResult(process.returncode, stdout, stderr.decode(errors="replace"))


def run_git(folder: Path, *arguments: str) -> GitResult:
    """Run one git command with the caller's own environment, for work outside a `Repository`."""
    return wait_for_git(start_git(folder, arguments, os.environ))


def git_version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", run_git(Path.cwd(), "version").text)[:3]))


def isolated_environment() -> dict[str, str]:
    """The caller's environment, less every way it has of configuring git or pointing it at another repository."""
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith("GIT_")}
    # Git before 2.32 has no GIT_CONFIG_GLOBAL, and later ones still look under these for attributes and ignores.
    nowhere = dict.fromkeys(("GIT_CONFIG_GLOBAL", "HOME", "XDG_CONFIG_HOME"), os.devnull)
    return kept | nowhere | {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


def run_isolated_git(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    process = start_git(folder, ["-c", "core.logAllRefUpdates=false", *arguments], isolated_environment())
    result = wait_for_git(process, stdin)
    if result.status:
        fix = "check that the folder is writable and has free space"
        raise Unfinished(f"git failed in {folder}: {result.error_message}", fix)
    return result.stdout.decode()
