"""Choosing a new lesson's id and its place in the file, so that additions on parallel branches merge cleanly.

Git merges two insertions unless they are at the same place, and people who cannot see each other's branches cannot
agree on places or on the next id. So both are drawn by lot, from those that no known branch has taken. The lot is a
hash of the lesson, so the same lesson added on two branches merges into one.
"""

import hashlib
import random
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import count, pairwise, takewhile
from operator import eq
from typing import NamedTuple

from review_loop.core.lessons.lesson import LESSONS_FILE, Lesson, State, lesson_id
from review_loop.core.lessons.sections import numbered_lines, read_sections
from review_loop.core.lessons.unread import passages_of
from review_loop.lessons.editing.branches import KnownBranches
from review_loop.lessons.editing.file import lines_with_ends
from review_loop.lessons.editing.file_set import LessonFileSet

# Past this many lessons, a team is at work, even if this clone has no remote to show it.
_MAX_NUMBERED_IN_ORDER = 10
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *")


class InsertionPoint(NamedTuple):
    """Where a lesson can go without parting any text from the lesson or the heading that it belongs to."""

    line: int  # It goes after this line. 0 is the top of the file.
    before: str | None = None  # The id of the lesson above it, and of the one below, in the same group.
    after: str | None = None
    level: int = 2  # Of the headings around it.
    rule: str = ""  # The horizontal rule that the file has between its lessons.
    is_certain: bool = True  # False after closing prose, which may be about the last lesson or the whole file.

    def around(self, lines: list[str]) -> list[str]:
        """A lesson's lines, with the rule that parts it from its neighbour."""
        if not self.rule:
            return lines
        return [*lines, "", self.rule] if self.after else [self.rule, "", *lines]


class _Group(NamedTuple):
    """The lessons under one of the team's own headings."""

    lessons: list[Lesson]
    places: list[InsertionPoint]


def choose_id_and_place(new: Lesson, files: LessonFileSet, branches: KnownBranches) -> tuple[str, InsertionPoint]:
    text, lessons = files.text(new.file), files.lessons_to_edit(new.file)
    ours, theirs = branches.our_ids.union(each.id for each in files.lessons()), branches.their_ids
    used = ours | theirs | _ids_in_prose(text)
    groups = _fitting_groups(new, list(_groups(text, lessons)))
    places = [place for group in groups for place in group.places] or [InsertionPoint(len(_lines(text)))]
    is_first_file = not theirs and new.file == LESSONS_FILE  # Two branches that both start it conflict in any case.
    works_alone = not branches.may_be_more and theirs <= ours
    if (is_first_file or works_alone) and len(used) < _MAX_NUMBERED_IN_ORDER:
        return next_id(used), places[-1]
    rivals = [each.ids for each in branches.versions if each.path == new.file and not each.is_ours]
    places = [place for place in places if place.is_certain]
    places = list(_free_places(places, rivals, {lesson.id for lesson in lessons})) or places
    # A branch that keeps its additions together takes one place, however many it makes.
    only_ours = ours - theirs
    beside_ours = [place for place in places if place.before in only_ours and place.after not in only_ours]
    return _draw_id(new, used), _lot(new, "place").choice(beside_ours or places)


def next_id(used: Collection[str]) -> str:
    return lesson_id(max((int(each.removeprefix("L-")) for each in used), default=0) + 1)


def _draw_id(lesson: Lesson, used: Collection[str]) -> str:
    """It has one digit more than the number of lessons, so it is never that of a deleted one that was counted up."""
    lot, digits = _lot(lesson, "id"), max(3, len(str(len(used))) + 1)
    drawn = (lesson_id(lot.randrange(10 ** (digits - 1), 10**digits)) for _ in count())
    return next(each for each in drawn if each not in used and each != next_id(used))  # Someone may type the next.


def _lot(lesson: Lesson, purpose: str) -> random.Random:
    words = purpose, lesson.title, lesson.kind.value, lesson.why, lesson.teacher
    pinned = [(pin.path, pin.start) for pin in lesson.pins]
    content = (*words, lesson.scope.patterns, lesson.triggers), pinned
    return random.Random(hashlib.sha256(ascii(content).encode()).digest())


def _ids_in_prose(text: str) -> set[str]:
    """Ids typed in table rows and list items, which people may already cite."""
    lines = numbered_lines(text)
    return {passage.id for passage in passages_of(lines, read_sections(lines)) if passage.id}


def _free_places(
    places: list[InsertionPoint], rivals: Sequence[Sequence[str]], known: Collection[str]
) -> Iterator[InsertionPoint]:
    """Leave out the places where another version of the file has a lesson that ours lacks."""
    neighbours = {pair for ids in rivals for pair in pairwise(ids)}
    taken_above = {below for above, below in neighbours if above not in known}
    taken_below = {above for above, below in neighbours if below not in known}
    return (place for place in places if place.after not in taken_above and place.before not in taken_below)


def _fitting_groups(new: Lesson, groups: list[_Group]) -> list[_Group]:
    """The groups that are most like the new lesson: by kind if the team groups by kind, or else by path."""
    live = [group for group in groups if any(each.status is not State.RETIRED for each in group.lessons)] or groups
    is_by_kind = all(len({each.kind for each in group.lessons}) == 1 for group in live)
    new_paths = _path_parts(new)

    def likeness(group: _Group) -> tuple[bool, int]:
        paths = (path for lesson in group.lessons for path in _path_parts(lesson))
        shared = (sum(takewhile(bool, map(eq, a, b))) for a in paths for b in new_paths)
        return is_by_kind and group.lessons[0].kind is new.kind, max(shared, default=0)

    best = max(map(likeness, live), default=None)
    return [group for group in live if likeness(group) == best]


def _path_parts(lesson: Lesson) -> list[list[str]]:
    return [path.strip("/").split("/") for path in (*lesson.scope.patterns, *(pin.path for pin in lesson.pins))]


def _groups(text: str, lessons: Sequence[Lesson]) -> Iterator[_Group]:
    lines = _lines(text)
    headings = [each.line for each in read_sections(numbered_lines(text)).sections[1:] if not each.id]
    group = _Group([], [])
    for lesson, following in zip(lessons, [*lessons[1:], None], strict=False):
        level, previous = _heading_level(lines, lesson.line), group.lessons[-1] if group.lessons else None
        start = _start_of(lines, lesson.line, _last_line(previous) if previous else 0)
        group.places.append(
            InsertionPoint(
                start, previous.id if previous else None, lesson.id, level, _rule_above(lines, start, previous)
            )
        )
        group.lessons.append(lesson)
        stop = following.line if following else len(lines) + 1
        ending = next((at for at in headings if lesson.line < at < stop and _heading_level(lines, at) <= level), None)
        if ending or not following:
            rule = next((place.rule for place in group.places if place.rule), "")
            places = [*group.places, _place_after(lines, lesson, ending, level)]
            yield _Group(group.lessons, [place._replace(rule=rule) for place in places])
            group = _Group([], [])


def _place_after(lines: Sequence[str], lesson: Lesson, next_heading: int | None, level: int) -> InsertionPoint:
    """The end of a group: after its last lesson and any remarks on it, and before a rule, comment or heading."""
    stop = _start_of(lines, next_heading, _last_line(lesson)) if next_heading else len(lines)
    rest = range(_last_line(lesson), stop)
    stop = next((at for at in rest if _RULE.fullmatch(lines[at]) and not lines[at - 1].strip()), stop)
    last = max((at + 1 for at in range(rest.start, stop) if lines[at].strip()), default=rest.start)
    return InsertionPoint(last, lesson.id, None, level, is_certain=last == rest.start or stop < len(lines))


def _start_of(lines: Sequence[str], heading: int, top: int) -> int:
    """The last line before a heading and any anchor or comment that stands on it."""
    start = heading - 1
    for at in range(heading - 2, top - 1, -1):
        if re.fullmatch(r"<a .*>|<!--.*-->", lines[at].strip()) and (lines[at][1] == "a" or at + 1 == start):
            start = at
        elif lines[at].strip():
            break
    return start


def _rule_above(lines: Sequence[str], start: int, previous: Lesson | None) -> str:
    between = [line for line in lines[_last_line(previous) : start] if line.strip()] if previous else []
    return between[-1] if between and _RULE.fullmatch(between[-1]) else ""


def _heading_level(lines: Sequence[str], number: int) -> int:
    if hashes := re.match(r" *(#+)", lines[number - 1]):
        return len(hashes[1])
    return 1 if number < len(lines) and lines[number].lstrip().startswith("=") else 2


def _last_line(lesson: Lesson) -> int:
    return lesson.fields[-1].lines[-1] if lesson.fields else lesson.line


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in lines_with_ends(text)]
