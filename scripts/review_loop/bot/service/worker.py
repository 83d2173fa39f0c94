"""One machine's share of the work: running tasks, moving deliveries to the queue, and taking over from dead workers."""

import logging
import os
import threading
import time
import traceback
from collections.abc import Callable

from review_loop.bot.escaping import escape_for_log
from review_loop.bot.events import BotTask, repository_tasks
from review_loop.bot.handler import run_task
from review_loop.bot.repository import GitHubAccess, TaskLog
from review_loop.bot.service import queue
from review_loop.bot.service.database import ServiceDatabase
from review_loop.bot.service.github_app import GitHubApp, ServiceSettings
from review_loop.core.errors import Failure
from review_loop.core.github.api import RefusedError, TransientError

_HOUR = 3600
_MAX_TRIES, _MAX_TRANSIENT_TRIES = 3, 35  # With backoff, the transient tries span about a day.
logger = logging.getLogger("review-loop")


class ServiceWorker:
    def __init__(self, settings: ServiceSettings, database: ServiceDatabase, app: GitHubApp, name: str) -> None:
        self._settings, self._database, self._app, self._name = settings, database, app, name
        self._lease = settings.lease
        self._stopping, self._stopped, self.has_delivery = threading.Event(), threading.Event(), threading.Event()
        self._renewed_at, self._may_evict_after = time.monotonic(), 0.0
        self._last_hour, self._is_queue_working = 0, True
        self._dispatcher = threading.Thread(target=_repeat, args=(self._dispatch, self._stopping), daemon=True)

    @property
    def holds_lease(self) -> bool:
        """Whether a third of the lease is left, which is the margin for a request that is already on its way."""
        return time.monotonic() - self._renewed_at < self._lease * 2 / 3

    @property
    def health_problem(self) -> str:
        if not self.holds_lease:
            return "This worker has lost its lease."
        return "" if self._is_queue_working else "The queue cannot be used."

    def start(self) -> None:
        self._renewed_at = time.monotonic()
        self._database.add_worker(self._name, self._lease)
        threading.Thread(target=_repeat, args=(self._renew_lease, self._stopped), daemon=True).start()
        queue.open_queue(self._settings, self._name, self._try_task)
        self._dispatcher.start()

    def stop(self) -> None:
        self._stopping.set()
        logger.info("Stopping.")
        self.has_delivery.set()  # This wakes the dispatcher.
        self._dispatcher.join(5)
        queue.close_queue()
        self._stopped.set()
        self._renewed_at = -float("inf")  # A task that is still running can no longer reach GitHub.
        self._database.remove_worker(self._name)

    def _try_task(self, task: BotTask, ticket: str, tries: int) -> float | None:
        def token() -> str:
            if not self.holds_lease:
                raise TransientError("this worker has lost touch with the queue.")
            return self._app.token(task.installation)

        log, settings = TaskLog(), self._settings
        try:
            access = GitHubAccess(settings.api_url, token, settings.state, settings.protected, login=self._app.login)
            run_task(task, access._replace(can_renew=True, is_stopping=self._stopping.is_set), log)
            if log.has_unreported_gate:  # An old green status may still be showing.
                raise TransientError("a gate is unmet, and its status could not be set.")
        except Exception as error:
            return self._retry_delay(task, ticket, tries, error, log)
        finally:
            for line in log.done:
                logger.info("%s: %s", task.repository, escape_for_log(line))
            for line in log.warnings:
                logger.warning("%s: %s", task.repository, escape_for_log(line))
            if log.warnings:
                self._app.discard_token(task.installation)
        if log.repository != task.repository:  # It was renamed.
            self._database.add_repository(log.repository, task.installation)
            self._database.remove_repository(task.repository)
        return None

    def _retry_delay(self, task: BotTask, ticket: str, tries: int, error: Exception, log: TaskLog) -> float | None:
        is_last = tries + 1 >= (_MAX_TRANSIENT_TRIES if isinstance(error, TransientError) else _MAX_TRIES)
        wait = max(min(2.0**tries, _HOUR), error.wait if isinstance(error, TransientError) else 0)
        outcome = "Given up; redeliver it once that is fixed." if is_last else f"Next try in {wait:,.0f} s."
        log.warnings.append(f"{task.queue_key}: {_describe(error)} {outcome}")
        if not is_last:
            return wait
        self._database.give_up(ticket)
        if isinstance(error, RefusedError) and error.status == 404 and not log.repository:
            self._database.remove_repository(task.repository)  # It is gone. Any new event adds it again.
        return None

    def _renew_lease(self) -> None:
        began = time.monotonic()
        if not self._database.renew_lease(self._name, self._lease) and not self._stopped.is_set():
            logger.error("This worker was silent for too long, and the others have its tasks. Start it again.")
            os._exit(3)
        if not self.holds_lease:  # If the database was down, the other workers need time to renew theirs too.
            self._may_evict_after = time.monotonic() + self._lease
        if not self._stopped.is_set():
            self._renewed_at = began
        self._stopped.wait(self._lease / 6)

    def _dispatch(self) -> None:
        self.has_delivery.clear()
        try:
            self._schedule_hourly_tasks()
            had_deliveries = self._enqueue_deliveries()
            self._take_over_from_dead_workers()
        except Exception:
            self._is_queue_working = False
            raise
        self._is_queue_working = True
        if not had_deliveries:
            self.has_delivery.wait(1)

    def _enqueue_deliveries(self) -> bool:
        deliveries = self._database.waiting_deliveries()
        for name, installation in {(task.repository, task.installation) for _, tasks in deliveries for task in tasks}:
            self._database.add_repository(name, installation)
        for ticket, tasks in deliveries:
            for task in tasks:
                queue.enqueue(task, ticket)
            self._database.mark_queued(ticket)
        return bool(deliveries)

    def _take_over_from_dead_workers(self) -> None:
        if self.holds_lease and time.monotonic() > self._may_evict_after:
            self._database.evict_expired_workers()
        # The order matters: a worker takes its lease before any task, so one that is busy and has no lease is dead.
        if dead := queue.busy_workers() - self._database.live_workers():
            logger.warning("Taking over from %s.", ", ".join(sorted(dead)))
            queue.take_over(dead)

    def _schedule_hourly_tasks(self) -> None:
        """Queue hourly checks, since no event reports an expired lesson or a team change. Ids deduplicate them."""
        if (hour := int(time.time() // _HOUR)) != self._last_hour:
            for name, installation in self._database.repositories().items():
                self._database.store_delivery(f"hour {hour} {name}", repository_tasks(name, installation))
            self._database.prune()
            queue.prune()
            self._last_hour = hour


def _repeat(action: Callable[[], None], until: threading.Event) -> None:
    while not until.is_set():
        try:
            action()
        except Exception as error:
            logger.warning("%s", escape_for_log(_describe(error)))
            until.wait(1)


def _describe(error: Exception) -> str:
    return error.fault if isinstance(error, Failure) else "".join(traceback.format_exception(error))
