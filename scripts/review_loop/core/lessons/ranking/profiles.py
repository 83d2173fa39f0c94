"""What each lesson is about: the terms of its words, and of its evidence."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.fp1.tokens import SourceFile, skeleton_of
from review_loop.core.lessons.evidence.fingerprint import Fingerprint
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import Lesson, Pin
from review_loop.core.lessons.ranking.terms import terms_in

_LONGEST_TEXT = 3000  # Of a why, and of the evidence.
_MAX_EVIDENCE_LINES = 60
_MAX_PATHS = 5


class LessonProfile(NamedTuple):
    lesson: Lesson
    why: str  # With the patterns of its triggers.
    code: str
    paths: tuple[str, ...]  # Its evidence's files. With no evidence, the patterns of its scope.
    title_terms: set[str]
    why_terms: set[str]
    code_terms: set[str]
    path_terms: set[str]

    @classmethod
    def of(cls, lesson: Lesson, lines: Iterable[str], paths: Iterable[str]) -> "LessonProfile":
        why = "\n".join([lesson.why[:_LONGEST_TEXT], *(trigger.pattern for trigger in lesson.triggers)])
        code = "\n".join(lines)[:_LONGEST_TEXT]
        paths = list(dict.fromkeys(paths)) or _places_in_scope(lesson)
        texts = lesson.title[:_LONGEST_TEXT], why, code, " ".join(paths[:_MAX_PATHS])
        return cls(lesson, why, code, tuple(paths[:_MAX_PATHS]), *map(terms_in, texts))


def paths_of(lesson: Lesson) -> list[str]:
    return [pin.path for pin in lesson.pins] or _places_in_scope(lesson)


def _places_in_scope(lesson: Lesson) -> list[str]:
    """A pattern with no suffix is taken for a folder, and ends in a slash."""
    included = (pattern for pattern in lesson.scope.patterns if not pattern.startswith("!"))
    return [pattern if splitext(pattern)[1] else f"{pattern}/" for pattern in included]


def checked_profile(checked: CheckedLesson) -> LessonProfile:
    lines = (line for each in checked.evidence for line in (each.now or each.then)[:_MAX_EVIDENCE_LINES])
    return LessonProfile.of(checked.lesson, lines, (each.path for each in checked.evidence))


def quick_profiles(lessons: Sequence[Lesson], now: Snapshot) -> list[LessonProfile]:
    """Profiles from a guess at each lesson's lines, since checking all evidence would take many times as long."""
    lines = _pinned_lines({pin for lesson in lessons for pin in lesson.pins}, now)
    return [
        LessonProfile.of(
            lesson, (line for pin in lesson.pins for line in lines[pin]), (pin.path for pin in lesson.pins)
        )
        for lesson in lessons
    ]


def _pinned_lines(pins: set[Pin], now: Snapshot) -> dict[Pin, list[str]]:
    """By a pin's fingerprint, else from its commit, else whatever is at its line numbers now."""
    paths = sorted({pin.path for pin in pins if pin.path in now.entries and now.entries[pin.path].is_file})
    files = dict(zip(paths, now.read_many(paths, LARGEST_SOURCE), strict=True))
    source_of = cache(lambda path: SourceFile(path, files.get(path) or b""))
    starts = {pin: _find(pin, source_of(pin.path)) for pin in pins if pin.fingerprint}
    lines = {pin: _cut(source_of(pin.path).lines, pin, start) for pin, start in starts.items() if start}
    older = sorted((pin for pin in pins - lines.keys() if pin.commit and pin.path.isprintable()), key=_object_name)
    for pin, then in zip(older, now.repository.objects(map(_object_name, older), LARGEST_SOURCE), strict=True):
        if then and then.kind == "blob" and then.data:
            lines[pin] = _cut(then.data.split(b"\n", pin.end or _MAX_EVIDENCE_LINES), pin)
    return lines | {pin: _cut(source_of(pin.path).lines, pin) for pin in pins - lines.keys()}


def _object_name(pin: Pin) -> str:
    return f"{pin.commit}:{pin.path}"


def _find(pin: Pin, source: SourceFile) -> int | None:
    """The first line of code with the pin's fingerprint."""
    with suppress(ValueError):
        wanted, start = Fingerprint.parse(pin.fingerprint or ""), pin.start or 1
        if wanted.candidates(skeleton_of(b"".join(source.lines[start - 1 : pin.end]))):
            return start
        return next(map(source.line_at, wanted.candidates(source.skeleton)), None)
    return None


def _cut(lines: Sequence[bytes], pin: Pin, start: int | None = None) -> list[str]:
    height = min(pin.end - pin.start + 1, _MAX_EVIDENCE_LINES) if pin.start and pin.end else _MAX_EVIDENCE_LINES
    first = (start or pin.start or 1) - 1
    return [line[:_LONGEST_TEXT].decode(errors="replace") for line in lines[first : first + height]]
