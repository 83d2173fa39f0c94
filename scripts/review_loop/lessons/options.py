"""Options that `lessons add`, `lessons confirm` and `findings override` share."""

from collections.abc import Sequence

import click

from review_loop.core.errors import Failure
from review_loop.core.lessons.lesson import KIND_BY_NAME, Trigger
from review_loop.core.lessons.triggers.field import read_when_options
from review_loop.core.options import F

KIND_CHOICE = click.Choice(list(KIND_BY_NAME), case_sensitive=False)
folder_option = click.option(
    "--folder",
    metavar="DIR",
    help="Write it in this folder's lessons file, or start one; / is the top. Default: the deepest that holds it all.",
)
_when_option = click.option(
    "--when",
    metavar="PATTERN",
    multiple=True,
    help="Apply only where a change adds this code. Also `PATTERN without NAME` and `removes PATTERN`. Repeatable.",
)
_example_option = click.option(
    "--example",
    "examples",
    metavar="PLACE",
    multiple=True,
    help="What --when must match: PATH:A-B, the commit that fixed it, or code. Repeatable. Default: the evidence.",
)


def trigger_options(command: F) -> F:
    return _when_option(_example_option(command))


def read_trigger_options(when: Sequence[str], examples: Sequence[str]) -> tuple[Trigger, ...]:
    if examples and not when:
        raise Failure("--example is what a trigger must match, so it needs --when.", "add --when PATTERN")
    return read_when_options(when)
