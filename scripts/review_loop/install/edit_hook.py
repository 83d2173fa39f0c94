"""Finds the lessons that cover an edit which an agent is about to make. `host_hooks.lessons` is the hook itself.

Everything returned comes from the protected branch (R1), and none of it is code or a finding.

The hook caches "clues": substrings, such that every path that a lesson covers contains at least one. They are valid
until the protected branch moves, so the hook can skip most edits without starting git or this package.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from enum import IntEnum
from functools import cached_property
from pathlib import Path, PurePosixPath

from msgspec import Struct, to_builtins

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
from review_loop.core.lines import format_location
from review_loop.core.masking import mask
from review_loop.core.output.escape import printable
from review_loop.core.text import list_first, shorten
from review_loop.lessons.view import LessonView
from review_loop.router.lessons_file import problems_for

_MAX_WHY_CHARS = 700
_MAX_LINE_CHARS = 200
_MAX_TRACKED_LESSONS = 300  # Locating the evidence of more lessons could exceed the hook's time limit.
_MAX_SESSION_AGE = timedelta(days=7)  # An older apprentice session is abandoned, and hides no lessons.


class Nearness(IntEnum):
    """How closely a lesson applies to an edit. Lower is closer."""

    LINES = 1
    FILE = 2
    SCOPE = 3
    EVERYWHERE = 4  # The scope names no folder and no file, as with `**` or `*.py`.


class EditNotice(Struct, frozen=True):  # The hook reads these fields by name.
    key: str  # Identifies the notice, so that a session is shown it once.
    nearness: Nearness
    stops: bool  # Whether the hook stops the edit to show this notice.
    path: str
    heading: str
    text: str


class _EditedFile:
    """A file that is about to be edited. Each replacement is (old, new); (None, new) replaces the whole file."""

    def __init__(self, protected: Snapshot, file: Path, replacements: Sequence[tuple[str | None, str]]) -> None:
        self._protected, self.file, self._replacements = protected, file, replacements
        self.path = file.relative_to(protected.repository.root).as_posix()

    def changes_lines_of(self, evidence: Evidence) -> bool:
        if not (evidence.state.is_fresh and self._versions):
            return False
        protected, before, after = self._versions
        pinned = Excerpt(protected, evidence.start, evidence.end)
        return bool(pinned.size and follow_excerpt(pinned, after) is None and follow_excerpt(pinned, before))

    @cached_property
    def _versions(self) -> list[SourceFile]:
        """The file on the protected branch, before the edit and after it. Empty if it cannot be read."""
        with suppress(OSError, Unreadable):
            protected = self._protected.read(self.path, LARGEST_SOURCE)
            if protected and self.file.is_file() and self.file.stat().st_size <= LARGEST_SOURCE:
                before = after = self.file.read_bytes().replace(b"\r\n", b"\n")
                for old, new in self._replacements:
                    if old is None:
                        after = _encode(new)
                    elif old:
                        after = after.replace(_encode(old), _encode(new))
                return [SourceFile(self.path, data) for data in (protected, before, after)]
        return []


def lessons_for_edit(request_json: str) -> str:
    """Take the hook's JSON request, and return a JSON reply with the notices to show."""
    request = json.loads(request_json)
    try:
        repository = Repository(Path(request["root"]), may_fetch=False)
        view = LessonView(repository, None, None, date.today())
        lessons_file = view.lessons_file
        if (
            not lessons_file.problems
            and not lessons_file.misreadings
            and all(each.status is State.RETIRED for each in lessons_file.lessons)
        ):
            return json.dumps({"branch": view.name})
        withheld = _paths_under_junior_review(repository)
        files = [_EditedFile(view.snapshot, Path(file), replacements) for file, replacements in request["edits"]]
        files = [file for file in files if file.path not in withheld]
        notices = to_builtins([*_lesson_notices(view, files), *_problem_notices(view, files)])
        return json.dumps({"branch": view.name, "notices": notices, "clues": request["wants_clues"] and _clues(view)})
    except Failure as failure:
        return json.dumps({"fault": _one_line(failure.fault)})


def _clues(view: LessonView) -> list[str]:
    """Return the clues for the hook to cache. The empty string matches every path, so no edit is skipped."""
    lessons = [lesson for lesson in view.lessons_file.lessons if lesson.status is not State.RETIRED]
    scopes = [
        *(lesson.scope for lesson in lessons),
        *(misreading.paths for misreading in view.lessons_file.misreadings),
    ]
    may_cover_any_path = view.lessons_file.problems or any(
        misreading.may_be_anywhere for misreading in view.lessons_file.misreadings
    )
    if len(lessons) <= _MAX_TRACKED_LESSONS and not may_cover_any_path:
        with suppress(Failure):  # A partial clone may lack the file of some other lesson.
            pinned = {evidence.path for checked in view.check(lessons) for evidence in checked.evidence}
            return sorted(pinned | {pattern.clue for scope in scopes for pattern in scope.included()})
    return [""]


def _paths_under_junior_review(repository: Repository) -> list[str]:
    """Return the paths whose lessons stay hidden, since they would give a junior the answer (R11)."""
    cutoff = datetime.now(UTC) - _MAX_SESSION_AGE
    with suppress(Failure), open_ledger(repository) as ledger:
        recent = (session for session in open_sessions(ledger) if datetime.fromisoformat(session.started) > cutoff)
        return [path for session in recent if session.stage is SessionStage.READING for path in session.files]
    return []


def _lesson_notices(view: LessonView, files: Sequence[_EditedFile]) -> Iterator[EditNotice]:
    covering = view.covering(file.path for file in files)
    for checked in sorted(covering, key=lambda lesson: lesson.state is not State.ACTIVE):
        if covered := {file: nearness for file in files if (nearness := _nearness(checked, file))}:
            file, lesson = min(covered, key=covered.__getitem__), checked.lesson
            heading = f"{lesson.id} ({lesson.kind}, {checked.state}) {_one_line(lesson.title)}"
            text = "\n  ".join([heading, *_details(view, checked, covered[file], file.path)])
            yield _notice(f"{lesson.id}\n{lesson.title}\n{lesson.why}", covered[file], file, heading, text)


def _problem_notices(view: LessonView, files: Sequence[_EditedFile]) -> Iterator[EditNotice]:
    """Report unparsable lessons that may cover a file. Stop the edit only if such a lesson names that file."""
    heading = f"Some of the lessons on {_one_line(view.name)} are not read as written. Read them, and tell the person."
    for file in files:
        if problems := problems_for(view.lessons_file, [file.path], ()):
            names_file = any(
                misread.level > Level.LOW and misread.paths.matches(file.path) and not misread.paths.matches("\0")
                for misread in view.lessons_file.misreadings
            )
            text = "\n  ".join([heading, *(_one_line(problem, _MAX_WHY_CHARS) for problem in problems)])
            yield _notice(text, Nearness.SCOPE if names_file else Nearness.EVERYWHERE, file, heading, text)


def _notice(identity: str, nearness: Nearness, file: _EditedFile, heading: str, text: str) -> EditNotice:
    key, stops = hashlib.sha256(_encode(identity)).hexdigest()[:24], nearness is not Nearness.EVERYWHERE
    return EditNotice(key=key, nearness=nearness, stops=stops, path=str(file.file), heading=heading, text=text)


def _nearness(checked: CheckedLesson, file: _EditedFile) -> Nearness | None:
    if evidence := [each for each in checked.evidence if each.path == file.path]:
        return Nearness.LINES if any(map(file.changes_lines_of, evidence)) else Nearness.FILE
    scope = checked.lesson.scope
    if not scope.matches(file.path):
        return None
    # No real path contains NUL, so only a scope made of wildcards can match this path.
    return Nearness.EVERYWHERE if scope.matches(f"\0/\0{PurePosixPath(file.path).suffix}") else Nearness.SCOPE


def _details(view: LessonView, checked: CheckedLesson, nearness: Nearness, path: str) -> Iterator[str]:
    why, person = _one_line(checked.lesson.why, _MAX_WHY_CHARS), _one_line(view.ask(checked) or "the team")
    if checked.doubt:
        yield f"A question, not a rule: it {_one_line(checked.doubt)}. Does it still hold? {person} can say."
        yield f"It said: {why}"
    else:
        yield f"Why: {why}"
        yield f"Who to ask: {person}"
    fresh = [each for each in checked.evidence if each.path == path and each.state.is_fresh]
    places = list_first(format_location(path, each.start, each.end) for each in fresh)
    where = _one_line(f"Its lines on {view.name}: {places}" if fresh else f"Covers: {path}")
    yield f"{where}. This edit changes them." if nearness is Nearness.LINES else where


def _one_line(text: str, width: int = _MAX_LINE_CHARS) -> str:
    """Escaping control characters makes the text longer, so it is shortened again afterwards."""
    return shorten(printable(shorten(mask(text), width)), width)


def _encode(text: str) -> bytes:
    return text.replace("\r\n", "\n").encode(errors="replace")
