"""The lessons that cover an edit which an agent is about to make. The hook's side is `host_hooks.lessons`.

All that is said comes from the protected branch (R1), and none of it is code or a finding.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from enum import IntEnum
from functools import cached_property
from pathlib import Path, PurePosixPath

from review_loop.apprentice.session import SessionStage
from review_loop.apprentice.store import open_sessions
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.evidence.fingerprint import Excerpt
from review_loop.core.lessons.evidence.follow import follow_excerpt
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE
from review_loop.core.lessons.evidence.tracker import Evidence
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import State
from review_loop.core.levels import Level
from review_loop.core.lines import format_range
from review_loop.core.masking import mask
from review_loop.core.output.escape import printable
from review_loop.core.text import list_first, shorten
from review_loop.lessons.view import LessonView
from review_loop.router.lesson_problems import problems_for

_LONGEST_WHY = 700
_LONGEST_LINE = 200
_MAX_TRACKED_LESSONS = 300  # Lessons. To find where the lines of more stand now could outlast the hook.
_ABANDONED = timedelta(days=7)


class Nearness(IntEnum):
    LINES = 1
    FILE = 2
    SCOPE = 3
    EVERYWHERE = 4  # Its scope names no folder and no file, as with `**` or `*.py`.


class _EditedFile:
    """A file that is about to be edited. A swap is old text and new, with None for the whole file."""

    def __init__(self, protected: Snapshot, file: Path, swaps: Sequence[tuple[str | None, str]]) -> None:
        self._protected, self.file, self._swaps = protected, file, swaps
        self.path = file.relative_to(protected.repository.root).as_posix()

    def changes(self, evidence: Evidence) -> bool:
        if not (evidence.state.is_fresh and self._versions):
            return False
        protected, before, after = self._versions
        pinned = Excerpt(protected, evidence.start, evidence.end)
        return (
            bool(pinned.size) and follow_excerpt(pinned, after) is None and follow_excerpt(pinned, before) is not None
        )

    @cached_property
    def _versions(self) -> tuple[SourceFile, ...]:
        with suppress(OSError, Unreadable):
            protected = self._protected.read(self.path, LARGEST_SOURCE)
            if protected and self.file.is_file() and self.file.stat().st_size <= LARGEST_SOURCE:
                before = after = self.file.read_bytes().replace(b"\r\n", b"\n")
                for old, new in self._swaps:
                    if old is None:
                        after = _bytes(new)
                    elif old:
                        after = after.replace(_bytes(old), _bytes(new))
                return tuple(SourceFile(self.path, data) for data in (protected, before, after))
        return ()


def lessons_for_edit(text: str) -> str:
    asked = json.loads(text)
    try:
        shelf = LessonView(Repository(Path(asked["root"]), may_fetch=False), None, None, date.today())
        book = shelf.book
        if not book.problems and not book.misreadings and all(each.status is State.RETIRED for each in book.lessons):
            return json.dumps({"branch": shelf.name})
        targets = [_EditedFile(shelf.snapshot, Path(file), swaps) for file, swaps in asked["edits"]]
        withheld = _before_a_junior(shelf.snapshot.repository)
        targets = [each for each in targets if each.path not in withheld]
        notices = [*_notices(shelf, targets), *_misread_notices(shelf, targets)]
        return json.dumps({"branch": shelf.name, "notices": notices, "clues": asked["wants_clues"] and _clues(shelf)})
    except Failure as failure:
        return json.dumps({"fault": _line(failure.fault)})


def _clues(shelf: LessonView) -> list[str]:
    """Every path that a lesson covers holds one of these texts."""
    lessons = [each for each in shelf.book.lessons if each.status is not State.RETIRED]
    scopes = [*(lesson.scope for lesson in lessons), *(each.paths for each in shelf.book.misreadings)]
    is_told_anywhere = shelf.book.problems or any(each.may_be_anywhere for each in shelf.book.misreadings)
    if len(lessons) <= _MAX_TRACKED_LESSONS and not is_told_anywhere:
        with suppress(Failure):  # Such as a file of some other lesson that a partial clone lacks.
            pinned = {x.path for checked in shelf.check(lessons) for x in checked.evidence}
            return sorted(pinned | {each.clue for scope in scopes for each in scope.included()})
    return [""]


def _before_a_junior(repository: Repository) -> Sequence[str]:
    """The files of a review that is not yet submitted. To say which lesson is nearest would give its answer (R11)."""
    with suppress(Failure), open_ledger(repository) as ledger:
        recent = (
            x for x in open_sessions(ledger) if datetime.now(UTC) - datetime.fromisoformat(x.started) < _ABANDONED
        )
        return [path for session in recent if session.stage is SessionStage.READING for path in session.files]
    return ()


def _notices(shelf: LessonView, targets: Sequence[_EditedFile]) -> Iterator[Mapping[str, object]]:
    covering = shelf.covering(target.path for target in targets)
    for checked in sorted(covering, key=lambda each: each.state is not State.ACTIVE):
        if found := [(nearness, target) for target in targets if (nearness := _nearness(checked, target))]:
            nearness, target = min(found, key=lambda each: each[0])
            lesson = checked.lesson
            heading = f"{lesson.id} ({lesson.kind}, {checked.state}) {_line(lesson.title)}"
            yield {
                "key": hashlib.sha256(_bytes(f"{lesson.id}\n{lesson.title}\n{lesson.why}")).hexdigest()[:24],
                "nearness": nearness,
                "stops": nearness is not Nearness.EVERYWHERE,
                "path": str(target.file),
                "heading": heading,
                "text": "\n  ".join([heading, *_details(shelf, checked, nearness, target.path)]),
            }


def _misread_notices(shelf: LessonView, targets: Sequence[_EditedFile]) -> Iterator[Mapping[str, object]]:
    """What may be a lesson for these files, though it is not read as one. It stops the edit only if it names them."""
    for target in targets:
        lines = problems_for(shelf.book, [target.path], ())
        stops = any(
            each.level > Level.LOW and each.paths.matches(target.path) and not each.paths.matches("\0")
            for each in shelf.book.misreadings
        )
        if lines:
            heading = (
                f"Some of the lessons on {_line(shelf.name)} are not read as written. Read them, and tell the person."
            )
            text = "\n  ".join([heading, *(_line(line, _LONGEST_WHY) for line in lines)])
            yield {
                "key": hashlib.sha256(_bytes(text)).hexdigest()[:24],
                "nearness": Nearness.SCOPE if stops else Nearness.EVERYWHERE,
                "stops": stops,
                "path": str(target.file),
                "heading": heading,
                "text": text,
            }


def _nearness(checked: CheckedLesson, target: _EditedFile) -> Nearness | None:
    if own := [each for each in checked.evidence if each.path == target.path]:
        return Nearness.LINES if any(map(target.changes, own)) else Nearness.FILE
    scope = checked.lesson.scope
    if not scope.matches(target.path):
        return None
    return Nearness.EVERYWHERE if scope.matches(f"\0/\0{PurePosixPath(target.path).suffix}") else Nearness.SCOPE


def _details(shelf: LessonView, checked: CheckedLesson, nearness: Nearness, path: str) -> Iterator[str]:
    lesson, person = checked.lesson, _line(shelf.ask(checked) or "the team")
    why = _line(lesson.why, _LONGEST_WHY)
    if checked.doubt:
        yield f"A question, not a rule: it {_line(checked.doubt)}. Does it still hold? {person} can say."
        yield f"It said: {why}"
    else:
        yield f"Why: {why}"
        yield f"Who to ask: {person}"
    places = [f"{path}:{format_range(x.start, x.end)}" for x in checked.evidence if x.path == path and x.state.is_fresh]
    edited = ". This edit changes them." if nearness is Nearness.LINES else ""
    yield _line(f"Its lines on {shelf.name}: {list_first(places)}" if places else f"Covers: {path}") + edited


def _line(text: str, width: int = _LONGEST_LINE) -> str:
    return shorten(printable(shorten(mask(text), width)), width)


def _bytes(text: str) -> bytes:
    return text.replace("\r\n", "\n").encode(errors="replace")
