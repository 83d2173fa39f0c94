"""`review-loop route`."""

from datetime import date
from functools import partial

import click

from review_loop.core.errors import Failure
from review_loop.core.levels import Level
from review_loop.core.options import change_options, current_repository, format_option, full_option
from review_loop.core.output.terminal import print_report
from review_loop.router.decide_level import RaisedLevel
from review_loop.router.decide_level import route as decide
from review_loop.router.facts import gather_facts
from review_loop.router.lesson_index import lesson_index, with_index
from review_loop.router.load import ChangeSelection, load_change_and_policy
from review_loop.router.report import route_report


@click.command()
@change_options
@click.option(
    "--raise", "level", type=click.Choice(list(map(str, Level)), case_sensitive=False), help="Raise the level."
)
@click.option("--because", metavar="TEXT", default="", help="Why it is raised.")
@click.option("--index", "wants_index", is_flag=True, help="Add one line for each active lesson, the best first.")
@format_option
@full_option
def route(level: str | None, because: str, wants_index: bool, form: str, full: bool, **selected: str | None) -> None:
    """Say how much review a change needs, from whom, and what to read first."""
    if bool(level) != bool(because.strip()):
        raise Failure("--raise and --because go together.", 'for example: --raise high --because "it drops old carts"')
    change, policy = load_change_and_policy(current_repository(), ChangeSelection(**selected))
    raised = RaisedLevel(Level.named(level), " ".join(because.split())) if level else None
    facts = gather_facts(change, policy, date.today())
    report = route_report(decide(change, policy, facts, raised), change, policy)
    if wants_index:
        report = with_index(report, form, partial(lesson_index, change, policy, facts.lessons, date.today()))
    print_report(report, form, full)
