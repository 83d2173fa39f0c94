"""The files of a snapshot, ready to be searched for evidence."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.fp1.tokens import SourceFile, skeleton_of
from review_loop.core.lessons.evidence.fingerprint import Fingerprint

LARGEST_SOURCE = 5_000_000


class SourceIndex:
    def __init__(self, snapshot: Snapshot, share_with: "SourceIndex | None" = None) -> None:
        """Two snapshots have most files in common, so `share_with` names an index whose skeletons are reused."""
        self.snapshot = snapshot
        self._sources: dict[str, SourceFile | None] = {}
        self._skeletons: dict[str, bytes] = {}
        self._joined: dict[str, tuple[bytes, list[int]]] = {}
        self._by_blob: dict[str, bytes] = share_with._by_blob if share_with else {}

    def get(self, path: str) -> SourceFile | None:
        """Raises Unreadable for a file that is there but cannot be read."""
        if path not in self._sources:
            data = self.snapshot.read(path, LARGEST_SOURCE)
            self._sources[path] = None if data is None else SourceFile(path, data)
        return self._sources[path]

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Read these files in one batch, for `get`."""
        unread = [path for path in paths if path not in self._sources and path in self.snapshot.entries]
        files = [path for path in unread if self.snapshot.entries[path].is_file]
        for path, data in zip(files, self.snapshot.read_many(files, LARGEST_SOURCE), strict=True):
            if data is not None:
                self._sources[path] = SourceFile(path, data)

    def same_language(self, path: str) -> list[str]:
        return [other for other in self._by_language.get(language_group(path), ()) if other != path]

    def near(self, path: str) -> list[str]:
        """Files of the same language that have this one's name, and then those in its folder."""
        folder, _, name = path.rpartition("/")
        found = (*self._by_name_folder_or_oid.get(name, ()), *self._by_name_folder_or_oid.get(f"{folder}/", ()))
        return [other for other in found if other != path and language_group(other) == language_group(path)]

    def stored_as(self, oid: str | None) -> list[str]:
        return self._by_name_folder_or_oid.get(f"/{oid}", [])

    def skeletons(self, paths: list[str]) -> list[bytes]:
        """Empty for a file that cannot be read."""
        oids = {path: self.snapshot.entries[path].oid for path in paths if path not in self._skeletons}
        unread = [path for path, oid in oids.items() if oid not in self._by_blob]
        for path, data in zip(unread, self.snapshot.read_many(unread, LARGEST_SOURCE), strict=True):
            self._skeletons[path] = skeleton_of(data or b"")
        for path, oid in oids.items():
            if oid:
                self._skeletons[path] = self._by_blob.setdefault(oid, self._skeletons.get(path, b""))
        return [self._skeletons[path] for path in paths]

    def holding_in_same_language(self, needle: bytes, path: str) -> Iterator[SourceFile]:
        """Like `holding`, over every file of the language, in one search of their joined skeletons."""
        group = language_group(path)
        paths = self._by_language.get(group, [])
        if group not in self._joined:
            skeletons = self.skeletons(paths)
            self._joined[group] = b"\n".join(skeletons), list(accumulate(len(each) + 1 for each in skeletons))
        joined, ends = self._joined[group]
        at = joined.find(needle)
        while at >= 0 and (index := bisect_right(ends, at)) < len(paths):
            if paths[index] != path and (source := self.get(paths[index])):
                yield source
            at = joined.find(needle, ends[index])

    def holding(self, needle: bytes, paths: list[str]) -> Iterator[SourceFile]:
        for path, skeleton in zip(paths, self.skeletons(paths), strict=True):
            if needle in skeleton and (source := self.get(path)):
                yield source

    def matching_fingerprint(self, wanted: Fingerprint, paths: list[str]) -> Iterator[SourceFile]:
        for path, skeleton in zip(paths, self.skeletons(paths), strict=True):
            if wanted.candidates(skeleton) and (source := self.get(path)):
                yield source

    @cached_property
    def _by_name_folder_or_oid(self) -> dict[str, list[str]]:
        """Files by `name`, by `folder/` and by `/oid`."""
        groups: dict[str, list[str]] = {}
        for path, entry in sorted(self.snapshot.entries.items()):
            folder, _, name = path.rpartition("/")
            for key in (name, f"{folder}/", f"/{entry.oid or path}") if entry.is_file else ():
                groups.setdefault(key, []).append(path)
        return groups

    @cached_property
    def _by_language(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path, entry in sorted(self.snapshot.entries.items()):
            if entry.is_file:
                groups.setdefault(language_group(path), []).append(path)
        return groups
