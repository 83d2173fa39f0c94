"""The one handler behind both ways in."""

from collections.abc import Sequence
from time import sleep

from review_loop.bot.events import BotTask, TaskKind
from review_loop.bot.gate_status import check_pull, check_queued, sweep
from review_loop.bot.pull_update import talk
from review_loop.bot.repository import GitHubAccess, GitHubRepository, TaskLog
from review_loop.bot.stale_lessons import report_stale
from review_loop.core.errors import Failure
from review_loop.core.github.api import TransientError

_PAUSES = (0.2, 1, 5)  # Seconds before each further try.
_LONGEST_WAIT = 90


def perform(task: BotTask, access: GitHubAccess, log: TaskLog) -> None:
    """It may be cut off anywhere and done again."""
    site = GitHubRepository(access, task.repository, log)
    if task.job is TaskKind.QUEUE:
        check_queued(site, task.commit)
    elif task.job is TaskKind.SWEEP:
        sweep(site, task.commit)
    elif task.job is TaskKind.STALE:
        report_stale(site)
    else:
        for number in [task.number] if task.number else _pulls_at(site, task.commit):
            if task.job is TaskKind.GATE:
                check_pull(site, number, doubts=task.doubts)
            else:
                talk(site, number)


def perform_all(tasks: Sequence[BotTask], access: GitHubAccess, log: TaskLog) -> list[Failure]:
    """Without a queue behind it. One task's failure does not stop the next."""
    failures = []
    for task in tasks:
        try:
            _persist(task, access, log)
        except Failure as failure:
            failures.append(failure)
    return failures


def _persist(task: BotTask, access: GitHubAccess, log: TaskLog) -> None:
    for pause in _PAUSES:
        try:
            return perform(task, access, log)
        except TransientError as passing:
            if passing.wait > _LONGEST_WAIT:
                raise
            log.warnings.append(f"{passing.fault} Tried again.")
            sleep(max(pause, passing.wait))
    return perform(task, access, log)


def _pulls_at(site: GitHubRepository, commit: str) -> list[int]:
    return [each["number"] for each in site.pages("/pulls", state="open") if each["head"]["sha"] == commit]
