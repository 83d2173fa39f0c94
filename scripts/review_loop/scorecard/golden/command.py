import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated

import click
from msgspec import Meta, Struct, field

from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.options import current_repository, format_option, policy_option
from review_loop.core.output.document import Count, Document, WarningText, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import count, list_first
from review_loop.scorecard.golden.cases import AuthorKind, GoldenCase, GoldenFormat, read_golden
from review_loop.scorecard.golden.collector import CaseCollector, CaseSource
from review_loop.scorecard.golden.from_fixes import from_fixes
from review_loop.scorecard.golden.from_ledger import from_ledger
from review_loop.scorecard.golden.from_pulls import from_pulls
from review_loop.scorecard.golden.update import GoldenFile

_FORMAT_NAMES = {"simple": "the simple", "martian": "Martian's", "own": "review-loop's own"}
_SOURCES = {"pulls": from_pulls, "ledger": from_ledger, "fixes": from_fixes}
_file_argument = click.argument("file", type=click.Path(path_type=Path))


class GoldenCounts(Struct, frozen=True):
    cases: Annotated[Count, doc("All, drafts included.")]
    drafts: Annotated[Count, doc("Cases that a person has yet to label.")]
    clean: Annotated[Count, doc("Cases with no label that are not drafts.")]
    labels: Annotated[Count, doc("All, whether proposed or unwanted.")]
    proposed: Annotated[Count, doc("Labels in drafts.")]
    unwanted: Annotated[Count, doc("Labels of what a person overrode.")]
    by_severity: dict[str, Annotated[int, Meta(ge=1)]]
    by_author: dict[str, Annotated[int, Meta(ge=1)]] = field(name="by_maker")


class GoldenAdditions(Struct, frozen=True):
    cases: Annotated[list[str], doc("Their ids.")]
    labels: Annotated[Count, doc("In new cases and in old ones.")]
    revised: Annotated[Count, doc("Unedited labels that followed a later ruling.")]


class SkippedCases(Struct, frozen=True):
    source: CaseSource = field(name="from")
    why: str
    what: list[str]


class GoldenCheckDocument(Document):
    """What `review-loop golden check` prints."""

    SCHEMA = "golden-collect"
    file: str
    format: GoldenFormat
    counts: GoldenCounts = field(name="set")


class GoldenCollectDocument(GoldenCheckDocument):
    """What `review-loop golden collect` prints."""

    SCHEMA = "golden-collect"
    added: GoldenAdditions
    skipped: list[SkippedCases]
    warnings: list[WarningText]


@click.group()
def golden() -> None:
    """Collect and check the cases that a reviewer is scored on."""


@golden.command()
@_file_argument
@click.option(
    "--from",
    "sources",
    type=click.Choice(list(_SOURCES), case_sensitive=False),
    multiple=True,
    required=True,
    help="Merged pull requests, what people ruled in the ledger, or past bug fixes. Repeat it for several.",
)
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=20, metavar="N", help="New cases from each source. Default: 20."
)
@click.option(
    "--since", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="Only merges, rulings and fixes from then."
)
@policy_option
@format_option
def collect(
    file: Path, sources: tuple[CaseSource, ...], limit: int, since: datetime | None, policy_ref: str | None, form: str
) -> None:
    """Add cases to the golden set in FILE, the newest first. Your edits and deletions there are kept."""
    refs, known_ids = Refs(current_repository()), GoldenFile(file).known_ids
    policy = load_policy(refs.repository, find_protected(refs, policy_ref))
    policy.require_whole()
    collectors = {source: CaseCollector(refs, policy, known_ids, limit, since and since.date()) for source in sources}
    failures = []
    for source, collector in collectors.items():
        try:
            _SOURCES[source](collector)
        except Failure as failure:  # Keep the cases that were found before the failure.
            failures.append(failure)
    golden_file = GoldenFile(file)  # Read again, since a person may have edited it in the meantime.
    golden_file.warnings += [*policy.warnings, *(failure.fault for failure in failures[1:])]
    golden_file.merge(case for collector in collectors.values() for case in collector.cases.values())
    golden_file.save()
    if golden_file.has_additions or not failures:
        print_report(_collect_report(golden_file, collectors), form)
    if failures:
        raise failures[0]


@golden.command()
@_file_argument
@format_option
def check(file: Path, form: str) -> None:
    """Check a golden set in any format, and count its cases and labels."""
    golden_set = read_golden(file)
    counts = _count_cases(golden_set.cases)
    headline = f"{file} is a valid golden set, in {_FORMAT_NAMES[golden_set.format]} format."
    document = GoldenCheckDocument(str(file), golden_set.format, counts)
    print_report(Report(headline, [], [_counts_section(counts)], _next_step(file, counts), document), form)


def _collect_report(golden: GoldenFile, collectors: Mapping[CaseSource, CaseCollector]) -> Report:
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
