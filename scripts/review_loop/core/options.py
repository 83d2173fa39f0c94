"""The options and arguments that commands share."""

import os
import posixpath
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, timedelta
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import click

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.lines import Location, parse_location
from review_loop.core.output.formats import FORMATS

F = TypeVar("F", bound=Callable[..., object])

RENUMBERED = "review_loop.renumbered"  # A key in click's `meta`, set when this command warned of new run numbers.
RUN_NUMBER = click.IntRange(1, 10**9)


class LazyGroup(click.Group):
    """A group that imports a command's module only when the command is used.

    `lazy_commands` maps each name to `module:function`, where the module is under `review_loop`.
    """

    def __init__(self, *arguments: Any, lazy_commands: Mapping[str, str], **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.lazy_commands = lazy_commands

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *self.lazy_commands])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.load(cmd_name) if cmd_name in self.lazy_commands else self.commands.get(cmd_name)

    def load(self, name: str) -> click.Command:
        module, function = self.lazy_commands[name].split(":")
        command: click.Command = getattr(import_module(f"review_loop.{module}"), function)
        for listed in (command, *getattr(command, "commands", {}).values()):
            listed.short_help = listed.get_short_help_str(limit=200)  # Otherwise a list of commands cuts it off.
        return command


def formats_option(*extra_formats: str, default: str = "text") -> Callable[[F], F]:
    choice = click.Choice((*FORMATS, *extra_formats), case_sensitive=False)
    return click.option("--format", "form", type=choice, default=default, help=f"Default: {default}.")


format_option = formats_option()
full_option = click.option("--full", is_flag=True, help="Leave nothing out, however long the output.")
policy_option = click.option(
    "--policy-ref", metavar="REF", help="The protected branch, which sets the rules. Default: the remote's default."
)
base_option = click.option(
    "--base", metavar="REF", help="Compare with this, through the merge base. Default: the protected branch."
)


def change_options(command: F) -> F:
    """Add the options that choose a change: `--base`, `--head`, `--pr` and `--policy-ref`."""
    head = click.option("--head", metavar="REF", help="The end of the change. Default: what is on disk.")
    pull = click.option("--pr", "pull_request", metavar="NUMBER|URL", help="Fetch a pull request and use it.")
    return base_option(head(pull(policy_option(command))))


def current_repository() -> Repository:
    return Repository(Path.cwd())


def own_command() -> str:
    """Return the shell command that runs this install of review-loop, for an agent that has no other way to know it."""
    program = Path(sys.argv[0]).absolute()
    is_launcher = program.with_name("bootstrap").is_dir()
    return f"python3 {shlex.quote(os.path.normpath(program))}" if is_launcher else "review-loop"


def parse_location_argument(text: str) -> Location:
    try:
        location = parse_location(text)
    except ValueError:
        raise Failure(f"{text!r} is not a range of lines.", "write it like shop/cart.py:12-14") from None
    return location._replace(path=posixpath.normpath(location.path))


def parse_day(text: str, today: date) -> date:
    """Parse `--since`: an ISO date, or an age such as `30d` or `12 weeks ago`."""
    with suppress(ValueError, OverflowError):
        if ago := re.fullmatch(r"(\d{1,6}) ?(d|days?|w|weeks?)(?: ago)?", text.strip().lower()):
            return today - timedelta(days=int(ago[1]) * (7 if ago[2][0] == "w" else 1))
        return date.fromisoformat(text.strip())
    raise Failure(f"--since cannot be {text!r}.", "give a day such as 2026-03-01, or an age such as 30d or 12w")
