"""The durable queue. Tasks with one subject take turns, on whichever machine, and none is lost with its worker."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

import sqlalchemy
from dbos import DBOS, DBOSConfig, EnqueueOptions
from sqlalchemy.exc import SQLAlchemyError

from review_loop.bot.events import BotTask, Lane
from review_loop.bot.service.database import KEPT, read_task, unusable, written
from review_loop.bot.service.settings import ServiceSettings

# DBOS runs only the work of its own application version, which by default changes with the code.
_VERSION = "review-loop-1"
_WORKFLOW = "task"
_GATES = 2
_MOST_CRASHES = 20  # A task that takes its worker down this often is given up.
_GRACE = 20  # Seconds.
_OVER = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

Attempt = Callable[
    [BotTask, str, int], float | None
]  # Of a task, its ticket and its tries. Gives any wait before the next.


def open_queue(settings: ServiceSettings, worker: str, attempt: Attempt) -> None:
    file = sqlalchemy.URL.create("sqlite", database=str(settings.state / "queue.sqlite"))
    config: DBOSConfig = {
        "name": "review-loop",
        "system_database_url": settings.database.replace("postgres://", "postgresql://", 1) or str(file),
        "application_version": _VERSION,
        "executor_id": worker,
        "log_level": "ERROR",
    }
    DBOS(config=config)

    @DBOS.step(name="attempt")
    def step(text: str, ticket: str, tries: int) -> float | None:
        # A task reads the world afresh, so it also does the work of each like it that was waiting when it began.
        task = read_task(text)
        waiting = DBOS.list_workflows(status="ENQUEUED", workflow_id_prefix=f"{task.subject}:", load_output=False)
        wait = attempt(task, ticket, tries)
        if wait is None and (alike := [x.workflow_id for x in waiting if x.input and x.input["args"][0] == text]):
            DBOS.cancel_workflows(alike)
        return wait

    @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=_MOST_CRASHES)
    def workflow(text: str, ticket: str, tries: int) -> None:
        task = read_task(text)
        if (wait := step(text, ticket, tries)) is not None:  # It waits in the queue, where it holds up nothing.
            enqueue(task, ticket, tries + 1, wait)

    try:
        DBOS.launch()
    except SQLAlchemyError as error:
        raise unusable(error) from None
    for lane, width in {Lane.GATE: _GATES, Lane.TALK: settings.reviews}.items():
        DBOS.register_queue(str(lane), worker_concurrency=width, partition_concurrency=1, polling_interval_sec=0.25)


def enqueue(task: BotTask, ticket: str, tries: int = 0, wait: float = 0) -> None:
    """Doing this twice queues it once."""
    options: EnqueueOptions = {
        "workflow_name": _WORKFLOW,
        "workflow_id": f"{task.subject}:{ticket}:{tries}",
        "queue_name": str(task.job.lane),
        "queue_partition_key": task.subject,
        "app_version": _VERSION,
    }
    if wait:
        options["delay_seconds"] = wait
    DBOS.enqueue_workflow_with_options(options, written(task), ticket, tries)


def busy_workers() -> set[str]:
    running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    return {each.executor_id for each in running if each.executor_id}


def take_over(workers: set[str]) -> None:
    DBOS.recover_workflows(list(workers))


def backlog() -> int:
    """Tasks that are running or waiting, counted up to 1,000."""
    status = ["PENDING", "ENQUEUED", "DELAYED"]
    return len(DBOS.list_workflows(status=status, limit=1000, load_input=False, load_output=False))


def prune() -> None:
    before = datetime.fromtimestamp(time.time() - KEPT, UTC).isoformat()
    while old := DBOS.list_workflows(end_time=before, limit=500, load_input=False, load_output=False, status=_OVER):
        DBOS.delete_workflows([each.workflow_id for each in old])


def close_queue() -> None:
    DBOS.destroy(workflow_completion_timeout_sec=_GRACE)
