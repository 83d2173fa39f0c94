"""`review-loop risk`, and its `index` command."""

from typing import Annotated

import click

from review_loop.core.git.refs import Refs
from review_loop.core.options import current_repository, format_option, policy_option
from review_loop.core.output.document import Document, WarningText, doc
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import ProgressLine, print_report
from review_loop.core.policy.branch import find_protected
from review_loop.core.text import count
from review_loop.router.backtest.command import backtest
from review_loop.router.document import RefRecord
from review_loop.router.history.build import build_index
from review_loop.router.history.query import open_history
from review_loop.router.risk.assess import coverage_of
from review_loop.router.risk.result import Count, HistoryCoverage

_REBUILT = "The old index was damaged, from another version or of a shallower clone, so it was built again."


class RiskIndexDocument(Document):
    """What `review-loop risk index` prints."""

    SCHEMA = "risk-index"

    policy: RefRecord
    file: Annotated[str, doc("The index. It is a cache, and may be deleted.")]
    added: Annotated[Count, doc("Commits that were new to it.")]
    rebuilt: Annotated[bool, doc("An index was there, but could not be built on.")]
    history: Annotated[HistoryCoverage, doc("How much history there is to go by.")]
    warnings: list[WarningText]


@click.group(commands=[backtest])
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
    print_report(_index_report(document, protected.warnings), form)


def _index_report(document: RiskIndexDocument, warnings: tuple[str, ...]) -> Report:
    tip = f"{document.policy.ref} at {document.policy.commit[:7]}"
    added = count(document.added, "commit")
    headline = f"Indexed {added}, up to {tip}." if document.added else f"The index holds {tip}."
    about = [_REBUILT, document.history.text] if document.rebuilt else [document.history.text]
    next_step = "run `review-loop route`. After each fetch, run this again: it reads only what is new."
    if document.history.state == "shallow":
        next_step = "run `git fetch --unshallow`, then this again."
    return Report(headline, about, [], next_step, document, warnings)
