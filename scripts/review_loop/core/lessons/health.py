"""A lesson's state, which is worked out on every read from its evidence, its expiry and its status (R6)."""

from datetime import date
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState, EvidenceTracker
from review_loop.core.lessons.lesson import Lesson, Problem, State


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


def masked(checked: CheckedLesson, tracker: EvidenceTracker, *, only_stale: bool = False) -> CheckedLesson:
    """Mask secrets in the evidence's lines. `only_stale` skips an active lesson, whose lines most reports omit."""
    if only_stale and checked.state is State.ACTIVE:
        return checked
    return checked._replace(evidence=tuple(tracker.masked(checked.lesson.id, each) for each in checked.evidence))


def with_masked_lines(checked: CheckedLesson, now: Snapshot, history: str | None) -> CheckedLesson:
    """As `masked`, with no tracker at hand. `history` is the commit that the pins were read from."""
    return masked(checked, EvidenceTracker(now, history))
