"""What the service is started with."""

from pathlib import Path
from typing import NamedTuple


class ServiceSettings(NamedTuple):
    app_id: str
    key: str
    secret: str
    api_url: str
    database: str  # Empty for SQLite, in `state`.
    state: Path
    protected: str | None
    reviews: int
    lease: float  # Seconds.
