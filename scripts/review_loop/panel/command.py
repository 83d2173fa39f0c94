"""`review-loop review`."""

import math
from pathlib import Path
from typing import Any

import click

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Severity
from review_loop.core.models.catalogue import BACKENDS, EFFORTS, HOST
from review_loop.core.options import RUN_NUMBER, change_options, current_repository, formats_option, full_option
from review_loop.panel.ledger.numbers import refuse_if_renumbered
from review_loop.router.load import ChangeSelection, load_change_and_policy

_OF_THE_CHANGE = {"base", "head", "pull_request", "policy_ref", "about", "fresh"}
_GO_WITH_RESUME = {"resume", "budget", "budget_tokens", "fail_on", "form", "full"}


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
@click.option(
    "--resume", type=RUN_NUMBER, metavar="RUN", callback=refuse_if_renumbered, help="Take up a run where it stopped."
)
@click.option(
    "--replay",
    type=RUN_NUMBER,
    metavar="RUN",
    callback=refuse_if_renumbered,
    help="Review that run's change again, and compare.",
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
    base: str | None, head: str | None, pull_request: str | None, policy_ref: str | None, **options: Any
) -> None:
    """Have a panel of models review a change, with a receipt of what each one read.

    Exits 3 if the review is incomplete, 1 if --fail-on is met, and otherwise 0, whatever the verdict.
    """
    _check_options(click.get_current_context())
    repository, selection = current_repository(), ChangeSelection(base, head, pull_request, policy_ref)
    is_new = not (options["resume"] or options["replay"])
    subject = load_change_and_policy(repository, selection, for_review=True) if is_new else None
    # The panel is imported only now, since that takes longer than refusing a change that is too large.
    from review_loop.panel.run import run_review

    run_review(repository, subject, **options)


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
