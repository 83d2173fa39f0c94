"""`review-loop risk index` and `review-loop risk backtest`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import click

from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.user_files import require_writable, write_user_file
from review_loop.core.masking import mask_record
from review_loop.core.options import current_repository, format_option, parse_day, policy_option
from review_loop.core.output.document import Count, Document, WarningText, doc
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import ProgressLine, print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import count
from review_loop.router.backtest.replay import MIN_AGE, MOST_CHANGES
from review_loop.router.backtest.report import backtest_report
from review_loop.router.backtest.run import run_backtest
from review_loop.router.backtest.svg import html_page, svg_image
from review_loop.router.document import RefRecord
from review_loop.router.history.build import build_index
from review_loop.router.history.query import open_history
from review_loop.router.risk.result import IndexedCoverage
from review_loop.router.risk.score import coverage_of

_DRAW = {".svg": svg_image, ".html": html_page}
_REBUILT = "The old index was damaged, from another version or of a shallower clone, so it was built again."


class RiskIndexDocument(Document):
    """What `review-loop risk index` prints."""

    SCHEMA = "risk-index"

    policy: RefRecord
    file: Annotated[str, doc("The index. It is a cache, and may be deleted.")]
    added: Annotated[Count, doc("Commits that were new to it.")]
    rebuilt: Annotated[bool, doc("An index was there, but could not be built on.")]
    history: IndexedCoverage
    warnings: list[WarningText]


@click.group()
def risk() -> None:
    """Learn from the protected branch's history where changes go wrong."""


@risk.command()
@policy_option
@format_option
def index(policy_ref: str | None, form: str) -> None:
    """Index the protected branch's history, for the route.

    It reads only the commits that are new to it, and never fetches.
    """
    repository = current_repository()
    protected = find_protected(Refs(repository), policy_ref)
    update = build_index(repository, protected.ref.commit, ProgressLine())
    history = open_history(repository, protected.ref.commit)
    assert history
    document = RiskIndexDocument(
        policy=RefRecord(protected.ref.name, protected.ref.commit),
        file=str(update.file),
        added=update.added,
        rebuilt=update.is_rebuilt,
        history=coverage_of(history),
        warnings=list(map(WarningText, protected.warnings)),
    )
    tip = f"{protected.ref.name} at {protected.ref.commit[:7]}"
    headline = f"Indexed {count(update.added, 'commit')}, up to {tip}." if update.added else f"The index holds {tip}."
    about = [_REBUILT, document.history.text] if document.rebuilt else [document.history.text]
    next_step = "run `review-loop route`. After each fetch, run this again: it reads only what is new."
    if document.history.state == "shallow":
        next_step = "run `git fetch --unshallow`, then this again."
    print_report(Report(headline, about, [], next_step, document, protected.warnings), form)


@risk.command()
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Replay this many changes, the newest first. Default: {MOST_CHANGES:,}, or fewer where files are long.",
)
@click.option("--since", metavar="DATE", help="Use only changes from this day on: 2026-03-01, or 300d or 52w ago.")
@click.option(
    "--min-age",
    type=click.IntRange(min=0),
    metavar="DAYS",
    help="Leave out newer changes, which have had no time to be blamed. "
    f"Default: {MIN_AGE} days before the tip, and at most a quarter of the history.",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Also draw the plot in this file, whose name ends in .svg or .html.",
)
@policy_option
@format_option
def backtest(
    limit: int | None, since: str | None, min_age: int | None, output: Path | None, policy_ref: str | None, form: str
) -> None:
    """Replay history, to see what review would have caught.

    It plots faults caught against effort for the floor, size and the score, shows the share of changes at each level,
    and proposes floor entries. It updates the index, changes no file of yours, and never fetches.
    """
    first_day = None if since is None else parse_day(since, date.today())
    if output and output.suffix.lower() not in _DRAW:
        raise Failure(f"--output cannot be {output}.", "give a name that ends in .svg or .html")
    if output:
        require_writable(output)
    repository = Repository(Path.cwd(), may_fetch=False)
    policy = load_policy(repository, find_protected(Refs(repository), policy_ref))
    result = run_backtest(policy, limit=limit, since=first_day, min_age=min_age, output=output)
    if output:
        write_user_file(output, _DRAW[output.suffix.lower()](mask_record(result)))
    print_report(backtest_report(result), form)
