"""`review-loop review`: its options. `run.py` does the work."""

import math
from pathlib import Path
from typing import Any

import click

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import SEVERITIES
from review_loop.core.models.catalogue import BACKENDS, EFFORTS, HOST
from review_loop.core.options import change_options, current_repository, formats_option, full_option
from review_loop.panel.ledger.numbers import run_option
from review_loop.router.load import ChangeSelection, load_change_and_policy

_DOLLARS = click.FloatRange(0, 1e6, min_open=True)
_SEVERITY = click.Choice(SEVERITIES, case_sensitive=False)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_CHANGE_OPTIONS = {"base", "head", "pull_request", "policy_ref", "about", "fresh"}
_ALLOWED_WITH_RESUME = {"resume", "budget", "budget_tokens", "fail_on", "form", "full"}


@click.command()
@change_options
@click.option("--backend", type=click.Choice(BACKENDS, case_sensitive=False), help="Default: the one that has a key.")
@click.option("--model", metavar="NAME", help="For every member on that back end. Or small, standard or large.")
@click.option("--effort", type=click.Choice(EFFORTS, case_sensitive=False), help="Default: the model's own.")
@click.option("--second", metavar="BACKEND[:MODEL]", help="Another family, to review as well and to check findings.")
@click.option("--about", metavar="TEXT", default="", help="What the change is for, besides its commit messages.")
@click.option("--budget", type=_DOLLARS, metavar="DOLLARS", help="Stop here, as incomplete.")
@click.option("--budget-tokens", type=click.IntRange(1), metavar="NUMBER", help="The same, in tokens.")
@click.option("--fail-on", type=_SEVERITY, help="Exit 1 if a finding of this severity, or a worse one, stands.")
@click.option("--dry-run", is_flag=True, help="Only estimate the tokens and the cost.")
@click.option("--fresh", is_flag=True, help="Read everything, even what the last run on this branch read.")
@run_option("--resume", help="Continue a run from where it stopped.")
@run_option("--replay", help="Review that run's change again, and compare.")
@click.option("--prompts", type=_FOLDER, metavar="FOLDER", help="Prompts in place of ours.")
@formats_option("sarif")
@full_option
def review(**given: Any) -> None:
    """Have a panel of models review a change, with a receipt of what each one read.

    Exits 3 if the review is incomplete, 1 if --fail-on is met, and otherwise 0, whatever the verdict.
    """
    _refuse_conflicting_options(given)
    repository, selection = current_repository(), ChangeSelection(*map(given.pop, ChangeSelection._fields))
    is_new = not (given["resume"] or given["replay"])
    loaded = load_change_and_policy(repository, selection, for_review=True) if is_new else None
    # The panel is imported only now, since that takes longer than refusing a change that is too large.
    from review_loop.panel.run import ReviewOptions, run_review

    run_review(repository, loaded, ReviewOptions(**given))


def _refuse_conflicting_options(given: dict[str, Any]) -> None:
    flags = {option.name: option.opts[0] for option in review.params if option.name and given.get(option.name)}
    exclusions = {
        "--resume": (given["resume"], flags.keys() - _ALLOWED_WITH_RESUME),
        "--replay": (given["replay"], _CHANGE_OPTIONS),
        "--backend host": (given["backend"] == HOST, {"model", "effort", "budget", "budget_tokens"}),
        "--dry-run": (given["dry_run"], {"fail_on"}),
        "--format sarif": (given["form"] == "sarif", {"dry_run"}),
    }
    for flag, (is_given, excluded) in exclusions.items():
        if is_given and (clashes := flags.keys() & excluded):
            hint = "; --replay runs the same change with other models or prompts" if flag == "--resume" else ""
            raise Failure(f"{flags[min(clashes)]} does not go with {flag}.", f"leave it out{hint}")
    if math.isnan(given["budget"] or 0):
        raise Failure("--budget is not a number.", "give dollars, like 0.50")
