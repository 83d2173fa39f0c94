"""`review-loop route`."""

from datetime import date

import click

from review_loop.core.errors import Failure
from review_loop.core.levels import Level
from review_loop.core.options import change_options, current_repository, format_option, full_option
from review_loop.core.output.terminal import print_report
from review_loop.router.decide_level import RaisedLevel
from review_loop.router.decide_level import route as decide
from review_loop.router.facts import gather_facts
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.router.report import route_report


@click.command()
@change_options
@click.option(
    "--raise", "level", type=click.Choice(list(map(str, Level)), case_sensitive=False), help="Raise the level."
)
@click.option("--because", metavar="TEXT", default="", help="Why it is raised.")
@format_option
@full_option
def route(level: str | None, because: str, form: str, full: bool, **selected: str | None) -> None:
    """Say how much review a change needs, from whom, and what to read first."""
    if bool(level) != bool(because.strip()):
        raise Failure("--raise and --because go together.", 'for example: --raise high --because "it drops old carts"')
    change, policy = load_change_and_policy(current_repository(), ChangeSelection(**selected))
    raised = RaisedLevel(Level.named(level), " ".join(because.split())) if level else None
    decided = decide(change, policy, gather_facts(change, policy, date.today()), raised)
    print_report(route_report(decided, change, policy), form, full)
