"""`review-loop demo`."""

import contextlib
import gc
import os
import tempfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import click
from click.testing import CliRunner

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.scratch import isolated_environment
from review_loop.core.options import format_option
from review_loop.core.output.terminal import print_report
from review_loop.install.demo.build import build_repository
from review_loop.install.demo.report import build_report, list_report, transcript
from review_loop.install.demo.scenarios import all_scenarios, find_scenario
from review_loop.install.demo.tour import run_tour


@click.command()
@click.option("--list", "listing", is_flag=True, help="Name the scenarios.")
@click.option("--build", "folder", metavar="FOLDER", type=Path, help="Build a scenario in this new or empty folder.")
@click.option("--scenario", "name", metavar="NAME", help="The scenario to build.")
@click.option("--without-lessons", is_flag=True, help="Build it as if the team had written no lessons.")
@format_option
def demo(listing: bool, folder: Path | None, name: str | None, without_lessons: bool, form: str) -> None:
    """Walk the loop on a fictional shop. It needs no key, no network and no repository."""
    is_building = folder is not None or name is not None or without_lessons
    if listing and is_building:
        raise Failure("--list only names the scenarios, and builds nothing.", "give --list alone, or leave it out")
    if listing:
        print_report(list_report(all_scenarios()), form)
    elif folder is not None and name is not None:
        scenario = find_scenario(name)
        build_repository(scenario, folder, with_lessons=not without_lessons, today=date.today())
        print_report(build_report(scenario, folder, not without_lessons), form)
    elif is_building:
        raise Failure("a build needs both --build FOLDER and --scenario NAME.", "see the names with --list")
    else:
        with tempfile.TemporaryDirectory(prefix="review-loop-demo-", ignore_cleanup_errors=True) as scratch:
            stages = run_tour(Path(scratch), _run, date.today())
            gc.collect()  # This ends each command's `cat-file`; Windows cannot remove a folder that one is in.
        click.echo(transcript(stages, form))


def _run(folder: Path, arguments: Sequence[str]) -> str:
    """The whole command line, in this process: starting another for each command would take several times as long."""
    environment = dict.fromkeys(os.environ) | isolated_environment()
    root_command = click.get_current_context().find_root().command
    with contextlib.chdir(folder):
        done = CliRunner().invoke(root_command, arguments, env=environment, catch_exceptions=False)
    if done.exit_code:
        raise Unfinished(
            f"the demo stopped at `review-loop {' '.join(arguments[:2])}`: {' '.join(done.output.split())}",
            "run `review-loop doctor`",
        )
    return done.output
