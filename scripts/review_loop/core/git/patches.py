"""What each past commit did to each file, read in one stream.

Git runs in an empty repository that borrows this one's objects. So no setting, attribute or replacement has a say,
and there is no remote from which a partial clone could fetch.
"""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from review_loop.core.git.log import unquote_path
from review_loop.core.git.process import start_git, wait_for_git
from review_loop.core.git.repository import Repository

_DIFF = "diff-tree", "--stdin", "-r", "--root", "--always", "--raw", "--no-abbrev", "--format=%x01%H"
_LINES = "-p", "-U0", "--full-index", "-M", "-l1000"
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_ADDED, _REMOVED = re.compile(rb"\n\+(.*)"), re.compile(rb"\n-(.*)")
_AT_ONCE = 4000  # Commits.
_MOST_LEFT_OUT = 50  # Files of a commit. With more missing, its other files are not read either.


class CommitFilePatch(NamedTuple):
    path: str
    old_path: str | None  # Only for a rename.
    status: str  # Git's letter.
    blobs: tuple[str, str]
    added: Sequence[bytes] = ()
    removed: Sequence[bytes] = ()


class CommitPatch(NamedTuple):
    commit: str
    files: list[CommitFilePatch]
    is_whole: bool = True  # Otherwise the clone lacks some of its content.


class PatchReader:
    def __init__(self, folder: Path, objects: str) -> None:
        self._folder = folder
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name in ("GIT_EXEC_PATH", "GIT_ALTERNATE_OBJECT_DIRECTORIES")
        }
        homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "GIT_DIR"), str(folder))
        alone = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_OBJECT_DIRECTORY": objects}
        self._environment = inherited | homes | alone

    def read(self, commits: Sequence[str]) -> Iterator[CommitPatch]:
        """One patch for each of these commits, in any order. None of them may be a merge."""
        for start in range(0, len(commits), _AT_ONCE):
            yield from self._read_around_gaps(commits[start : start + _AT_ONCE])

    def _read_around_gaps(self, commits: Sequence[str]) -> Iterator[CommitPatch]:
        """Git stops at the first object that is missing, so the names are read first to see which are."""
        roots = self._missing(f"{commit}^{{tree}}" for commit in commits)
        yield from (CommitPatch(commit, [], False) for commit in commits if f"{commit}^{{tree}}" in roots)
        named = list(self._each([commit for commit in commits if f"{commit}^{{tree}}" not in roots]))
        missing = self._missing({blob for patch in named for file in patch.files for blob in file.blobs})
        whole = []
        for patch in named:
            lacking = [file for file in patch.files if missing.intersection(file.blobs)]
            if patch.is_whole and not lacking:
                whole.append(patch.commit)
            elif len(lacking) == len(patch.files) or len(lacking) > _MOST_LEFT_OUT:
                yield CommitPatch(patch.commit, _with_renames(patch.files), False)
            else:
                without = (f":(exclude,literal){file.path}" for file in lacking)
                (rest,) = self._each([patch.commit], *_LINES, "--", *without)
                yield CommitPatch(patch.commit, _with_renames(rest.files + lacking), False)
        yield from self._each(whole, *_LINES)

    def _each(self, commits: Sequence[str], *options: str) -> Iterator[CommitPatch]:
        """It carries on after a commit that git cannot read."""
        done = 0
        while done < len(commits):
            for patch in self._stream(commits[done:], *options):
                done += 1
                yield patch
            if done < len(commits):
                yield CommitPatch(commits[done], [], False)
                done += 1

    def _missing(self, names: Iterable[str]) -> set[str]:
        process = start_git(self._folder, ["cat-file", "--batch-check=%(objectname)", "--buffer"], self._environment)
        answers = wait_for_git(process, "".join(f"{name}\n" for name in names if name.strip("0")).encode()).text
        return {line.split()[0] for line in answers.splitlines() if line.endswith(" missing")}

    def _stream(self, commits: Sequence[str], *options: str) -> Iterator[CommitPatch]:
        """In order, up to the first that git cannot read."""
        with start_git(self._folder, [*_DIFF, *options], self._environment, subprocess.DEVNULL) as process:
            assert process.stdout
            # Git repeats a line that names no commit, which marks the end of the one before it.
            asked = "".join(f"{commit}\n\x01\n" for commit in commits).encode()
            writer = threading.Thread(target=_send, args=(process.stdin, asked), daemon=True)
            writer.start()
            try:
                yield from _parse(_sections(process.stdout))
            finally:
                process.kill()
                writer.join()


@contextmanager
def patch_reader(repository: Repository, names_only: Iterable[str], largest: int) -> Iterator[PatchReader]:
    """It gives no lines for files that match the patterns in `names_only`, or have more than `largest` bytes."""
    kind, objects = repository.run(
        "rev-parse", "--show-object-format", "--path-format=absolute", "--git-path", "objects"
    ).split("\n", 1)
    with tempfile.TemporaryDirectory(prefix="review-loop-") as name:
        folder = Path(name)
        (folder / "refs").mkdir()
        (folder / "info").mkdir()
        (folder / "HEAD").write_bytes(b"ref: refs/heads/none\n")
        (folder / "info/attributes").write_bytes("".join(f"{each} -diff\n" for each in names_only).encode())
        (folder / "config").write_bytes(
            f"[core]\nrepositoryFormatVersion = 1\nbare = true\nbigFileThreshold = {largest}\n"
            f"packedGitLimit = 128m\npackedGitWindowSize = 16m\n[extensions]\nobjectFormat = {kind}\n".encode()
        )
        yield PatchReader(folder, objects)


def _send(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:
        pipe.write(data)


def _sections(stream: IO[bytes]) -> Iterator[bytes]:
    """Each starts a file's patch or a commit, or ends a commit. A line of a file always has a sign before it."""
    rest = b"\n"
    for chunk in iter(partial(stream.read, 1 << 20), b""):
        *sections, rest = re.split(rb"\n(?=\x01|diff --git )", rest + chunk)
        yield from sections
    yield rest


def _parse(sections: Iterable[bytes]) -> Iterator[CommitPatch]:
    commit, files, lines = "", list[CommitFilePatch](), dict[tuple[str, ...], tuple[list[bytes], list[bytes]]]()
    for section in sections:
        if section.startswith(b"diff"):
            header, _, body = section.partition(b"\n@@")
            if body and (blobs := _BLOBS.search(header)):
                lines[blobs[1].decode(), blobs[2].decode()] = _ADDED.findall(body), _REMOVED.findall(body)
        elif section[1:].strip():
            first, *rows = section[1:].split(b"\n")
            commit, files, lines = first.decode(), [_file(row) for row in rows if row.startswith(b":")], {}
        elif section and commit:
            yield CommitPatch(commit, [CommitFilePatch(*file[:4], *lines.get(file.blobs, ((), ()))) for file in files])
            commit = ""


def _file(row: bytes) -> CommitFilePatch:
    about, *names = row[1:].split(b"\t")
    old_mode, new_mode, old, new, status = about.decode().split()
    # A submodule's commit is never in this clone, and is not missing from it.
    blobs = ("0", "0") if "160000" in (old_mode, new_mode) else (old, new)
    return CommitFilePatch(
        unquote_path(names[-1]), unquote_path(names[0]) if len(names) > 1 else None, status[0], blobs
    )


def _with_renames(files: list[CommitFilePatch]) -> list[CommitFilePatch]:
    """Without content, only a file that moved unchanged can be followed."""
    gone = {file.blobs[0]: file.path for file in files if file.status == "D"}
    moved = {file.path: gone.pop(file.blobs[1]) for file in files if file.status == "A" and file.blobs[1] in gone}
    sources = set(moved.values())
    return [
        file._replace(status="R", old_path=moved[file.path]) if file.path in moved else file
        for file in files
        if file.path not in sources
    ]
