"""What `demo` prints."""

import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path

from review_loop.core.output.escape import backticks, markdown_text
from review_loop.core.output.formats import WIDTH, render
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.install.demo.build import CHANGE_BRANCH, PROTECTED_BRANCH
from review_loop.install.demo.scenarios import SPEC_FILE, Scenario
from review_loop.install.demo.tour import SCENARIO, TourStep

_HEADLINE = "The loop, on a fictional tea shop. Each command below was just run in a temporary folder."
_NEXT = (
    "run `review-loop route` on a branch of your own; it needs no set-up. To try the shop yourself, run "
    f"`review-loop demo --build FOLDER --scenario {SCENARIO}`."
)


def list_report(scenarios: Sequence[Scenario]) -> Report:
    rows = [{"name": each.name, "repo": each.repo.name, "about": each.expected()["about"]} for each in scenarios]
    repos = dict.fromkeys(row["repo"] for row in rows)
    sections = [
        ReportSection(repo, [ReportItem(row["about"], row["name"]) for row in rows if row["repo"] == repo])
        for repo in repos
    ]
    next_step = "build one with `review-loop demo --build FOLDER --scenario NAME`."
    return Report(count(len(rows), "scenario"), [], sections, next_step, {"scenarios": rows})


def build_report(scenario: Scenario, folder: Path, with_lessons: bool) -> Report:
    built = {
        "scenario": scenario.name,
        "folder": str(folder.resolve()),
        "with_lessons": with_lessons,
        "base": PROTECTED_BRANCH,
        "branch": CHANGE_BRANCH,
    }
    written = {step.path for recipe in (*scenario.history(), scenario.change()) for step in recipe.steps}
    command = f"spec start {SPEC_FILE}" if SPEC_FILE in written else "route"
    return Report(
        f"Built {scenario.name}, {'with' if with_lessons else 'without'} the lessons, in {folder}",
        [f"The change is one commit on `{CHANGE_BRANCH}`, over `{PROTECTED_BRANCH}`."],
        [],
        "run `npm install`, then " * ("package.json" in written) + f"run `review-loop {command}` in that folder.",
        {"built": built},
    )


def transcript(stages: Sequence[TourStep], form: str) -> str:
    """A report's own layouts would wrap and cut the commands' output, which must be shown as it was printed."""
    if form == "json":
        return render(Report(_HEADLINE, [], [], _NEXT, {"stages": [stage._asdict() for stage in stages]}), form)
    parts = [f"## {_HEADLINE}" if form == "markdown" else _HEADLINE]
    for number, stage in enumerate(stages, 1):
        title, session = f"{number}. {stage.title}", f"{_command(stage.arguments)}\n{stage.output.rstrip()}"
        if form == "markdown":
            fence = backticks(session, 3)
            parts += [f"### {title}", markdown_text(stage.story), f"{fence}console\n{session}\n{fence}"]
        else:
            parts += [f"\n{title}\n{'-' * len(title)}\n{textwrap.fill(stage.story, WIDTH)}", session]
    ending = f"**Next:** {_NEXT}" if form == "markdown" else "\nNext: " + _NEXT.replace(". ", ".\n")
    return "\n\n".join([*parts, ending])


def _command(arguments: Sequence[str]) -> str:
    lines = ["$ review-loop"]
    for word in map(shlex.quote, arguments):
        if word.startswith("--") and len(lines[-1]) > WIDTH / 2:
            lines.append("   ")
        lines[-1] += f" {word}"
    return " \\\n".join(lines)
