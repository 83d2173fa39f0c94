"""`review-loop route`."""

from datetime import date

import click

from review_loop.cli.common import change_options, emit, format_option, full_option, here
from review_loop.errors import Failure
from review_loop.levels import Level
from review_loop.render.route import route_report
from review_loop.routing.facts import gather_facts
from review_loop.routing.model import Raise
from review_loop.routing.route import route as decide
from review_loop.routing.subject import Selection, load_subject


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
    change, policy = load_subject(here(), Selection(**selected))
    raised = Raise(Level.named(level), " ".join(because.split())) if level else None
    decided = decide(change, policy, gather_facts(change, policy, date.today()), raised)
    emit(route_report(decided, change, policy), form, full)
