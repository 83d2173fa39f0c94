"""Options and output that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from review_loop.git.repository import Repository
from review_loop.render.escape import printable
from review_loop.render.formats import FORMATS, render
from review_loop.render.report import Report

F = TypeVar("F", bound=Callable[..., object])

format_option = click.option(
    "--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="text", help="Default: text."
)
full_option = click.option("--full", is_flag=True, help="Leave nothing out, however long the output.")
policy_option = click.option(
    "--policy-ref", metavar="REF", help="The protected branch, which sets the rules. Default: the remote's default."
)
base_option = click.option(
    "--base", metavar="REF", help="Compare with this, through the merge base. Default: the protected branch."
)


def change_options(command: F) -> F:
    command = policy_option(command)
    command = click.option("--pr", "pull_request", metavar="NUMBER|URL", help="Fetch a pull request and use it.")(
        command
    )
    command = click.option("--head", metavar="REF", help="The end of the change. Default: what is on disk.")(command)
    return base_option(command)


def here() -> Repository:
    return Repository(Path.cwd())


def emit(report: Report, form: str, full: bool = False) -> None:
    for warning in report.warnings:
        click.echo(f"warning: {printable(warning)}", err=True)
    click.echo(render(report, form, whole=full))
