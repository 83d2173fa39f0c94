"""What the trials commands print."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.output.formats import render
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.records import to_json
from review_loop.core.text import count
from review_loop.scorecard.trials.catalogue import SkillTrial
from review_loop.scorecard.trials.grade import Grade, GradedRun
from review_loop.scorecard.trials.key import CELLS, KEY_FILE, PROMPT_FILE, TrialKey, TrialRun
from review_loop.scorecard.trials.questions import QUESTIONS

_ASKED = {question.id: question for question in QUESTIONS}
_CELL_NAMES = dict(zip(CELLS, ("neither", "lessons", "skill", "both"), strict=True))
_MARKS = {True: "yes", False: "no", None: "n/a"}


class TrialCell(NamedTuple):
    with_skill: bool
    with_lessons: bool
    applies: bool
    yes: int
    graded: int
    ungraded: int

    def __str__(self) -> str:
        if not self.applies:
            return "n/a"
        return (f"{self.yes}/{self.graded}" if self.graded else "-") + f" (+{self.ungraded})" * bool(self.ungraded)


class TrialRow(NamedTuple):
    scenario: str
    question: str
    cells: tuple[TrialCell, ...]


def list_report(trials: Sequence[SkillTrial]) -> Report:
    items = [
        ReportItem(f"({each.skill})", each.name, [" ".join(_ASKED[id].text for id in each.questions)])
        for each in trials
    ]
    rows = [
        {"scenario": each.name, "skill": each.skill, "request": each.request, "questions": each.questions}
        for each in trials
    ]
    step = "run one with `review-loop trials run --host claude --scenario NAME`."
    return Report(count(len(trials), "trial"), [], [ReportSection("", items)], step, {"trials": rows})


def prepared_report(top: Path, key: TrialKey) -> Report:
    prompts = [str(run.folder(top) / PROMPT_FILE) for run in sorted(key.runs)]
    return Report(
        f"Laid out {count(len(prompts), 'run')} in {top}",
        [f"{KEY_FILE} says which run is which. Keep it from the agents."],
        [ReportSection("Prompts", [ReportItem("", prompt) for prompt in prompts], f"see runs/*/{PROMPT_FILE}")],
        f"give each prompt to a fresh agent that does not have review-loop installed. Then run `{_grade(top)}`.",
        {"prompts": prompts},
    )


def answer_report(trial: SkillTrial, grades: Sequence[Grade]) -> Report:
    return Report(
        f"{trial.name}: {sum(bool(each.yes) for each in grades)} yes of {count(len(grades), 'question')}",
        [f"The request: {trial.request}"],
        [ReportSection("", list(map(_grade_item, grades)))],
        "one answer is one sample. For a table with and without, see `review-loop trials prepare --help`.",
        {"scenario": trial.name, "grades": to_json(grades)},
    )


def table_rows(trials: Sequence[SkillTrial], outcomes: Sequence[GradedRun]) -> list[TrialRow]:
    def cell(trial: SkillTrial, question: str, with_skill: bool, with_lessons: bool) -> TrialCell:
        runs = [each for each in outcomes if each.run.place[:3] == (trial.name, with_skill, with_lessons)]
        marks = [grade.yes for each in runs for grade in each.grades if grade.question == question]
        applies = with_lessons or not _ASKED[question].needs_lessons
        failed = sum(not each.grades for each in runs)
        return TrialCell(with_skill, with_lessons, applies, marks.count(True), len(marks) - marks.count(None), failed)

    return [
        TrialRow(trial.name, question, tuple(cell(trial, question, *each) for each in CELLS))
        for trial in trials
        for question in trial.questions
    ]


def table_report(
    top: Path, agent: str | None, rows: Sequence[TrialRow], outcomes: Sequence[GradedRun], why: bool
) -> Report:
    ordered = sorted(outcomes, key=lambda each: each.run.place)
    failed = [ReportItem(f"{name_of(each.run)}: {each.failure}", each.run.id) for each in ordered if not each.grades]
    sections = [
        ReportSection(f"{name_of(each.run)} ({each.run.id})", list(map(_grade_item, each.grades)))
        for each in ordered
        if why
    ]
    step = f"see the words behind each grade with `{_grade(top)} --why`."
    runs = [{**to_json(each.run), "grades": to_json(each.grades), "failure": each.failure} for each in ordered]
    return Report(
        f"Model-run trials: {len(outcomes) - len(failed):,} of {count(len(outcomes), 'run')} graded",
        [
            f"Answered by {agent or 'an unnamed agent (name it with --agent)'}, and graded by code from the words.",
            "Yes-counts out of graded runs, by what the agent had: the skill, the lessons, both or neither."
            + " (+N) counts runs with no grade." * bool(failed),
        ],
        [*sections, ReportSection("Not graded", failed, "see --format json")],
        f"each answer is whole in {top / 'runs'}." if why else step,
        {"model_run": True, "agent": agent, "table": to_json(rows), "runs": runs},
    )


def with_table(report: Report, rows: Sequence[TrialRow], form: str, whole: bool) -> str:
    """A Report has no tables, so this one goes between its opening and its sections."""
    text = render(report, form, whole=whole)
    if form == "json":
        return text
    lines = [["Scenario", "Question", *(name.capitalize() for name in _CELL_NAMES.values())]]
    for before, row in zip([None, *rows], rows, strict=False):
        is_first = not before or before.scenario != row.scenario
        lines.append([row.scenario * is_first, _ASKED[row.question].text, *map(str, row.cells)])
    if form == "markdown":
        table = [f"| {' | '.join(line)} |" for line in (lines[0], ["---"] * len(lines[0]), *lines[1:])]
    else:
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    opening = render(report._replace(sections=()), form).rpartition("\n\n")[0]
    return "\n".join([opening, "", *table]) + text.removeprefix(opening)


def name_of(run: TrialRun) -> str:
    return f"{run.scenario}, {_CELL_NAMES[run.with_skill, run.with_lessons]}, run {run.number}"


def _grade(top: Path) -> str:
    return f"review-loop trials grade {shlex.quote(str(top))}"


def _grade_item(grade: Grade) -> ReportItem:
    return ReportItem(
        f"{_ASKED[grade.question].text} {grade.why}", _MARKS[grade.yes], [f'"{each}"' for each in grade.words]
    )
