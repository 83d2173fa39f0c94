"""Telling what a change introduces from what it only moves, re-wraps or leaves alone."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from review_loop.core.levels import Level
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.signal import Signal


class Detection(NamedTuple):
    """Something found on one side of a changed file. It becomes a signal if the change introduces it."""

    name: str
    level: Level
    text: str
    start: int
    end: int
    identity: Hashable = None  # Tells apart two detections with the same text.


def introduced(
    edits: Iterable[FileEdit], detect: Callable[[EditSide], Iterable[Detection]], across_files: bool = True
) -> Iterator[Signal]:
    """What `detect` finds at the changed lines, if it finds more of it after the change than before."""

    def key(detection: Detection, side: EditSide) -> Hashable:
        return detection.text, detection.identity, across_files or side.file.path

    edits = [edit for edit in edits if edit.file.hunks]
    found = [(detection, edit.new) for edit in edits for detection in detect(edit.new)]
    if not found:
        return
    before = Counter(key(detection, edit.old) for edit in edits for detection in detect(edit.old))
    # Those on unchanged lines cancel out first, so that what is left is on the change's own lines.
    for detection, side in sorted(found, key=lambda pair: pair[1].touches(pair[0].start, pair[0].end)):
        before[key(detection, side)] -= 1
        if before[key(detection, side)] < 0 and side.is_near_change(detection.start, detection.end):
            yield Signal(detection.name, detection.level, detection.text, side.place(detection.start, detection.end))
