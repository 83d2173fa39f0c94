"""The durable queue, on DBOS. Tasks with the same key run one at a time, on any machine, and outlive their worker.

A queue that an earlier version wrote must still run. So the application, its version, the workflow, the step and the
queues are all named explicitly, never after Python's modules or source, and arguments are only strings and numbers.
A step's stored exception may name a module that is gone. That ends only its own workflow, as the exception did.
"""

import time
from collections.abc import Callable
from datetime import UTC, datetime

import sqlalchemy
from dbos import DBOS, DBOSConfig, EnqueueOptions
from sqlalchemy.exc import SQLAlchemyError

from review_loop.bot.events import BotTask, Lane
from review_loop.bot.service.database import RETENTION_SECONDS, database_failure, decode_task, encode_task
from review_loop.bot.service.github_app import ServiceSettings

# DBOS runs only the work of its own application version, which by default changes with the code.
_VERSION = "review-loop-1"
_WORKFLOW = "task"
_PARALLEL_GATES = 2
_MAX_CRASHES = 20  # A task that crashes its worker this often is given up.
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

# Takes a task, its ticket and the number of earlier tries. Returns the seconds until the next try, or None for no more.
TaskRunner = Callable[[BotTask, str, int], float | None]


def open_queue(settings: ServiceSettings, worker: str, run: TaskRunner) -> None:
    file = sqlalchemy.URL.create("sqlite", database=str(settings.state / "queue.sqlite"))
    config: DBOSConfig = {
        "name": "review-loop",
        "system_database_url": settings.database_url.replace("postgres://", "postgresql://", 1) or str(file),
        "application_version": _VERSION,
        "executor_id": worker,
        "log_level": "ERROR",
    }
    DBOS(config=config)

    @DBOS.step(name="attempt")
    def step(text: str, ticket: str, tries: int) -> float | None:
        # A task reads everything afresh, so it also does the work of any identical task that was already waiting.
        task = decode_task(text)
        waiting = DBOS.list_workflows(status="ENQUEUED", workflow_id_prefix=f"{task.queue_key}:", load_output=False)
        wait = run(task, ticket, tries)
        identical = [other.workflow_id for other in waiting if other.input and other.input["args"][0] == text]
        if wait is None and identical:
            DBOS.cancel_workflows(identical)
        return wait

    @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=_MAX_CRASHES)
    def workflow(text: str, ticket: str, tries: int) -> None:
        if (wait := step(text, ticket, tries)) is not None:  # The retry waits in the queue, so it blocks no worker.
            enqueue(decode_task(text), ticket, tries + 1, wait)

    try:
        DBOS.launch()
    except SQLAlchemyError as error:
        raise database_failure(error) from None
    for lane, parallel in {Lane.GATE: _PARALLEL_GATES, Lane.TALK: settings.reviews}.items():
        DBOS.register_queue(str(lane), worker_concurrency=parallel, partition_concurrency=1, polling_interval_sec=0.25)


def enqueue(task: BotTask, ticket: str, tries: int = 0, wait: float = 0) -> None:
    """Calling this twice with the same arguments queues the task once."""
    options: EnqueueOptions = {
        "workflow_name": _WORKFLOW,
        "workflow_id": f"{task.queue_key}:{ticket}:{tries}",
        "queue_name": str(task.kind.lane),
        "queue_partition_key": task.queue_key,
        "app_version": _VERSION,
    }
    if wait:
        options["delay_seconds"] = wait
    DBOS.enqueue_workflow_with_options(options, encode_task(task), ticket, tries)


def busy_workers() -> set[str]:
    running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    return {workflow.executor_id for workflow in running if workflow.executor_id}


def take_over(workers: set[str]) -> None:
    DBOS.recover_workflows(list(workers))


def backlog() -> int:
    status = ["PENDING", "ENQUEUED", "DELAYED"]
    return len(DBOS.list_workflows(status=status, limit=1000, load_input=False, load_output=False))


def prune() -> None:
    before = datetime.fromtimestamp(time.time() - RETENTION_SECONDS, UTC).isoformat()
    while old := DBOS.list_workflows(end_time=before, limit=500, load_input=False, load_output=False, status=_ENDED):
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])


def close_queue() -> None:
    DBOS.destroy(workflow_completion_timeout_sec=20)
