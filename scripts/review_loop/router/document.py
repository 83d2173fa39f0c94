"""The JSON that `review-loop route` prints. The documents of the panel, the bot and the apprentice embed it."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from review_loop.core.change.change import Change, FileForm, FileStatus
from review_loop.core.lessons.document import LessonRecord, LineNumber
from review_loop.core.lessons.lesson import Kind
from review_loop.core.levels import LevelName
from review_loop.core.output.document import Document, WarningText, doc
from review_loop.core.policy.policy import Policy
from review_loop.router.applicable_lessons import LessonPlace
from review_loop.router.result import (
    LessonQuestion,
    ReasonSource,
    RequiredApprovals,
    Route,
    RoutedFile,
    RoutedLesson,
    RoutedRelated,
    RouteReason,
)
from review_loop.router.risk.result import HistoryCoverage, RiskScore


class RefRecord(Struct, frozen=True):
    ref: str
    commit: str


class ComparedRefs(Struct, frozen=True):
    base: Annotated[RefRecord, doc("Its commit is the merge base.")]
    head: Annotated[RefRecord, doc("Its ref is WORKTREE for what is on disk.")]
    size: Annotated[int, doc("Lines added and removed, without generated files and lock files.")]


class OwnerQuorum(Struct, frozen=True):
    owners: tuple[str, ...]
    count: int
    section: str


class ApprovalsRecord(Struct, frozen=True):
    count: int
    required_from: Annotated[tuple[str, ...], doc("Each must approve.")]
    one_of: Annotated[list[tuple[str, ...]], doc("One from each group must approve.")]
    several_of: Annotated[list[OwnerQuorum], doc("GitLab sections that ask for more than one.")]
    notes: tuple[str, ...]


class RoutedFileRecord(Struct, frozen=True):
    path: str
    old_path: str | None
    status: FileStatus
    form: FileForm
    added: int
    removed: int
    floor: LevelName
    owners: tuple[str, ...]


class RouteReasonRecord(Struct, frozen=True):
    source: ReasonSource
    level: LevelName
    text: str
    rule: Annotated[
        str | None,
        doc(
            "R2 or R3 for the floor, a lesson's id, a signal's name, "
            "or for history `score`, `past-faults` or `missing-partner`."
        ),
    ]
    path: str | UnsetType = UNSET
    start: LineNumber | UnsetType = UNSET
    end: LineNumber | UnsetType = UNSET
    commits: Annotated[
        tuple[str, ...] | UnsetType, doc("For history: up to three past commits that show it, the newest first.")
    ] = UNSET


class PlaceToRead(Struct, frozen=True):
    path: str
    start: LineNumber
    end: LineNumber
    why: str


class LessonPlaceRecord(Struct, frozen=True):
    path: str
    start: LineNumber
    end: LineNumber
    because: Annotated[str, doc("What the change does there.")]


class RoutedLessonRecord(LessonRecord, frozen=True, kw_only=True):
    touches_evidence: Annotated[bool, doc("The change edits its evidence, or walks around it.")]
    edits: Annotated[tuple[LessonPlaceRecord, ...], doc("Where it does so.")] = ()
    hits: Annotated[tuple[LessonPlaceRecord, ...], doc("Where a trigger matches. A hit is not a finding.")] = ()
    nearby: Annotated[tuple[LessonPlaceRecord, ...], doc("Other edits of logic in its evidence's function.")] = ()
    untried: Annotated[tuple[str, ...], doc("Files that it covers by scope, since its triggers failed there.")] = ()


class RelatedLessonRecord(LessonPlaceRecord, frozen=True):
    """An active lesson from outside its scope, and the lines that it may bear on. It changes no level."""

    id: str
    title: str
    kind: Kind
    why: str
    ask: Annotated[str | None, doc("Who to ask about it.")]
    strong: Annotated[bool, doc("Whether it is near enough to be shown to people.")]


class RouteDocument(Document, kw_only=True):
    """What `review-loop route` prints."""

    SCHEMA = "route"

    empty: Annotated[bool, doc("Nothing was compared.")]
    level: LevelName
    floor: LevelName
    score: Annotated[RiskScore, doc("Orders changes by risk. Not a probability.")]
    # A route that an early version stored has no `history`.
    history: Annotated[HistoryCoverage | UnsetType, doc("How much history there was to go by.")] = UNSET
    policy: RefRecord
    change: ComparedRefs
    approvals: ApprovalsRecord
    files: list[RoutedFileRecord]
    reasons: list[RouteReasonRecord]
    read_first: Annotated[list[PlaceToRead], Meta(max_length=3)]
    lessons: Annotated[list[RoutedLessonRecord], doc("In order of how much each bears on the change.")]
    related: Annotated[tuple[RelatedLessonRecord, ...], doc("Up to three, the best first.")] = ()
    index: Annotated[list[str] | UnsetType, doc("With --index: a line for each active lesson, the best first.")] = UNSET
    questions: tuple[LessonQuestion, ...]
    ignored: list[WarningText]
    warnings: list[WarningText]


def route_document(route: Route, change: Change, policy: Policy) -> RouteDocument:
    return RouteDocument(
        empty=not change.files,
        level=route.level.label,
        floor=route.floor.label,
        score=route.score,
        history=route.history,
        policy=RefRecord(policy.ref.name, policy.ref.commit),
        change=ComparedRefs(
            base=RefRecord(change.base_name, change.base.commit),
            head=RefRecord(change.head_name, change.head.commit or ""),
            size=route.size,
        ),
        approvals=_approvals_record(route.approvals),
        files=list(map(_file_record, route.files)),
        reasons=list(map(_reason_record, route.reasons)),
        read_first=[PlaceToRead(**spot.place._asdict(), why=spot.why) for spot in route.read_first],
        lessons=list(map(_lesson_record, route.lessons)),
        related=tuple(map(_related_record, route.related)),
        questions=route.questions,
        ignored=list(map(WarningText, route.ignored)),
        warnings=list(map(WarningText, route.warnings)),
    )


def _lesson_record(routed: RoutedLesson) -> RoutedLessonRecord:
    applicable = routed.applicable
    return RoutedLessonRecord.of(
        applicable.checked,
        routed.ask,
        touches_evidence=bool(applicable.touched),
        edits=_place_records(applicable.touched),
        hits=_place_records(applicable.hits),
        nearby=_place_records(applicable.nearby),
        untried=applicable.untried,
    )


def _place_records(places: Iterable[LessonPlace]) -> tuple[LessonPlaceRecord, ...]:
    return tuple(LessonPlaceRecord(**at.place._asdict(), because=at.because) for at in places)


def _related_record(routed: RoutedRelated) -> RelatedLessonRecord:
    related, lesson = routed.related, routed.related.checked.lesson
    return RelatedLessonRecord(
        **related.at.place._asdict(),
        because=related.at.because,
        id=lesson.id,
        title=lesson.title,
        kind=lesson.kind,
        why=lesson.why,
        ask=routed.ask,
        strong=related.is_strong,
    )


def _approvals_record(approvals: RequiredApprovals) -> ApprovalsRecord:
    one_of = list(dict.fromkeys(group.owners for group in approvals.groups))
    larger = (group for group in approvals.groups if group.approvals > 1)
    several_of = [OwnerQuorum(group.owners, group.approvals, group.section) for group in larger]
    return ApprovalsRecord(approvals.number, approvals.required_from, one_of, several_of, approvals.notes)


def _file_record(routed: RoutedFile) -> RoutedFileRecord:
    file = routed.file
    return RoutedFileRecord(
        path=file.path,
        old_path=file.old_path,
        status=file.status,
        form=file.form,
        added=file.added_count,
        removed=sum(len(hunk.old) for hunk in file.hunks),
        floor=routed.floor.label,
        owners=routed.owners,
    )


def _reason_record(reason: RouteReason) -> RouteReasonRecord:
    place = reason.place._asdict() if reason.place else {}
    return RouteReasonRecord(
        reason.source, reason.level.label, reason.full_text, reason.rule, **place, commits=reason.commits or UNSET
    )
