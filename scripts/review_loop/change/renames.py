"""Which new files are old files under another name.

Git can only work this out for files it has stored, and storing untracked ones needs a writable folder.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from posixpath import basename

SIMILAR = 0.5  # Git's own threshold.
_COMMON = 20  # A line that more files than this share says nothing about where a file came from.


def likely_sources(new: Mapping[str, Sequence[str]], old: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Pairs of a new path and an old path with mostly the same lines, the most alike first."""
    old_sets = {path: _distinct(lines) for path, lines in old.items()}
    holders = defaultdict(list)
    for path, lines in old_sets.items():
        for line in lines:
            holders[line].append(path)
    ranked = []
    for path, content in new.items():
        lines = _distinct(content)
        votes = Counter(source for line in lines if len(found := holders.get(line, ())) <= _COMMON for source in found)
        for source, _ in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0]))[:5]:
            likeness = _weight(lines & old_sets[source]) / max(_weight(lines), _weight(old_sets[source]))
            if likeness >= SIMILAR:
                ranked.append((-likeness, basename(path) != basename(source), path, source))
    return [(path, source) for *_, path, source in sorted(ranked)]


def _distinct(lines: Sequence[str]) -> set[str]:
    return {line.strip() for line in lines} - {""}


def _weight(lines: set[str]) -> int:
    return sum(map(len, lines))
