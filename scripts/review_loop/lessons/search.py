"""`review-loop lessons search`."""

import os
import re
from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path

import click

from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WORKTREE
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import State
from review_loop.core.lessons.ranking.profiles import quick_profiles
from review_loop.core.lessons.ranking.questions import answers_to
from review_loop.core.options import format_option, full_option, policy_option
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.output.terminal import print_report
from review_loop.core.text import count
from review_loop.lessons.report import lesson_item, list_report
from review_loop.lessons.view import LessonView

_LONGEST_QUESTION = 10_000
_SHOWN_IN_FULL, _MAX_ANSWERS = 3, 20
_NONE_STEP = (
    "try other words, or read the titles with `review-loop lessons list`. If none fits, ask whoever wrote the code, "
    "and record their answer with `review-loop lessons add`."
)


@click.command(context_settings={"ignore_unknown_options": True})  # A question may hold `--force` or `-1`.
@click.argument("words", metavar="WORDS...", nargs=-1, required=True)
@click.option("--ref", metavar="REF", help=f"Read this ref, or {WORKTREE}. Default: the protected branch.")
@policy_option
@format_option
@full_option
def search(words: tuple[str, ...], ref: str | None, policy_ref: str | None, form: str, full: bool) -> None:
    """Find the lessons that answer a question in plain words."""
    view = LessonView(Repository(Path.cwd()), ref, policy_ref, date.today())
    print_report(search_report(view, " ".join(words), full), form, full)


def is_question(arguments: Sequence[str], known_paths: Collection[str]) -> bool:
    """Whether what was typed for paths is a sentence."""
    text = " ".join(arguments).strip()
    is_there = [argument in known_paths or os.path.exists(argument) for argument in arguments]
    if all(is_there):
        return False
    if text.endswith(("?", "\uff1f")):
        return " " in text or not text.isascii()
    is_like_a_path = [bool(re.search(r"[/\\*]|\.\w", word)) for word in text.split()]
    if len(arguments) == 1:  # A path may have spaces, as in `docs/user guide` or `My Notes.md`.
        return len(is_like_a_path) > 1 and not is_like_a_path[0] and (not is_like_a_path[-1] or text.count(" ") > 2)
    return len(arguments) > 2 and not any(is_there) and not any(is_like_a_path)


def search_report(view: LessonView, question: str, full: bool) -> Report:
    if not question.strip():
        raise Failure("there is no question.", "for example: review-loop lessons search why do we round this way")
    if len(question) > _LONGEST_QUESTION:
        raise Failure(f"the question is over {_LONGEST_QUESTION:,} characters long.", "ask it in a sentence")
    answers = answers_to(question, quick_profiles(view.lessons_file.lessons, view.snapshot))
    kept = answers if full else answers[:_MAX_ANSWERS]
    lessons = view.check(sorted(kept, key=lambda lesson: lesson.status is State.RETIRED), to_show=True)
    report, where = list_report(view, lessons), "on disk" if view.name == WORKTREE else f"on {view.name}"
    if not lessons:
        searched = count(len(view.lessons_file.lessons), "lesson")
        return report._replace(headline=f"No lesson answers that, of the {searched} {where}.", next_step=_NONE_STEP)
    in_full = len(lessons) if full else _SHOWN_IN_FULL
    others = [ReportItem(f"{each.lesson.title} ({each.state})", each.lesson.id) for each in lessons[in_full:]]
    if len(answers) > len(kept):
        others.append(ReportItem(f"and {len(answers) - len(kept):,} more: add --full"))
    return report._replace(
        headline=f"{count(len(answers), 'lesson')} {where} may answer that. The best is first.",
        sections=[
            ReportSection("", [_answer_item(each, view.ask(each)) for each in lessons[:in_full]], "add --full"),
            ReportSection("Also", others),
        ],
        next_step="check that it is about what you asked. Only an active lesson is a rule.",
    )


def _answer_item(checked: CheckedLesson, ask: str | None) -> ReportItem:
    item, details = lesson_item(checked, ask), []
    if checked.state is State.RETIRED:
        details.append(f"It no longer holds. {checked.lesson.words.get('retired', '')}".strip())
    if ask and not checked.doubt:  # Otherwise the item starts with the question for that person.
        details.append(f"Who to ask: {ask}")
    return item._replace(details=[*item.details, *details])
