"""`tests.limits` in the config, which the sandbox enforces."""

from typing import NamedTuple


class Limits(NamedTuple):
    """What one run of a project's tests may use."""

    seconds: float | None = 600  # None is for a process whose caller enforces its own timeout.
    memory_mb: int = 4096  # In use by all its processes together. Address space that is only reserved is free.
    output_mb: int = 16
    processes: int = 512
