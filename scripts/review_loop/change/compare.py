"""Comparing two snapshots, file by file."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from posixpath import basename
from typing import NamedTuple

from review_loop.change.hunks import find_hunks
from review_loop.change.model import FileChange, Form, Status
from review_loop.change.renames import likely_sources
from review_loop.errors import Failure
from review_loop.git.snapshot import SUBMODULE, SYMLINK, Commit, Snapshot, Unreadable, WorkTree
from review_loop.syntax.languages import language_of
from review_loop.text import split_lines

MOST_FILES = 50_000
LARGEST_FILE = 2_000_000
MOST_LINES = 40_000
MOST_BYTES_READ = 200_000_000
_SMALLEST_COPY = 5  # Lines. Shorter files are alike by chance.


class _Side(NamedTuple):
    """One version of one file."""

    mode: str | None
    form: Form = Form.TEXT
    lines: tuple[str, ...] = ()
    identity: str | None = None  # Equal for equal content.
    unread: str = ""


_ABSENT = _Side(None)


def changed_paths(base: Commit, head: Snapshot) -> list[str]:
    old, new = base.entries, head.entries
    paths = {path for path in old.keys() | new.keys() if old.get(path) != new.get(path) or not old[path].oid}
    if isinstance(head, WorkTree):
        unsure = (path for path in paths if path in old and new.get(path) == (old[path].mode, None))
        paths -= head.same_as_stored({path: oid for path in unsure if (oid := old[path].oid)})
    return sorted(paths)


def compare(base: Commit, head: Snapshot) -> tuple[FileChange, ...]:
    paths = changed_paths(base, head)
    if len(paths) > MOST_FILES:
        raise Failure(
            f"the change touches {len(paths):,} files; the limit is {MOST_FILES:,}.",
            "check --base, or add build output and dependencies to .gitignore",
        )
    if paths and base.repository.is_partial and head.commit:
        # Git fetches all the blobs of a diff in one request. Reading them would fetch one at a time.
        base.repository.attempt("diff-tree", "-r", "--shortstat", "--no-textconv", base.commit, head.commit)
    reader = _Reader()
    old, new = {}, {}
    for path in paths:
        if path in base.entries:
            old[path] = reader.side(base, path)
        if path in head.entries:
            new[path] = reader.side(head, path)
    renamed, copied = _origins(old, new, base, head)
    moved_away = set(renamed.values())
    files = []
    for path in paths:
        before, after = old.get(renamed.get(path, path), _ABSENT), new.get(path, _ABSENT)
        if path in renamed:
            files.append(_file(path, renamed[path], Status.RENAMED, before, after))
        elif path not in old:
            files.append(
                _file(path, copied.get(path), Status.COPIED if path in copied else Status.ADDED, before, after)
            )
        elif path not in moved_away:
            files.append(_file(path, None, Status.MODIFIED if path in new else Status.DELETED, before, after))
    return tuple(files)


class _Reader:
    def __init__(self) -> None:
        self._left = MOST_BYTES_READ

    def side(self, snapshot: Snapshot, path: str) -> _Side:
        mode, oid = snapshot.entries[path]
        if mode == SUBMODULE:
            return _Side(mode, Form.SUBMODULE, identity=oid)
        try:
            if self._left < 0:
                raise Unreadable(f"past the first {MOST_BYTES_READ / 1e6:g} MB of the change")
            data = snapshot.read(path, LARGEST_FILE) or b""
            self._left -= len(data)
            # One NUL in a comment must not be enough to hide source code.
            if b"\0" in data[:8000] and (language_of(path) is None or data.count(b"\0") > len(data) / 10):
                return _Side(mode, Form.BINARY, identity=hashlib.sha256(data).hexdigest())
            if data.count(b"\n") > MOST_LINES:
                raise Unreadable(f"too large (over {MOST_LINES:,} lines)")
        except Unreadable as reason:
            return _Side(mode, Form.UNREAD, identity=oid, unread=str(reason))
        identity = hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest() if data else None
        lines = tuple(split_lines(data.decode("utf-8-sig", "backslashreplace")))
        return _Side(mode, Form.SYMLINK if mode == SYMLINK else Form.TEXT, lines, identity)


def _origins(
    old: Mapping[str, _Side], new: Mapping[str, _Side], base: Commit, head: Snapshot
) -> tuple[dict[str, str], dict[str, str]]:
    """The renames and the copies, each as new path to old path."""
    added = [path for path in new if path not in old]
    if not added:
        return {}, {}
    renamed: dict[str, str] = {}
    gone = defaultdict(list)
    for path in old:
        if path not in new:
            # Empty files are all alike, so only the name can pair them.
            gone[old[path].identity or basename(path)].append(path)
    for path in added:
        if sources := gone.get(new[path].identity or basename(path)):
            renamed[path] = next((source for source in sources if basename(source) == basename(path)), sources[0])
            sources.remove(renamed[path])
    free = {path for sources in gone.values() for path in sources}
    unpaired = {path: new[path].lines for path in added if path not in renamed}
    alike = likely_sources(unpaired, {path: side.lines for path, side in old.items()}) if unpaired else []
    for path, source in alike:
        if path not in renamed and source in free:
            renamed[path] = source
            free.remove(source)
    stored = {entry.oid: path for path, entry in base.entries.items()}
    exact = [(path, stored[oid]) for path in unpaired if (oid := head.entries[path].oid) in stored]
    copies = reversed([*exact, *alike])  # The best source is written last.
    return renamed, {p: source for p, source in copies if p not in renamed and len(new[p].lines) >= _SMALLEST_COPY}


def _file(path: str, old_path: str | None, status: Status, old: _Side, new: _Side) -> FileChange:
    form = next(form for form in reversed(Form) if form in (old.form, new.form))
    if form not in (Form.TEXT, Form.SYMLINK):
        return FileChange(path, old_path, status, form, old.mode, new.mode, unread=new.unread or old.unread)
    hunks = find_hunks(old.lines, new.lines)
    return FileChange(path, old_path, status, form, old.mode, new.mode, old.lines, new.lines, hunks)
