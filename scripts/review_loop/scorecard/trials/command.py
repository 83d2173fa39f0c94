import sys
from datetime import date
from pathlib import Path

import click

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.options import format_option
from review_loop.core.output.terminal import print_note, print_report
from review_loop.core.text import count
from review_loop.scorecard.trials import report as reports
from review_loop.scorecard.trials.catalogue import find_trials
from review_loop.scorecard.trials.grade import grade_answer, grade_run, read_answer
from review_loop.scorecard.trials.key import TrialKey, load_key
from review_loop.scorecard.trials.prepare import prepare

_Names = tuple[str, ...]
_scenario_option = click.option(
    "--scenario", "names", metavar="NAME", multiple=True, help="Repeat for more. Default: all."
)
_runs_option = click.option(
    "--runs", "repeats", type=click.IntRange(1, 100), default=3, help="In each cell. Default: 3."
)


@click.group()
def trials() -> None:
    """Try an agent with and without the skills and the lessons."""


@trials.command("list")
@format_option
def list_trials(form: str) -> None:
    """Name the scenarios that can be tried, and their questions."""
    print_report(reports.list_report(find_trials().values()), form)


@trials.command("run")
@click.option(
    "--host", type=click.Choice(["claude", "codex"], case_sensitive=False), required=True, help="The agent to try."
)
@_scenario_option
@_runs_option
@click.option("--model", metavar="NAME", help="Default: the host's own.")
@click.option("--jobs", type=click.IntRange(1, 32), default=2, help="Runs at once. Default: 2.")
@click.option("--timeout", type=click.IntRange(1, 86400), default=1200, help="Seconds for a run. Default: 1200.")
@click.option("--folder", type=Path, help="Where the answers are kept. Default: trials-HOST.")
@format_option
def run_trials(
    host: str, names: _Names, repeats: int, model: str | None, jobs: int, timeout: int, folder: Path | None, form: str
) -> None:
    """Run the scenarios in a real host, on your sign-in or key, and grade them.

    Each is run with and without the skill, and with and without the lessons. The same command resumes.
    """
    from review_loop.core.models.backends.codex_cli import codex_home
    from review_loop.scorecard.trials.run import open_folder, run_all

    root, chosen = (folder or Path(f"trials-{host}")).resolve(), find_trials(names)
    key = open_folder(root, host, model, list(chosen), repeats)
    wanted = [run for run in key.runs if run.scenario in chosen and run.number <= repeats]
    # An answer that cannot be graded counts as missing, or running again would never replace it.
    runs = [run for run in wanted if not grade_run(root, run, chosen[run.scenario]).grades]
    answered = f", less {len(wanted) - len(runs):,} already answered" if len(runs) < len(wanted) else ""
    plan = f"{count(len(chosen), 'scenario')}, 4 cells, {repeats} in each{answered}"
    print_note(f"Making {count(len(runs), 'run')} in {host}, on your account: {plan}. Answers go to {root}.")
    if runs:
        if host == "codex" and (instructions := next(codex_home().glob("AGENTS*.md"), None)):
            print_note(f"warning: Codex reads {instructions} in every cell. Move it aside if it speaks of reviews.")
        run_all(root, key, chosen, runs, jobs, timeout)
    _print_table(root, key, form)


@trials.command("prepare")
@click.argument("folder", type=Path)
@_scenario_option
@_runs_option
@format_option
def prepare_runs(folder: Path, names: _Names, repeats: int, form: str) -> None:
    """Lay out the same runs in FOLDER, each with a prompt for any agent."""
    root = folder.resolve()
    print_report(reports.prepared_report(root, prepare(root, find_trials(names), repeats, date.today())), form)


@trials.command("grade")
@click.argument("path", metavar="FOLDER|FILE", type=click.Path(exists=True, path_type=Path))
@click.option("--scenario", "names", metavar="NAME", multiple=True, help="What FILE answers, or only these of FOLDER.")
@click.option("--agent", metavar="NAME", help="Who answered, for the table.")
@click.option("--why", is_flag=True, help="Show each grade, with the words that it rests on.")
@click.option("--without-lessons", is_flag=True, help="FILE is about a repo that was built without them.")
@format_option
def grade(path: Path, names: _Names, agent: str | None, why: bool, without_lessons: bool, form: str) -> None:
    """Grade a folder of runs, or one saved answer. It needs no key."""
    if path.is_dir() and without_lessons:
        raise Failure("--without-lessons is for one answer; a folder's key says that of each run.", "leave it out")
    if path.is_dir():
        _print_table(path.resolve(), load_key(path), form, agent=agent, names=names, why=why)
    elif len(names) != 1:
        raise Failure("one answer needs one --scenario NAME.", "see the names with: review-loop trials list")
    else:
        trial = find_trials(names)[names[0]]
        print_report(reports.answer_report(trial, grade_answer(trial, read_answer(path), not without_lessons)), form)


def _print_table(
    root: Path, key: TrialKey, form: str, *, agent: str | None = None, names: _Names = (), why: bool = False
) -> None:
    in_key = [run.scenario for run in key.runs]
    chosen = find_trials(names or in_key)
    if absent := [name for name in names if name not in in_key]:
        raise Failure(f"{root} has no run of {absent[0]}.", "leave --scenario out")
    runs = [grade_run(root, run, chosen[run.scenario]) for run in key.runs if run.scenario in chosen]
    report = reports.table_report(root, agent or key.agent, chosen.values(), runs, with_grades=why)
    if has_ungraded := not all(run.grades for run in runs):
        run_again = "run `trials run` again for those scenarios. It makes only the runs with no grade."
        report = report._replace(next_step=run_again if key.host else "save each missing answer, and grade again.")
    print_report(report, lambda masked: reports.render_with_table(masked, form, whole=why))
    if has_ungraded:
        sys.exit(Unfinished.exit_code)
