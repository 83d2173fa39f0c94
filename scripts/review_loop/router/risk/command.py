"""`review-loop risk`.

What `risk index` did, as a report.
"""

import click

from review_loop.core.git.refs import NamedCommit, Refs
from review_loop.core.options import current_repository, format_option, policy_option
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import ProgressLine, print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.text import count
from review_loop.router.backtest.command import backtest
from review_loop.router.history.build import IndexUpdate, build_index
from review_loop.router.history.query import open_history
from review_loop.router.risk.assess import coverage_of
from review_loop.router.risk.result import HistoryCoverage


def index_report(
    built: IndexUpdate, standing: HistoryCoverage, protected: NamedCommit, warnings: tuple[str, ...]
) -> Report:
    at = f"{protected.name} at {protected.commit[:7]}"
    headline = f"Indexed {count(built.added, 'commit')}, up to {at}." if built.added else f"The index holds {at}."
    again = "The old index was damaged, from another version or of a shallower clone, so it was built again."
    document = {
        "policy": {"ref": protected.name, "commit": protected.commit},
        "file": str(built.file),
        "added": built.added,
        "rebuilt": built.is_rebuilt,
        "history": standing._asdict(),
        "warnings": [{"text": text} for text in warnings],
    }
    step = "run `review-loop route`. After each fetch, run this again: it reads only what is new."
    if standing.state == "shallow":
        step = "run `git fetch --unshallow`, then this again."
    return Report(headline, [*[again] * built.is_rebuilt, standing.text], [], step, document, warnings)


@click.group()
def risk() -> None:
    """Learn from the protected branch's history where changes go wrong."""


risk.add_command(backtest)


@risk.command()
@policy_option
@format_option
def index(policy_ref: str | None, form: str) -> None:
    """Index the protected branch's history, for the route.

    It reads only the commits that are new to it, and never fetches.
    """
    repository = current_repository()
    protected = find_protected(Refs(repository), policy_ref)
    built = build_index(repository, protected.ref.commit, ProgressLine())
    past = open_history(repository, protected.ref.commit)
    assert past
    print_report(index_report(built, coverage_of(past), protected.ref, protected.warnings), form)
