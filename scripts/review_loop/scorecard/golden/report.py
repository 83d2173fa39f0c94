"""What `golden collect` and `golden check` print."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.scorecard.golden.cases import GoldenCase
from review_loop.scorecard.golden.collector import CaseCollector
from review_loop.scorecard.golden.formats import GoldenSet
from review_loop.scorecard.golden.update import GoldenFile

_FORMS = {"simple": "the simple", "martian": "Martian's", "own": "review-loop's own"}


def check_report(file: Path, golden: GoldenSet) -> Report:
    counts = _counts(golden.cases)
    headline = f"{file} is a valid golden set, in {_FORMS[golden.form]} format."
    document = {"file": str(file), "format": golden.form, "set": counts}
    return Report(headline, [], [_section(counts)], _next(file, golden.cases), document)


def collect_report(grown: GoldenFile, harvests: Mapping[str, CaseCollector]) -> Report:
    cases = grown.all_cases
    counts, warnings = _counts(cases), [*(x for each in harvests.values() for x in each.warnings), *grown.warnings]
    added = {name: [x for x in grown.cases if x in each.found] for name, each in harvests.items()}
    skipped = [(name, why, what) for name, each in harvests.items() for why, what in each.skipped.items()]
    more = {name: ", and stopped at --limit" * each.is_full for name, each in harvests.items()}
    sections = [
        ReportSection(
            "Added", [ReportItem(f"{count(len(ids), 'case')}{more[name]}", name) for name, ids in added.items()]
        ),
        ReportSection(
            "Left out",
            [ReportItem(f"{len(what):,}: {why} ({list_first(what, 2)})", name) for name, why, what in skipped],
        ),
        _section(counts),
    ]
    document = {
        "file": str(grown.file),
        "format": "own",
        "set": counts,
        "added": {"cases": grown.cases, "labels": grown.labels, "revised": grown.revised},
        "skipped": [{"from": name, "why": why, "what": what} for name, why, what in skipped],
        "warnings": [{"text": each} for each in warnings],
    }
    revised = f" {count(grown.revised, 'label')} followed a later ruling." * bool(grown.revised)
    headline = f"Added {count(len(grown.cases), 'case')} and {count(grown.labels, 'label')} to {grown.file}.{revised}"
    is_same = not (grown.cases or grown.labels or grown.revised)
    step = _next(grown.file, cases)
    return Report(f"Nothing new for {grown.file}." if is_same else headline, [], sections, step, document, warnings)


def _counts(cases: Sequence[GoldenCase]) -> dict[str, Any]:
    labels = [label for case in cases for label in case.labels]
    return {
        "cases": len(cases),
        "drafts": sum(case.draft for case in cases),
        "clean": sum(case.is_clean and not case.draft for case in cases),
        "labels": len(labels),
        "proposed": sum(len(case.labels) for case in cases if case.draft),
        "unwanted": sum(not label.wanted for label in labels),
        "by_severity": dict(Counter(label.severity for label in labels).most_common()),
        "by_maker": dict(Counter(str(label.by.kind) for label in labels).most_common()),
    }


def _section(counts: Mapping[str, Any]) -> ReportSection:
    def listed(numbers: Mapping[str, int]) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in numbers.items())

    items = [
        ReportItem(
            f"{counts['cases']:,}, with {count(counts['drafts'], 'draft')} and {counts['clean']:,} clean", "cases"
        ),
        ReportItem(
            f"{counts['labels']:,}, with {counts['proposed']:,} in drafts and {counts['unwanted']:,} unwanted", "labels"
        ),
        ReportItem(listed(counts["by_severity"]), "severity"),
        ReportItem(listed(counts["by_maker"]), "made by"),
    ]
    return ReportSection("The set", [item for item in items if item.text])


def _next(file: Path, cases: Sequence[GoldenCase]) -> str:
    name = shlex.quote(str(file))
    if not cases:
        return f"add cases with `review-loop golden collect {name} --from SOURCE`: pulls, ledger or fixes."
    score = f"run `review-loop score {name}`."
    if any(case.draft for case in cases):
        return f'have a person correct the labels of each draft and delete its `"draft": true`. Then {score}'
    is_guessed = any(label.by.kind == "program" for case in cases for label in case.labels)
    return (
        f"have a person check each label that a program made against its `source`. Then {score}"
        if is_guessed
        else score
    )
