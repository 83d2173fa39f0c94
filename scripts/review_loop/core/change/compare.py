"""Comparing two snapshots file by file, and finding which new files are renames or copies."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from posixpath import basename

from review_loop.core.change.change import FileChange, FileForm, FileStatus, Omission
from review_loop.core.change.diff import changed_sizes, find_hunks
from review_loop.core.change.limits import LARGEST_PATCH, MOST_INSPECTED, DiffSize
from review_loop.core.change.versions import ABSENT, FileVersion, VersionReader
from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Commit, Snapshot, WorkTree, differing_paths
from review_loop.core.text import list_first

MOST_FILES = 50_000
LARGEST_FILE = 2_000_000  # Bytes of a file that is opened whole for someone to read.
_MIN_COPY_LINES = 5  # Shorter files are alike by chance.
_MIN_SIMILARITY = 0.5  # Git's own threshold.
_MAX_FILES_PER_LINE = 20  # A more common line says nothing about where a file came from.


def likely_renames(new: Mapping[str, Sequence[str]], old: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Pair new paths with old paths that have mostly the same lines, the most similar first."""
    old_sets = {path: _distinct_lines(lines) for path, lines in old.items()}
    files_with_line = defaultdict(list)
    for path, lines in old_sets.items():
        for line in lines:
            files_with_line[line].append(path)
    ranked = []
    for path, content in new.items():
        lines = _distinct_lines(content)
        votes = Counter(
            source
            for line in lines
            if len(found := files_with_line.get(line, ())) <= _MAX_FILES_PER_LINE
            for source in found
        )
        for source, _ in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0]))[:5]:
            longer = max(_total_length(lines), _total_length(old_sets[source]))
            similarity = _total_length(lines & old_sets[source]) / longer
            if similarity >= _MIN_SIMILARITY:
                ranked.append((-similarity, basename(path) != basename(source), path, source))
    return [(path, source) for *_, path, source in sorted(ranked)]


def _distinct_lines(lines: Sequence[str]) -> set[str]:
    return {line.strip() for line in lines} - {""}


def _total_length(lines: set[str]) -> int:
    return sum(map(len, lines))


def changed_paths(base: Commit, head: Snapshot) -> list[str]:
    old = base.entries
    return sorted(head.differing_from(old) if isinstance(head, WorkTree) else differing_paths(old, head.entries))


def paths_to_compare(base: Commit, head: Snapshot) -> list[str]:
    """Return the changed paths. Refuse too many, and have a partial clone fetch their content."""
    paths = changed_paths(base, head)
    if len(paths) > MOST_FILES:
        raise Failure(
            f"the change touches {len(paths):,} files; the limit is {MOST_FILES:,}.",
            "check --base, or add build output and dependencies to .gitignore",
        )
    if paths and base.repository.is_partial and head.commit:
        # Git fetches all the blobs of a diff in one request. Reading them would fetch one at a time.
        base.repository.attempt("diff-tree", "-r", "--shortstat", "--no-textconv", base.commit, head.commit)
    return paths


def compare(base: Commit, head: Snapshot, paths: Sequence[str] | None = None) -> tuple[FileChange, ...]:
    """`paths` are those of `paths_to_compare`, in the order to read them, since the last may be past a limit."""
    paths = paths_to_compare(base, head) if paths is None else paths
    reader = VersionReader()
    old, new = {}, {}
    for path in paths:
        if path in base.entries:
            old[path] = reader.version(base, path)
        if path in head.entries:
            new[path] = reader.version(head, path)
    renamed, copied = _renames_and_copies(old, new, base, head)
    moved_away = set(renamed.values())
    submodule_edits = head.edits_in_submodules if isinstance(head, WorkTree) else {}
    files, inspected = [], DiffSize()
    for path in paths:
        if path in moved_away:
            continue
        if path in renamed:
            status = FileStatus.RENAMED
        elif path in old:
            status = FileStatus.MODIFIED if path in new else FileStatus.DELETED
        else:
            status = FileStatus.COPIED if path in copied else FileStatus.ADDED
        before, after = old.get(renamed.get(path, path), ABSENT), new.get(path, ABSENT)
        form = next(form for form in reversed(FileForm) if form in (before.form, after.form))
        file = FileChange(path, renamed.get(path) or copied.get(path), status, form, before.mode, after.mode)
        if edits := submodule_edits.get(path):
            unread = f"a submodule with uncommitted edits to {list_first(edits)}"
            file = replace(file, unread=unread, edits_inside=edits)
        else:
            file = _with_content(file, before, after, is_within_limit=not inspected.exceeds(MOST_INSPECTED))
        files.append(file)
        if file.hunks:
            inspected = inspected.plus(file.amount)
    return tuple(sorted(files, key=lambda file: file.path))


def _renames_and_copies(
    old: Mapping[str, FileVersion], new: Mapping[str, FileVersion], base: Commit, head: Snapshot
) -> tuple[dict[str, str], dict[str, str]]:
    """Return two maps from new path to old path."""
    added = [path for path in new if path not in old]
    if not added:
        return {}, {}
    renamed: dict[str, str] = {}
    deleted = defaultdict(list)
    for path in old:
        if path not in new:
            # Empty files are all alike, so only the name can pair them.
            deleted[old[path].identity or basename(path)].append(path)
    for path in added:
        if sources := deleted.get(new[path].identity or basename(path)):
            renamed[path] = next((source for source in sources if basename(source) == basename(path)), sources[0])
            sources.remove(renamed[path])
    unclaimed = {path for sources in deleted.values() for path in sources}
    unpaired = {path: new[path].lines for path in added if path not in renamed}
    similar = likely_renames(unpaired, {path: version.lines for path, version in old.items()}) if unpaired else []
    for path, source in similar:
        if path not in renamed and source in unclaimed:
            renamed[path] = source
            unclaimed.remove(source)
    stored = {entry.oid: path for path, entry in base.entries.items()}
    exact = [(path, stored[oid]) for path in unpaired if (oid := head.entries[path].oid) in stored]
    copies = reversed([*exact, *similar])  # The best source is written last.
    return renamed, {to: source for to, source in copies if to not in renamed and len(new[to].lines) >= _MIN_COPY_LINES}


def _with_content(file: FileChange, old: FileVersion, new: FileVersion, is_within_limit: bool) -> FileChange:
    if (old if new is ABSENT else new).omission is Omission.LFS:
        file = replace(file, unread="stored in Git LFS", omission=Omission.LFS)
        # When an LFS pointer replaces text, still show the text as removed.
        if old.form is not FileForm.TEXT or old.omission or not old.lines:
            return replace(file, form=FileForm.UNREAD)
        new = new._replace(lines=())
    elif file.form not in (FileForm.TEXT, FileForm.SYMLINK):
        version = new if new.unread or not old.unread else old
        return replace(file, unread=version.unread, omission=version.omission if version.unread else None)
    if not is_within_limit and old.lines != new.lines:
        unread = f"past the first {MOST_INSPECTED.describe()} of the change"
        return replace(file, form=FileForm.UNREAD, unread=unread, omission=Omission.PAST_THE_LIMIT)
    hunks = find_hunks(old.lines, new.lines)
    removed, added = changed_sizes(hunks, old.lines, new.lines)
    if removed.exceeds(LARGEST_PATCH) or added.exceeds(LARGEST_PATCH):
        unread = f"changed too much (over {LARGEST_PATCH.describe()})"
        return replace(file, form=FileForm.UNREAD, unread=unread, amount=removed.plus(added))
    return replace(file, old_lines=old.lines, new_lines=new.lines, hunks=hunks, amount=removed.plus(added))
