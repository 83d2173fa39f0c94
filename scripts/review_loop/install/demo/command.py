import gc
import shlex
import tempfile
import textwrap
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Annotated

import click
from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.options import format_option
from review_loop.core.output.document import Document, doc
from review_loop.core.output.escape import backticks, markdown_text
from review_loop.core.output.formats import WIDTH
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.text import count
from review_loop.install.demo.build import CHANGE_BRANCH, PROTECTED_BRANCH, build_repository
from review_loop.install.demo.scenarios import Scenario, all_scenarios, find_scenario
from review_loop.install.demo.tour import TOUR_SCENARIO, TourStep, run_tour

_TOUR_HEADLINE = "The loop, on a fictional tea shop. Each command below was just run in a temporary folder."
_AFTER_TOUR = (
    "run `review-loop route` on a branch of your own; it needs no set-up. To try the shop yourself, run "
    f"`review-loop demo --build FOLDER --scenario {TOUR_SCENARIO}`."
)


class TourDocument(Document):
    """What `review-loop demo` prints."""

    SCHEMA = "demo"
    stages: Annotated[list[TourStep], doc("The walk through the loop, in order.")]


class ListedScenario(Struct, frozen=True):
    name: str
    repo: str
    about: str


class ScenarioListDocument(Document):
    """What `review-loop demo --list` prints."""

    SCHEMA = "demo"
    scenarios: list[ListedScenario]


class BuiltScenario(Struct, frozen=True):
    scenario: str
    folder: str
    with_lessons: bool
    base: str = PROTECTED_BRANCH
    branch: str = CHANGE_BRANCH


class ScenarioBuildDocument(Document):
    """What `review-loop demo --build` prints."""

    SCHEMA = "demo"
    built: BuiltScenario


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
        print_report(_list_report(), form)
    elif folder is not None and name is not None:
        scenario = find_scenario(name)
        build_repository(scenario, folder, with_lessons=not without_lessons, today=date.today())
        print_report(_build_report(scenario, folder, not without_lessons), form)
    elif is_building:
        raise Failure("a build needs both --build FOLDER and --scenario NAME.", "see the names with --list")
    else:
        with tempfile.TemporaryDirectory(prefix="review-loop-demo-", ignore_cleanup_errors=True) as scratch:
            steps = run_tour(Path(scratch), click.get_current_context().find_root().command, date.today())
            gc.collect()  # Ends leftover `git cat-file` processes, which stop Windows from removing the folder.
        report = Report(_TOUR_HEADLINE, [], [], _AFTER_TOUR, TourDocument(steps))
        print_report(report, form if form == "json" else lambda _: _transcript(steps, form))


def _list_report() -> Report:
    listed = [ListedScenario(each.name, each.repo.name, each.expected()["about"]) for each in all_scenarios()]
    by_repo = groupby(listed, lambda row: row.repo)
    sections = [ReportSection(repo, [ReportItem(row.about, row.name) for row in rows]) for repo, rows in by_repo]
    step = "build one with `review-loop demo --build FOLDER --scenario NAME`."
    return Report(count(len(listed), "scenario"), [], sections, step, ScenarioListDocument(listed))


def _build_report(scenario: Scenario, folder: Path, with_lessons: bool) -> Report:
    paths = {path for recipe in (*scenario.history(), scenario.change()) for path in recipe.paths}
    step = f"run `review-loop {'spec start SPEC.md' if 'SPEC.md' in paths else 'route'}` in that folder."
    return Report(
        headline=f"Built {scenario.name}, {'with' if with_lessons else 'without'} the lessons, in {folder}",
        about=[f"The change is one commit on `{CHANGE_BRANCH}`, over `{PROTECTED_BRANCH}`."],
        sections=[],
        next_step=f"run `npm install`, then {step}" if "package.json" in paths else step,
        document=ScenarioBuildDocument(BuiltScenario(scenario.name, str(folder.resolve()), with_lessons)),
    )


def _transcript(steps: Sequence[TourStep], form: str) -> str:
    """Format the tour without the usual report layouts, which would wrap and cut the commands' output."""
    parts = [f"## {_TOUR_HEADLINE}" if form == "markdown" else _TOUR_HEADLINE]
    for number, step in enumerate(steps, 1):
        title, session = f"{number}. {step.title}", f"{_command_line(step.arguments)}\n{step.output.rstrip()}"
        if form == "markdown":
            fence = backticks(session, 3)
            parts += [f"### {title}", markdown_text(step.story), f"{fence}console\n{session}\n{fence}"]
        else:
            parts += [f"\n{title}\n{'-' * len(title)}\n{textwrap.fill(step.story, WIDTH)}", session]
    parts.append(f"**Next:** {_AFTER_TOUR}" if form == "markdown" else "\nNext: " + _AFTER_TOUR.replace(". ", ".\n"))
    return "\n\n".join(parts)


def _command_line(arguments: Sequence[str]) -> str:
    lines = ["$ review-loop"]
    for word in map(shlex.quote, arguments):
        if word.startswith("--") and len(lines[-1]) > WIDTH / 2:
            lines.append("   ")
        lines[-1] += f" {word}"
    return " \\\n".join(lines)
