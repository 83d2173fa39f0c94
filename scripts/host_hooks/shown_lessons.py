"""Which lessons each agent of a session has been shown. This is in the user's cache, where no change can write."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bootstrap import cache_folder
from host_hooks.cache import prepare_cache_folder

RETENTION_SECONDS = 30 * 24 * 3600  # A session can be resumed.
BLOCKED_CALL_PREFIX = "stopped "  # Keys with it mark a blocked call, and are kept after a compaction.


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


@contextmanager
def shown_to_agent(event: Mapping[str, Any]) -> Iterator[dict[str, int]]:
    """Yield each shown key's nearness, and save changes on exit or raise. Parallel hooks wait for each other."""
    file = _database_file(event)
    if not file.exists():
        prepare_cache_folder(str(file.parent), RETENTION_SECONDS)
    with closing(sqlite3.connect(file, timeout=2)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TABLE IF NOT EXISTS told (key TEXT, nearness INTEGER)")
        history = dict(database.execute("SELECT key, nearness FROM told"))
        yield history
        database.execute("DELETE FROM told")
        database.executemany("INSERT INTO told VALUES (?, ?)", history.items())


def forget_shown_lessons(text: str) -> None:
    """A compaction may have dropped the lessons from the agent's context."""
    event = json.loads(text)
    if _database_file(event).exists():
        with shown_to_agent(event) as history:
            for key in [key for key in history if not key.startswith(BLOCKED_CALL_PREFIX)]:
                del history[key]


def _database_file(event: Mapping[str, Any]) -> Path:
    return Path(cache_folder(), "shown", digest(event["session_id"], event.get("agent_id")))
