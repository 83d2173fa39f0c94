"""A lesson in JSON, the same in every document that holds one. A document may subclass it to add keys."""

from typing import Annotated, Self

from msgspec import UNSET, Meta, Struct, UnsetType

from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, State
from review_loop.core.output.document import doc

LineNumber = Annotated[int, Meta(ge=1)]


class EvidenceRecord(Struct, frozen=True):
    state: EvidenceState
    path: Annotated[str, doc("Where the lines are now; for deleted or unknown ones, where they were pinned.")]
    start: LineNumber
    end: LineNumber
    note: Annotated[str | UnsetType, doc("Why the state is unknown.")] = UNSET
    fix: str | UnsetType = UNSET
    then: Annotated[list[str] | UnsetType, doc("The pinned lines, if the evidence is stale.")] = UNSET
    now: list[str] | UnsetType = UNSET


class TriggerRecord(Struct, frozen=True):
    pattern: str
    removes: Annotated[bool, doc("Whether it matches code that a change takes out, and not code that it adds.")]
    without: Annotated[tuple[str, ...], doc("Names or patterns. Code that holds any of them is no match.")] = ()


class LessonRecord(Struct, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern="^L-[0-9]{3,}$")]
    title: str
    kind: Annotated[Kind, doc("An unknown kind is a note.")]
    why: str
    state: Annotated[State, doc("A malformed lesson is stale.")]
    scope: list[str]
    taught_by: str
    owners: list[str]
    ask: Annotated[str | None, doc("Who to ask about it.")]
    expires: str | None
    line: LineNumber
    evidence: list[EvidenceRecord]
    file: Annotated[str, doc("The lessons file that `line` is in. Paths here start at the top of the repository.")] = (
        LESSONS_FILE
    )
    when: Annotated[tuple[TriggerRecord, ...], doc("Its triggers. With none, it applies in all its scope.")] = ()

    @classmethod
    def of(cls, checked: CheckedLesson, ask: str | None, **subclass_fields: object) -> Self:
        lesson = checked.lesson
        return cls(
            id=lesson.id,
            title=lesson.title,
            kind=lesson.kind,
            why=lesson.why,
            state=checked.state,
            scope=list(lesson.scope.patterns),
            taught_by=lesson.taught_by,
            owners=list(lesson.owners),
            ask=ask,
            expires=str(lesson.expires) if lesson.expires else None,
            line=lesson.line,
            evidence=list(map(_evidence_record, checked.evidence)),
            file=lesson.file,
            when=tuple(TriggerRecord(*trigger) for trigger in lesson.triggers),
            **subclass_fields,
        )


def _evidence_record(evidence: Evidence) -> EvidenceRecord:
    return EvidenceRecord(
        state=evidence.state,
        path=evidence.path,
        start=evidence.start,
        end=evidence.end,
        note=evidence.note or UNSET,
        fix=evidence.fix if evidence.note else UNSET,
        then=UNSET if evidence.state.is_fresh else list(evidence.then),
        now=UNSET if evidence.state.is_fresh else list(evidence.now),
    )
