"""Telling what a change brings in from what it only moves, re-wraps or leaves alone."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from review_loop.core.levels import Level
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.signal import Signal


class Detection(NamedTuple):
    """Something seen in one version of a file."""

    name: str
    level: Level
    text: str
    start: int
    end: int
    identity: Hashable  # Equal for the same thing in another place or layout.


def introduced(
    edits: Iterable[FileEdit], sight: Callable[[EditSide], Iterable[Detection]], across_files: bool = True
) -> Iterator[Signal]:
    """What `sight` sees at the changed lines, if it sees it more often after the change than before."""

    def key(sighting: Detection, version: EditSide) -> Hashable:
        return sighting.text, sighting.identity, across_files or version.file.path

    edits = list(edits)
    found = [(sighting, edit.new) for edit in edits if edit.file.hunks for sighting in sight(edit.new)]
    if not found:
        return
    before = Counter(key(sighting, edit.old) for edit in edits if edit.file.hunks for sighting in sight(edit.old))
    # Those on unchanged lines cancel out first, so that what is left is on the change's own.
    for sighting, version in sorted(found, key=lambda item: item[1].touches(item[0].start, item[0].end)):
        before[key(sighting, version)] -= 1
        if before[key(sighting, version)] < 0 and version.borders(sighting.start, sighting.end):
            yield Signal(sighting.name, sighting.level, sighting.text, version.place(sighting.start, sighting.end))
