"""What `golden collect` and `golden check` print."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, field

from review_loop.core.output.document import Document, WarningText, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.scorecard.golden.cases import AuthorKind, GoldenCase, GoldenFormat, GoldenSet
from review_loop.scorecard.golden.collector import CaseCollector, CaseSource
from review_loop.scorecard.golden.update import GoldenFile

_FORMAT_NAMES = {"simple": "the simple", "martian": "Martian's", "own": "review-loop's own"}
_Count = Annotated[int, Meta(ge=0)]


class GoldenCounts(Struct, frozen=True):
    cases: Annotated[_Count, doc("All, drafts included.")]
    drafts: Annotated[_Count, doc("Cases that a person has yet to label.")]
    clean: Annotated[_Count, doc("Cases with no label that are not drafts.")]
    labels: Annotated[_Count, doc("All, whether proposed or unwanted.")]
    proposed: Annotated[_Count, doc("Labels in drafts.")]
    unwanted: Annotated[_Count, doc("Labels of what a person overrode.")]
    by_severity: dict[str, Annotated[int, Meta(ge=1)]]
    by_author: dict[str, Annotated[int, Meta(ge=1)]] = field(name="by_maker")


class GoldenAdditions(Struct, frozen=True):
    cases: Annotated[list[str], doc("Their ids.")]
    labels: Annotated[_Count, doc("In new cases and in old ones.")]
    revised: Annotated[_Count, doc("Unedited labels that followed a later ruling.")]


class SkippedCases(Struct, frozen=True):
    source: CaseSource = field(name="from")
    why: str
    what: list[str]


class GoldenCheckDocument(Document):
    """What `review-loop golden check` prints"""

    SCHEMA = "golden-collect"
    file: str
    format: GoldenFormat
    counts: GoldenCounts = field(name="set")


class GoldenCollectDocument(GoldenCheckDocument):
    """What `review-loop golden collect` prints"""

    SCHEMA = "golden-collect"
    added: GoldenAdditions
    skipped: list[SkippedCases]
    warnings: list[WarningText]


def check_report(file: Path, golden: GoldenSet) -> Report:
    document = GoldenCheckDocument(str(file), golden.format, _count_cases(golden.cases))
    headline = f"{file} is a valid golden set, in {_FORMAT_NAMES[golden.format]} format."
    return Report(headline, [], [_counts_section(document.counts)], _next_step(file, document.counts), document)


def collect_report(golden: GoldenFile, collectors: Mapping[CaseSource, CaseCollector]) -> Report:
    added_items, skipped, warnings = [], [], []
    for source, collector in collectors.items():
        number = count(sum(case_id in collector.cases for case_id in golden.added_cases), "case")
        added_items.append(ReportItem(f"{number}, and stopped at --limit" if collector.is_full else number, source))
        skipped += [SkippedCases(source, why, what) for why, what in collector.skipped.items()]
        warnings += collector.warnings
    warnings += golden.warnings
    counts = _count_cases(golden.cases)
    skipped_items = [ReportItem(f"{len(s.what):,}: {s.why} ({list_first(s.what, 2)})", s.source) for s in skipped]
    sections = [ReportSection("Added", added_items), ReportSection("Left out", skipped_items), _counts_section(counts)]
    added = GoldenAdditions(cases=golden.added_cases, labels=golden.added_labels, revised=golden.revised_labels)
    headline = f"Added {count(len(added.cases), 'case')} and {count(added.labels, 'label')} to {golden.file}."
    if added.revised:
        headline += f" {count(added.revised, 'label')} followed a later ruling."
    if not golden.has_additions:
        headline = f"Nothing new for {golden.file}."
    document = GoldenCollectDocument(str(golden.file), "own", counts, added, skipped, list(map(WarningText, warnings)))
    return Report(headline, [], sections, _next_step(golden.file, counts), document, warnings)


def _count_cases(cases: Sequence[GoldenCase]) -> GoldenCounts:
    labels = [label for case in cases for label in case.labels]
    return GoldenCounts(
        cases=len(cases),
        drafts=sum(case.draft for case in cases),
        clean=sum(case.is_clean and not case.draft for case in cases),
        labels=len(labels),
        proposed=sum(len(case.labels) for case in cases if case.draft),
        unwanted=sum(not label.wanted for label in labels),
        by_severity=dict(Counter(label.severity for label in labels).most_common()),
        by_author=dict(Counter(str(label.by.kind) for label in labels).most_common()),
    )


def _counts_section(counts: GoldenCounts) -> ReportSection:
    texts = {
        "cases": f"{counts.cases:,}, with {count(counts.drafts, 'draft')} and {counts.clean:,} clean",
        "labels": f"{counts.labels:,}, with {counts.proposed:,} in drafts and {counts.unwanted:,} unwanted",
        "severity": ", ".join(f"{number:,} {name}" for name, number in counts.by_severity.items()),
        "made by": ", ".join(f"{number:,} {name}" for name, number in counts.by_author.items()),
    }
    return ReportSection("The set", [ReportItem(text, lead) for lead, text in texts.items() if text])


def _next_step(file: Path, counts: GoldenCounts) -> str:
    name = shlex.quote(str(file))
    if not counts.cases:
        return f"add cases with `review-loop golden collect {name} --from SOURCE`: pulls, ledger or fixes."
    score = f"run `review-loop score {name}`."
    if counts.drafts:
        return f'have a person correct the labels of each draft and delete its `"draft": true`. Then {score}'
    if AuthorKind.PROGRAM in counts.by_author:
        return f"have a person check each label that a program made against its `source`. Then {score}"
    return score
