"""Telling the names that are all over a repository from the rare ones, by a sample of its files."""

import re
from collections.abc import Collection
from functools import cache
from posixpath import splitext

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import is_test_file
from review_loop.core.lessons.ranking.vocabulary import DEFINING_WORDS

_SAMPLE_FILES, _LARGEST_SAMPLE = 50, 300_000


class FileSample:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._sample = cache(self._read)

    def total(self, like: str) -> float:
        """About how many files are of the same type as this one. Tests are never counted."""
        return self._sample(splitext(like)[1])[1]

    def is_whole(self, like: str) -> bool:
        return self.total(like) <= _SAMPLE_FILES

    def count(self, word: str, like: str, besides: Collection[str]) -> float:
        """About how many other files of that type have the word, in any case."""
        files, total = self._sample(splitext(like)[1])
        wanted = word.lower().encode()
        holding = sum(wanted in data for path, data in files.items() if path != like and path not in besides)
        return holding * total / len(files) if holding else 0

    def defines(self, name: str, like: str) -> bool:
        """Whether a name is known to be the repository's own."""
        files, _ = self._sample(splitext(like)[1])
        definition = re.compile(rf"(?:{DEFINING_WORDS}|type) {name.lower()}\b".encode())
        return any(definition.search(data) for data in files.values() if name.lower().encode() in data)

    def _read(self, suffix: str) -> tuple[dict[str, bytes], float]:
        every = [path for path, entry in self._snapshot.entries.items() if path.endswith(suffix) and entry.is_file]
        tried = _spread(every, 4 * _SAMPLE_FILES)
        kept = [path for path in tried if not is_test_file(path)]
        paths = _spread(kept, _SAMPLE_FILES)
        files = zip(paths, self._snapshot.read_many(paths, _LARGEST_SAMPLE), strict=True)
        return {path: (data or b"").lower() for path, data in files}, len(every) * len(kept) / (len(tried) or 1)


def _spread(paths: list[str], most: int) -> list[str]:
    return paths if len(paths) <= most else [paths[at * len(paths) // most] for at in range(most)]
