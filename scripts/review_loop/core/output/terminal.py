"""Printing. Everything that a command prints passes through here, where secrets are masked (R14)."""

import sys
import time
from collections.abc import Callable

import click

from review_loop.core.errors import Failure
from review_loop.core.masking import mask, mask_record
from review_loop.core.output.escape import printable
from review_loop.core.output.formats import render
from review_loop.core.output.report import Report


def print_report(report: Report, form: str | Callable[[Report], str], full: bool = False) -> None:
    """Print the report to stdout and its warnings to stderr. `form` names a format, or is a function that renders."""
    for warning in report.warnings:
        print_note(f"warning: {warning}")
    click.echo(render(report, form, whole=full) if isinstance(form, str) else form(mask_record(report)))


def print_note(text: str) -> None:
    """Print one line to stderr, such as a warning or progress."""
    click.echo(printable(mask(text)), err=True)


def show_failure(failure: Failure) -> None:
    print_note(f"error: {failure.fault}")
    print_note(f"fix:   {failure.fix}")


class ProgressLine:
    """A percentage that is redrawn in place and erased at the end. Nothing is printed if stderr is not a terminal."""

    def __init__(self) -> None:
        self._last_drawn = time.monotonic()

    def __call__(self, activity: str, fraction: float) -> None:
        if sys.stderr.isatty() and (fraction == 1 or time.monotonic() - self._last_drawn >= 0.2):
            self._last_drawn = time.monotonic()
            line = f"{activity}: {int(fraction * 100)}%"
            click.echo(f"\r{' ' * len(line)}\r" if fraction == 1 else f"\r{line}", err=True, nl=False)
