"""`review-loop gate`."""

import sys
from datetime import date
from pathlib import Path
from typing import BinaryIO

import click

from review_loop.cli.common import change_options, emit, format_option, full_option, here
from review_loop.gate.approvals_file import LARGEST_APPROVALS, read_ballot, without_file
from review_loop.gate.decide import closed_on_doubt
from review_loop.gate.decide import gate as decide
from review_loop.git.past import is_within
from review_loop.git.refs import Refs
from review_loop.render.gate import gate_report
from review_loop.routing.facts import gather_facts
from review_loop.routing.risk.consult import keep_index_for
from review_loop.routing.route import route
from review_loop.routing.subject import Selection, load_subject


@click.command()
@change_options
@click.option(
    "--approvals", metavar="FILE", type=click.File("rb"), required=True, help="The reviews, as JSON; - for stdin."
)
@format_option
@full_option
def gate(approvals: BinaryIO, form: str, full: bool, **selected: str | None) -> None:
    """Say whether a change has the approvals that its route asks for. Exits 1 if not."""
    repository, name = here(), getattr(approvals, "name", "stdin")
    change, policy = load_subject(repository, Selection(**selected))
    change = without_file(change, Path(name))
    ballot = read_ballot(approvals.read(LARGEST_APPROVALS + 1), name, Refs(repository), change)
    keep_index_for(policy)
    routed = route(change, policy, gather_facts(change, policy, date.today()))
    tip = change.head.commit
    is_merged = tip is not None and tip != change.base.commit and is_within(repository, tip, policy.ref.commit)
    decided = closed_on_doubt(decide(routed, ballot, policy.config), routed, is_merged)
    emit(gate_report(decided, routed, change, policy), form, full)
    sys.exit(0 if decided.is_met else 1)
