"""`review-loop gate`."""

import sys
from datetime import date
from pathlib import Path
from typing import BinaryIO

import click

from review_loop.core.git.log import is_ancestor
from review_loop.core.git.refs import Refs
from review_loop.core.options import change_options, current_repository, format_option, full_option
from review_loop.core.output.terminal import print_report
from review_loop.router.decide_level import route
from review_loop.router.facts import gather_facts
from review_loop.router.gate import decide
from review_loop.router.gate.approvals_file import LARGEST_APPROVALS, read_approvals_file, without_file
from review_loop.router.gate.report import gate_report
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.router.risk.lookup import require_full_history


@click.command()
@change_options
@click.option(
    "--approvals", metavar="FILE", type=click.File("rb"), required=True, help="The reviews, as JSON; - for stdin."
)
@format_option
@full_option
def gate(approvals: BinaryIO, form: str, full: bool, **selected: str | None) -> None:
    """Say whether a change has the approvals that its route asks for. Exits 1 if not."""
    repository, name = current_repository(), getattr(approvals, "name", "stdin")
    change, policy = load_change_and_policy(repository, ChangeSelection(**selected))
    change = without_file(change, Path(name))
    reviews = read_approvals_file(approvals.read(LARGEST_APPROVALS + 1), name, Refs(repository), change)
    require_full_history(policy)
    routed = route(change, policy, gather_facts(change, policy, date.today()))
    head = change.head.commit
    is_merged = head is not None and head != change.base.commit and is_ancestor(repository, head, policy.ref.commit)
    decided = decide.fail_if_refs_are_doubtful(decide.gate(routed, reviews, policy.config), routed, is_merged)
    print_report(gate_report(decided, routed, change, policy), form, full)
    sys.exit(0 if decided.is_met else 1)
