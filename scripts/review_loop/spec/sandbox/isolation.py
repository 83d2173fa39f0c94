"""Which protections held during a run. A spec review stores this."""

from enum import StrEnum
from typing import NamedTuple


class SandboxKind(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    LANDLOCK = "landlock"
    SEATBELT = "seatbelt"
    HOST = "host"  # No sandbox of ours, inside an agent's that refuses sockets.
    PROCESS = "process"  # No sandbox at all.


class Isolation(NamedTuple):
    """At every level there is a scratch copy, a process group, limits, and an environment without secrets."""

    level: SandboxKind
    no_network: bool  # But for the services that config names.
    processes_hidden: bool
    files_hidden: bool  # The home folder and the checkout cannot be read, and only the copy can be written.
    why: str = ""  # Why no stronger sandbox was used.

    @property
    def summary(self) -> str:
        """For a report."""
        claims = (
            (self.no_network, "no network", "the network"),
            (self.processes_hidden, "no sight of other processes", "other processes"),
            (self.files_hidden, "your files hidden", "your files"),
        )
        held = ["a scratch copy", "limits", "no secrets in the environment", *(text for ok, text, _ in claims if ok)]
        exposed = [text for ok, _, text in claims if not ok]
        because = f", because {self.why}" if self.why else ""
        if not self.files_hidden:
            rest = f" NO SANDBOX: tests could still reach {', '.join(exposed)}{because}."
        elif not self.processes_hidden:
            rest = f" Tests could still see which files exist and which commands are running{because}."
        else:
            rest = ""
        return f"{self.level}: {', '.join(held)}.{rest}"
