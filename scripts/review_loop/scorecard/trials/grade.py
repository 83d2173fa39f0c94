"""Grades saved answers. A run with no answer gets no grade."""

from pathlib import Path
from typing import Annotated

from msgspec import Struct
from msgspec.structs import asdict

from review_loop.core.errors import Failure
from review_loop.core.output.document import doc
from review_loop.core.text import decode_prose, shorten
from review_loop.scorecard.trials.catalogue import SkillTrial
from review_loop.scorecard.trials.key import ANSWER_FILE, FAILURE_FILE, TrialRun
from review_loop.scorecard.trials.questions import QUESTIONS, QuestionResult
from review_loop.scorecard.trials.sentences import split_sentences

_MAX_ANSWER_BYTES = 200_000


class Grade(Struct, frozen=True):
    question: str
    yes: Annotated[bool | None, doc("Null where the question cannot apply.")]
    why: str
    words: Annotated[list[str], doc("The sentences that the grade rests on.")]


class GradedRun(TrialRun, frozen=True):
    grades: list[Grade]
    failure: Annotated[str | None, doc("Why the run has no grades.")]


def read_answer(file: Path) -> str:
    if file.stat().st_size > _MAX_ANSWER_BYTES:
        fix = "save only the agent's reply, not its whole transcript"
        raise Failure(f"{file} is over {_MAX_ANSWER_BYTES:,} bytes.", fix)
    text = decode_prose(file.read_bytes(), str(file))
    if not text.strip():
        raise Failure(f"{file} is empty.", "save the agent's reply in it")
    return text


def grade_answer(trial: SkillTrial, answer: str, with_lessons: bool) -> list[Grade]:
    sentences, grades = split_sentences(answer, trial.scenario.stored_text()), []
    for name in trial.questions:
        question, result = QUESTIONS[name], QuestionResult(None, "There are no lessons.")
        if with_lessons or not question.needs_lessons:
            result = question.rule(sentences, trial.answers[question.answer_key])
        grades.append(Grade(name, result.yes, result.why, [shorten(each.text, 600) for each in result.sentences]))
    return grades


def grade_run(root: Path, run: TrialRun, trial: SkillTrial) -> GradedRun:
    answer, note = run.folder(root) / ANSWER_FILE, run.folder(root) / FAILURE_FILE
    if not answer.is_file():
        failure = note.read_text("utf-8", "replace").strip() if note.is_file() else "no answer was saved"
        return GradedRun(**asdict(run), grades=[], failure=failure)
    try:
        return GradedRun(**asdict(run), grades=grade_answer(trial, read_answer(answer), run.with_lessons), failure=None)
    except Failure as unreadable:
        return GradedRun(**asdict(run), grades=[], failure=unreadable.fault)
