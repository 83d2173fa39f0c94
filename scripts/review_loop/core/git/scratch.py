"""Running git in a new repository of our own, with nothing taken from the user's git settings or environment."""

import os
from pathlib import Path

from review_loop.core.errors import Unfinished
from review_loop.core.git.process import start_git, wait_for_git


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
        raise Unfinished(f"git failed in {folder}: {result.complaint}", fix)
    return result.stdout.decode()
