"""The service's settings, from its options and its environment."""

from pathlib import Path
from typing import NamedTuple


class ServiceSettings(NamedTuple):
    app_id: str
    app_key: str
    webhook_secret: str
    api_url: str
    database_url: str  # Empty for SQLite, in `state`.
    state: Path
    protected: str | None
    parallel_reviews: int
    lease_seconds: float
