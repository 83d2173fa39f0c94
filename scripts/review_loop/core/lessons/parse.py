"""Parsing the text of a lessons file into lessons and problems."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.snapshot import SYMLINK, Snapshot, TooLarge, Unreadable
from review_loop.core.globs import Patterns, literal_pattern
from review_loop.core.lessons import values
from review_loop.core.lessons.lesson import (
    KIND_BY_NAME,
    KINDS,
    LARGEST_FILE,
    LESSONS_FILE,
    REPAIR,
    Kind,
    Lesson,
    LessonsFile,
    Misreading,
    Pin,
    Problem,
    State,
    Trigger,
)
from review_loop.core.lessons.sections import LessonSection, numbered_lines, read_sections, split_conflicts
from review_loop.core.lessons.values import KNOWN_FIELDS, SINGLE_FIELDS, guess_field, guess_kinds
from review_loop.core.levels import Level
from review_loop.core.text import decode, refuse_nul, shorten

_FIELDS_NEVER_GUESSED = ("expires", "status")  # A wrong guess at one of these could loosen a check.
_NO_SCOPE = ("has no scope", "add `- scope:` with the files or folders that it covers")
_STATUSES = (State.ACTIVE, State.STALE, State.RETIRED)


def read_rule_file(snapshot: Snapshot, path: str, limit: int = LARGEST_FILE, errors: str = "strict") -> str | None:
    """The file's text, or None if it is absent. An unreadable file raises, so that it never passes for "no rules"."""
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


@lru_cache(maxsize=16)  # A change to a lessons file has it parsed for the policy, for its edits and for its problems.
def parse_lessons(text: str, name: str = LESSONS_FILE) -> LessonsFile:
    """One file as it was typed. If `name` is in a folder, the paths in its lessons are relative to that folder."""
    refuse_nul(text, name)
    if not text:
        return LessonsFile()
    from review_loop.core.lessons import unread  # A route with no lessons file need not import it.

    sides = split_conflicts(numbered_lines(text))
    conflicts = [Problem(line, "merge conflict markers", REPAIR, name) for line in sides.markers]
    outline = read_sections(sides.ours)
    sections, contested = outline.sections, []
    problems = [*(problem.in_file(name) for problem in outline.problems), *conflicts]
    if conflicts:
        theirs = read_sections(sides.theirs).sections
        only_theirs = [section for section in theirs if section not in sections]
        contested = [section for section in sections if section not in theirs] + only_theirs
        sections = sorted([*sections, *only_theirs], key=lambda section: section.line)
    passages = unread.passages_of(sides.ours, outline)
    passages_under = defaultdict(list)
    for passage in (each for each in passages if not each.id):
        passages_under[passage.lesson].append(passage)
    lessons, warnings, misreadings = [], [], list[Misreading]()
    for section in sections:
        if section.id:
            parser = _LessonParser(section, section.id, name)
            lesson = parser.lesson()
            lessons.append(_with_problem(lesson, conflicts[0]) if section in contested else lesson)
            warnings += parser.warnings
            if lesson.status is not State.RETIRED:
                misreadings += parser.misreadings(lesson)
                misreadings += unread.find_loose_fields(lesson, passages_under[section.id])
    lessons = _mark_shared_ids(lessons, name)
    problems += [problem for lesson in lessons for problem in lesson.problems]
    fenced = [(each, True) for each in unread.find_file_in_fence(sides.ours, outline, name)] if not lessons else []
    for misreading, is_sure in (*fenced, *unread.find_unread(passages, lessons, name)):
        misreadings.append(misreading)
        if is_sure:
            problems.append(misreading.problem)
    warnings += {each.problem for each in misreadings}.difference(problems)
    return LessonsFile(
        lessons=tuple(lessons),
        problems=tuple(sorted(set(problems))),
        warnings=tuple(sorted(set(warnings))),
        has_conflict=bool(conflicts),
        misreadings=tuple(misreadings),
        fenced=() if lessons or fenced else tuple(unread.fenced_lessons(sides.ours, outline, name)),
    )


def _with_problem(lesson: Lesson, problem: Problem) -> Lesson:
    return replace(lesson, problems=(*lesson.problems, problem))


def _mark_shared_ids(lessons: list[Lesson], file: str) -> list[Lesson]:
    lines = defaultdict(set)
    for lesson in lessons:
        lines[lesson.id].add(lesson.line)
    shared = {
        identifier: Problem(
            max(used), f"{identifier} is used twice", f"{REPAIR}; the first is on line {min(used)}", file
        )
        for identifier, used in lines.items()
        if len(used) > 1
    }
    return [_with_problem(lesson, shared[lesson.id]) if lesson.id in shared else lesson for lesson in lessons]


class _LessonParser:
    def __init__(self, section: LessonSection, identifier: str, file: str) -> None:
        self._section, self._id, self._file = section, identifier, file
        self._by_name: dict[str, list[tuple[str, ...]]] = {}  # The value of each field.
        self._problems: list[Problem] = []
        self.warnings: list[Problem] = []
        self._remarks: list[Problem] = []  # Warnings that leave even an exception as it is.
        self._guessed: set[str] = set()  # Fields that were typed under another name.
        self._kind_problem: Problem | None = None

    def lesson(self) -> Lesson:
        self._check_names()
        kind, status, pins, expires = self._kind(), self._status(), self._pins(), self._expires()
        triggers = self._triggers(kind)
        scope = [pattern for value in self._values("scope") for pattern in values.read_scope(value)]
        if not scope and triggers != () and kind is not Kind.EXCEPTION:  # An exception is never widened.
            from review_loop.core.lessons.triggers.scope import language_scope

            scope = language_scope(pin.path for pin in pins)
        if not scope or "scope" in self._guessed:
            scope += dict.fromkeys(literal_pattern(pin.path) for pin in pins)
        if not scope and triggers and kind is not Kind.EXCEPTION:  # Its patterns still show where it matters.
            self._add_problem("scope", *_NO_SCOPE)
            scope = ["**"]
        why = values.read_text(self._value("why"))
        if why.count("`") == 2 and why[0] == why[-1] == "`":
            why = why[1:-1]
        owner = ", ".join(values.read_items(self._value("owner")))
        taught_by = " ".join(values.read_text(self._value("taught by")).split())
        lesson = Lesson(
            id=self._id,
            title=self._section.title,
            kind=kind,
            scope=Patterns(scope),
            why=why,
            pins=tuple(pins),
            taught_by=taught_by,
            teacher=values.read_teacher(taught_by),
            named_owners=tuple(values.read_people(owner)) if owner else (),
            expires=expires,
            status=status,
            line=self._section.line,
            fields=tuple(self._section.fields),
            problems=(),
            triggers=triggers or (),
            file=self._file,
        )
        if status is State.RETIRED:
            self.warnings.clear()
            return lesson
        self._check_required_fields(lesson)
        return replace(lesson, problems=tuple(self._problems)) if self._problems else lesson

    def misreadings(self, lesson: Lesson) -> Iterator[Misreading]:
        """Report mistakes that could hide a risk: an unknown kind, or an incident or owner lesson with no scope."""
        if lesson.kind is Kind.NOTE and (problem := self._kind_problem):
            yield Misreading(problem, lesson.scope, Level.MEDIUM)
        if lesson.kind in (Kind.INCIDENT, Kind.OWNER) and not lesson.scope.included():
            yield Misreading(self._problem_at("scope", *_NO_SCOPE), Patterns(["**"]), Level.MEDIUM)

    def _check_required_fields(self, lesson: Lesson) -> None:
        if lesson.kind is Kind.EXCEPTION:  # An exception loosens a check, so its warnings are problems.
            self._problems += self.warnings
            self.warnings = []
        self.warnings += self._remarks
        if not lesson.why:
            self._add_problem("why", "has no why", "ask its teacher, and add `- why: ...` in their words")
        if all(pattern.startswith("!") for pattern in lesson.scope.patterns):
            self._add_problem("scope", *_NO_SCOPE)
        if lesson.kind is Kind.EXCEPTION and not any(map(str.strip, self._value("expires"))):
            self._add_problem("expires", "is an exception with no expiry", "add `- expires: YYYY-MM-DD`")
        if not lesson.owners:
            report = self._add_problem if lesson.kind in (Kind.EXCEPTION, Kind.OWNER) else self._warn
            report("taught by", "names no person", "add `- taught by: @handle`")

    def _check_names(self) -> None:
        seen = self._by_name
        for field in self._section.fields:
            if field.name in seen and field.name in SINGLE_FIELDS:
                text, fix = f"{self._id} has a second {field.name}", "keep one, or add the heading that is missing"
                self._problems.append(Problem(field.lines.start, text, fix, self._file))
            seen.setdefault(field.name, []).append(field.value)
        for name in sorted(seen.keys() - KNOWN_FIELDS):
            guess = guess_field(name)
            if values.may_mean_when(name):
                self._warn(name, f"has a field `{name}` that is not read", "did you mean `when`?")
            if guess is None or guess in seen:
                continue
            if guess in _FIELDS_NEVER_GUESSED:
                self._warn(name, f"has a field `{name}` that is not read", f"did you mean `{guess}`?")
                continue
            fix = f"did you mean `{guess}`? If so, call it that"
            self._warn(name, f"has a field `{name}`, which is taken for `{guess}`", fix)
            fields = [each._replace(name=guess) if each.name == name else each for each in self._section.fields]
            self._section = self._section._replace(fields=fields)
            self._guessed.add(guess)
            seen[guess] = seen.pop(name)

    def _kind(self) -> Kind:
        word, typed = values.read_keyword(self._value("kind")), next(iter(self._value("kind")), "")
        if typed in KIND_BY_NAME:
            return KIND_BY_NAME[typed]
        is_list = re.fullmatch(r"[\w`*]+(?:\s*(?:[,/+&|]|and|or)\s*[\w`*]+)+\W*", typed.strip())
        if word == Kind.NOTE or (word in KIND_BY_NAME and not is_list):
            return KIND_BY_NAME.get(word, Kind.NOTE)
        guess = guess_kinds(typed)
        if guess and (guess[0] is not Kind.EXCEPTION or KIND_BY_NAME.get(word) is Kind.EXCEPTION):
            text = f"has the kind {shorten(typed, 40)!r}, which is taken for {guess[0]}"
            self._warn("kind", text, f"did you mean {guess[0]}? If so, write that")
            return guess[0]
        close = difflib.get_close_matches(word, KIND_BY_NAME, 1)
        fix = f"did you mean {close[0]}?" if close else f"use one of: {', '.join(KINDS)}"
        if word:
            self._kind_problem = self._problem_at("kind", f"has the unknown kind {word!r}, and is kept as a note", fix)
            self.warnings.append(self._kind_problem)
        else:
            self._kind_problem = self._problem_at("kind", "has no kind", f"add `- kind:` and {fix}")
            self._problems.append(self._kind_problem)
        return Kind.NOTE

    def _status(self) -> State:
        words = {values.read_keyword(value) for value in self._values("status")} - {""}
        for word in words.difference(_STATUSES):
            self._add_problem("status", f"has the unknown status {word!r}", "use active, stale or retired")
        return State(words.pop()) if len(words) == 1 and words <= set(_STATUSES) else State.ACTIVE

    def _pins(self) -> list[Pin]:
        pins = []
        for value in self._values("evidence"):
            try:
                pins += values.read_pins(value)
            except ValueError as error:
                text = f"has evidence that is not a place: {shorten(str(error), 80)}"
                self._add_problem("evidence", text, "write it as `path:12-14 @ commit`, the lower line first")
        return pins

    def _triggers(self, kind: Kind) -> tuple[Trigger, ...] | None:
        """None if it has patterns that cannot be read."""
        patterns = []
        for value in self._values("when"):
            if not values.is_prose(value):
                patterns.append(value)
            elif values.read_keyword(value) not in ("none", "n"):
                text = f"has a `when` that is not read, since it is not a pattern: {shorten(' '.join(value), 40)!r}"
                problem = self._problem_at("when", text, "put a pattern in backticks, or give the field another name")
                # Other words may be meant to narrow an exception, as "in tests only" would.
                is_a_date = values.names_a_time(value) and "`" not in "".join(value)
                (self._remarks if is_a_date else self.warnings).append(problem)
        if not patterns:
            return ()
        from review_loop.core.lessons.triggers.field import BadTrigger, read_triggers

        try:
            return read_triggers(patterns, is_exception=kind is Kind.EXCEPTION)
        except BadTrigger as bad:
            self._add_problem("when", bad.text, bad.fix)
            return None

    def _expires(self) -> date | None:
        typed = next(filter(None, map(str.strip, self._value("expires"))), "")
        try:
            return values.read_date(typed) if typed else None
        except ValueError as error:
            self._add_problem("expires", f"has an expiry, {shorten(typed, 40)}, that {error}", "write it as YYYY-MM-DD")
            return None

    def _values(self, name: str) -> Sequence[tuple[str, ...]]:
        return self._by_name.get(name, ())

    def _value(self, name: str) -> tuple[str, ...]:
        return self._by_name[name][0] if name in self._by_name else ()

    def _problem_at(self, name: str, text: str, fix: str) -> Problem:
        line = next((field.lines.start for field in self._section.fields if field.name == name), self._section.line)
        return Problem(line, f"{self._id} {text}", fix, self._file)

    def _add_problem(self, name: str, text: str, fix: str) -> None:
        self._problems.append(self._problem_at(name, text, fix))

    def _warn(self, name: str, text: str, fix: str) -> None:
        self.warnings.append(self._problem_at(name, text, fix))
