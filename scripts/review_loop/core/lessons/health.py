"""A lesson's state, which is worked out on every read from its evidence, its expiry and its status (R6)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from review_loop.core.git.snapshot import Commit, Snapshot, Unreadable
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons.evidence.origins import PinOrigins
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import Lesson, Pin, Problem, State
from review_loop.core.masking import mask_lines


class CheckedLesson(NamedTuple):
    lesson: Lesson
    evidence: tuple[Evidence, ...]
    is_expired: bool

    @property
    def state(self) -> State:
        if self.lesson.status is State.RETIRED:
            return State.RETIRED
        if self.is_expired:
            return State.EXPIRED
        is_sound = not self.lesson.problems and all(each.state.is_fresh for each in self.evidence)
        return self.lesson.status if is_sound else State.STALE

    @property
    def still_applies(self) -> bool:
        """Whether the lesson can raise a level: it is active, or stale only because something was unreadable (R13)."""
        is_outdated = any(each.state in (EvidenceState.CHANGED, EvidenceState.DELETED) for each in self.evidence)
        return self.lesson.status is State.ACTIVE and not self.is_expired and not is_outdated

    @property
    def mistakes(self) -> list[Problem]:
        lesson, line = self.lesson, self.lesson.line_of("evidence")
        mistaken = (each for each in self.evidence if each.is_mistake)
        return [Problem(line, f"{lesson.id}: {each.note}", each.fix, lesson.file) for each in mistaken]

    @property
    def doubt(self) -> str:
        """Why the lesson is stale or expired, worded to follow its id in a sentence. Otherwise empty."""
        if self.state in (State.ACTIVE, State.RETIRED):
            return ""
        if self.is_expired:
            return f"expired on {self.lesson.expires}"
        for each in self.evidence:
            if each.state is EvidenceState.UNKNOWN:
                return f"cannot be checked: {each.note}"
            if not each.state.is_fresh:
                verb = "changed" if each.state is EvidenceState.CHANGED else "were deleted"
                return f"is stale: {each.note or f'its lines in {each.path} {verb}'}"
        if self.lesson.problems:
            return f"is malformed: {self.lesson.problems[0].text.removeprefix(self.lesson.id).strip()}"
        return "is marked stale"


def check_lesson(lesson: Lesson, tracker: EvidenceTracker, today: date) -> CheckedLesson:
    pins = () if lesson.status is State.RETIRED else lesson.pins
    evidence = tuple(tracker.check(lesson.id, pin, lesson.folder) for pin in pins)
    return CheckedLesson(lesson, evidence, lesson.expires is not None and lesson.expires < today)


def with_masked_lines(
    checked: CheckedLesson, now: Snapshot, history: str | None, *, only_stale: bool = False
) -> CheckedLesson:
    """Mask secrets in the evidence's lines. The whole file is scanned, since part of a key is not recognised.

    `history` is the commit that the pins were read from. `only_stale` skips lines that most reports do not show.
    """

    def masked(each: Evidence) -> Evidence:
        if only_stale and each.state.is_fresh and checked.state is State.ACTIVE:
            return each
        then = _masked_lines(each.then, each.pin.path, _versions_when_pinned(checked.lesson.id, each.pin, now, history))
        return each._replace(then=then, now=_masked_lines(each.now, each.path, iter([now])))

    return checked._replace(evidence=tuple(map(masked, checked.evidence)))


def _versions_when_pinned(identifier: str, pin: Pin, now: Snapshot, history: str | None) -> Iterator[Snapshot]:
    repository = now.repository
    if pin.commit and (found := repository.info(f"{pin.commit}^{{commit}}")):
        yield Commit(repository, found.oid)
    with suppress(Unreadable):
        if origin := PinOrigins(repository, history).commit_of(identifier, pin):
            yield Commit(repository, origin)


def _masked_lines(lines: Sequence[str], path: str, versions: Iterator[Snapshot]) -> tuple[str, ...]:
    """The lines, masked within the first version of the file that has them. Empty if none has."""
    for version in versions if lines else ():
        with suppress(Unreadable):
            source = SourceFile(path, version.read(path, LARGEST_SOURCE) or b"")
            whole = [line.decode(errors="replace") for line in source.lines]
            for at in (at for at, line in enumerate(whole) if line == lines[0]):
                if whole[at : at + len(lines)] == list(lines):
                    return tuple(mask_lines(whole, path)[at : at + len(lines)])
    return ()
