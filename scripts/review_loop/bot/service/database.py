"""The service's own tables: the inbox of deliveries, the repositories they came from, and the workers' leases."""

import json
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy
from sqlalchemy.exc import SQLAlchemyError

from review_loop.bot.events import BotTask
from review_loop.core.errors import Unfinished

RETENTION_SECONDS = 7 * 24 * 3600  # GitHub can redeliver for three days.
_TABLES = (
    "TABLE IF NOT EXISTS review_loop_deliveries (id TEXT PRIMARY KEY, at DOUBLE PRECISION NOT NULL, tasks TEXT)",
    "INDEX IF NOT EXISTS review_loop_waiting ON review_loop_deliveries (at) WHERE tasks IS NOT NULL",
    "TABLE IF NOT EXISTS review_loop_repositories (name TEXT PRIMARY KEY, installation BIGINT NOT NULL)",
    "TABLE IF NOT EXISTS review_loop_workers (id TEXT PRIMARY KEY, until DOUBLE PRECISION NOT NULL)",
)


class ServiceDatabase:
    def __init__(self, url: str, state: Path) -> None:
        # Leases go by the database's clock, since machines disagree.
        self._now = "extract(epoch FROM clock_timestamp())" if url else "(julianday('now') - 2440587.5) * 86400"
        try:
            self._engine = _create_engine(url, state)
            with self._engine.connect() as connection:
                prepare = "SELECT pg_advisory_lock(7626)" if url else "PRAGMA journal_mode = WAL"
                for statement in (prepare, *(f"CREATE {table}" for table in _TABLES)):
                    connection.exec_driver_sql(statement)
                connection.invalidate()  # Closing the connection releases the lock.
        except (SQLAlchemyError, ValueError) as error:
            raise database_failure(error) from None

    def check(self) -> None:
        self._execute("SELECT 1 FROM review_loop_deliveries LIMIT 1")

    def store_delivery(self, delivery: str, tasks: Sequence[BotTask]) -> bool:
        statement = "INSERT INTO review_loop_deliveries VALUES (:id, :at, :tasks) ON CONFLICT DO NOTHING RETURNING id"
        encoded = json.dumps(list(map(encode_task, tasks)))
        return bool(self._execute(statement, id=delivery, at=time.time(), tasks=encoded))

    def waiting_deliveries(self) -> list[tuple[str, list[BotTask]]]:
        """Return each delivery's ticket and tasks. A ticket is its id and its time, since an id may come again."""
        rows = self._execute("SELECT * FROM review_loop_deliveries WHERE tasks IS NOT NULL ORDER BY at LIMIT 100")
        return [(f"{delivery}:{at:.3f}", list(map(decode_task, json.loads(tasks)))) for delivery, at, tasks in rows]

    def mark_queued(self, ticket: str) -> None:
        self._execute("UPDATE review_loop_deliveries SET tasks = NULL WHERE id = :id", id=ticket.partition(":")[0])

    def give_up(self, ticket: str) -> None:
        """Forget the delivery, so that a person can redeliver it."""
        delivery = ticket.partition(":")[0]
        self._execute("DELETE FROM review_loop_deliveries WHERE id = :id AND tasks IS NULL", id=delivery)

    def prune(self) -> None:
        oldest = time.time() - RETENTION_SECONDS
        self._execute("DELETE FROM review_loop_deliveries WHERE tasks IS NULL AND at < :at", at=oldest)

    def add_repository(self, repository: str, installation: int) -> None:
        insert = "INSERT INTO review_loop_repositories VALUES (:name, :n)"
        self._execute(f"{insert} ON CONFLICT (name) DO UPDATE SET installation = :n", name=repository, n=installation)

    def remove_repository(self, repository: str) -> None:
        self._execute("DELETE FROM review_loop_repositories WHERE name = :name", name=repository)

    def repositories(self) -> dict[str, int]:
        return dict(self._execute("SELECT name, installation FROM review_loop_repositories"))

    def add_worker(self, worker: str, lease: float) -> None:
        self._execute(f"INSERT INTO review_loop_workers VALUES (:id, {self._now} + :lease)", id=worker, lease=lease)

    def renew_lease(self, worker: str, lease: float) -> bool:
        """Return False if the other workers have evicted this one."""
        statement = f"UPDATE review_loop_workers SET until = {self._now} + :lease WHERE id = :id RETURNING id"
        return bool(self._execute(statement, id=worker, lease=lease))

    def remove_worker(self, worker: str) -> None:
        self._execute("DELETE FROM review_loop_workers WHERE id = :id", id=worker)

    def evict_expired_workers(self) -> None:
        self._execute(f"DELETE FROM review_loop_workers WHERE until < {self._now}")

    def live_workers(self) -> set[str]:
        return {worker for (worker,) in self._execute("SELECT id FROM review_loop_workers")}

    def _execute(self, statement: str, **values: object) -> Sequence[Any]:
        try:
            with self._engine.connect() as connection:
                result = connection.execute(sqlalchemy.text(statement), values)
                return result.all() if result.returns_rows else []
        except SQLAlchemyError as error:
            raise database_failure(error) from None


def encode_task(task: BotTask) -> str:
    """Keep this encoding stable: the queue compares tasks by it, and may hold some from an earlier version."""
    return json.dumps(msgspec.to_builtins(task))


def decode_task(text: str) -> BotTask:
    return msgspec.json.decode(text, type=BotTask)


def _create_engine(url: str, state: Path) -> sqlalchemy.Engine:
    create = partial(sqlalchemy.create_engine, isolation_level="AUTOCOMMIT", pool_timeout=5)
    if url:
        postgres = sqlalchemy.make_url(url).set(drivername="postgresql+psycopg")
        return create(postgres, pool_pre_ping=True, connect_args={"connect_timeout": 5, "tcp_user_timeout": 5000})
    # Use one connection, so that writers queue for it and avoid SQLite's sleep-and-retry locking.
    return create(sqlalchemy.URL.create("sqlite", database=str(state / "inbox.sqlite")), pool_size=1, max_overflow=0)


def database_failure(error: Exception) -> Unfinished:
    # Only the driver's own message is safe to show: others may quote the URL, with its password.
    message = str(getattr(error, "orig", type(error).__name__)).partition("\n")[0]
    return Unfinished(f"the service's database cannot be used: {message}", "check REVIEW_LOOP_DATABASE_URL, or --state")
