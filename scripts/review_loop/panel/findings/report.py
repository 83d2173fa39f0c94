"""Lists of findings as reports."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import asdict

from review_loop.core.findings.finding import AssessedFinding, RecordedFinding, Run, Standing, finding_entry
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON, ReleasedFindings
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.panel.ledger.document import FindingsDocument, RunEntry

SEE_ALL = "add --full, or --format json"
SECTION_TITLES = {
    Standing.LIVE: "Findings",
    Standing.EXPLAINED: "Answered by a lesson",
    Standing.SILENCED: "Silenced by an exception",
}
_Findings = Sequence[RecordedFinding | AssessedFinding]


def submitted_report(run: int | None, findings: _Findings, warnings: Sequence[str]) -> Report:
    document = FindingsDocument(run=run, withheld=False, findings=list(map(finding_entry, findings)))
    headline = f"{f'Recorded run {run}' if run else 'They are valid'}: {count_findings(findings)}."
    step = _next_step(findings) if run else "run it again without --dry-run."
    return Report(headline, [], _sections(findings), step, document, warnings)


def withheld_report(lead: str = "Nothing is shown") -> Report:
    document = FindingsDocument(run=None, withheld=True, runs=[], findings=[])
    return Report(f"{lead}: {WITHHELD_REASON}", [], [], f"{WITHHELD_FIX}.", document)


def list_report(released: ReleasedFindings, runs: Sequence[Run]) -> Report:
    if released.is_withheld and not runs:
        return withheld_report()
    numbers = {run.number for run in runs}
    findings = [recorded for recorded in released.findings if recorded.run.number in numbers]
    run_entries, entries = [RunEntry(**asdict(run)) for run in runs], list(map(finding_entry, findings))
    document = FindingsDocument(withheld=released.is_withheld, runs=run_entries, findings=entries)
    if not runs:
        step = "run `review-loop review`, or record an agent's with `review-loop findings submit FILE`."
        return Report("No findings are on record here.", [], [], step, document)
    about = [*map(describe_run, runs[-3:]), *withheld_notes(released)]
    return Report(f"{count_findings(findings)}.", about, _sections(findings), _next_step(findings), document)


def withheld_notes(released: ReleasedFindings) -> list[str]:
    note = "Findings are held back for any change that an apprentice has yet to review."
    return [note] if released.is_withheld else []


def describe_run(run: Run) -> str:
    head = "the working tree" if run.head_name == WORKTREE else run.head_name
    return f"Run {run.number}, {run.at[:10]}: {run.reviewer} ({run.source}), on {head}."


def count_findings(findings: _Findings) -> str:
    counts = Counter(finding.standing for finding in findings)
    live = count(counts.pop(Standing.LIVE, 0), "finding")
    return ", ".join([live, *(f"{counts[x]} {title.lower()}" for x, title in SECTION_TITLES.items() if counts[x])])


def finding_item(given: RecordedFinding | AssessedFinding) -> ReportItem:
    finding, answer, entry = given.finding, given.answer, finding_entry(given)
    lead, notes = f"{entry.id} {finding.where}" if entry.id else finding.where, []
    if answer and answer.doubt and given.standing is not Standing.SILENCED:
        notes = [f'Ask {answer.ask or "the team"}: does "{answer.title}" still hold? {answer.lesson} {answer.doubt}.']
    elif answer:
        notes = [f'{answer.lesson} "{answer.title}" ({answer.ask or "the team"}): {answer.why}']
    for ruling in entry.rulings[-1:]:
        why, lesson = f": {ruling.why}" if ruling.why else "", f" ({ruling.lesson})" if ruling.lesson else ""
        notes.append(f"{ruling.kind.capitalize()} by {ruling.person}{why}{lesson}")
    if given.standing is Standing.SILENCED:
        return ReportItem(finding.title, lead, notes)
    cites = f"Cites {', '.join(finding.lessons)}." if finding.lessons else ""
    code = [CodeBlock("Rests on", finding.quote.strip("\n").split("\n"))] if finding.quote else []
    text = f"{finding.title} ({finding.severity}, {finding.confidence:.0%} sure)"
    return ReportItem(text, lead, list(filter(None, [finding.body, cites, *notes])), code)


def _next_step(findings: _Findings) -> str:
    if any(x.standing is Standing.LIVE and not (isinstance(x, RecordedFinding) and x.ruling) for x in findings):
        return "a person rules on each: `review-loop findings accept ID`, or `findings override ID --why TEXT`."
    return "nothing awaits a ruling. If a lesson was wrongly applied, accept that finding."


def _sections(findings: _Findings) -> list[ReportSection]:
    ordered = sorted(findings, key=lambda given: (given.finding.severity.rank, -given.finding.confidence))
    return [
        ReportSection(title, [finding_item(given) for given in ordered if given.standing is standing], SEE_ALL)
        for standing, title in SECTION_TITLES.items()
    ]
