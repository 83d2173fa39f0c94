"""The files of a snapshot, ready to be searched for evidence."""

from collections.abc import Iterator
from functools import cached_property

from review_loop.git.snapshot import Snapshot, Unreadable
from review_loop.syntax.lexicon import kin_of
from review_loop.syntax.tokens import Source, skeleton_of

LARGEST_SOURCE = 5_000_000


class Sources:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._sources: dict[str, Source | None] = {}
        self._skeletons: dict[str, bytes] = {}

    def get(self, path: str) -> Source | None:
        """Raises Unreadable for a file that is there but cannot be read."""
        if path not in self._sources:
            data = self.snapshot.read(path, LARGEST_SOURCE)
            self._sources[path] = None if data is None else Source(path, data)
        return self._sources[path]

    def kin(self, path: str) -> list[str]:
        """The other files of this one's language."""
        return [other for other in self._by_kin.get(kin_of(path), ()) if other != path]

    def skeleton(self, path: str) -> bytes:
        if path not in self._skeletons:
            try:
                self._skeletons[path] = skeleton_of(self.snapshot.read(path, LARGEST_SOURCE) or b"")
            except Unreadable:
                self._skeletons[path] = b""
        return self._skeletons[path]

    def holding(self, needle: bytes, paths: list[str]) -> Iterator[Source]:
        for path in paths:
            if needle in self.skeleton(path) and (source := self.get(path)):
                yield source

    @cached_property
    def _by_kin(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path, entry in sorted(self.snapshot.entries.items()):
            if entry.is_file:
                groups.setdefault(kin_of(path), []).append(path)
        return groups
