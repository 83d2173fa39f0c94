"""The service's own tables: deliveries as they arrive, the repositories they came from, and who is alive.

A delivery takes one INSERT, so GitHub's answer never waits for the queue.
"""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sqlalchemy
from sqlalchemy.exc import SQLAlchemyError

from review_loop.bot.events import BotTask, TaskKind
from review_loop.core.errors import Unfinished

KEPT = 7 * 24 * 3600  # Seconds. GitHub can redeliver for three days.
_TABLES = (
    "TABLE IF NOT EXISTS review_loop_deliveries (id TEXT PRIMARY KEY, at DOUBLE PRECISION NOT NULL, tasks TEXT)",
    "INDEX IF NOT EXISTS review_loop_waiting ON review_loop_deliveries (at) WHERE tasks IS NOT NULL",
    "TABLE IF NOT EXISTS review_loop_repositories (name TEXT PRIMARY KEY, installation BIGINT NOT NULL)",
    "TABLE IF NOT EXISTS review_loop_workers (id TEXT PRIMARY KEY, until DOUBLE PRECISION NOT NULL)",
)


class ServiceDatabase:
    def __init__(self, database: str, state: Path) -> None:
        # Leases go by the database's clock, since machines disagree.
        self._now = "extract(epoch FROM clock_timestamp())" if database else "(julianday('now') - 2440587.5) * 86400"
        try:
            self._engine = _postgres(database) if database else _sqlite(state / "inbox.sqlite")
            with self._engine.connect() as connection:
                first = "SELECT pg_advisory_lock(7626)" if database else "PRAGMA journal_mode = WAL"
                for statement in (first, *(f"CREATE {each}" for each in _TABLES)):
                    connection.exec_driver_sql(statement)
                connection.invalidate()  # Which gives the lock back.
        except (SQLAlchemyError, ValueError) as error:
            raise unusable(error) from None

    def check(self) -> None:
        self._run("SELECT 1 FROM review_loop_deliveries LIMIT 1")

    def receive(self, delivery: str, tasks: Sequence[BotTask]) -> bool:
        """False if it has been here before."""
        statement = "INSERT INTO review_loop_deliveries VALUES (:id, :at, :tasks) ON CONFLICT DO NOTHING RETURNING id"
        return bool(self._run(statement, id=delivery, at=time.time(), tasks=json.dumps(list(map(written, tasks)))))

    def waiting(self) -> list[tuple[str, list[BotTask]]]:
        """Each with a ticket: its id, and when it came, since one that was given up may come again."""
        rows = self._run("SELECT * FROM review_loop_deliveries WHERE tasks IS NOT NULL ORDER BY at LIMIT 100")
        return [(f"{delivery}:{at:.3f}", list(map(read_task, json.loads(tasks)))) for delivery, at, tasks in rows]

    def mark_queued(self, ticket: str) -> None:
        self._run("UPDATE review_loop_deliveries SET tasks = NULL WHERE id = :id", id=ticket.partition(":")[0])

    def give_up(self, ticket: str) -> None:
        """So that a person can redeliver it."""
        self._run("DELETE FROM review_loop_deliveries WHERE id = :id AND tasks IS NULL", id=ticket.partition(":")[0])

    def prune(self) -> None:
        self._run("DELETE FROM review_loop_deliveries WHERE tasks IS NULL AND at < :at", at=time.time() - KEPT)

    def learn(self, repository: str, installation: int) -> None:
        statement = (
            "INSERT INTO review_loop_repositories VALUES (:name, :n) ON CONFLICT (name) DO UPDATE SET installation = :n"
        )
        self._run(statement, name=repository, n=installation)

    def forget(self, repository: str) -> None:
        self._run("DELETE FROM review_loop_repositories WHERE name = :name", name=repository)

    def repositories(self) -> list[tuple[str, int]]:
        return [(name, number) for name, number in self._run("SELECT name, installation FROM review_loop_repositories")]

    def join(self, worker: str, lease: float) -> None:
        self._run(f"INSERT INTO review_loop_workers VALUES (:id, {self._now} + :lease)", id=worker, lease=lease)

    def renew(self, worker: str, lease: float) -> bool:
        """False if the others have given this worker up."""
        statement = f"UPDATE review_loop_workers SET until = {self._now} + :lease WHERE id = :id RETURNING id"
        return bool(self._run(statement, id=worker, lease=lease))

    def leave(self, worker: str) -> None:
        self._run("DELETE FROM review_loop_workers WHERE id = :id", id=worker)

    def evict_the_silent(self) -> None:
        self._run(f"DELETE FROM review_loop_workers WHERE until < {self._now}")

    def living(self) -> set[str]:
        return {worker for (worker,) in self._run("SELECT id FROM review_loop_workers")}

    def _run(self, statement: str, **values: object) -> Sequence[Any]:
        try:
            with self._engine.connect() as connection:
                result = connection.execute(sqlalchemy.text(statement), values)
                return result.all() if result.returns_rows else []
        except SQLAlchemyError as error:
            raise unusable(error) from None


def written(task: BotTask) -> str:
    """By field name, so that a later version reads what an earlier one left in the queue."""
    return json.dumps(task._asdict())


def read_task(text: str) -> BotTask:
    fields = {name: value for name, value in json.loads(text).items() if name in BotTask._fields}
    return BotTask(**fields)._replace(job=TaskKind(fields["job"]))


def _sqlite(file: Path) -> sqlalchemy.Engine:
    url = sqlalchemy.URL.create("sqlite", database=str(file))
    # One connection: writers then wait in line, where SQLite would have them sleep and try again.
    return sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT", pool_size=1, max_overflow=0, pool_timeout=5)


def _postgres(database: str) -> sqlalchemy.Engine:
    url = sqlalchemy.make_url(database).set(drivername="postgresql+psycopg")
    options = {"connect_timeout": 5, "tcp_user_timeout": 5000}
    return sqlalchemy.create_engine(
        url, isolation_level="AUTOCOMMIT", pool_pre_ping=True, pool_timeout=5, connect_args=options
    )


def unusable(error: Exception) -> Unfinished:
    # Only the driver's own words: others may quote the URL, with its password.
    said = str(getattr(error, "orig", type(error).__name__)).partition("\n")[0]
    return Unfinished(f"the service's database cannot be used: {said}", "check REVIEW_LOOP_DATABASE_URL, or --state")
