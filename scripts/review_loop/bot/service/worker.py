"""One machine's share of the work: doing tasks, feeding the queue, and watching over the other workers."""

import logging
import os
import threading
import time
import traceback
from collections.abc import Callable

from review_loop.bot.escaping import escape_for_log
from review_loop.bot.events import BotTask, TaskKind
from review_loop.bot.handler import perform
from review_loop.bot.repository import GitHubAccess, TaskLog
from review_loop.bot.service import queue
from review_loop.bot.service.database import ServiceDatabase
from review_loop.bot.service.github_app import GitHubApp
from review_loop.bot.service.settings import ServiceSettings
from review_loop.core.errors import Failure
from review_loop.core.github.api import RefusedError, TransientError

_HOUR = 3600
_TRIES, _TRIES_WHILE_IT_MAY_PASS = 3, 35  # The second lasts about a day.
_logger = logging.getLogger("review-loop")


class ServiceWorker:
    def __init__(self, settings: ServiceSettings, records: ServiceDatabase, app: GitHubApp, name: str) -> None:
        self._settings, self._records, self._app, self._name = settings, records, app, name
        self._stopping, self._gone, self._news = threading.Event(), threading.Event(), threading.Event()
        self._renewed, self._evicts_from, self._swept, self._is_feeding = time.monotonic(), 0.0, 0, True
        self._feeder = threading.Thread(target=self._repeat, args=(self._feed, self._stopping), daemon=True)

    @property
    def holds_lease(self) -> bool:
        """With a third to spare, for a request that is already on its way."""
        return time.monotonic() - self._renewed < self._settings.lease * 2 / 3

    @property
    def ailment(self) -> str:
        if not self.holds_lease:
            return "This worker has lost its lease."
        return "" if self._is_feeding else "The queue cannot be used."

    def start(self) -> None:
        self._renewed = time.monotonic()
        self._records.join(self._name, self._settings.lease)
        threading.Thread(target=self._repeat, args=(self._renew, self._gone), daemon=True).start()
        queue.open_queue(self._settings, self._name, self._attempt)
        self._feeder.start()

    def wake(self) -> None:
        self._news.set()

    def stop(self) -> None:
        self._stopping.set()
        _logger.info("Stopping.")
        self.wake()
        self._feeder.join(5)
        queue.close_queue()
        self._gone.set()
        self._renewed = -float("inf")  # A task that outlasted the wait can no longer reach GitHub.
        self._records.leave(self._name)

    def _attempt(self, task: BotTask, ticket: str, tries: int) -> float | None:
        def token() -> str:
            if not self.holds_lease:
                raise TransientError("this worker has lost touch with the queue.")
            return self._app.token(task.installation)

        log, given = TaskLog(), self._settings
        try:
            access = GitHubAccess(
                given.api_url, token, given.state, given.protected, self._app.login, None, self._stopping.is_set
            )
            perform(task, access, log)
            if log.is_gate_unheard:  # An old green may be standing.
                raise TransientError("a gate is unmet, and its status could not be set.")
        except Exception as error:
            return self._setback(task, ticket, tries, error, log)
        finally:
            for line in log.done:
                _logger.info("%s: %s", task.repository, escape_for_log(line))
            for line in log.warnings:
                _logger.warning("%s: %s", task.repository, escape_for_log(line))
            if log.warnings:
                self._app.forget(task.installation)
        if log.repository != task.repository:
            self._records.learn(log.repository, task.installation)
            self._records.forget(task.repository)
        return None

    def _setback(self, task: BotTask, ticket: str, tries: int, error: Exception, log: TaskLog) -> float | None:
        is_last = tries + 1 >= (_TRIES_WHILE_IT_MAY_PASS if isinstance(error, TransientError) else _TRIES)
        wait = max(min(2.0**tries, _HOUR), error.wait if isinstance(error, TransientError) else 0)
        then = "Given up; redeliver it once that is mended." if is_last else f"Next try in {wait:,.0f} s."
        log.warnings.append(f"{task.subject}: {_said(error)} {then}")
        if not is_last:
            return wait
        self._records.give_up(ticket)
        if isinstance(error, RefusedError) and error.status == 404 and not log.repository:  # An event brings it back.
            self._records.forget(task.repository)
        return None

    def _repeat(self, chore: Callable[[], None], until: threading.Event) -> None:
        while not until.is_set():
            try:
                chore()
            except Exception as error:
                _logger.warning("%s", escape_for_log(_said(error)))
                until.wait(1)

    def _renew(self) -> None:
        began = time.monotonic()
        if not self._records.renew(self._name, self._settings.lease) and not self._gone.is_set():
            _logger.error("This worker was silent for too long, and the others have its tasks. Start it again.")
            os._exit(3)
        if not self.holds_lease:  # If the database was away, the others need time to come back too.
            self._evicts_from = time.monotonic() + self._settings.lease
        if not self._gone.is_set():
            self._renewed = began
        self._gone.wait(self._settings.lease / 6)

    def _feed(self) -> None:
        self._news.clear()
        try:
            is_idle = not self._tend()
        except Exception:
            self._is_feeding = False
            raise
        self._is_feeding = True
        if is_idle:
            self._news.wait(1)

    def _tend(self) -> bool:
        """Gives whether any delivery was waiting."""
        if (hour := int(time.time() // _HOUR)) != self._swept:
            self._hourly(hour)
        waiting = self._records.waiting()
        for repository, installation in {(x.repository, x.installation) for _, tasks in waiting for x in tasks}:
            self._records.learn(repository, installation)
        for ticket, tasks in waiting:
            for task in tasks:
                queue.enqueue(task, ticket)
            self._records.mark_queued(ticket)
        if self.holds_lease and time.monotonic() > self._evicts_from:
            self._records.evict_the_silent()
        # In this order: a worker joins before it takes a task, so one that is busy and not living is dead.
        if dead := queue.busy_workers() - self._records.living():
            _logger.warning("Taking over from %s.", ", ".join(sorted(dead)))
            queue.take_over(dead)
        return bool(waiting)

    def _hourly(self, hour: int) -> None:
        """Lessons expire, and people leave teams, with no event to say so. The id makes it once for all workers."""
        for name, installation in self._records.repositories():
            self._records.receive(
                f"hour {hour} {name}", [BotTask(job, name, installation) for job in (TaskKind.SWEEP, TaskKind.STALE)]
            )
        self._records.prune()
        queue.prune()
        self._swept = hour


def _said(error: Exception) -> str:
    return error.fault if isinstance(error, Failure) else "".join(traceback.format_exception(error))
