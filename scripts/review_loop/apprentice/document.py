"""The JSON that the steps of a session print."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from review_loop.apprentice.debrief import JudgementResult
from review_loop.apprentice.hints import HintKind
from review_loop.apprentice.session import AssignedLesson, Judgement, ReviewPoint, SessionStage, TourStop
from review_loop.core.findings.finding import Severity
from review_loop.core.output.document import Document, doc
from review_loop.router.lesson_lines import LessonLines


class SessionDocument(Document):
    session: int
    stage: SessionStage
    drill: bool


class SessionStartDocument(SessionDocument):
    """What `review-loop apprentice start`, `drill` and `status` print."""

    SCHEMA = "apprentice-start"
    empty: bool
    about: str
    head: str | None
    files: tuple[str, ...]
    tour: tuple[TourStop, ...]
    lessons: tuple[AssignedLesson, ...]
    hints: list[str]
    comments: tuple[ReviewPoint, ...]
    url: Annotated[str, doc("With --web.")] | UnsetType = UNSET


class NoSessionDocument(Document):
    """What `review-loop apprentice start` prints for an empty change."""

    SCHEMA = "apprentice-start"
    empty: Literal[True] = True


class DiffLineEntry(Struct):
    sign: Annotated[str, doc("Empty for a gap."), Meta(extra_json_schema={"enum": [" ", "+", "-", ""]})]
    old: int | None
    new: int | None
    text: str


class DiffFileEntry(Struct):
    path: str
    status: str
    lines: list[DiffLineEntry]


class SessionDiffDocument(Document):
    """What `review-loop apprentice diff` prints."""

    SCHEMA = "apprentice-diff"
    files: list[DiffFileEntry]
    not_text: tuple[str, ...]


class HintEntry(Struct):
    step: int
    rung: HintKind
    text: str


class HintDocument(SessionDocument):
    """What `review-loop apprentice hint` and the first `reveal` print."""

    SCHEMA = "apprentice-hint"
    hint: HintEntry


class SubmitDocument(SessionDocument):
    """What `review-loop apprentice submit` prints."""

    SCHEMA = "apprentice-submit"
    review: str
    points: tuple[ReviewPoint, ...]


class ItemToJudge(Struct):
    number: int
    of: int
    path: str
    start: int
    end: int
    title: str
    code: str


class NextItemDocument(SessionDocument):
    """What `review-loop apprentice next` prints."""

    SCHEMA = "apprentice-next"
    awaits_agent: bool
    item: ItemToJudge | None = None


class JudgedItem(Struct):
    number: int
    id: str | None
    path: str
    start: int
    end: int
    severity: Severity
    confidence: float
    title: str
    body: str
    quote: str
    lessons: tuple[str, ...]
    decoy: bool
    refuted: str | None
    judgement: Judgement | None


class JudgeDocument(SessionDocument):
    """What `review-loop apprentice judge` prints."""

    SCHEMA = "apprentice-judge"
    item: JudgedItem


class DebriefedItem(JudgedItem):
    result: JudgementResult
    credited: bool


class OwnPointEntry(Struct):
    id: str | None
    text: str
    path: str
    start: Annotated[int, doc("0 if it names no line.")]
    end: int


class DebriefDocument(SessionDocument):
    """What `review-loop apprentice debrief` and the second `reveal` print."""

    SCHEMA = "apprentice-debrief"
    revealed: bool
    made_from: Annotated[str | None, doc("For a drill.")]
    both: list[DebriefedItem]
    only_agent: Annotated[list[DebriefedItem], doc("For a drill, the bug if it was missed.")]
    only_junior: list[OwnPointEntry]
    decoys: list[DebriefedItem]
    lessons: list[str]
    lesson_lines: Annotated[tuple[LessonLines, ...], doc("Where the lessons on the reading list applied.")]
    hints: int
    note: Annotated[str | None, doc("Markdown, for a senior.")]
