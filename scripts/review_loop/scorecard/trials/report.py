import shlex
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from review_loop.core.output.document import Count, Document, doc
from review_loop.core.output.formats import render
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.scorecard.trials.catalogue import SkillTrial
from review_loop.scorecard.trials.grade import Grade, GradedRun
from review_loop.scorecard.trials.key import CELLS, KEY_FILE, PROMPT_FILE
from review_loop.scorecard.trials.questions import QUESTIONS


class ListedTrial(Struct, frozen=True):
    scenario: str
    skill: str
    request: str
    questions: list[str]


class TrialCell(Struct, frozen=True):
    with_skill: bool
    with_lessons: bool
    applies: bool
    yes: Count
    graded: Count
    ungraded: Count

    def __str__(self) -> str:
        text = f"{self.yes}/{self.graded}" if self.graded else "-"
        return "n/a" if not self.applies else f"{text} (+{self.ungraded})" if self.ungraded else text


class TrialRow(Struct, frozen=True):
    scenario: str
    question: str
    cells: Annotated[list[TrialCell], Meta(min_length=4, max_length=4)]


class TrialListDocument(Document):
    """What `review-loop trials list` prints."""

    SCHEMA = "trials"
    trials: list[ListedTrial]


class TrialPromptsDocument(Document):
    """What `review-loop trials prepare` prints."""

    SCHEMA = "trials"
    prompts: Annotated[list[str], doc("The path of each run's prompt.")]


class TrialAnswerDocument(Document):
    """What `review-loop trials grade FILE` prints."""

    SCHEMA = "trials"
    scenario: str
    grades: list[Grade]


class TrialTableDocument(Document):
    """What `review-loop trials run` and `trials grade FOLDER` print."""

    SCHEMA = "trials"
    model_run: Annotated[Literal[True], doc("A model gave the answers, and code graded them.")]
    agent: Annotated[str | None, doc("Who answered.")]
    table: list[TrialRow]
    runs: list[GradedRun]


def list_report(trials: Collection[SkillTrial]) -> Report:
    listed = [ListedTrial(trial.name, trial.skill, trial.request, trial.questions) for trial in trials]
    items = [ReportItem(f"({t.skill})", t.name, [" ".join(QUESTIONS[q].text for q in t.questions)]) for t in trials]
    step = "run one with `review-loop trials run --host claude --scenario NAME`."
    return Report(count(len(trials), "trial"), [], [ReportSection("", items)], step, TrialListDocument(listed))


def prepared_report(root: Path, prompt_files: Sequence[Path]) -> Report:
    prompts = list(map(str, prompt_files))
    headline = f"Laid out {count(len(prompts), 'run')} in {root}"
    about = f"{KEY_FILE} says which run is which. Keep it from the agents."
    section = ReportSection("Prompts", [ReportItem("", prompt) for prompt in prompts], f"see runs/*/{PROMPT_FILE}")
    step = f"give each prompt to a fresh agent that has no review-loop installed. Then run `{_grade_command(root)}`."
    return Report(headline, [about], [section], step, TrialPromptsDocument(prompts))


def answer_report(trial: SkillTrial, grades: list[Grade]) -> Report:
    headline = f"{trial.name}: {sum(bool(grade.yes) for grade in grades)} yes of {count(len(grades), 'question')}"
    section = ReportSection("", list(map(_grade_item, grades)))
    step = "one answer is one sample. For a table with and without, see `review-loop trials prepare --help`."
    return Report(headline, [f"The request: {trial.request}"], [section], step, TrialAnswerDocument(trial.name, grades))


def table_report(
    root: Path, agent: str | None, trials: Collection[SkillTrial], runs: list[GradedRun], *, with_grades: bool
) -> Report:
    runs = sorted(runs, key=lambda run: run.slot)
    rows = [_table_row(trial.name, question, runs) for trial in trials for question in trial.questions]
    failed = [ReportItem(f"{run.name}: {run.failure}", run.id) for run in runs if not run.grades]
    headline = f"Model-run trials: {len(runs) - len(failed):,} of {count(len(runs), 'run')} graded"
    about = f"Answered by {agent or 'an unnamed agent (name it with --agent)'}, and graded by code from the words."
    legend = "Yes-counts out of graded runs, by what the agent had: the skill, the lessons, both or neither."
    if failed:
        legend += " (+N) counts runs with no grade."
    sections, step = [], f"see the words behind each grade with `{_grade_command(root)} --why`."
    if with_grades:
        sections = [ReportSection(f"{run.name} ({run.id})", list(map(_grade_item, run.grades))) for run in runs]
        step = f"the full answers are in {root / 'runs'}."
    sections.append(ReportSection("Not graded", failed, "see --format json"))
    return Report(headline, [about, legend], sections, step, TrialTableDocument(True, agent, rows, runs))


def render_with_table(report: Report, form: str, *, whole: bool) -> str:
    """A Report has no tables, so insert this one between the report's opening and its sections."""
    text = render(report, form, whole=whole)
    if form == "json":
        return text
    assert isinstance(report.document, TrialTableDocument)
    lines, previous = [["Scenario", "Question", *map(str.capitalize, CELLS.values())]], ""
    for row in report.document.table:
        scenario, previous = "" if row.scenario == previous else row.scenario, row.scenario
        lines.append([scenario, QUESTIONS[row.question].text, *map(str, row.cells)])
    if form == "markdown":
        table = [f"| {' | '.join(line)} |" for line in (lines[0], ["---"] * len(lines[0]), *lines[1:])]
    else:
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    opening = render(report._replace(sections=()), form).rpartition("\n\n")[0]
    return "\n".join([opening, "", *table]) + text.removeprefix(opening)


def _table_row(scenario: str, question: str, all_runs: Sequence[GradedRun]) -> TrialRow:
    own_runs, cells = [run for run in all_runs if run.scenario == scenario], []
    for with_skill, with_lessons in CELLS:
        runs = [run for run in own_runs if run.with_skill == with_skill and run.with_lessons == with_lessons]
        answers = [grade.yes for run in runs for grade in run.grades if grade.question == question]
        applies = with_lessons or not QUESTIONS[question].needs_lessons
        yes, no, ungraded = answers.count(True), answers.count(False), sum(not run.grades for run in runs)
        cells.append(TrialCell(with_skill, with_lessons, applies=applies, yes=yes, graded=yes + no, ungraded=ungraded))
    return TrialRow(scenario, question, cells)


def _grade_command(root: Path) -> str:
    return f"review-loop trials grade {shlex.quote(str(root))}"


def _grade_item(grade: Grade) -> ReportItem:
    mark = {True: "yes", False: "no", None: "n/a"}[grade.yes]
    return ReportItem(f"{QUESTIONS[grade.question].text} {grade.why}", mark, [f'"{text}"' for text in grade.words])
