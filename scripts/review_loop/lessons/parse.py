"""From the text of a lessons file to lessons and problems."""

import difflib
from collections import defaultdict
from dataclasses import replace
from datetime import date

from review_loop.errors import Failure, Unfinished
from review_loop.git.snapshot import SYMLINK, Snapshot, TooLarge, Unreadable
from review_loop.globs import Patterns, literal
from review_loop.lessons import values
from review_loop.lessons.conflicts import split_sides
from review_loop.lessons.model import KINDS, LARGEST_FILE, LESSONS_FILE, Book, Kind, Lesson, Pin, Problem, State
from review_loop.lessons.sections import Section, numbered, read_sections
from review_loop.text import decode, refuse_nul, shorten

REPAIR = "run `review-loop lessons repair`"
_SINGLE = ("kind", "why", "taught by", "owner", "expires", "status")
_KNOWN = (*_SINGLE, "scope", "evidence")
_STATUSES = (State.ACTIVE, State.STALE, State.RETIRED)


def read_rule_file(snapshot: Snapshot, path: str, limit: int, errors: str = "strict") -> str | None:
    """The text of a file that holds rules. One that is there but cannot be read is an error, never "no rules"."""
    if path not in snapshot.entries:
        return None
    if snapshot.entries[path].mode == SYMLINK:
        raise Failure(f"{path} is a symbolic link.", "put the file itself there")
    try:
        return decode(snapshot.read(path, limit) or b"", path, errors)
    except TooLarge as reason:
        raise Failure(f"{path} is {reason}.", "make it smaller") from None
    except Unreadable as reason:
        raise Unfinished(f"{path} is {reason}.", "run this again where git can read or fetch it") from None


def read_book(snapshot: Snapshot) -> Book:
    return parse_book(read_rule_file(snapshot, LESSONS_FILE, LARGEST_FILE) or "")


def parse_book(text: str) -> Book:
    refuse_nul(text, LESSONS_FILE)
    if not text:
        return Book()
    sides = split_sides(numbered(text))
    conflicts = [Problem(line, "merge conflict markers", REPAIR) for line in sides.markers]
    sections, problems = read_sections(sides.ours)
    contested = []
    if conflicts:
        theirs, _ = read_sections(sides.theirs)
        contested = [s for s in sections if s not in theirs] + [s for s in theirs if s not in sections]
        sections = sorted([*sections, *(s for s in theirs if s not in sections)], key=lambda section: section.line)
    lessons, warnings = [], []
    for section in sections:
        if section.id:
            reading = _Reading(section, section.id)
            lesson = reading.lesson()
            lessons.append(_with(lesson, conflicts[0]) if section in contested else lesson)
            warnings += reading.warnings
        elif len({field.name for field in section.fields} & {"why", "kind", "scope", "evidence"}) > 2:
            line = section.line if section.title else section.fields[0].lines.start
            problems.append(Problem(line, "this lesson has no id", "give it a heading such as `## L-012 Its title`"))
    lessons = _mark_shared_ids(lessons)
    problems += [*conflicts, *(problem for lesson in lessons for problem in lesson.problems)]
    return Book(tuple(lessons), tuple(sorted(set(problems))), tuple(sorted(set(warnings))), bool(conflicts))


def _with(lesson: Lesson, problem: Problem) -> Lesson:
    return replace(lesson, problems=(*lesson.problems, problem))


def _mark_shared_ids(lessons: list[Lesson]) -> list[Lesson]:
    lines = defaultdict(set)
    for lesson in lessons:
        lines[lesson.id].add(lesson.line)
    shared = {
        identity: Problem(max(used), f"{identity} is used twice", f"{REPAIR}; the first is on line {min(used)}")
        for identity, used in lines.items()
        if len(used) > 1
    }
    return [_with(lesson, shared[lesson.id]) if lesson.id in shared else lesson for lesson in lessons]


class _Reading:
    """One lesson being read, and what is wrong with it."""

    def __init__(self, section: Section, identity: str) -> None:
        self._section, self._id = section, identity
        self._problems: list[Problem] = []
        self.warnings: list[Problem] = []

    def lesson(self) -> Lesson:
        self._check_names()
        kind, status, pins, expires = self._kind(), self._status(), self._pins(), self._expires()
        scope = [
            pattern
            for field in self._section.fields
            if field.name == "scope"
            for pattern in values.read_scope(field.value)
        ]
        taught_by = " ".join(values.read_text(self._value("taught by")).split())
        lesson = Lesson(
            id=self._id,
            title=self._section.title,
            kind=kind,
            scope=Patterns(scope or dict.fromkeys(literal(pin.path) for pin in pins)),
            why=_unquote(values.read_text(self._value("why"))),
            pins=tuple(pins),
            taught_by=taught_by,
            teacher=values.read_teacher(taught_by),
            named_owners=tuple(values.read_people(", ".join(values.read_items(self._value("owner"))))),
            expires=expires,
            status=status,
            line=self._section.line,
            fields=tuple(self._section.fields),
            problems=(),
        )
        if status is State.RETIRED:
            self.warnings.clear()
            return lesson
        self._check_whole(lesson)
        return replace(lesson, problems=tuple(self._problems)) if self._problems else lesson

    def _check_whole(self, lesson: Lesson) -> None:
        if not lesson.why:
            self._problem("why", "has no why", "ask its teacher, and add `- why: ...` in their words")
        if all(pattern.startswith("!") for pattern in lesson.scope.patterns):
            self._problem("scope", "has no scope", "add `- scope:` with the files or folders that it covers")
        if lesson.kind is Kind.EXCEPTION and not any(map(str.strip, self._value("expires"))):
            self._problem("expires", "is an exception with no expiry", "add `- expires: YYYY-MM-DD`")
        if not lesson.owners:
            report = self._problem if lesson.kind in (Kind.EXCEPTION, Kind.OWNER) else self._warn
            report("taught by", "names no person", "add `- taught by: @handle`")

    def _check_names(self) -> None:
        seen = set()
        for field in self._section.fields:
            if field.name in seen and field.name in _SINGLE:
                text = f"{self._id} has a second {field.name}"
                self._problems.append(Problem(field.lines.start, text, "keep one, or add the heading that is missing"))
            seen.add(field.name)
        for name in seen.difference(_KNOWN):
            for meant in difflib.get_close_matches(name, set(_KNOWN) - seen, 1, 0.8):
                self._warn(name, f"has a field `{name}` that is not read", f"did you mean `{meant}`?")

    def _kind(self) -> Kind:
        word = values.read_keyword(self._value("kind"))
        if word in KINDS:
            return Kind(word)
        meant = difflib.get_close_matches(word, KINDS, 1)
        fix = f"did you mean {meant[0]}?" if meant else f"use one of: {', '.join(KINDS)}"
        if not word:
            self._problem("kind", "has no kind", f"add `- kind:` and {fix}")
        elif word != Kind.NOTE:
            self._warn("kind", f"has the unknown kind {word!r}, and is kept as a note", fix)
        return Kind.NOTE

    def _status(self) -> State:
        words = {values.read_keyword(field.value) for field in self._section.fields if field.name == "status"} - {""}
        for word in words.difference(_STATUSES):
            self._problem("status", f"has the unknown status {word!r}", "use active, stale or retired")
        return State(words.pop()) if len(words) == 1 and words <= set(_STATUSES) else State.ACTIVE

    def _pins(self) -> list[Pin]:
        pins = []
        for field in self._section.fields:
            try:
                pins += values.read_pins(field.value) if field.name == "evidence" else []
            except ValueError as error:
                text = f"has evidence that is not a place: {shorten(str(error), 80)}"
                self._problem("evidence", text, "write it as `path:12-14 @ commit`, the lower line first")
        return pins

    def _expires(self) -> date | None:
        typed = next(filter(None, map(str.strip, self._value("expires"))), "")
        try:
            return values.read_date(typed) if typed else None
        except ValueError as error:
            self._problem("expires", f"has an expiry, {shorten(typed, 40)}, that {error}", "write it as YYYY-MM-DD")
            return None

    def _value(self, name: str) -> tuple[str, ...]:
        return next((field.value for field in self._section.fields if field.name == name), ())

    def _at(self, name: str, text: str, fix: str) -> Problem:
        line = next((field.lines.start for field in self._section.fields if field.name == name), self._section.line)
        return Problem(line, f"{self._id} {text}", fix)

    def _problem(self, name: str, text: str, fix: str) -> None:
        self._problems.append(self._at(name, text, fix))

    def _warn(self, name: str, text: str, fix: str) -> None:
        self.warnings.append(self._at(name, text, fix))


def _unquote(why: str) -> str:
    return why[1:-1] if why.count("`") == 2 and why[0] == why[-1] == "`" else why
