"""`lessons repair`: after two branches added lessons, merge the file lesson by lesson and give each its own id."""

from collections.abc import Iterable
from datetime import date
from itertools import count, pairwise
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.locks import locked
from review_loop.core.lessons import values
from review_loop.core.lessons.lesson import LESSONS_FILE, Lesson, LessonsFile, lesson_id
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.sections import NumberedLine, numbered_lines, split_conflicts
from review_loop.core.policy.policy import rule_file_error
from review_loop.lessons.editing import file
from review_loop.lessons.editing.add import highest_id, highest_id_anywhere
from review_loop.lessons.editing.file import LessonsEditor, first_line_end, lines_with_ends
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace

_BY_HAND = f"resolve that part of {LESSONS_FILE} by hand, then run this again"


class _PartKey(NamedTuple):
    """Identifies a lesson, or the prose between two lessons, on both sides of a merge."""

    name: str  # The lesson's id, or a description of the prose.
    title: str  # For prose, its whole text.
    repeat: int  # How many earlier parts have the same name and title.


_Parts = dict[_PartKey, list[str]]  # The lines of each part.
_TOP = _PartKey("the text above the lessons", "", 0)


def repair_lessons(workspace: LessonWorkspace) -> EditResult:
    taken, published, done = highest_id_anywhere(workspace.refs), _published_ids_and_titles(workspace), []
    with locked(workspace.root):
        text = on_disk = file.read_on_disk(workspace.root)
        if parse_lessons(text).has_conflict:
            text = _merge(text, _common_ancestor(workspace))
            done.append("kept the lessons of both sides, and removed the conflict markers")
        parsed, editor = parse_lessons(text), LessonsEditor(text)
        first_free = max(taken, highest_id(parsed.lessons)) + 1
        for number, lesson in enumerate(_newer_duplicates(parsed, published), first_free):
            editor.renumber(lesson, lesson_id(number))
            done.append(f'renumbered {lesson.id} "{lesson.title}" to {lesson_id(number)}')
        if not file.replace_on_disk(workspace.root, on_disk, str(editor)):
            return EditResult(f"Nothing to repair: {LESSONS_FILE} has no conflict markers and no shared ids.")
    return EditResult(f"Repaired {LESSONS_FILE}.", details=done)


def _published_ids_and_titles(workspace: LessonWorkspace) -> set[tuple[str, str]]:
    if workspace.protected_tree and rule_file_error(workspace.protected_tree, LESSONS_FILE):
        return set()
    return {(lesson.id, lesson.title) for lesson in workspace.merged_lessons()}


def _newer_duplicates(parsed: LessonsFile, published: set[tuple[str, str]]) -> list[Lesson]:
    """The lessons to renumber. A lesson on the protected branch keeps its id, which people may already cite."""

    def age(lesson: Lesson) -> tuple[bool, date, int]:
        return (lesson.id, lesson.title) not in published, values.find_date(lesson.taught_by) or date.max, lesson.line

    oldest = {lesson.id: lesson for lesson in sorted(parsed.lessons, key=age, reverse=True)}
    return [lesson for lesson in parsed.lessons if oldest[lesson.id] is not lesson]


def _common_ancestor(workspace: LessonWorkspace) -> _Parts:
    """The file that both sides started from, while git still has the conflict on record."""
    repository = workspace.repository
    info = repository.info(f":1:{LESSONS_FILE}")
    return _split_parts(lines_with_ends(repository.content(info.oid).decode("utf-8-sig", "replace"))) if info else {}


def _merge(text: str, ancestor: _Parts) -> str:
    # Git leaves lines that two new lessons share outside the markers, so rebuild each side whole before merging.
    sides, lines = split_conflicts(numbered_lines(text)), lines_with_ends(text)
    if not sides.is_balanced:
        raise Failure("the conflict markers are incomplete, so nothing was written.", _BY_HAND)

    def side(kept: Iterable[NumberedLine]) -> _Parts:
        return _split_parts([lines[line.number - 1] for line in kept if line.number <= len(lines)])

    ours, theirs, newline = side(sides.ours), side(sides.theirs), first_line_end(text)
    merged = ""
    follows_theirs = False
    for key in _merged_order(ours, theirs):
        if part := _merge_part(key, ours.get(key, []), theirs.get(key, []), ancestor.get(key, [])):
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


def _merge_part(key: _PartKey, ours: list[str], theirs: list[str], ancestor: list[str]) -> list[str]:
    our_words, their_words, old = (" ".join(part).split() for part in (ours, theirs, ancestor))
    if our_words == their_words or their_words == old:
        return ours
    if our_words == old:
        return theirs
    our_whys, their_whys = ([each.why for each in parse_lessons("".join(part)).lessons] for part in (ours, theirs))
    if not old and key is not _TOP and our_whys != their_whys:  # Two new lessons that happen to share a title.
        return [*ours, first_line_end("".join(ours)), *theirs]
    raise Failure(f"both sides edit {key.name}, so nothing was written.", _BY_HAND)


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
