"""`review-loop review`."""

import math
import signal
import sys
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

import click

from review_loop.cli import show_failure
from review_loop.cli.common import RUN, change_options, emit, formats_option, full_option, here, own_command, tell
from review_loop.cli.numbers import unless_renumbered
from review_loop.errors import Failure, Unfinished
from review_loop.findings.model import Severity
from review_loop.findings.store import released
from review_loop.git.repository import Repository
from review_loop.ledger.database import open_ledger
from review_loop.levels import Level
from review_loop.models.catalogue import BACKENDS, EFFORTS, HOST, default_backend, no_backend
from review_loop.panel import start, store
from review_loop.panel.comparison import compare
from review_loop.panel.engine import advance
from review_loop.panel.estimate import estimate
from review_loop.panel.model import Budget, Review, Seat, Verdict
from review_loop.panel.prompts import check_folder
from review_loop.panel.receipt import Result, reaches, result_of
from review_loop.panel.seating import Wishes, seats_for
from review_loop.policy.load import Policy
from review_loop.render.report import Report
from review_loop.render.review import estimate_report, review_report, withheld_review
from review_loop.render.route import route_shown
from review_loop.render.sarif import sarif
from review_loop.routing.facts import gather_facts
from review_loop.routing.route import route
from review_loop.routing.subject import Selection, load_subject

_OF_THE_CHANGE = {"base", "head", "pull_request", "policy_ref", "about", "fresh"}
_GO_WITH_RESUME = {"resume", "budget", "budget_tokens", "fail_on", "form", "full"}


class _Reviewed(NamedTuple):
    report: Report
    result: Result | None  # None while it is held back from an apprentice.


@click.command()
@change_options
@click.option("--backend", type=click.Choice(BACKENDS, case_sensitive=False), help="Default: the one that has a key.")
@click.option("--model", metavar="NAME", help="For every seat on that back end. Or small, standard or large.")
@click.option("--effort", type=click.Choice(EFFORTS, case_sensitive=False), help="Default: the model's own.")
@click.option("--second", metavar="BACKEND[:MODEL]", help="Another family, to review as well and to check findings.")
@click.option("--about", metavar="TEXT", default="", help="What the change is for, besides its commit messages.")
@click.option(
    "--budget", type=click.FloatRange(0, 1e6, min_open=True), metavar="DOLLARS", help="Stop here, as incomplete."
)
@click.option("--budget-tokens", type=click.IntRange(1), metavar="NUMBER", help="The same, in tokens.")
@click.option(
    "--fail-on",
    type=click.Choice([each.value for each in Severity], case_sensitive=False),
    help="Exit 1 if a finding of this severity, or a graver one, stands.",
)
@click.option("--dry-run", is_flag=True, help="Only estimate the tokens and the cost.")
@click.option("--fresh", is_flag=True, help="Read everything, even what the last run on this branch read.")
@click.option("--resume", type=RUN, metavar="RUN", callback=unless_renumbered, help="Take up a run where it stopped.")
@click.option(
    "--replay", type=RUN, metavar="RUN", callback=unless_renumbered, help="Review that run's change again, and compare."
)
@click.option(
    "--prompts",
    type=click.Path(True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Prompts in place of ours.",
)
@formats_option("sarif")
@full_option
def review(
    backend: str | None,
    model: str | None,
    effort: str | None,
    second: str | None,
    about: str,
    budget: float | None,
    budget_tokens: int | None,
    fail_on: str | None,
    dry_run: bool,
    fresh: bool,
    resume: int | None,
    replay: int | None,
    prompts: Path | None,
    form: str,
    full: bool,
    **selected: str | None,
) -> None:
    """Have a panel of models review a change, with a receipt of what each one read.

    Exits 3 if the review is incomplete, 1 if --fail-on is met, and otherwise 0, whatever the verdict.
    """
    _check_options(click.get_current_context())
    repository, asked = here(), Budget(budget, budget_tokens)
    finish = partial(_finish, form=form, full=full, fail_on=Severity(fail_on) if fail_on else None)
    if resume:
        finish(_advanced(repository, resume, start.take_up(repository, resume, asked)), [])
    if replay:
        with open_ledger(repository) as ledger:
            old = store.released_review(ledger, released(ledger), replay)
        drafted, backend = start.draft_again(repository, old), backend or old.seats[0].choice.backend
    else:
        drafted = _draft(repository, Selection(**selected), about)
    policy, warnings = drafted.policy, drafted.warnings + (check_folder(prompts) if prompts else [])
    planned, chosen = drafted.review, backend or policy.config.review.backend or default_backend()
    if not planned.pieces or not (chosen or dry_run):
        finish(_unrun(planned, no_backend() if planned.pieces else None), warnings)
    warnings += ["no model is set up, so this is for Anthropic's."] * (not chosen)
    warnings += ["the budget does not count the host's sub-agents."] * (chosen == HOST and any(planned.budget))
    wishes = Wishes(chosen or "anthropic", model and model.strip(), effort, second, prompts)
    seats = seats_for(Level.named(planned.level), wishes, policy.config.review)
    drafted = drafted._replace(review=replace(planned, seats=seats, budget=asked.over(planned.budget)))
    drafted = drafted if fresh or replay else start.with_earlier_work(drafted)
    if dry_run:
        report = estimate_report(drafted.review, estimate(drafted.review, drafted.desk(), policy.config.review.prices))
        emit(report._replace(warnings=warnings), form, full)
        return
    try:
        start.require_ready(repository.root, seats, drafted.review.budget, policy.config.review)
    except Unfinished as failure:
        finish(_unrun(planned, failure), warnings)
    finish(_advanced(repository, start.record(drafted), policy), warnings)


def _check_options(context: click.Context) -> None:
    values = context.params
    flags = {each.name: each.opts[0] for each in context.command.params if each.name and values.get(each.name)}
    clashes = {
        "--resume": flags.keys() - _GO_WITH_RESUME if values["resume"] else set(),
        "--replay": flags.keys() & _OF_THE_CHANGE if values["replay"] else set(),
        "--backend host": flags.keys() & {"model", "effort", "budget", "budget_tokens"}
        if values["backend"] == HOST
        else set(),
        "--dry-run": flags.keys() & {"fail_on"} if values["dry_run"] else set(),
        "--format sarif": flags.keys() & {"dry_run"} if values["form"] == "sarif" else set(),
    }
    for flag, names in clashes.items():
        if names:
            fix = "leave it out" + "; --replay runs the same change with other models or prompts" * (flag == "--resume")
            raise Failure(f"{flags[min(names)]} does not go with {flag}.", fix)
    if math.isnan(values["budget"] or 0):
        raise Failure("--budget is not a number.", "give dollars, like 0.50")


def _draft(repository: Repository, selection: Selection, about: str) -> start.Draft:
    change, policy = load_subject(repository, selection, for_review=True)
    decided = route(change, policy, gather_facts(change, policy, date.today()))
    return start.draft(change, policy, decided, route_shown(decided, change, policy), about)


def _unrun(planned: Review, failure: Failure | None) -> _Reviewed:
    if failure:
        show_failure(failure)
    result = result_of(planned, ())
    return _Reviewed(review_report(result, failure=failure), result)


def _advanced(repository: Repository, run: int, policy: Policy) -> _Reviewed:
    with open_ledger(repository) as ledger:
        is_quiet = released(ledger).is_withheld

    def progress(seat: Seat, news: str) -> None:
        if seat.is_reviewer or not is_quiet:  # A validator's work shows that there are findings (R11).
            tell(f"run {run}, {seat.name}: {news}")

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        advance(repository, run, policy, date.today(), progress)
    finally:
        signal.signal(signal.SIGTERM, before)
    with open_ledger(repository) as ledger:
        given = released(ledger)
        for now in store.released_reviews(ledger, given, [run]):
            result, earlier = (
                result_of(now, given.findings),
                store.released_reviews(ledger, given, filter(None, [now.replay_of])),
            )
            comparison = next((compare(result_of(each, given.findings), result) for each in earlier), None)
            return _Reviewed(review_report(result, own_command(), comparison), result)
    return _Reviewed(withheld_review(run), None)


def _finish(reviewed: _Reviewed, warnings: list[str], *, form: str, full: bool, fail_on: Severity | None) -> NoReturn:
    report, result = reviewed
    emit(report._replace(warnings=warnings), sarif if form == "sarif" else form, full)
    if result is None or result.verdict is Verdict.INCOMPLETE:
        sys.exit(Unfinished.exit_code)
    if fail_on and reaches(result, fail_on):
        tell(f"failed: a finding is at least as grave as --fail-on {fail_on}.")
        sys.exit(1)
    sys.exit(0)
