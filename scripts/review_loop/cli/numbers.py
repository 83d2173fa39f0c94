"""Runs and findings on the command line: one that is named by its number, and the one that is meant when none is."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from review_loop.cli import RENUMBERED
from review_loop.errors import Failure
from review_loop.ledger.file import Ledger
from review_loop.ledger.worktrees import runs_of_others

if TYPE_CHECKING:
    from review_loop.findings.model import Run

T = TypeVar("T")


def unless_renumbered(context: click.Context, _: click.Parameter, value: T) -> T:
    """The callback of every parameter that names a run or a finding."""
    if value is not None and context.meta.get(RENUMBERED):
        raise Failure(
            f"this worktree's numbers have just changed, so {value} may not be the one you mean. Nothing was done.",
            "run it again, with the new number from the warning above",
        )
    return value


def last_run(ledger: Ledger, runs: Sequence["Run"]) -> tuple[list["Run"], list[str]]:
    """This working tree's last, or else the clone's, with a warning that says whose that is. None if there is none."""
    others = runs_of_others(ledger)
    last = ([run for run in runs if run.number not in others] or list(runs))[-1:]
    if last and (root := others.get(last[0].number)):
        return last, [f"this worktree has no run to show, so this is the last one made in {root}."]
    return last, []
