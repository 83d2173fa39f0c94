"""Running git in a new repository of our own, with nothing taken from the user's git settings or environment."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO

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


class FastImporter:
    """Writes commits one after another, each the child of the one before."""

    def __init__(self, commands: IO[bytes], answers: IO[bytes]) -> None:
        self._commands = commands
        self._answers = answers
        self._mark = 0

    def commit(self, branch: str, author: str, when: datetime, message: str, files: Mapping[str, str | None]) -> str:
        """Commit these files (None deletes one), and give the commit's id."""
        self._mark += 1
        stream = f"commit refs/heads/{branch}\nmark :{self._mark}\n"
        stream += f"committer {author} {when.timestamp():.0f} {when:%z}\n{_data(message)}"
        if self._mark > 1:
            stream += f"from :{self._mark - 1}\n"
        for path, text in files.items():
            stream += f"D {path}\n" if text is None else f"M 100644 inline {path}\n{_data(text)}"
        self._commands.write(f"{stream}\nget-mark :{self._mark}\n".encode())
        self._commands.flush()
        return self._answers.readline().decode().strip()


@contextmanager
def new_repository(folder: Path, checked_out: str) -> Iterator[FastImporter]:
    """Make a repository in `folder`. When the block ends, the branch `checked_out` is on disk."""
    run_isolated_git(
        folder, "init", "--quiet", "--template=", "--object-format=sha1", f"--initial-branch={checked_out}"
    )
    with _git(folder, "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet") as (commands, answers):
        yield FastImporter(commands, answers)
    run_isolated_git(folder, "read-tree", "--reset", "-u", "HEAD")


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


@contextmanager
def _git(folder: Path, *arguments: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    process = start_git(folder, ["-c", "core.logAllRefUpdates=false", *arguments], isolated_environment())
    assert process.stdin is not None
    assert process.stdout is not None
    try:
        yield process.stdin, process.stdout
    except BrokenPipeError:
        pass  # Git has stopped, and says why below.
    finally:
        complaint = process.communicate()[1].decode(errors="replace").strip().partition("\n")[0]
    if process.returncode:
        raise Unfinished(f"git failed in {folder}: {complaint}", "check that the folder is writable and has free space")
