"""Running a task. The Action and the service both come through `run_task`."""

from time import sleep

from review_loop.bot.events import BotTask, TaskKind
from review_loop.bot.gate import recheck_open_pulls, set_merge_queue_status, set_pull_status
from review_loop.bot.pull_update import update_pull
from review_loop.bot.repository import GitHubAccess, GitHubRepository, TaskLog
from review_loop.bot.stale_lessons import update_stale_issue
from review_loop.core.github.api import TransientError

_RETRY_PAUSE_SECONDS = (0.2, 1, 5)
_MAX_WAIT_SECONDS = 90


def run_task(task: BotTask, access: GitHubAccess, log: TaskLog) -> None:
    repo = GitHubRepository(access, task.repository, log)
    if task.kind is TaskKind.QUEUE:
        set_merge_queue_status(repo, task.commit)
    elif task.kind is TaskKind.SWEEP:
        recheck_open_pulls(repo, before_push=task.commit)
    elif task.kind is TaskKind.STALE:
        update_stale_issue(repo)
    else:
        for number in [task.number] if task.number else repo.open_pulls_at(task.commit):
            if task.kind is TaskKind.GATE:
                set_pull_status(repo, number, may_revoke=task.may_revoke)
            else:
                update_pull(repo, number)


def run_with_retries(task: BotTask, access: GitHubAccess, log: TaskLog) -> None:
    """Retry transient errors in this process, since the Action has no queue."""
    for pause in _RETRY_PAUSE_SECONDS:
        try:
            return run_task(task, access, log)
        except TransientError as error:
            if error.wait > _MAX_WAIT_SECONDS:
                raise
            log.warnings.append(f"{error.fault} Tried again.")
            sleep(max(pause, error.wait))
    return run_task(task, access, log)
