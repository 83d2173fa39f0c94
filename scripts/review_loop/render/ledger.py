"""The ledger's runs, with the panel's record and the misses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from review_loop.findings.model import Recorded, Run
from review_loop.findings.store import Released
from review_loop.lessons.values import span
from review_loop.panel.misses import Miss
from review_loop.panel.model import Raw, Verdict
from review_loop.panel.receipt import Result
from review_loop.panel.reported import Kept
from review_loop.records import plain
from review_loop.render.findings import ALL, held_back, list_report, run_text, tally
from review_loop.render.report import Item, Report, Section
from review_loop.render.review import review_report
from review_loop.render.review_document import review_document
from review_loop.text import count

_LESSONS = {
    "never_read": "no reviewer had those lines. If the run was incomplete, resume runs before trusting them.",
    "read_not_noticed": "if it takes the team's knowledge to see it, add a lesson: `review-loop lessons add`.",
    "wrongly_rejected": "try another validator on it: `review-loop review --replay {run} --second BACKEND`.",
    "filtered": "see what dropped it: `review-loop ledger show {run}`.",
}


class Logged(NamedTuple):
    result: Result
    log: Mapping[str, object]


def runs_report(given: Released, verdicts: Mapping[int, Verdict]) -> Report:
    report = list_report(given, given.runs)
    if not given.runs:
        return report
    found: dict[int, list[Recorded]] = {run.number: [] for run in given.runs}
    for each in given.findings:
        found[each.run.number].append(each)
    lead = {run: f"{verdict.replace('_', ' ').capitalize()}: " for run, verdict in verdicts.items()}
    items = [Item(run_text(x), details=[lead.get(x.number, "") + tally(found[x.number])]) for x in given.runs]
    document = {**report.document, "runs": [plain(x) | {"verdict": verdicts.get(x.number)} for x in given.runs]}
    step = "see one with `review-loop ledger show RUN`."
    return Report(f"{count(len(items), 'run')}.", held_back(given), [Section("", items[::-1], ALL)], step, document)


def record_report(given: Released, runs: Sequence[Run], reviews: Sequence[Logged], misses: Sequence[Miss]) -> Report:
    listed = list_report(given, runs)
    document = {
        **listed.document,
        "reviews": [review_document(result) | dict(log) for result, log in reviews],
        "misses": list(map(_miss_json, misses)),
    }
    report = review_report(reviews[0].result) if len(runs) == len(reviews) == 1 else listed
    return report._replace(
        sections=[*report.sections, Section("Misses", list(map(_miss_item, misses)), ALL)], document=document
    )


def with_reports(report: Report, reports: Sequence[Kept]) -> Report:
    """Only JSON lists those that are attributed, since each is by then a miss or a finding."""
    items = [_report_item(each) for each in reports if not each.is_attributed]
    documents = [plain(each) | {"finding": each.finding and f"F-{each.finding}"} for each in reports]
    return report._replace(
        sections=[*report.sections, Section("Reported misses with no cause yet", items, ALL)],
        document={**report.document, "reports": documents},
    )


def miss_report(miss: Miss, nearby: Sequence[Raw]) -> Report:
    others = [Item(raw.finding.title, f"{raw.id} {raw.finding.where}") for raw in nearby if miss.raw is None]
    step = _LESSONS[miss.cause].format(run=miss.run)
    return Report(
        f"Recorded a miss in run {miss.run}: {miss.cause.replace('_', ' ')}.",
        [],
        [Section("", [_miss_item(miss)]), Section("Said of those lines, and taken to be about something else", others)],
        "if one of those is this defect, run it again with --raw ID." if others else step,
        {"miss": _miss_json(miss)},
    )


def _report_item(kept: Kept) -> Item:
    said = f"{kept.title} ({kept.severity}, confirmed by {kept.person}, on {kept.head[:10]})"
    return Item(said, f"{kept.path}:{span(kept.start, kept.end)}" if kept.has_lines else kept.path, [kept.url])


def _miss_json(miss: Miss) -> dict[str, object]:
    return {**plain(miss), "raw": miss.raw and f"R-{miss.raw}"}


def _miss_item(miss: Miss) -> Item:
    said = f"{miss.title} ({miss.severity}, confirmed by {miss.person})"
    cause = f"{miss.cause.replace('_', ' ').capitalize()}: {miss.note}"
    return Item(said, f"{miss.path}:{span(miss.start, miss.end)}", [cause])
