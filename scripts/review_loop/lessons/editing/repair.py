"""`lessons repair`: after parallel additions, keep every lesson and give each its own id."""

from collections.abc import Iterable
from datetime import date
from itertools import count, pairwise

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Commit
from review_loop.core.lessons import values
from review_loop.core.lessons.lesson import LESSONS_FILE, Lesson, LessonsFile, lesson_id
from review_loop.core.lessons.parse import parse_lessons, read_lessons
from review_loop.core.lessons.sections import NumberedLine, numbered_lines, split_conflicts
from review_loop.core.policy.policy import rule_file_error
from review_loop.lessons.editing.add import highest_elsewhere, highest_in
from review_loop.lessons.editing.file import LessonsEditor, file_lines, line_end, rewrite
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace

Key = tuple[str, str, int]  # An id, a title, and how many lessons before it have both. Prose is its own title.
Parts = dict[Key, list[str]]  # The lines of each lesson, and of the prose between them.
_TOP: Key = ("the text above the lessons", "", 0)
_BY_HAND = f"resolve that part of {LESSONS_FILE} by hand, then run this again"


def repair_lessons(desk: LessonWorkspace) -> EditResult:
    taken, published, done = highest_elsewhere(desk.refs), _published(desk), list[str]()

    def repair(text: str) -> str:
        if parse_lessons(text).has_conflict:
            text = _merge(text, _ancestor(desk))
            done.append("kept the lessons of both sides, and removed the conflict markers")
        book, draft = parse_lessons(text), LessonsEditor(text)
        for number, lesson in enumerate(_newer_twins(book, published), max(taken, highest_in(book)) + 1):
            draft.renumber(lesson, lesson_id(number))
            done.append(f'renumbered {lesson.id} "{lesson.title}" to {lesson_id(number)}')
        return str(draft)

    if not rewrite(desk.root, repair):
        return EditResult(f"Nothing to repair: {LESSONS_FILE} has no conflict markers and no shared ids.")
    return EditResult(f"Repaired {LESSONS_FILE}.", details=done)


def _published(desk: LessonWorkspace) -> set[tuple[str, str]]:
    tree = Commit(desk.refs.repository, desk.protected.ref.commit) if desk.protected else None
    book = read_lessons(tree) if tree and not rule_file_error(tree, LESSONS_FILE) else LessonsFile()
    return {(lesson.id, lesson.title) for lesson in book.lessons}


def _newer_twins(book: LessonsFile, published: set[tuple[str, str]]) -> list[Lesson]:
    """People may already cite an id that has reached the protected branch, so that lesson counts as the older."""

    def age(lesson: Lesson) -> tuple[bool, date, int]:
        return (lesson.id, lesson.title) not in published, values.find_date(lesson.taught_by) or date.max, lesson.line

    oldest = {lesson.id: lesson for lesson in sorted(book.lessons, key=age, reverse=True)}
    return [lesson for lesson in book.lessons if oldest[lesson.id] is not lesson]


def _ancestor(desk: LessonWorkspace) -> Parts:
    """The file that both sides started from, while git still has the conflict on record."""
    repository = desk.refs.repository
    info = repository.info(f":1:{LESSONS_FILE}")
    return _parts(file_lines(repository.content(info.oid).decode("utf-8-sig", "replace"))) if info else {}


def _merge(text: str, ancestor: Parts) -> str:
    # Git shares the lines that two new lessons have in common, so each side is rebuilt whole before they are joined.
    sides, lines = split_conflicts(numbered_lines(text)), file_lines(text)
    if not sides.is_balanced:
        raise Failure("the conflict markers are incomplete, so nothing was written.", _BY_HAND)

    def side(kept: Iterable[NumberedLine]) -> Parts:
        return _parts([lines[line.number - 1] for line in kept if line.number <= len(lines)])

    ours, theirs, end = side(sides.ours), side(sides.theirs), line_end(text)
    merged = ""
    follows_theirs = False
    for key in _in_order(ours, theirs):
        if part := _choose(key, ours.get(key, []), theirs.get(key, []), ancestor.get(key, [])):
            if merged and (follows_theirs or key not in ours) and not merged.endswith(end * 2):
                merged = merged.removesuffix(end) + end * 2
            merged, follows_theirs = merged + "".join(part), key not in ours
    return merged


def _in_order(ours: Parts, theirs: Parts) -> list[Key]:
    """What only they have goes before the next part that both have."""
    order, waiting = list(ours), list[Key]()
    for key in theirs:
        if key not in ours:
            waiting.append(key)
        elif waiting:
            at = order.index(key)
            order[at:at], waiting = waiting, []
    return [*order, *waiting]


def _choose(key: Key, ours: list[str], theirs: list[str], ancestor: list[str]) -> list[str]:
    mine, yours, old = (" ".join(part).split() for part in (ours, theirs, ancestor))
    if mine == yours or yours == old:
        return ours
    if mine == old:
        return theirs
    if not old and key is not _TOP and _why(ours) != _why(theirs):  # Two new lessons that happen to share a title.
        return [*ours, line_end("".join(ours)), *theirs]
    raise Failure(f"both sides edit {key[0]}, so nothing was written.", _BY_HAND)


def _why(part: list[str]) -> list[str]:
    return [lesson.why for lesson in parse_lessons("".join(part)).lessons]


def _parts(lines: list[str]) -> Parts:
    starts: dict[Key, int] = {_TOP: 0}

    def begin(name: str, title: str, index: int) -> None:
        starts[next(key for number in count() if (key := (name, title, number)) not in starts)] = index

    lessons = parse_lessons("".join(lines)).lessons
    for lesson, stop in zip(lessons, [*(each.line - 1 for each in lessons[1:]), len(lines)], strict=False):
        begin(lesson.id, lesson.title, lesson.line - 1)
        last = lesson.fields[-1].lines[-1] if lesson.fields else lesson.line
        if prose := [index for index in range(last, stop) if lines[index].strip()]:
            begin("the text between the lessons", " ".join("".join(lines[last:stop]).split()), prose[0])
    spans = pairwise([*starts.values(), len(lines)])
    return {key: lines[start:stop] for key, (start, stop) in zip(starts, spans, strict=True)}
