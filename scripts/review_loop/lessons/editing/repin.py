"""Moving a lesson's pins to where its lines now are, with no more code in them, and its scope along with them."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from shlex import quote

from rapidfuzz.distance import Indel

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Commit, Snapshot, Unreadable
from review_loop.core.globs import Patterns, literal_pattern
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons import values
from review_loop.core.lessons.evidence.follow import MIN_DISTINCT_BYTES
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE
from review_loop.core.lessons.evidence.tracker import Evidence
from review_loop.core.lessons.lesson import Kind, Lesson, Pin
from review_loop.core.lines import format_location
from review_loop.lessons.editing.file import LessonsEditor
from review_loop.lessons.editing.folders import default_scope, paths_in, pins_in_file
from review_loop.lessons.editing.workspace import LessonWorkspace

_MAX_LINES_COMPARED = 200


class WiderPin(Failure):
    """Confirming the lesson would pin code that it did not pin before."""

    def __init__(self, lesson: Lesson, doubt: str, likeliest: Sequence[Evidence], widest: Sequence[Evidence]) -> None:
        options = (" ".join(f"--evidence {quote(_place(found))}" for found in each) for each in (likeliest, widest))
        super().__init__(
            f"{lesson.id} was not confirmed: {doubt}.",
            f"see its lines with `review-loop lessons show {lesson.id} --ref WORKTREE`, and to confirm it, "
            f"add {', or for all of them, '.join(dict.fromkeys(options))}",
        )
        self.lesson, self.doubt = lesson, doubt
        self.likeliest = values.write_pins([Pin(found.path, found.start, found.end) for found in likeliest])


def current_pins(workspace: LessonWorkspace, lesson: Lesson) -> list[Pin]:
    """Pin what is now in the place of the lesson's lines. Raises if only a person can say which lines are meant.

    Edited lines are found from the first old line that survives to the last, whatever has come between the two.
    """
    evidence = workspace.evidence_of(lesson)
    for found in evidence:
        if not found.now:
            why = found.note or f"its lines in {found.path} cannot be found"
            fix = "say where it lives now with --evidence PATH:A-B, or retire it"
            raise Failure(f"{lesson.id} was not confirmed: {why}.", fix)
    if doubt := next(filter(None, (_doubt(workspace, found) for found in evidence)), None):
        raise WiderPin(lesson, doubt, [_likeliest(workspace, found) for found in evidence], evidence)
    return [workspace.pin(found.path, found.start, found.end) for found in evidence]


def _doubt(workspace: LessonWorkspace, found: Evidence) -> str | None:
    if found.state.is_fresh or not found.pin.start:  # A pin with no lines is on the whole file.
        return None
    if len(found.now) > _height(found):
        return f"its pin would grow from {_height(found)} to {len(found.now)} lines, at {_place(found)}"
    if _takes_in_neighbours(workspace, found):
        return f"{_place(found)} holds code that was outside its pin"
    return None


def _takes_in_neighbours(workspace: LessonWorkspace, found: Evidence) -> bool:
    commit = _pinned_commit(workspace, found.pin)
    if not commit or not found.then:
        return False
    then, now = _source(commit, found.pin.path), _source(workspace.tree, found.path)
    pinned = SourceFile(found.path, "\n".join(found.then).encode()).skeleton
    rows = (row for row in now.rows[found.start - 1 : found.end] if len(row) >= MIN_DISTINCT_BYTES)
    return any(row not in pinned and then.row_counts[row] >= now.row_counts[row] for row in rows)


def _likeliest(workspace: LessonWorkspace, found: Evidence) -> Evidence:
    """All the found lines, or a stretch of them no longer than the old ones: whichever is most like those."""
    if not found.then or not _doubt(workspace, found):
        return found
    old, lines = "".join("".join(found.then).split()), ["".join(line.split()) for line in found.now]
    height, filled = _height(found), [at for at, line in enumerate(lines[:_MAX_LINES_COMPARED]) if line]
    spans = [(0, len(lines) - 1), *((first, last) for first in filled for last in filled if 0 <= last - first < height)]
    first, last = max(spans, key=lambda span: Indel.normalized_similarity(old, "".join(lines[span[0] : span[1] + 1])))
    return found._replace(start=found.start + first, end=found.start + last)


def _height(found: Evidence) -> int:
    return len(found.then) or (found.pin.end or 1) - (found.pin.start or 1) + 1


def _place(found: Evidence) -> str:
    return format_location(found.path, found.start, found.end)


def _source(snapshot: Snapshot, path: str) -> SourceFile:
    with suppress(Unreadable):
        return SourceFile(path, snapshot.read(path, LARGEST_SOURCE) or b"")
    return SourceFile(path, b"")


def _pinned_commit(workspace: LessonWorkspace, pin: Pin) -> Commit | None:
    found = workspace.repository.info(f"{pin.commit}^{{commit}}") if pin.commit else None
    return Commit(workspace.repository, found.oid) if found else None


def write_pins(editor: LessonsEditor, workspace: LessonWorkspace, typed: Lesson, pins: Sequence[Pin]) -> None:
    """`pins` start at the top of the repository. If the code has left the lesson's scope, the scope follows it."""
    if not pins:
        return
    relative = pins_in_file(typed.file, pins)
    editor.set_field(typed, "evidence", values.write_pins(relative, values.read_notes(typed.lines_of("evidence"))))
    lesson = workspace.interpret(typed)
    old_paths = [pin.path for pin in lesson.pins]
    moved_out = [pin.path for pin in pins if pin.path not in old_paths and not lesson.scope.matches(pin.path)]
    if moved_out and any(map(lesson.scope.matches, old_paths)) and typed.field("scope"):
        commit, folder = _pinned_commit(workspace, lesson.pins[0]), typed.folder
        old, new, then = (paths_in(folder, each) for each in (old_paths, moved_out, commit.entries if commit else ()))
        now = paths_in(folder, workspace.tree.entries)
        editor.set_field(typed, "scope", values.write_scope(_followed_scope(typed, old, new, then, now)))


def _followed_scope(lesson: Lesson, old: set[str], new: set[str], then: Collection[str], now: set[str]) -> list[str]:
    """The pinned files were `old`, among the files `then` (if known). They are `new`, among the files `now`."""
    unused, patterns = lesson.scope.unused(now), []
    # A guess never widens an exception.
    renames = [] if lesson.kind is Kind.EXCEPTION else list(_renamed_folders(old, new, then))
    for pattern in lesson.scope.patterns:
        covered = set(filter(Patterns([pattern]).matches, then or old))
        is_a_pinned_file = pattern.lstrip("/") in map(literal_pattern, old)
        if pattern not in unused:
            patterns.append(pattern)
        elif not is_a_pinned_file and (renamed := _in_renamed_folder(pattern, renames, now)):
            patterns.append(renamed)
        elif not is_a_pinned_file and not (then and covered and covered <= old):  # It says more than the pins do.
            patterns.append(pattern)
    uncovered = sorted(path for path in new if not Patterns(patterns).matches(path))
    return list(dict.fromkeys([*patterns, *default_scope(uncovered, now)]))


def _renamed_folders(old: Collection[str], new: Collection[str], then: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each folder of an old path with the folder that took its place, if that one is new."""
    for before, after in sorted((a.split("/"), b.split("/")) for a in old for b in new):
        while len(before) > 1 and len(after) > 1 and before[-1] == after[-1]:
            before, after = before[:-1], after[:-1]
            folder = "/".join([*after, ""])
            if then and not any(path.startswith(folder) for path in then):
                yield "/".join([*before, ""]), folder


def _in_renamed_folder(pattern: str, renames: Sequence[tuple[str, str]], paths: Collection[str]) -> str | None:
    for before, after in renames:
        if found := re.fullmatch(rf"(!?/?){re.escape(before[:-1])}(/.*|)", pattern):
            renamed = found[1] + literal_pattern(after)[:-1] + found[2]
            if not Patterns([renamed]).unused(paths):
                return renamed
    return None
