"""A lesson's state: worked out on every read from its evidence, its expiry and its status.

A lesson's lines as they may be shown. They are cut from the masked file, since half a key does not look like one.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from review_loop.core.git.snapshot import Commit, Snapshot, Unreadable
from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.lessons.evidence.origins import PinOrigins
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import Lesson, Problem, State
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
    def keeps_its_force(self) -> bool:
        """Active, or stale only because something could not be read: doubt never lowers a level (R13)."""
        is_outdated = any(each.state in (EvidenceState.CHANGED, EvidenceState.DELETED) for each in self.evidence)
        return self.lesson.status is State.ACTIVE and not self.is_expired and not is_outdated

    @property
    def mistakes(self) -> list[Problem]:
        line = self.lesson.line_of("evidence")
        return [Problem(line, f"{self.lesson.id}: {each.note}", each.fix) for each in self.evidence if each.is_mistake]

    @property
    def doubt(self) -> str:
        """Why it is not active, to follow its id in a sentence. Empty for one that is."""
        if self.state in (State.ACTIVE, State.RETIRED):
            return ""
        if self.is_expired:
            return f"expired on {self.lesson.expires}"
        for each in self.evidence:
            if each.state is EvidenceState.UNKNOWN:
                return f"cannot be checked: {each.note}"
            if not each.state.is_fresh:
                verb = "changed" if each.state is EvidenceState.CHANGED else "were deleted"
                return f"is stale: its lines in {each.path} {verb}"
        if self.lesson.problems:
            return f"is malformed: {self.lesson.problems[0].text.removeprefix(self.lesson.id).strip()}"
        return "is marked stale"


def check_lesson(lesson: Lesson, tracker: EvidenceTracker, today: date) -> CheckedLesson:
    pins = () if lesson.status is State.RETIRED else lesson.pins
    evidence = tuple(tracker.check(lesson.id, pin) for pin in pins)
    return CheckedLesson(lesson, evidence, lesson.expires is not None and lesson.expires < today)


def with_masked_lines(
    checked: CheckedLesson, now: Snapshot, history: str | None, *, only_stale: bool = False
) -> CheckedLesson:
    """`history` is the commit whose lessons file the pins come from. Most reports show no active lesson's lines."""

    def masked(each: Evidence) -> Evidence:
        if only_stale and each.state.is_fresh and checked.state is State.ACTIVE:
            return each
        versions = _when_pinned(checked.lesson.id, each, now, history)
        return each._replace(
            then=_masked(each.then, each.pin.path, versions), now=_masked(each.now, each.path, iter([now]))
        )

    return checked._replace(evidence=tuple(map(masked, checked.evidence)))


def _when_pinned(identity: str, evidence: Evidence, now: Snapshot, history: str | None) -> Iterator[Snapshot]:
    repository, pin = now.repository, evidence.pin
    if pin.commit and (found := repository.info(f"{pin.commit}^{{commit}}")):
        yield Commit(repository, found.oid)
    with suppress(Unreadable):
        if origin := PinOrigins(repository, history).commit_of(identity, pin):
            yield Commit(repository, origin)


def _masked(lines: Sequence[str], path: str, versions: Iterator[Snapshot]) -> tuple[str, ...]:
    """Nothing, if no version of the file has these lines."""
    for version in versions if lines else ():
        with suppress(Unreadable):
            whole = [
                x.decode(errors="replace") for x in SourceFile(path, version.read(path, LARGEST_SOURCE) or b"").lines
            ]
            for at in (at for at, line in enumerate(whole) if line == lines[0]):
                if whole[at : at + len(lines)] == list(lines):
                    return tuple(mask_lines(whole, path)[at : at + len(lines)])
    return ()
