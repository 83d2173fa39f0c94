"""What a run may use, and how it ended."""

from enum import StrEnum
from typing import NamedTuple


class Limits(NamedTuple):
    seconds: float | None = 600  # None is for a process whose caller keeps the time.
    memory_mb: int = 4096  # In use by all its processes together. Address space that is only reserved is free.
    output_mb: int = 16
    processes: int = 512


class EndReason(StrEnum):
    EXITED = "exited"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    OUTPUT = "output"
    PROCESSES = "processes"
    DISK = "disk"
    STOPPED = "stopped"  # We asked for it.


class ProcessResult(NamedTuple):
    ending: EndReason
    code: int | None  # Only if it exited. Death by signal N is 128 + N, and a missing program 127.
    output: str  # Stdout and stderr as they came, up to the limit.
    seconds: float

    def explain(self, limits: Limits) -> str:
        """Completes "the tests ..."."""
        return {
            EndReason.EXITED: f"exited with code {self.code}",
            EndReason.TIMEOUT: f"were stopped after {limits.seconds or 0:.3g} seconds",
            EndReason.MEMORY: f"were stopped for using over {limits.memory_mb:,} MB of memory",
            EndReason.OUTPUT: f"were stopped for printing over {limits.output_mb:,} MB",
            EndReason.PROCESSES: f"were stopped for running over {limits.processes:,} processes",
            EndReason.DISK: "were stopped before they filled the disk",
            EndReason.STOPPED: "were stopped",
        }[self.ending]
