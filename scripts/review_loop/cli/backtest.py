"""`review-loop risk backtest`."""

from datetime import date
from pathlib import Path

import click

from review_loop.backtest.period import MIN_AGE
from review_loop.backtest.replay import MOST_CHANGES
from review_loop.backtest.run import Asked, run_backtest
from review_loop.cli.common import emit, format_option, policy_option, typed_day
from review_loop.cli.progress import Progress
from review_loop.errors import Failure
from review_loop.git.files import require_writable, write_theirs
from review_loop.git.refs import Refs
from review_loop.git.repository import Repository
from review_loop.masking import mask_record
from review_loop.policy.branch import find_protected
from review_loop.policy.load import load_policy
from review_loop.render.backtest.picture import page, picture
from review_loop.render.backtest.report import backtest_report

_DRAW = {".svg": picture, ".html": page}


@click.command()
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
    asked = Asked(limit, None if since is None else typed_day(since, date.today()), min_age)
    if output and output.suffix.lower() not in _DRAW:
        raise Failure(f"--output cannot be {output}.", "give a name that ends in .svg or .html")
    if output:
        require_writable(output)
    repository = Repository(Path.cwd(), may_fetch=False)
    policy = load_policy(repository, find_protected(Refs(repository), policy_ref))
    result = run_backtest(policy, asked, Progress())
    if output:
        write_theirs(output, _DRAW[output.suffix.lower()](mask_record(result)))
    emit(backtest_report(result, output), form)
