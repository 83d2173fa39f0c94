"""`review-loop golden`."""

from datetime import datetime
from pathlib import Path

import click

from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.options import current_repository, format_option, policy_option
from review_loop.core.output.terminal import print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.scorecard.golden.cases import read_golden
from review_loop.scorecard.golden.collector import CaseCollector, CaseSource
from review_loop.scorecard.golden.from_fixes import from_fixes
from review_loop.scorecard.golden.from_ledger import from_ledger
from review_loop.scorecard.golden.from_pulls import from_pulls
from review_loop.scorecard.golden.report import check_report, collect_report
from review_loop.scorecard.golden.update import GoldenFile

_SOURCES = {"pulls": from_pulls, "ledger": from_ledger, "fixes": from_fixes}
_file_argument = click.argument("file", type=click.Path(path_type=Path))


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
        except Failure as failure:  # The cases that were found before it are kept.
            failures.append(failure)
    golden_file = GoldenFile(file)  # Read again, since a person may have edited it in the meantime.
    golden_file.warnings += [*policy.warnings, *(failure.fault for failure in failures[1:])]
    golden_file.merge(case for collector in collectors.values() for case in collector.cases.values())
    golden_file.save()
    if golden_file.has_additions or not failures:
        print_report(collect_report(golden_file, collectors), form)
    if failures:
        raise failures[0]


@golden.command()
@_file_argument
@format_option
def check(file: Path, form: str) -> None:
    """Check a golden set in any format, and count its cases and labels."""
    print_report(check_report(file, read_golden(file)), form)
