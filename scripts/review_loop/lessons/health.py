"""A lesson's state: worked out on every read from its evidence, its expiry and its status."""

from datetime import date
from typing import NamedTuple

from review_loop.lessons.evidence import Evidence, EvidenceState, Tracker
from review_loop.lessons.model import Lesson, Problem, State


class Checked(NamedTuple):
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


def check_lesson(lesson: Lesson, tracker: Tracker, today: date) -> Checked:
    pins = () if lesson.status is State.RETIRED else lesson.pins
    evidence = tuple(tracker.check(lesson.id, pin) for pin in pins)
    return Checked(lesson, evidence, lesson.expires is not None and lesson.expires < today)
