"""The ledger's runs, with the panel's record and the misses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from review_loop.core.findings.finding import RecordedFinding, Run
from review_loop.core.findings.store import ReleasedFindings
from review_loop.core.lines import format_range
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.records import to_json
from review_loop.core.text import count
from review_loop.panel.findings.report import SEE_ALL, held_back, list_report, run_text, tally
from review_loop.panel.ledger.misses import Miss
from review_loop.panel.ledger.reported_misses import ReportedMiss
from review_loop.panel.output.document import review_document
from review_loop.panel.output.report import review_report
from review_loop.panel.receipt import ReviewResult
from review_loop.panel.review import RawFinding, Verdict

_LESSONS = {
    "never_read": "no reviewer had those lines. If the run was incomplete, resume runs before trusting them.",
    "read_not_noticed": "if it takes the team's knowledge to see it, add a lesson: `review-loop lessons add`.",
    "wrongly_rejected": "try another validator on it: `review-loop review --replay {run} --second BACKEND`.",
    "filtered": "see what dropped it: `review-loop ledger show {run}`.",
}


class LoggedReview(NamedTuple):
    result: ReviewResult
    log: Mapping[str, object]


def runs_report(given: ReleasedFindings, verdicts: Mapping[int, Verdict]) -> Report:
    report = list_report(given, given.runs)
    if not given.runs:
        return report
    found: dict[int, list[RecordedFinding]] = {run.number: [] for run in given.runs}
    for each in given.findings:
        found[each.run.number].append(each)
    lead = {run: f"{verdict.replace('_', ' ').capitalize()}: " for run, verdict in verdicts.items()}
    items = [ReportItem(run_text(x), details=[lead.get(x.number, "") + tally(found[x.number])]) for x in given.runs]
    document = {**report.document, "runs": [to_json(x) | {"verdict": verdicts.get(x.number)} for x in given.runs]}
    step = "see one with `review-loop ledger show RUN`."
    return Report(
        f"{count(len(items), 'run')}.", held_back(given), [ReportSection("", items[::-1], SEE_ALL)], step, document
    )


def record_report(
    given: ReleasedFindings, runs: Sequence[Run], reviews: Sequence[LoggedReview], misses: Sequence[Miss]
) -> Report:
    listed = list_report(given, runs)
    document = {
        **listed.document,
        "reviews": [review_document(result) | dict(log) for result, log in reviews],
        "misses": list(map(_miss_json, misses)),
    }
    report = review_report(reviews[0].result) if len(runs) == len(reviews) == 1 else listed
    return report._replace(
        sections=[*report.sections, ReportSection("Misses", list(map(_miss_item, misses)), SEE_ALL)], document=document
    )


def with_reports(report: Report, reports: Sequence[ReportedMiss]) -> Report:
    """Only JSON lists those that are attributed, since each is by then a miss or a finding."""
    items = [_report_item(each) for each in reports if not each.is_attributed]
    documents = [to_json(each) | {"finding": each.finding and f"F-{each.finding}"} for each in reports]
    return report._replace(
        sections=[*report.sections, ReportSection("Reported misses with no cause yet", items, SEE_ALL)],
        document={**report.document, "reports": documents},
    )


def miss_report(miss: Miss, nearby: Sequence[RawFinding]) -> Report:
    others = [ReportItem(raw.finding.title, f"{raw.id} {raw.finding.where}") for raw in nearby if miss.raw is None]
    step = _LESSONS[miss.cause].format(run=miss.run)
    return Report(
        f"Recorded a miss in run {miss.run}: {miss.cause.replace('_', ' ')}.",
        [],
        [
            ReportSection("", [_miss_item(miss)]),
            ReportSection("Said of those lines, and taken to be about something else", others),
        ],
        "if one of those is this defect, run it again with --raw ID." if others else step,
        {"miss": _miss_json(miss)},
    )


def _report_item(kept: ReportedMiss) -> ReportItem:
    said = f"{kept.title} ({kept.severity}, confirmed by {kept.person}, on {kept.head[:10]})"
    return ReportItem(
        said, f"{kept.path}:{format_range(kept.start, kept.end)}" if kept.has_lines else kept.path, [kept.url]
    )


def _miss_json(miss: Miss) -> dict[str, object]:
    return {**to_json(miss), "raw": miss.raw and f"R-{miss.raw}"}


def _miss_item(miss: Miss) -> ReportItem:
    said = f"{miss.title} ({miss.severity}, confirmed by {miss.person})"
    cause = f"{miss.cause.replace('_', ' ').capitalize()}: {miss.note}"
    return ReportItem(said, f"{miss.path}:{format_range(miss.start, miss.end)}", [cause])
