"""The records of a lessons file: lessons, their pins, and what is wrong with them."""

import dataclasses
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, structs

from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns
from review_loop.core.levels import Level

LESSONS_FILE = "REVIEW-LESSONS.md"
LARGEST_FILE = 10_000_000
ANSWERS_FIELD = "answers"  # The field in which a lesson names the finding that it came from.
REPAIR = "run `review-loop lessons repair`"
INTRODUCTION = """\
# Review lessons

What this team knows and its code cannot say. Reviewers, people and agents alike, read it from the protected branch.
Each why is in its teacher's own words.
"""


def is_lessons_file(path: str) -> bool:
    """Whether the path has the name of a lessons file, at the top or in a folder."""
    return path.rpartition("/")[2] == LESSONS_FILE


def folder_of(file: str) -> str:
    """The folder of a lessons file, with a closing slash. Empty at the top of the repository."""
    return file[: file.rfind("/") + 1]


class Kind(StrEnum):
    DECISION = "decision"
    INCIDENT = "incident"
    OWNER = "owner"
    DOMAIN = "domain"
    CONVENTION = "convention"
    EXCEPTION = "exception"
    NOTE = "note"  # Any unknown kind. A note is shown, but never loosens review.

    @property
    def level_in_doubt(self) -> Level:
        """The level to assume for a change to a lesson's files, if only the lesson's kind could be read."""
        if self in (Kind.INCIDENT, Kind.OWNER):
            return Level.HIGH
        return Level.MEDIUM if self in (Kind.DECISION, Kind.NOTE) else Level.LOW


KINDS = tuple(kind.value for kind in Kind if kind is not Kind.NOTE)
# Files written for R-Hatim/hrih-skills have these. A gotcha raises no level there.
_HRIH_KINDS = {"risk": Kind.INCIDENT, "quiet": Kind.EXCEPTION, "glossary": Kind.DOMAIN, "gotcha": Kind.CONVENTION}
KIND_BY_NAME = {name: Kind(name) for name in KINDS} | _HRIH_KINDS


class State(StrEnum):
    ACTIVE = "active"
    STALE = "stale"
    EXPIRED = "expired"
    RETIRED = "retired"


class Pin(NamedTuple):
    """Lines as the `evidence` field names them. With no lines, it is the whole file."""

    path: str
    start: int | None = None
    end: int | None = None
    commit: str | None = None
    fingerprint: str | None = None


class Trigger(NamedTuple):
    """One pattern of the `when` field."""

    pattern: str
    removes: bool = False  # Whether it matches code that a change takes out, and not code that it adds.
    without: tuple[str, ...] = ()  # Names or patterns. Code that holds any of them is no match.


class Problem(Struct, frozen=True):
    line: Annotated[int, Meta(ge=1)]
    text: str
    fix: str
    path: Annotated[str, Meta(description="The file that the line is in.")] = LESSONS_FILE

    def in_file(self, path: str) -> "Problem":
        return structs.replace(self, path=path)

    def __lt__(self, other: "Problem") -> bool:
        """File by file, the top one first, and then by line."""
        mine, theirs = ((x.path != LESSONS_FILE, x.path, x.line, x.text, x.fix) for x in (self, other))
        return mine < theirs

    @property
    def fault(self) -> str:
        """What is wrong, and where. A problem with a whole file starts with that file's name."""
        return self.text if self.text.startswith(self.path) else f"{self.path}, line {self.line}: {self.text}"

    def __str__(self) -> str:
        if self.fault == self.text:
            return f"{self.text}. {self.fix[0].upper()}{self.fix[1:]}."
        return f"{self.fault}; {self.fix}"


class Misreading(NamedTuple):
    """Text that may not be read as its author meant, and which changes should be warned of it."""

    problem: Problem
    paths: Patterns = Patterns(())  # The files that the text seems to be about.
    level: Level = Level.LOW  # The least level of a change to one of those files (R13).
    may_be_anywhere: bool = False  # If so, every change gets the warning.


class LessonField(NamedTuple):
    name: str  # In lower case, with spaces between words.
    lines: range  # In the file, counted from 1.
    column: int  # Where the value starts on the first line.
    value: tuple[str, ...]  # Line by line, as typed.


@dataclass(frozen=True)
class Lesson:
    id: str
    title: str
    kind: Kind
    scope: Patterns
    why: str
    pins: tuple[Pin, ...]
    taught_by: str
    teacher: str | None
    named_owners: tuple[str, ...]
    expires: date | None
    status: State
    line: int
    fields: tuple[LessonField, ...]
    problems: tuple[Problem, ...]  # A lesson with problems can still tighten review, but never loosen it.
    triggers: tuple[Trigger, ...] = ()
    file: str = LESSONS_FILE  # The lessons file that holds it.

    @property
    def folder(self) -> str:
        return folder_of(self.file)

    def reaches(self, path: str) -> bool:
        return path.startswith(self.folder)

    @property
    def owners(self) -> tuple[str, ...]:
        return self.named_owners or ((self.teacher,) if self.teacher else ())

    @property
    def words(self) -> Mapping[str, str]:
        """The title and every field's text, by name, with whitespace normalised."""
        words = {"title": self.title}
        for field in self.fields:
            words[field.name] = " ".join([*words.get(field.name, "").split(), *" ".join(field.value).split()])
        return words

    def field(self, name: str) -> LessonField | None:
        return next((field for field in self.fields if field.name == name), None)

    def lines_of(self, name: str) -> list[str]:
        return [line for field in self.fields if field.name == name for line in field.value]

    def line_of(self, name: str) -> int:
        field = self.field(name)
        return field.lines.start if field else self.line


@dataclass(frozen=True)
class LessonsFile:
    """One file as it was typed, or all of a repository's once they are interpreted."""

    lessons: tuple[Lesson, ...] = ()
    problems: tuple[Problem, ...] = ()  # The files' and their lessons', in order.
    warnings: tuple[Problem, ...] = ()
    has_conflict: bool = False
    misreadings: tuple[Misreading, ...] = ()  # Each is also among the problems or the warnings.
    fenced: tuple[Misreading, ...] = ()  # Lessons in code fences. They are only examples, unless their paths exist.
    unreadable: Mapping[str, Failure] = dataclasses.field(default_factory=dict)  # By path. They gave no lessons.

    def find(self, typed_id: str, where: str = f"in {LESSONS_FILE}") -> Lesson:
        identifier = parse_id(typed_id)
        found = [lesson for lesson in self.lessons if lesson.id == identifier]
        if len(found) > 1:
            files = dict.fromkeys(lesson.file for lesson in found)
            named = f": in {' and '.join(files)}" if len(files) > 1 else ""
            raise Failure(f"{identifier} is used by {len(found)} lessons {where}{named}.", REPAIR)
        if not found:
            fix = "see `review-loop lessons list --ref WORKTREE`"
            raise Failure(f"there is no lesson {identifier or repr(typed_id)} {where}.", fix)
        return found[0]

    def misread_for(self, paths: Collection[str]) -> list[Misreading]:
        """The misreadings to warn of on a change to these files: first those about the files, then the general ones."""
        about = [each for each in self.misreadings if any(map(each.paths.matches, paths))]
        return list(dict.fromkeys([*about, *(each for each in self.misreadings if each.may_be_anywhere)]))


def new_problems(now: Iterable[Problem], before: Iterable[Problem]) -> list[Problem]:
    """The problems in `now` that are not in `before`, compared by file and text since their lines move."""
    known, new = Counter((problem.path, problem.text) for problem in before), []
    for problem in now:
        known[problem.path, problem.text] -= 1
        if known[problem.path, problem.text] < 0:
            new.append(problem)
    return new


def lesson_id(number: int) -> str:
    return f"L-{number:03d}"


def parse_id(typed: str) -> str | None:
    found = re.fullmatch(r"(?:[Ll]-?)?(\d{1,9})", typed.strip())
    return lesson_id(int(found[1])) if found else None
