"""`review-loop github`, which handles one event in a GitHub Actions job, and `review-loop serve`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TextIO

import click

from review_loop.bot.escaping import escape_for_log
from review_loop.bot.events import MAX_EVENT_BYTES, Lane, tasks_for_event
from review_loop.bot.handler import run_with_retries
from review_loop.bot.repository import GitHubAccess, TaskLog, clone_folder
from review_loop.bot.service.github_app import ServiceSettings
from review_loop.core.errors import Failure
from review_loop.core.git import state as git_state
from review_loop.core.git.repository import Repository
from review_loop.core.github.api import Token, checked_api_url
from review_loop.core.github.remote import PUBLIC_API_URL, checked_token
from review_loop.core.json_input import read_json
from review_loop.core.ledger.database import LEDGER_FILE, ledger_file, open_ledger
from review_loop.core.ledger.masked import write_masked_copy
from review_loop.core.masking import register_api_key
from review_loop.core.options import format_option
from review_loop.core.output.document import Document, WarningText, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report, show_failure

_api_option = click.option(
    "--api-url",
    envvar="GITHUB_API_URL",
    default=PUBLIC_API_URL,
    metavar="URL",
    help="Default: GITHUB_API_URL, or github.com's.",
)
_state_option = click.option(
    "--state",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=lambda: Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "review-loop"),
    help="Where clones and their ledgers are kept. Default: ~/.local/state/review-loop.",
)
_branch_option = click.option(
    "--policy-ref", metavar="BRANCH", help="The protected branch, which sets the rules. Default: the default branch."
)


class EventDocument(Document):
    """What `review-loop github` prints."""

    SCHEMA = "github"
    event: str
    handled: Annotated[bool, doc("False for an event that needs nothing.")]
    done: list[WarningText]
    errors: list[WarningText]
    warnings: list[WarningText]
    ledger: Annotated[str | None, doc("The file that holds what was recorded.")]


@click.command()
@click.option("--event-name", envvar="GITHUB_EVENT_NAME", metavar="NAME", help="Default: GITHUB_EVENT_NAME.")
@click.option(
    "--event", envvar="GITHUB_EVENT_PATH", type=click.File("rb"), help="Its payload. Default: GITHUB_EVENT_PATH."
)
@click.option("--lane", type=click.Choice(list(map(str, Lane))), help="Only the gate, or only the rest. Default: both.")
@click.option("--account", metavar="NAME[bot]", help="Whose token it is. Give it for an App, whose token cannot ask.")
@_api_option
@_state_option
@_branch_option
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

    Exits 1 if a gate is unmet and the token is not allowed to set the status.
    """
    if not (event_name and event):
        raise Failure("there is no event to handle.", "run this in a workflow, or give --event-name and --event")
    if len(data := event.read(MAX_EVENT_BYTES + 1)) > MAX_EVENT_BYTES:
        fault = f"the event is over {MAX_EVENT_BYTES >> 20} MB, which GitHub never sends."
        raise Failure(fault, "give GitHub's payload")
    payload, protected = read_json(data, "the event", "give GitHub's payload"), policy_ref or None
    tasks = tasks_for_event(event_name, payload, os.environ.get("GITHUB_REPOSITORY", ""), protected)
    log, failures = TaskLog(), []
    if tasks := [task for task in tasks if lane in (None, task.kind.lane)]:
        if not (token := _pop_token("GITHUB_TOKEN")):
            raise Failure("there is no token to reach GitHub with.", "set GITHUB_TOKEN")
        os.environ.pop(git_state.HOME_VARIABLE, None)  # Each repository has a ledger of its own.
        teams_token = _pop_token("REVIEW_LOOP_TEAMS_TOKEN")
        access = GitHubAccess(checked_api_url(api_url), token, state, protected, login=account, teams_token=teams_token)
        for task in tasks:
            try:
                run_with_retries(task, access, log)
            except Failure as error:  # One failure does not stop the next task.
                failures.append(error)
    ledger = _write_ledger_artifact(state, log.repository) if log.repository else None
    _append_to_runner_file("GITHUB_STEP_SUMMARY", "\n\n".join(log.unposted_summaries.values()))
    _append_to_runner_file("GITHUB_OUTPUT", f"ledger={ledger}" if ledger else "")
    print_report(_event_report(event_name, bool(tasks), log, failures, ledger), form, full=True)
    for failure in failures:
        show_failure(Failure(escape_for_log(failure.fault), escape_for_log(failure.fix)))
    sys.exit(max([int(log.has_unreported_gate), *(failure.exit_code for failure in failures)]))


def _pop_token(variable: str) -> Token | None:
    """Take the token out of the environment, so that no program we start inherits it."""
    token = checked_token(os.environ.pop(variable, ""), variable)
    return (lambda: token) if token else None


def _write_ledger_artifact(state: Path, name: str) -> str | None:
    folder = clone_folder(state, name)
    if not ((folder / ".git").exists() and ledger_file(repository := Repository(folder), write=False).exists()):
        return None
    with open_ledger(repository) as ledger:
        write_masked_copy(ledger, file := state / "artifacts" / name.casefold() / LEDGER_FILE)
    return str(file)


def _append_to_runner_file(variable: str, text: str) -> None:
    if text and (path := os.environ.get(variable)):
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"{text}\n")


def _event_report(name: str, handled: bool, log: TaskLog, failures: Sequence[Failure], ledger: str | None) -> Report:
    done, warnings = list(map(escape_for_log, log.done)), list(map(escape_for_log, dict.fromkeys(log.warnings)))
    document = EventDocument(
        event=escape_for_log(name),
        handled=handled,
        done=list(map(WarningText, done)),
        errors=[WarningText(escape_for_log(failure.fault)) for failure in failures],
        warnings=list(map(WarningText, warnings)),
        ledger=ledger,
    )
    outcome = "was not handled in full" if failures else "is handled" if handled else "needs nothing"
    step = "fix the error, and run this again. Nothing is posted twice." if failures else "nothing."
    sections = [ReportSection("", list(map(ReportItem, done)))]
    return Report(f"The {document.event} event {outcome}.", [], sections, step, document, warnings)


@click.command()
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="Default: 8080. 0 takes a free one.")
@click.option("--key-file", type=click.File(encoding="utf-8-sig", errors="replace"), help="The App's private key.")
@click.option("--reviews", type=click.IntRange(1, 64), default=2, help="Pull requests reviewed at once. Default: 2.")
@click.option(
    "--lease",
    type=click.FloatRange(1, 3600),
    default=90,
    metavar="SECONDS",
    help="How long a silent worker keeps its tasks. Default: 90.",
)
@_api_option
@_state_option
@_branch_option
def serve(host: str, port: int, key_file: TextIO | None, api_url: str, policy_ref: str | None, **options: Any) -> None:
    """Run the bot as a GitHub App: POST /webhook and GET /health.

    It reads REVIEW_LOOP_APP_ID, REVIEW_LOOP_WEBHOOK_SECRET, and REVIEW_LOOP_APP_KEY in place of --key-file. Several
    machines share a queue through PostgreSQL, at REVIEW_LOOP_DATABASE_URL.
    """
    app_id, secret, key, database = (
        os.environ.pop(f"REVIEW_LOOP_{name}", "").strip()  # No program that we start inherits them.
        for name in ("APP_ID", "WEBHOOK_SECRET", "APP_KEY", "DATABASE_URL")
    )
    key = key_file.read(100_000) if key_file else key.replace("\\n", "\n")
    for name, value in {"APP_ID": app_id, "WEBHOOK_SECRET": secret, "APP_KEY": key}.items():
        if not value:
            fix = "take it from the App's settings; see docs/guides/service.md"
            raise Failure(f"REVIEW_LOOP_{name} is not set.", fix)
    if database and not database.startswith(("postgresql://", "postgres://")):
        raise Failure("REVIEW_LOOP_DATABASE_URL is not PostgreSQL's.", "start it with postgresql://, or unset it")
    if database.partition("?")[0].count("@") > 1:  # The driver would print part of the password as the host's name.
        raise Failure("REVIEW_LOOP_DATABASE_URL has more than one @.", "write one in a name or a password as %40")
    register_api_key(secret)
    os.environ.pop(git_state.HOME_VARIABLE, None)  # Each repository has a ledger of its own.
    api_url, protected = checked_api_url(api_url), policy_ref or None
    settings = ServiceSettings(app_id, key, secret, database, api_url=api_url, protected=protected, **options)
    from review_loop.bot.service.server import run_service  # Importing it installs the service's packages.

    run_service(settings, host, port)
