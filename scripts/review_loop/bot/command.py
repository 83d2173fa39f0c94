"""`review-loop github`."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

import click

from review_loop.bot.escaping import escape_for_log
from review_loop.bot.events import LARGEST_EVENT, BotTask, Lane, tasks_of
from review_loop.bot.handler import perform_all
from review_loop.bot.repository import GitHubAccess, TaskLog, clone_folder, usual_state
from review_loop.core.errors import Failure
from review_loop.core.git import state as git_state
from review_loop.core.git.repository import Repository
from review_loop.core.github.api import Token, checked_url
from review_loop.core.github.remote import PUBLIC_API_URL
from review_loop.core.json_input import read_json
from review_loop.core.ledger.database import LEDGER_FILE, ledger_file, open_ledger
from review_loop.core.ledger.masked import write_masked_copy
from review_loop.core.masking import register_api_key
from review_loop.core.options import format_option
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report, show_failure

api_option = click.option(
    "--api-url",
    envvar="GITHUB_API_URL",
    default=PUBLIC_API_URL,
    metavar="URL",
    help="Default: GITHUB_API_URL, or github.com's.",
)
state_option = click.option(
    "--state",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=usual_state,
    help="Where clones and their ledgers are kept. Default: ~/.local/state/review-loop.",
)
branch_option = click.option(
    "--policy-ref", metavar="BRANCH", help="The protected branch, which sets the rules. Default: the default branch."
)


@click.command()
@click.option("--event-name", envvar="GITHUB_EVENT_NAME", metavar="NAME", help="Default: GITHUB_EVENT_NAME.")
@click.option(
    "--event", envvar="GITHUB_EVENT_PATH", type=click.File("rb"), help="Its payload. Default: GITHUB_EVENT_PATH."
)
@click.option("--lane", type=click.Choice(list(map(str, Lane))), help="Only the gate, or only the rest. Default: both.")
@click.option("--account", metavar="NAME[bot]", help="Whose token it is, for an App's, which may not ask.")
@api_option
@state_option
@branch_option
@format_option
def github(
    event_name: str | None,
    event: BinaryIO | None,
    lane: str | None,
    account: str | None,
    api_url: str,
    state: Path,
    policy_ref: str | None,
    form: str,
) -> None:
    """Handle one GitHub event, with the token in GITHUB_TOKEN. It needs no checkout.

    Exits 1 if a gate is unmet and the token may not say so in a status.
    """
    if not (event_name and event):
        raise Failure("there is no event to handle.", "run this in a workflow, or give --event-name and --event")
    data = event.read(LARGEST_EVENT + 1)
    if len(data) > LARGEST_EVENT:
        raise Failure(f"the event is over {LARGEST_EVENT >> 20} MB, which GitHub never sends.", "give GitHub's payload")
    payload = read_json(data, "the event", "give GitHub's payload")
    tasks = tasks_of(event_name, payload, os.environ.get("GITHUB_REPOSITORY", ""), policy_ref or None)
    tasks, log, failures = [each for each in tasks if lane in (None, each.job.lane)], TaskLog(), []
    if tasks:
        if not (token := taken_token("GITHUB_TOKEN")):
            raise Failure("there is no token to reach GitHub with.", "set GITHUB_TOKEN")
        os.environ.pop(git_state.HOME_VARIABLE, None)  # Each repository has a ledger of its own.
        teams = taken_token("REVIEW_LOOP_TEAMS_TOKEN")
        access = GitHubAccess(
            checked_url(api_url), token, state, policy_ref or None, teams_token=teams, account=account
        )
        failures = perform_all(tasks, access, log)
    ledger = _artifact(state, log.repository) if log.repository else None
    _append("GITHUB_STEP_SUMMARY", "\n\n".join(log.unposted.values()))
    _append("GITHUB_OUTPUT", f"ledger={ledger}" if ledger else "")
    print_report(_report(event_name, tasks, log, failures, ledger), form, full=True)
    for failure in failures:
        show_failure(Failure(escape_for_log(failure.fault), escape_for_log(failure.fix)))
    sys.exit(max([int(log.is_gate_unheard), *(each.exit_code for each in failures)]))


def taken_token(variable: str) -> Token | None:
    """It is taken out of the environment, so that no program we start inherits it."""
    token = os.environ.pop(variable, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise Failure(f"{variable} holds characters that no token has.", "set it to the token alone")
    register_api_key(token)
    return (lambda: token) if token else None


def _artifact(state: Path, name: str) -> Path | None:
    """A masked copy of the repository's ledger, if anything is recorded there."""
    if not (clone_folder(state, name) / ".git").exists():
        return None
    repository = Repository(clone_folder(state, name))
    if not ledger_file(repository, write=False).exists():
        return None
    with open_ledger(repository) as ledger:
        write_masked_copy(ledger, file := state / "artifacts" / name.casefold() / LEDGER_FILE)
    return file


def _append(variable: str, text: str) -> None:
    if text and (name := os.environ.get(variable)):
        with open(name, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{text}\n")


def _report(name: str, tasks: list[BotTask], log: TaskLog, failures: list[Failure], ledger: Path | None) -> Report:
    done, warnings = list(map(escape_for_log, log.done)), list(map(escape_for_log, dict.fromkeys(log.warnings)))
    document = {
        "event": escape_for_log(name),
        "handled": bool(tasks),
        "done": [{"text": each} for each in done],
        "errors": [{"text": escape_for_log(each.fault)} for each in failures],
        "warnings": [{"text": each} for each in warnings],
        "ledger": ledger and str(ledger),
    }
    outcome = "was not handled in full" if failures else "is handled" if tasks else "needs nothing"
    step = "mend the error, and run this again. Nothing is posted twice." if failures else "nothing."
    return Report(
        f"The {escape_for_log(name)} event {outcome}.",
        [],
        [ReportSection("", list(map(ReportItem, done)))],
        step,
        document,
        warnings,
    )
