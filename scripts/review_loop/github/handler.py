"""The one handler behind both ways in."""

from collections.abc import Sequence
from time import sleep

from review_loop.errors import Failure
from review_loop.github.event import Job, Task
from review_loop.github.faults import Passing
from review_loop.github.site import Access, Log, Site
from review_loop.github.stale import report_stale
from review_loop.github.status import check_pull, check_queued, sweep
from review_loop.github.talk import talk

_PAUSES = (0.2, 1, 5)  # Seconds before each further try.
_LONGEST_WAIT = 90


def perform(task: Task, access: Access, log: Log) -> None:
    """It may be cut off anywhere and done again."""
    site = Site(access, task.repository, log)
    if task.job is Job.QUEUE:
        check_queued(site, task.commit)
    elif task.job is Job.SWEEP:
        sweep(site, task.commit)
    elif task.job is Job.STALE:
        report_stale(site)
    else:
        for number in [task.number] if task.number else _pulls_at(site, task.commit):
            if task.job is Job.GATE:
                check_pull(site, number, doubts=task.doubts)
            else:
                talk(site, number)


def perform_all(tasks: Sequence[Task], access: Access, log: Log) -> list[Failure]:
    """Without a queue behind it. One task's failure does not stop the next."""
    failures = []
    for task in tasks:
        try:
            _persist(task, access, log)
        except Failure as failure:
            failures.append(failure)
    return failures


def _persist(task: Task, access: Access, log: Log) -> None:
    for pause in _PAUSES:
        try:
            return perform(task, access, log)
        except Passing as passing:
            if passing.wait > _LONGEST_WAIT:
                raise
            log.warnings.append(f"{passing.fault} Tried again.")
            sleep(max(pause, passing.wait))
    return perform(task, access, log)


def _pulls_at(site: Site, commit: str) -> list[int]:
    return [each["number"] for each in site.pages("/pulls", state="open") if each["head"]["sha"] == commit]
