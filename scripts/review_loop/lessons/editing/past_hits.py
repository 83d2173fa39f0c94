"""Where a trigger would have fired in recent commits. Nothing is fetched, so a partial clone may lack some of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from review_loop.core.change.change import FileChange, FileForm, FileStatus
from review_loop.core.change.compare import LARGEST_FILE
from review_loop.core.change.diff import find_hunks
from review_loop.core.change.versions import is_binary, text_lines
from review_loop.core.git.log import LogEntry, log
from review_loop.core.git.patches import CommitFilePatch, patch_reader
from review_loop.core.git.repository import Repository
from review_loop.core.globs import Patterns
from review_loop.core.lessons.lesson import Trigger
from review_loop.core.lessons.triggers.hits import ChangeMatcher, TriggerHit
from review_loop.core.lessons.triggers.search import SearchedFile

RECENT_COMMITS = 200
MOST_FILES = 200  # That may match, in one commit. A sweep of more would take long, and says little about noise.
_STATUSES = {"A": FileStatus.ADDED, "D": FileStatus.DELETED, "R": FileStatus.RENAMED}


class PastCommit(NamedTuple):
    entry: LogEntry
    hits: Sequence[TriggerHit]
    untried: Sequence[str]
    files: Sequence[FileChange]  # Those with a hit.


class PastHits(NamedTuple):
    tried: list[PastCommit]  # The newest first.
    skipped: dict[str, list[str]]  # The commits that could not be tried, by the cause.


def find_past_hits(repository: Repository, tip: str, triggers: Sequence[Trigger], scope: Patterns) -> PastHits:
    local = Repository(repository.root, may_fetch=False) if repository.is_partial else repository
    # The oldest commit of a shallow clone seems to add every file.
    entries = [e for e in log(local, f"-{RECENT_COMMITS}", "--no-merges", tip) if e.parents or not local.is_shallow]
    with patch_reader(local, ["*"], LARGEST_FILE) as reader:
        patches = {patch.commit: patch for patch in reader.read([entry.commit for entry in entries])}
    tried, skipped = [], defaultdict(list)
    for entry in entries:
        patch = patches[entry.commit]
        covered = [
            file for file in patch.files if scope.matches(file.path) or scope.matches(file.old_path or file.path)
        ]
        try:
            files = list(islice(_with_their_words(local, covered, triggers), MOST_FILES + 1))
        except LookupError:
            files = None
        if files is None or not (patch.files or patch.is_whole):
            skipped["this clone lacks some of their files"].append(entry.commit)
        elif len(files) > MOST_FILES:
            skipped[f"they change over {MOST_FILES} files that might match"].append(entry.commit)
        else:
            hits, untried = ChangeMatcher(files).hits(triggers, scope.matches)
            paths = {hit.path for hit in hits}
            tried.append(PastCommit(entry, hits, untried, [file for file in files if file.path in paths]))
    return PastHits(tried, skipped)


def may_match(triggers: Sequence[Trigger], path: str, data: bytes) -> bool:
    file = SearchedFile(path, data.decode(errors="replace"))
    return any(file.may_hold(each.pattern) for each in triggers) and not is_binary(data)


def _with_their_words(
    repository: Repository, files: Sequence[CommitFilePatch], triggers: Sequence[Trigger]
) -> Iterator[FileChange]:
    """The files that a pattern may match. Raises LookupError if the clone lacks one."""
    for file in files:
        old, new = (_content(repository, oid) for oid in file.blobs)
        if may_match(triggers, file.old_path or file.path, old) or may_match(triggers, file.path, new):
            status, lines = _STATUSES.get(file.status, FileStatus.MODIFIED), (text_lines(old), text_lines(new))
            yield FileChange(file.path, file.old_path, status, FileForm.TEXT, None, None, *lines, find_hunks(*lines))


def _content(repository: Repository, oid: str) -> bytes:
    if not oid.strip("0"):
        return b""
    if found := next(repository.objects([oid], LARGEST_FILE)):
        return found.data or b""
    raise LookupError(oid)
