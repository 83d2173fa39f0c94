"""The files of a snapshot, ready to be searched for evidence."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import compress

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.fp1.tokens import SourceFile, skeleton_of
from review_loop.core.lessons.evidence.fingerprint import Excerpt, Fingerprint

LARGEST_SOURCE = 5_000_000
_WORDS_COMPARED = 4
_TO_WORDS = bytes(
    byte if bytes([byte]).isalnum() or byte == ord("_") else ord(" ") for byte in bytes(range(256)).lower()
)


class SourceIndex:
    def __init__(self, snapshot: Snapshot, share_with: "SourceIndex | None" = None) -> None:
        """Two snapshots have most files in common, so `share_with` names an index whose skeletons are reused."""
        self.snapshot = snapshot
        self._sources: dict[str, SourceFile | None] = {}
        self._skeletons: dict[str, bytes] = {}
        self._words: dict[str, dict[str, set[bytes]]] = {}  # By language and path.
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

    def holding_in_same_language(self, pinned: Excerpt, path: str) -> Iterator[SourceFile]:
        """Like `holding`, over every other file of the language. Only those with its longest words are searched."""
        group = language_group(path)
        if group not in self._words:
            paths = self._by_language.get(group, [])
            texts = self.snapshot.read_many(paths, LARGEST_SOURCE)
            self._words[group] = {each: self._index(each, data or b"") for each, data in zip(paths, texts, strict=True)}
        wanted = set(sorted(_words_in(b"\n".join(pinned.lines)), key=len)[-_WORDS_COMPARED:])
        with_words = compress(self._words[group], map(wanted.issubset, self._words[group].values()))
        return self.holding(pinned.needle, [other for other in with_words if other != path])

    def _index(self, path: str, data: bytes) -> set[bytes]:
        if path not in self._skeletons:
            self._skeletons[path] = skeleton_of(data)
        return _words_in(data)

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


def _words_in(data: bytes) -> set[bytes]:
    """In lower case. No formatter splits or joins them."""
    return set(data.translate(_TO_WORDS).split())
