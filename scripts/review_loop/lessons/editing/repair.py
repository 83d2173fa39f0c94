"""`lessons repair`: after two branches added lessons, merge each file lesson by lesson and give each its own id."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import count, pairwise
from math import inf
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.lessons import values
from review_loop.core.lessons.lesson import Lesson
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.sections import NumberedLine, numbered_lines, split_conflicts
from review_loop.lessons.editing.branches import KnownBranches
from review_loop.lessons.editing.file import first_line_end, lines_with_ends
from review_loop.lessons.editing.placement import next_id
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace

_BY_HAND = "resolve that part of {} by hand, then run this again"


class _PartKey(NamedTuple):
    """Identifies a lesson, or the prose between two lessons, on both sides of a merge."""

    name: str  # The lesson's id, or a description of the prose.
    title: str  # For prose, its whole text.
    repeat: int  # How many earlier parts have the same name and title.


_Parts = dict[_PartKey, list[str]]  # The lines of each part.
_TOP = _PartKey("the text above the lessons", "", 0)


def repair_lessons(workspace: LessonWorkspace) -> EditResult:
    branches, done = KnownBranches(workspace), []
    with workspace.editing() as files:
        for path in (each for each, parsed in files.readable().items() if parsed.has_conflict):
            files.set_text(path, _merge(files.text(path), path, _common_ancestor(workspace, path)))
            done.append(f"kept the lessons of both sides, and removed the conflict markers from {path}")
        lessons = files.lessons()
        used = {*branches.our_ids, *branches.their_ids, *(lesson.id for lesson in lessons)}
        for lesson in _newer_duplicates(workspace, lessons):
            used.add(identifier := next_id(used))
            with files.editing(lesson.file) as editor:
                editor.renumber(lesson, identifier)
            done.append(f'renumbered {lesson.id} "{lesson.title}" to {identifier}')
    if not files.edited:
        for path in files.paths:  # A file that cannot be read may be the one to repair.
            files.parsed(path)
        return EditResult("Nothing to repair: no lessons file has conflict markers or a shared id.")
    return EditResult(f"Repaired {' and '.join(files.edited)}.", details=done, files=list(files.edited))


def _newer_duplicates(workspace: LessonWorkspace, lessons: Sequence[Lesson]) -> Iterator[Lesson]:
    """The lessons to renumber. The first to reach the protected branch keeps its id, which people may already cite."""
    published = {(lesson.file, lesson.id, lesson.title) for lesson in workspace.merged_lessons()}

    def age(lesson: Lesson) -> tuple[float, date]:
        is_published = (lesson.file, lesson.id, lesson.title) in published
        return _arrival(workspace, lesson) if is_published else inf, values.find_date(lesson.taught_by) or date.max

    by_id = defaultdict[str, list[Lesson]](list)
    for lesson in lessons:
        by_id[lesson.id].append(lesson)
    for sharing in (each for each in by_id.values() if len(each) > 1):
        yield from sorted(sharing, key=age)[1:]


def _arrival(workspace: LessonWorkspace, lesson: Lesson) -> int:
    """How many commits the protected branch had once the lesson's heading reached it. Its place and id do not tell."""
    assert workspace.protected_tree
    repository, tip = workspace.repository, workspace.protected_tree.commit
    heading = "-G" + ".*".join(re.findall(r"[A-Za-z0-9]+", f"{int(lesson.id[2:])} {lesson.title}")[:8])
    options = "--first-parent", "--format=%H", "--no-patch", "--no-textconv", "--no-ext-diff", heading
    commits = repository.attempt("log", *options, tip, "--", f":(literal){lesson.file}").text.split()
    return int(repository.run("rev-list", "--first-parent", "--count", commits[-1] if commits else tip))


def _common_ancestor(workspace: LessonWorkspace, path: str) -> _Parts:
    """The file that both sides started from, while git still has the conflict on record."""
    repository = workspace.repository
    info = repository.info(f":1:{path}")
    return _split_parts(lines_with_ends(repository.content(info.oid).decode("utf-8-sig", "replace"))) if info else {}


def _merge(text: str, path: str, ancestor: _Parts) -> str:
    # Git leaves lines that two new lessons share outside the markers, so rebuild each side whole before merging.
    sides, lines = split_conflicts(numbered_lines(text)), lines_with_ends(text)
    if not sides.is_balanced:
        raise Failure("the conflict markers are incomplete, so nothing was written.", _BY_HAND.format(path))

    def side(kept: Iterable[NumberedLine]) -> _Parts:
        return _split_parts([lines[line.number - 1] for line in kept if line.number <= len(lines)])

    ours, theirs, newline = side(sides.ours), side(sides.theirs), first_line_end(text)
    merged = ""
    follows_theirs = False
    for key in _merged_order(ours, theirs):
        if part := _merge_part(path, key, ours.get(key, []), theirs.get(key, []), ancestor.get(key, [])):
            if merged and (follows_theirs or key not in ours) and not merged.endswith(newline * 2):
                merged = merged.removesuffix(newline) + newline * 2
            merged, follows_theirs = merged + "".join(part), key not in ours
    return merged


def _merged_order(ours: _Parts, theirs: _Parts) -> list[_PartKey]:
    """Keep our order, and put each part that is only on their side before the next shared part."""
    order, only_theirs = list(ours), list[_PartKey]()
    for key in theirs:
        if key not in ours:
            only_theirs.append(key)
        elif only_theirs:
            at = order.index(key)
            order[at:at], only_theirs = only_theirs, []
    return [*order, *only_theirs]


def _merge_part(path: str, key: _PartKey, ours: list[str], theirs: list[str], ancestor: list[str]) -> list[str]:
    our_words, their_words, old = (" ".join(part).split() for part in (ours, theirs, ancestor))
    if our_words == their_words or their_words == old:
        return ours
    if our_words == old:
        return theirs
    our_whys, their_whys = ([each.why for each in parse_lessons("".join(part)).lessons] for part in (ours, theirs))
    if not old and key is not _TOP and our_whys != their_whys:  # Two new lessons that happen to share a title.
        return [*ours, first_line_end("".join(ours)), *theirs]
    raise Failure(f"both sides edit {key.name}, so nothing was written.", _BY_HAND.format(path))


def _split_parts(lines: list[str]) -> _Parts:
    starts: dict[_PartKey, int] = {_TOP: 0}

    def begin(name: str, title: str, index: int) -> None:
        starts[next(key for number in count() if (key := _PartKey(name, title, number)) not in starts)] = index

    lessons = parse_lessons("".join(lines)).lessons
    for lesson, stop in zip(lessons, [*(each.line - 1 for each in lessons[1:]), len(lines)], strict=False):
        begin(lesson.id, lesson.title, lesson.line - 1)
        last = lesson.fields[-1].lines[-1] if lesson.fields else lesson.line
        if prose := [index for index in range(last, stop) if lines[index].strip()]:
            begin("the text between the lessons", " ".join("".join(lines[last:stop]).split()), prose[0])
    spans = pairwise([*starts.values(), len(lines)])
    return {key: lines[start:stop] for key, (start, stop) in zip(starts, spans, strict=True)}
