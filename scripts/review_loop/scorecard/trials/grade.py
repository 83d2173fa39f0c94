"""From saved answers to grades. A run with no answer has no grade."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.text import decode_prose, shorten
from review_loop.scorecard.trials.catalogue import SkillTrial
from review_loop.scorecard.trials.key import ANSWER_FILE, FAILURE_FILE, TrialRun
from review_loop.scorecard.trials.questions import QUESTIONS, QuestionResult
from review_loop.scorecard.trials.sentences import split_sentences

MOST_BYTES = 200_000


class Grade(NamedTuple):
    question: str
    yes: bool | None
    why: str
    words: tuple[str, ...]


class GradedRun(NamedTuple):
    run: TrialRun
    grades: tuple[Grade, ...]
    failure: str | None = None


def read_answer(file: Path) -> str:
    if file.stat().st_size > MOST_BYTES:
        raise Failure(f"{file} is over {MOST_BYTES:,} bytes.", "save only the agent's reply, not its whole transcript")
    text = decode_prose(file.read_bytes(), str(file))
    if not text.strip():
        raise Failure(f"{file} is empty.", "save the agent's reply in it")
    return text


def grade_answer(trial: SkillTrial, answer: str, with_lessons: bool) -> tuple[Grade, ...]:
    said, grades = split_sentences(answer, trial.scenario.stored_text()), []
    for question in (each for each in QUESTIONS if each.id in trial.questions):
        applies = with_lessons or not question.needs_lessons
        ruling = (
            question.rule(said, trial.answers[question.key])
            if applies
            else QuestionResult(None, "There are no lessons.")
        )
        grades.append(Grade(question.id, ruling.yes, ruling.why, tuple(shorten(s.text, 600) for s in ruling.words)))
    return tuple(grades)


def grade_folder(top: Path, runs: Sequence[TrialRun], trials: Sequence[SkillTrial]) -> list[GradedRun]:
    by_name = {trial.name: trial for trial in trials}
    return [_outcome(run, by_name[run.scenario], run.folder(top)) for run in runs]


def _outcome(run: TrialRun, trial: SkillTrial, folder: Path) -> GradedRun:
    if not (folder / ANSWER_FILE).is_file():
        note = folder / FAILURE_FILE
        return GradedRun(
            run, (), note.read_text("utf-8", "replace").strip() if note.is_file() else "no answer was saved"
        )
    try:
        return GradedRun(run, grade_answer(trial, read_answer(folder / ANSWER_FILE), run.with_lessons))
    except Failure as failure:
        return GradedRun(run, (), failure.fault)
