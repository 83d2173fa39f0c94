"""`review-loop serve`."""

import os
from typing import Any, TextIO

import click

from review_loop.bot.command import api_option, branch_option, state_option
from review_loop.bot.service.github_app import ServiceSettings
from review_loop.core.errors import Failure
from review_loop.core.git import state as git_state
from review_loop.core.github.api import checked_api_url
from review_loop.core.masking import register_api_key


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
@api_option
@state_option
@branch_option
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
