"""Which of the differences on disk after a shell command are that command's own edits.

Git changes files too: a pull brings other people's work, and a stash brings back earlier work. So a file's new text is
compared with the nearest of the versions that git alone could have left there. Of the uncommitted work that was on disk
there are only hashes, so its text is put together from the lines that are still there.
"""

import os
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from review_loop.core.change.change import Change, FileStatus
from review_loop.core.change.diff import find_hunks
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Unreadable, WorkTree
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons.evidence.fingerprint import Excerpt
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE
from review_loop.install.edit_hook.edit_change import edit_change, read_on_disk
from review_loop.install.edit_hook.file_hashes import hash_lines, hash_without_layout

_FILES_ALWAYS_READ = 50
_MAX_MOVE_TARGETS = 500


@dataclass(frozen=True)
class CommandRecord:
    """What `host_hooks.baseline` saw before the command and after it."""

    head_before: str
    head_after: str
    commits: Sequence[tuple[str, str]]  # Each commit that it made, after the one that it was made on. Oldest first.
    stashes: Sequence[str]  # The latest, before it.
    staged: Mapping[str, str]  # Blob ids by path, before it.
    changed: Sequence[str]  # The paths whose uncommitted work is new or different.
    # The files that had uncommitted work before it:
    hashes: Mapping[str, tuple[Sequence[str], str]]  # Of each line, and of the whole without its layout.
    deleted: Sequence[str]
    unknown: Sequence[str]  # Those that were not hashed.


class _Span(NamedTuple):
    base: str  # The commit that a file's edit was made on.
    end: str | None  # The commit that holds the edit. None if it is only on disk.


def change_by_command(record: CommandRecord, disk: WorkTree, first: set[str], deadline: float) -> tuple[Change, int]:
    """Return the edits, and how many changed files there was no time for. The paths in `first` are looked at first."""
    repository = disk.repository
    spans = _edited_files(record, repository)
    paths = sorted(spans.keys() - record.unknown, key=lambda path: (path not in first, path))
    waiting = deque(_without_filtered(repository, paths))
    earlier, before, after = _EarlierWork(record, disk, paths), {}, {}
    while waiting and (len(paths) - len(waiting) < _FILES_ALWAYS_READ or time.monotonic() < deadline):
        base, end = spans[path := waiting.popleft()]
        with suppress(Unreadable):
            new = _read(repository, end, path) if end else read_on_disk(disk, path)
            versions = earlier.versions(path, _read(repository, base, path), new)
            if not any(_differs_only_in_layout(path, old, new) for old in versions):
                before[path], after[path] = min(versions, key=lambda old: _added_lines(old, new)), new
    # A file that was never committed may be where a new one came from, but deleting it only undoes earlier work.
    gone = [path for path in record.hashes if path not in spans and not os.path.lexists(repository.root / path)]
    before |= {path: earlier.text_on_disk(path, None, None) for path in gone}
    change = edit_change(disk, before, after | dict.fromkeys(gone))
    files = (file for file in change.files if not (file.status is FileStatus.DELETED and file.path in gone))
    return replace(change, files=tuple(files)), len(waiting)


def _edited_files(record: CommandRecord, repository: Repository) -> dict[str, _Span]:
    steps = [(_Span(base, commit), _differing_paths(repository, base, commit)) for base, commit in record.commits]
    spans: dict[str, _Span] = {}
    for span, paths in [*steps, (_Span(record.head_after, None), record.changed)]:
        spans |= {path: spans.get(path, span)._replace(end=span.end) for path in paths}
    return spans


class _EarlierWork:
    """The uncommitted work that there was before the command: on disk, in the index and in stashes."""

    def __init__(self, record: CommandRecord, disk: WorkTree, edited: Sequence[str]) -> None:
        self._record, self._disk, self._edited = record, disk, edited
        self._repository = repository = disk.repository
        self._stashed = {stash: set(_differing_paths(repository, f"{stash}^", stash)) for stash in record.stashes}

    def versions(self, path: str, base: bytes | None, new: bytes | None) -> list[bytes | None]:
        """The texts that git alone could have left in a file whose committed text is `base`, the likeliest first."""
        record, repository = self._record, self._repository
        committed = _read(repository, record.head_before, path)
        on_disk = self.text_on_disk(path, committed, new)
        carried_over = _replay(committed, on_disk, onto=base)
        versions = [carried_over, on_disk, base]
        if path in record.staged and repository.info(record.staged[path]):
            versions.append(repository.content(record.staged[path]))
        return list(dict.fromkeys([*versions, *self._from_stashes(path, carried_over)]))

    def text_on_disk(self, path: str, committed: bytes | None, new: bytes | None) -> bytes | None:
        """A file's text before the command, as nearly as its hashes tell. `new` is its text afterwards."""
        if path not in self._record.hashes:
            return None if path in self._record.deleted else committed
        hashes, without_layout = self._record.hashes[path]
        known = _lines_by_hash(committed) | (self._lines_of_edited_files if new is None else _lines_by_hash(new))
        if new is not None and not known.keys() >= set(hashes) and hash_without_layout(new) == without_layout:
            return new  # A formatter rewrote the uncommitted lines.
        return _rebuild(hashes, known, hash_lines(committed or b""))

    @cached_property
    def _lines_of_edited_files(self) -> dict[str, bytes]:
        """A file that is gone may have moved to one of them."""
        files = (read_on_disk(self._disk, path) for path in self._edited[:_MAX_MOVE_TARGETS])
        return _lines_by_hash(b"\n".join(filter(None, files)))

    def _from_stashes(self, path: str, onto: bytes | None) -> Iterator[bytes | None]:
        for stash, paths in self._stashed.items():
            if path in paths:
                yield _replay(_read(self._repository, f"{stash}^", path), _read(self._repository, stash, path), onto)
            elif untracked := _read(self._repository, f"{stash}^3", path):
                yield untracked


def _lines_by_hash(data: bytes | None) -> dict[str, bytes]:
    return dict(zip(hash_lines(data), data.splitlines(keepends=True), strict=True)) if data else {}


def _rebuild(hashes: Sequence[str], known: Mapping[str, bytes], committed: Sequence[str]) -> bytes:
    """The text with these hashes. A lost line is left out, and a hunk that is wholly lost is as it was committed."""
    hashes = list(hashes)
    for hunk in reversed(find_hunks(committed, hashes)):
        span = slice(hunk.new.start - 1, hunk.new.stop - 1)
        if hunk.new and known.keys().isdisjoint(hashes[span]):
            hashes[span] = committed[hunk.old.start - 1 : hunk.old.stop - 1]
    lines = [known[each] for each in hashes if each in known]
    # A line may come from the end of another version, where it had no line break.
    return b"".join([*(line if line.endswith((b"\n", b"\r")) else line + b"\n" for line in lines[:-1]), *lines[-1:]])


def _replay(old: bytes | None, new: bytes | None, onto: bytes | None) -> bytes | None:
    """Make the edit from `old` to `new` in a third version. Where the two overlap, the earlier hunk wins."""
    if old == new:
        return onto
    if old == onto or old is None or new is None or onto is None:
        return new
    lines = old.splitlines()
    hunks = [(hunk, side) for side in (new.splitlines(), onto.splitlines()) for hunk in find_hunks(lines, side)]
    merged, at = [], 1
    for hunk, side in sorted(hunks, key=lambda each: each[0].old.start):
        if hunk.old.start >= at:
            merged += [*lines[at - 1 : hunk.old.start - 1], *side[hunk.new.start - 1 : hunk.new.stop - 1]]
            at = hunk.old.stop
    return b"".join(line + b"\n" for line in (*merged, *lines[at - 1 :]))


def _added_lines(old: bytes | None, new: bytes | None) -> int:
    return sum(len(hunk.new) for hunk in find_hunks((old or b"").splitlines(), (new or b"").splitlines()))


def _differs_only_in_layout(path: str, old: bytes | None, new: bytes | None) -> bool:
    if old is None or new is None or old == new:
        return old == new
    first, second = SourceFile(path, old), SourceFile(path, new)
    if first.skeleton != second.skeleton or not (first.lines and second.lines):
        return False
    return Excerpt(first, 1, len(first.lines)).tokens == Excerpt(second, 1, len(second.lines)).tokens


def _without_filtered(repository: Repository, paths: Sequence[str]) -> list[str]:
    """A file behind a filter cannot be compared with its committed text, since the hook runs no filter."""
    stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
    found = repository.records("check-attr", "--stdin", "-z", "filter", stdin=stdin)
    drivers = {key.removeprefix("filter.").rpartition(".")[0] for key in repository.config if key.startswith("filter.")}
    return [path for path, driver in zip(found[::3], found[2::3], strict=True) if driver not in drivers]


def _differing_paths(repository: Repository, old: str, new: str) -> list[str]:
    return repository.records("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules", old, new)


def _read(repository: Repository, revision: str, path: str) -> bytes | None:
    found = repository.info(f"{revision}^{{commit}}")
    return Commit(repository, found.oid).read(path, LARGEST_SOURCE) if found else None
