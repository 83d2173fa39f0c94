"""The JSON that the `spec` commands print."""

from typing import Annotated, Literal

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from review_loop.core.output.document import Document, doc
from review_loop.core.text import shorten
from review_loop.router.document import RefRecord
from review_loop.router.lesson_lines import LessonLines
from review_loop.spec.mutants.mutant import MutantOutcome, ShownMutant
from review_loop.spec.mutants.report import ChangeRefs, change_refs, policy_ref
from review_loop.spec.review.lines_to_read import LinesToRead, MutantEvidence, SpanToRead, survivors
from review_loop.spec.review.protection import Protection
from review_loop.spec.review.requirements import Requirement, RequirementId, Unnumbered, UnnumberedReason
from review_loop.spec.review.result import SpecResult
from review_loop.spec.review.seal import SealResult
from review_loop.spec.review.session import SpecSession
from review_loop.spec.review.start import StartResult
from review_loop.spec.review.verdicts import CheckVerdict, RequirementVerdict
from review_loop.spec.sandbox.backends import SandboxSummary

_RestOfSpec = Annotated[list[Unnumbered], doc("The rest of the spec.")]


class OpenQuestion(Struct, frozen=True, kw_only=True):
    requirement: str | None = None
    lesson: str | None = None
    ask: str | None = None
    text: str


class SealedFile(Struct, frozen=True):
    path: str
    sha256: str


class SealedCheck(Struct, frozen=True):
    file: Annotated[str, doc("Inside the checks folder.")]
    name: str
    requirements: tuple[RequirementId, ...]
    guards_old_behaviour: Annotated[bool, doc("It guards old behaviour.")] = field(name="as_before")


class NotCheckable(Struct, frozen=True):
    id: RequirementId
    reason: str


class ReportedMutant(ShownMutant, frozen=True):
    checks: Annotated[MutantOutcome | None, doc("Null if it was not tried against them.")]
    tests: Annotated[MutantOutcome | None, doc("Null if it was not tried against them.")]


class SpecNotStartedDocument(Document):
    """What `review-loop spec start` prints for an empty change."""

    SCHEMA = "spec-start"

    empty: Literal[True]
    policy: RefRecord
    change: ChangeRefs


class SpecStartDocument(Document):
    """What `review-loop spec start` prints."""

    SCHEMA = "spec-start"

    empty: Literal[False]
    policy: RefRecord
    change: ChangeRefs
    requirements: tuple[Requirement, ...]
    questions: list[OpenQuestion]
    unnumbered: _RestOfSpec
    brief: str
    checks_folder: str
    check_files: Annotated[list[str], doc("The files to write.")]


class SpecSealDocument(Document):
    """What `review-loop spec seal` prints."""

    SCHEMA = "spec-seal"

    sealed: Annotated[bool, doc("False with --dry-run.")]
    files: list[SealedFile]
    checks: list[SealedCheck]
    unchecked: list[RequirementId]
    not_checkable: list[NotCheckable]
    protection: Protection


class SpecReportDocument(Document):
    """What `review-loop spec run` and `spec report` print."""

    SCHEMA = "spec-report"

    verdict: Literal["failed", "unproven", "met", "incomplete"]
    finished: bool
    policy: RefRecord
    change: ChangeRefs
    moved_since_seal: Annotated[list[str], doc("Files of the change that differ from what they were at the seal.")]
    requirements: list[RequirementVerdict]
    checks: list[CheckVerdict]
    questions: list[OpenQuestion]
    unnumbered: _RestOfSpec
    mutants: list[ReportedMutant]
    survivors: Annotated[list[ReportedMutant], doc("At most one for a line.")]
    unrequested: list[SpanToRead]
    to_read: LinesToRead
    lessons: Annotated[list[LessonLines], doc("In order of bearing. They change no verdict.")]
    protection: Protection
    fence: Annotated[SandboxSummary | None, doc("The sandbox. Null if no check was run.")]
    notes: list[str]


class SpecCancelDocument(Document):
    """What `review-loop spec cancel` prints."""

    SCHEMA = "spec-cancel"

    cancelled: Annotated[bool, doc("False if no review was open.")]


def start_document(started: StartResult) -> Document:
    policy, change = policy_ref(started.policy), change_refs(started.change)
    if started.folder is None or started.session is None:
        return SpecNotStartedDocument(empty=True, policy=policy, change=change)
    return SpecStartDocument(
        empty=False,
        policy=policy,
        change=change,
        requirements=started.session.requirements,
        questions=open_questions(started.session),
        unnumbered=_unnumbered(started.session),
        brief=str(started.folder.brief),
        checks_folder=str(started.folder.checks),
        check_files=list(map(str, started.check_files)),
    )


def seal_document(sealed: SealResult) -> SpecSealDocument:
    seal = sealed.seal
    checks = [check for file in seal.files for check in file.checks]
    covered = {*seal.not_checkable, *(name for check in checks for name in check.requirements)}
    return SpecSealDocument(
        sealed=sealed.is_recorded,
        files=[SealedFile(file.path, file.sha256) for file in seal.files],
        checks=[SealedCheck(each.file, each.name, each.requirements, each.guards_old_behaviour) for each in checks],
        unchecked=[requirement.id for requirement in sealed.session.requirements if requirement.id not in covered],
        not_checkable=[NotCheckable(name, why) for name, why in seal.not_checkable.items()],
        protection=seal.protection,
    )


def report_document(result: SpecResult) -> SpecReportDocument:
    run = result.run
    return SpecReportDocument(
        verdict=result.verdict.value if result.verdict else "incomplete",
        finished=run.is_finished,
        policy=policy_ref(result.policy),
        change=change_refs(result.change),
        moved_since_seal=result.changed_since_seal,
        requirements=result.requirements,
        checks=result.checks,
        questions=open_questions(result.session),
        unnumbered=_unnumbered(result.session),
        mutants=list(map(_reported_mutant, run.mutants)),
        survivors=list(map(_reported_mutant, survivors(run.mutants))),
        unrequested=result.to_read.unrequested,
        to_read=result.to_read,
        lessons=result.lessons,
        protection=result.seal.protection,
        fence=run.isolation.summarized() if run.isolation else None,
        notes=run.notes,
    )


def open_questions(session: SpecSession) -> list[OpenQuestion]:
    vague = (requirement for requirement in session.requirements if requirement.question)
    return [
        *(OpenQuestion(requirement=each.id, text=f'"{shorten(each.text, 120)}" {each.question}') for each in vague),
        *(OpenQuestion(text=each.text) for each in session.unnumbered if each.reason is UnnumberedReason.QUESTION),
        *(OpenQuestion(**asdict(question)) for question in session.questions),
    ]


def _unnumbered(session: SpecSession) -> list[Unnumbered]:
    """Blank the text of any diff in the spec, since the reader of this output may go on to write the checks."""
    return [replace(each, text="") if each.reason is UnnumberedReason.DIFF else each for each in session.unnumbered]


def _reported_mutant(evidence: MutantEvidence) -> ReportedMutant:
    return ReportedMutant(**evidence.mutant.shown_fields(), checks=evidence.checks, tests=evidence.tests)
