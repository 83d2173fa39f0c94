"""Accepting or overriding a finding: which one is meant, recording the ruling, and reporting it."""

from shlex import join
from typing import Annotated, BinaryIO, NamedTuple

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from review_loop.core.errors import Failure
from review_loop.core.findings import store
from review_loop.core.findings.finding import AssessedFinding, Finding, RulingKind, Severity
from review_loop.core.findings.intake import MAX_FINDINGS_BYTES
from review_loop.core.findings.quotes import file_lines
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WorkTree
from review_loop.core.ledger.database import open_ledger
from review_loop.core.lessons.document import LessonRecord
from review_loop.core.masking import remember_secrets_in
from review_loop.core.output.document import Document, doc
from review_loop.core.output.report import Report, ReportSection
from review_loop.lessons.editing.trial import TriggerTrial, trial_sections
from review_loop.lessons.override import ClashKind, OverrideResult
from review_loop.lessons.report import lesson_item
from review_loop.panel.findings.pasted import read_pasted


class RulingTarget(NamedTuple):
    finding: Finding
    code: str
    commit: str | None
    number: int | None  # None for a finding pasted from another machine.


class RuledFinding(Struct):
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


class ClashEntry(Struct):
    id: str
    relation: ClashKind
    why: str


class RulingDocument(Document):
    """What `review-loop findings accept|override` prints."""

    SCHEMA = "findings-ruling"
    finding: RuledFinding
    ruling: Annotated[RulingKind | None, doc("Null if nothing was recorded.")]
    person: str
    lesson: LessonRecord | None = None
    written: bool = False
    branch: str | None = None
    clashes: tuple[ClashEntry, ...] = ()
    trial: Annotated[TriggerTrial | UnsetType, doc("Only with --when: where it would have fired.")] = UNSET


def find_target(
    repository: Repository, finding_id: str | None, source: BinaryIO | None, item: int | None
) -> RulingTarget:
    if source and not finding_id:
        tree, name = WorkTree(repository, Refs(repository).head), getattr(source, "name", "stdin")
        finding, commit = read_pasted(source.read(MAX_FINDINGS_BYTES + 1), name, item, tree)
        # Register the file's secrets, since the quote may hold part of one that is unrecognisable alone.
        remember_secrets_in("\n".join(file_lines(tree, finding.path) or ()), finding.path)
        return RulingTarget(finding, finding.quote, commit, number=None)
    if source or not finding_id:
        raise Failure("say which finding, in one way.", "give an id from `review-loop findings list`, or --from FILE")
    with open_ledger(repository) as ledger:
        recorded = store.find_released(ledger, finding_id)
    return RulingTarget(recorded.finding, recorded.code, recorded.run.head, recorded.number)


def rule_on(
    repository: Repository, target: RulingTarget, kind: RulingKind, person: str, why: str, lesson: str | None = None
) -> str | None:
    """Record the ruling. Return the finding's id, unless that would tell a junior how many there are (R11)."""
    with open_ledger(repository, write=True) as ledger:
        pasted = AssessedFinding(target.finding, target.code)
        number = target.number or store.record_pasted(ledger, pasted, target.commit)
        store.record_ruling_once(ledger, number, kind, person, why, lesson)
        return next((found.id for found in store.released_findings(ledger).findings if found.number == number), None)


def ruling_report(kind: RulingKind | None, finding_id: str | None, finding: Finding, person: str) -> Report:
    """Report a ruling that made no lesson. `kind` is None for a dry run."""
    name = finding_id or finding.where
    if kind is RulingKind.OVERRIDDEN:
        headline = f"{person} overrode {name}, with no lesson."
        step = "if there is a lasting reason, run it again with --why, in their own words."
    else:
        headline = f"{person} accepted {name}." if kind else "Nothing was recorded."
        step = (
            "fix the code. If this came in a junior's note, tell them: the same command with --by, in their clone, "
            "puts it in their progress."
        )
    document = RulingDocument(RuledFinding(finding_id, **asdict(finding)), kind, person)
    return Report(headline, [finding.title], [], step, document)


def override_report(finding_id: str | None, finding: Finding, person: str, result: OverrideResult) -> Report:
    lesson, overrode = result.lesson.lesson, f"{person} overrode {finding_id or finding.where}"
    document = RulingDocument(
        finding=RuledFinding(finding_id, **asdict(finding)),
        ruling=RulingKind.OVERRIDDEN if result.is_written else None,
        person=person,
        lesson=LessonRecord.of(result.lesson, next(iter(lesson.owners), None)),
        written=result.is_written,
        branch=result.branch,
        clashes=tuple(ClashEntry(clash.checked.lesson.id, clash.relation, clash.why) for clash in result.clashes),
        trial=result.trial or UNSET,
    )
    sections = [ReportSection("The lesson" if result.is_written else "The draft", [lesson_item(result.lesson, None)])]
    sections += trial_sections(result.trial) if result.trial else []
    for clash in result.clashes:
        item = lesson_item(clash.checked, None, with_code=False)
        sections.append(ReportSection(f"A possible {clash.relation}: {clash.why}", [item]))
    if not result.is_written and result.clashes:
        headline = "Nothing was recorded: another lesson is in the way."
        step = "ask the person. Then add --replaces ID to retire the old one, --anyway to keep both, or --no-lesson."
    elif not result.is_written:
        headline, step = "Nothing was recorded.", "run it again without --dry-run."
    elif result.branch:
        headline = f"{overrode}, and {lesson.id} is committed on the branch {result.branch}."
        step = f"`git push -u origin {result.branch}`, and open a pull request. Your checkout is as it was."
    else:
        headline = f"{overrode}, and {lesson.id} is in {lesson.file}."
        files = join(result.files)
        step = (
            f"commit it for a pull request: `git switch -c lessons/{lesson.id} && git add {files} && "
            f"git commit -m 'Add {lesson.id}' {files}`. It applies once it reaches the protected branch."
        )
    warnings = [*result.warnings, *(result.trial.warnings if result.trial else ())]
    return Report(headline, [], sections, step, document, warnings)
