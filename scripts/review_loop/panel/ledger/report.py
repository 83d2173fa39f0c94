"""The ledger's runs as reports, with the panel's record and the misses."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import convert
from msgspec.structs import asdict, replace

from review_loop.core.findings.finding import Run
from review_loop.core.findings.store import ReleasedFindings, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.file import Ledger
from review_loop.core.lines import format_location
from review_loop.core.output.formats import render
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.panel import store
from review_loop.panel.findings.report import SEE_ALL, count_findings, describe_run, list_report, withheld_notes
from review_loop.panel.ledger.document import LoggedReview, MissDocument, ReturnEntry, RunEntry, TurnEntry
from review_loop.panel.ledger.misses import Miss, MissCause, ReportedMiss, released_misses, released_reports
from review_loop.panel.output.document import review_entry
from review_loop.panel.output.report import review_report
from review_loop.panel.receipt import ReviewResult, review_result
from review_loop.panel.review import RawFinding, Verdict

_ADVICE = {
    MissCause.NEVER_READ: "no reviewer had those lines. If the run was incomplete, resume runs before trusting them.",
    MissCause.READ_NOT_NOTICED: "if it takes the team's knowledge to see it, add a lesson: `review-loop lessons add`.",
    MissCause.WRONGLY_REJECTED: "try another validator on it: `review-loop review --replay {run} --second BACKEND`.",
    MissCause.FILTERED: "see what dropped it: `review-loop ledger show {run}`.",
}


def runs_report(ledger: Ledger, released: ReleasedFindings) -> Report:
    report = list_report(released, released.runs)
    if not released.runs:
        return report
    verdicts, findings, items = _current_verdicts(ledger, released), defaultdict(list), []
    for recorded in released.findings:
        findings[recorded.run.number].append(recorded)
    for run in reversed(released.runs):
        verdict = f"{verdicts[run.number].replace('_', ' ').capitalize()}: " if run.number in verdicts else ""
        items.append(ReportItem(describe_run(run), details=[verdict + count_findings(findings[run.number])]))
    runs = [RunEntry(**asdict(run), verdict=verdicts.get(run.number)) for run in released.runs]
    sections, step = [ReportSection("", items, SEE_ALL)], "see one with `review-loop ledger show RUN`."
    document = replace(report.document, runs=runs)
    return Report(f"{count(len(items), 'run')}.", withheld_notes(released), sections, step, document)


def record_report(
    ledger: Ledger, released: ReleasedFindings, runs: Sequence[Run], repository: Repository | None = None
) -> Report:
    """Everything about these runs. A single run of the panel is shown as `review` showed it."""
    by_panel = store.verdicts(ledger).keys() & {run.number for run in runs}
    results = [review_result(x, released.findings) for x in store.released_reviews(ledger, released, sorted(by_panel))]
    misses = released_misses(ledger, released, {result.review.run or 0 for result in results})
    listed = list_report(released, runs)
    document = replace(listed.document, reviews=[_logged_review(ledger, result) for result in results], misses=misses)
    report = review_report(results[0], repository=repository) if len(runs) == len(results) == 1 else listed
    section = ReportSection("Misses", list(map(_miss_item, misses)), SEE_ALL)
    return report._replace(sections=[*report.sections, section], document=document)


def with_reported_misses(report: Report, ledger: Ledger, released: ReleasedFindings) -> Report:
    """Add reported misses. Text lists only those with no cause yet, since the rest appear as misses or findings."""
    reported = released_reports(ledger, released)
    items = [_reported_item(miss) for miss in reported if not miss.is_attributed]
    section = ReportSection("Reported misses with no cause yet", items, SEE_ALL)
    return report._replace(sections=[*report.sections, section], document=replace(report.document, reports=reported))


def miss_report(miss: Miss, nearby: Sequence[RawFinding]) -> Report:
    others = [] if miss.raw else [ReportItem(raw.finding.title, f"{raw.id} {raw.finding.where}") for raw in nearby]
    headline = f"Recorded a miss in run {miss.run}: {miss.cause.replace('_', ' ')}."
    sections = [
        ReportSection("", [_miss_item(miss)]),
        ReportSection("Findings on those lines that seem to be about something else", others),
    ]
    step = "if one of those is this defect, run it again with --raw ID." if others else _ADVICE[miss.cause]
    return Report(headline, [], sections, step.format(run=miss.run), MissDocument(miss))


def trial_render(ledger: Ledger, runs: Collection[int]) -> None:
    """Render these runs in every format and discard the output, so that a row that would break a command raises now."""
    nothing = ReleasedFindings([], [], is_withheld=False)
    reports = [with_reported_misses(list_report(nothing, []), ledger, nothing)]
    for run in runs:
        everything = ReleasedFindings(*unguarded_findings(ledger, run), is_withheld=False)
        reports += [list_report(everything, everything.runs), record_report(ledger, everything, everything.runs)]
    for report in reports:
        json.dumps(report.document.to_json(), allow_nan=False)
        render(report, "text", whole=True)
        render(report, "markdown", whole=True)


def _current_verdicts(ledger: Ledger, released: ReleasedFindings) -> dict[int, Verdict]:
    """Return each run's verdict, recomputed for runs with a ruling, since the stored verdict predates rulings."""
    stored = store.verdicts(ledger)
    ruled = sorted(stored.keys() & {recorded.run.number for recorded in released.findings if recorded.ruling})
    reviews = store.released_reviews(ledger, released, ruled)
    return stored | {review.run: review_result(review, released.findings).verdict for review in reviews if review.run}


def _logged_review(ledger: Ledger, result: ReviewResult) -> LoggedReview:
    turns = convert(store.log_rows(ledger, result.review, "turns"), list[TurnEntry])
    rows = store.log_rows(ledger, result.review, "returns")
    returns = convert([row | {"arguments": json.loads(row["arguments"])} for row in rows], list[ReturnEntry])
    return LoggedReview(**asdict(review_entry(result)), turns=turns, returns=returns)


def _reported_item(miss: ReportedMiss) -> ReportItem:
    text = f"{miss.title} ({miss.severity}, confirmed by {miss.person}, on {miss.head[:10]})"
    return ReportItem(text, format_location(miss.path, miss.start, miss.end) if miss.path else "", [miss.url])


def _miss_item(miss: Miss) -> ReportItem:
    text = f"{miss.title} ({miss.severity}, confirmed by {miss.person})"
    cause = f"{miss.cause.replace('_', ' ').capitalize()}: {miss.note}"
    return ReportItem(text, format_location(miss.path, miss.start, miss.end), [cause])
