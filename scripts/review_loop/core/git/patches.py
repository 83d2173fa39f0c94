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
_COMMITS_AT_ONCE = 4000
_MAX_MISSING_FILES = 50  # If a commit lacks more, its other files are not read either.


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
        isolation = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "GIT_OBJECT_DIRECTORY": objects}
        self._environment = inherited | homes | isolation

    def read(self, commits: Sequence[str]) -> Iterator[CommitPatch]:
        """Yield one patch for each of these commits, in any order. None of them may be a merge."""
        for start in range(0, len(commits), _COMMITS_AT_ONCE):
            yield from self._read_with_missing_objects(commits[start : start + _COMMITS_AT_ONCE])

    def _read_with_missing_objects(self, commits: Sequence[str]) -> Iterator[CommitPatch]:
        """Git stops at the first object that is missing, so the names are read first to see which are."""
        roots = self._missing(f"{commit}^{{tree}}" for commit in commits)
        yield from (CommitPatch(commit, [], is_whole=False) for commit in commits if f"{commit}^{{tree}}" in roots)
        named = list(self._read_skipping_errors([commit for commit in commits if f"{commit}^{{tree}}" not in roots]))
        missing = self._missing({blob for patch in named for file in patch.files for blob in file.blobs})
        whole = []
        for patch in named:
            unreadable = [file for file in patch.files if missing.intersection(file.blobs)]
            if patch.is_whole and not unreadable:
                whole.append(patch.commit)
            elif len(unreadable) == len(patch.files) or len(unreadable) > _MAX_MISSING_FILES:
                yield CommitPatch(patch.commit, _with_renames(patch.files), is_whole=False)
            else:
                excluded = (f":(exclude,literal){file.path}" for file in unreadable)
                (rest,) = self._read_skipping_errors([patch.commit], *_LINES, "--", *excluded)
                yield CommitPatch(patch.commit, _with_renames(rest.files + unreadable), is_whole=False)
        yield from self._read_skipping_errors(whole, *_LINES)

    def _read_skipping_errors(self, commits: Sequence[str], *options: str) -> Iterator[CommitPatch]:
        """A commit that git cannot read gets an empty patch, and reading goes on after it."""
        done = 0
        while done < len(commits):
            for patch in self._stream(commits[done:], *options):
                done += 1
                yield patch
            if done < len(commits):
                yield CommitPatch(commits[done], [], is_whole=False)
                done += 1

    def _missing(self, names: Iterable[str]) -> set[str]:
        process = start_git(self._folder, ["cat-file", "--batch-check=%(objectname)", "--buffer"], self._environment)
        answers = wait_for_git(process, "".join(f"{name}\n" for name in names if name.strip("0")).encode()).text
        return {line.split()[0] for line in answers.splitlines() if line.endswith(" missing")}

    def _stream(self, commits: Sequence[str], *options: str) -> Iterator[CommitPatch]:
        """Yield patches in order, up to the first commit that git cannot read."""
        with start_git(self._folder, [*_DIFF, *options], self._environment, subprocess.DEVNULL) as process:
            assert process.stdout
            # Git repeats a line that names no commit, which marks the end of the one before it.
            stdin = "".join(f"{commit}\n\x01\n" for commit in commits).encode()
            writer = threading.Thread(target=_send, args=(process.stdin, stdin), daemon=True)
            writer.start()
            try:
                yield from _parse(_sections(process.stdout))
            finally:
                process.kill()
                writer.join()


@contextmanager
def patch_reader(repository: Repository, names_only: Iterable[str], largest: int) -> Iterator[PatchReader]:
    """The reader gives no lines for files that match `names_only`, or have more than `largest` bytes."""
    options = "--show-object-format", "--path-format=absolute", "--git-path", "objects"
    object_format, objects = repository.run("rev-parse", *options).split("\n", 1)
    with tempfile.TemporaryDirectory(prefix="review-loop-") as name:
        folder = Path(name)
        (folder / "refs").mkdir()
        (folder / "info").mkdir()
        (folder / "HEAD").write_bytes(b"ref: refs/heads/none\n")
        (folder / "info/attributes").write_bytes("".join(f"{each} -diff\n" for each in names_only).encode())
        (folder / "config").write_bytes(
            f"[core]\nrepositoryFormatVersion = 1\nbare = true\nbigFileThreshold = {largest}\n"
            f"packedGitLimit = 128m\npackedGitWindowSize = 16m\n[extensions]\nobjectFormat = {object_format}\n".encode()
        )
        yield PatchReader(folder, objects)


def _send(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:
        pipe.write(data)


def _sections(stream: IO[bytes]) -> Iterator[bytes]:
    """Split where a file's patch or a commit starts, or a commit ends. No line of a file can look like those."""
    rest = b"\n"
    for chunk in iter(partial(stream.read, 1 << 20), b""):
        *sections, rest = re.split(rb"\n(?=\x01|diff --git )", rest + chunk)
        yield from sections
    yield rest


def _parse(sections: Iterable[bytes]) -> Iterator[CommitPatch]:
    commit, files = "", list[CommitFilePatch]()
    added: dict[tuple[str, str], list[bytes]] = {}  # By a file's two blobs, as is `removed`.
    removed: dict[tuple[str, str], list[bytes]] = {}
    for section in sections:
        if section.startswith(b"diff"):
            header, _, body = section.partition(b"\n@@")
            if body and (found := _BLOBS.search(header)):
                blobs = found[1].decode(), found[2].decode()
                added[blobs], removed[blobs] = _ADDED.findall(body), _REMOVED.findall(body)
        elif section[1:].strip():
            first, *rows = section[1:].split(b"\n")
            commit, files = first.decode(), [_parse_raw_line(row) for row in rows if row.startswith(b":")]
            added, removed = {}, {}
        elif section and commit:
            files = [
                file._replace(added=added.get(file.blobs, ()), removed=removed.get(file.blobs, ())) for file in files
            ]
            yield CommitPatch(commit, files)
            commit = ""


def _parse_raw_line(row: bytes) -> CommitFilePatch:
    fields, *names = row[1:].split(b"\t")
    old_mode, new_mode, old, new, status = fields.decode().split()
    # A submodule's commit is never in this clone, and is not missing from it.
    blobs = ("0", "0") if "160000" in (old_mode, new_mode) else (old, new)
    old_path = unquote_path(names[0]) if len(names) > 1 else None
    return CommitFilePatch(unquote_path(names[-1]), old_path, status=status[0], blobs=blobs)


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
