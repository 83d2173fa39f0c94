"""An apprentice session: the change under review, and what the junior has done so far.

The ledger stores these records as JSON, so their encoded field names are a stored format.
"""

from enum import StrEnum
from typing import Annotated

from msgspec import Struct, field

from review_loop.core.findings.finding import Finding
from review_loop.core.output.document import doc
from review_loop.router.lesson_lines import LessonLines


class SessionStage(StrEnum):
    READING = "reading"
    JUDGING = "judging"
    DONE = "done"


class Opinion(StrEnum):
    AGREE = "agree"
    DISAGREE = "disagree"
    UNSURE = "unsure"


class AssignedLesson(Struct, frozen=True):
    """A lesson on the reading list, with its evidence as it is on the protected branch."""

    id: str
    title: str
    kind: str
    why: str
    ask: str | None
    doubt: str
    path: str = ""
    start: int = 0
    code: tuple[str, ...] = ()
    beside: str = ""  # The changed file to show the lesson next to, if any. It never depends on a hit (R11).
    line: int = 0  # The line in that file, or 0.
    when: Annotated[str, doc("Its triggers in words, whichever of them matched.")] = ""
    related: Annotated[bool, doc("It is from outside its scope.")] = False


class TourStop(Struct, frozen=True):
    path: str
    about: str
    names: tuple[str, ...]
    owners: tuple[str, ...]
    tests: tuple[str, ...]


class HintTarget(Struct, frozen=True):
    question: str
    path: str
    start: int
    end: int


class ReviewPoint(Struct, frozen=True):
    """One thing that the junior said."""

    text: str
    path: str = ""
    start: Annotated[int, doc("0 if it names no line.")] = 0
    end: int = 0


class Judgement(Struct, frozen=True):
    opinion: Opinion = field(name="stance")
    because: str
    lessons: tuple[str, ...]  # The active lessons that the reason cites, and that cover the code.


class SessionItem(Struct, frozen=True):
    """A finding for the junior to judge, or a drill's answer."""

    finding: Finding
    code: str
    finding_number: int | None = field(default=None, name="recorded")  # In the ledger.
    refutation: str = field(default="", name="refuted")  # For a decoy: who refuted it, and why.
    refuting_lesson: str | None = field(default=None, name="refuted_by")
    is_shown: bool = False
    judgement: Judgement | None = None
    is_caught: bool | None = None  # Set only when the junior corrects the automatic matching.


class PolicyCommit(Struct, frozen=True):
    name: str
    commit: str


class ApprenticeSession(Struct, frozen=True):
    number: int
    person: str
    started: str
    change_key: str
    head: str | None
    policy: PolicyCommit
    about: str
    files: tuple[str, ...]
    lessons: tuple[AssignedLesson, ...]
    tour: tuple[TourStop, ...]
    drill: str = ""  # A sentence on what the drill was made from. Empty for a real review.
    stage: SessionStage = SessionStage.READING
    hint_target: HintTarget | None = field(default=None, name="target")
    hint_times: tuple[str, ...] = field(default=(), name="hints")
    reveal_requests: int = field(default=0, name="asks")
    comments: tuple[ReviewPoint, ...] = ()
    review: str = ""
    points: tuple[ReviewPoint, ...] = ()
    submitted: str = ""  # When the review was locked.
    has_agent_review: bool = False
    items: tuple[SessionItem, ...] = ()
    lesson_lines: tuple[LessonLines, ...] = ()  # Only the debrief shows them (R11).

    @property
    def header(self) -> tuple[int, SessionStage, bool]:
        return self.number, self.stage, bool(self.drill)

    @property
    def was_revealed(self) -> bool:
        return self.stage is not SessionStage.READING and not self.submitted

    @property
    def awaits_agent(self) -> bool:
        return not (self.drill or self.has_agent_review)

    @property
    def unjudged(self) -> list[int]:
        return [] if self.drill else [index for index, item in enumerate(self.items) if item.judgement is None]
