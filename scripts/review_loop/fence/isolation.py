"""Which protections hold here. Each is found by trying it."""

import socket
from enum import StrEnum
from typing import NamedTuple

from review_loop.fence.bubblewrap import try_bubblewrap


class FenceLevel(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    HOST = "host"  # The sandbox of the agent that runs us.
    PROCESS = "process"


class Isolation(NamedTuple):
    """At every level there is a scratch copy, a process group, limits, and an environment without secrets."""

    level: FenceLevel
    no_network: bool  # But for the services that config names.
    processes_hidden: bool
    files_hidden: bool  # The home folder and the checkout cannot be read, and only the copy can be written.
    why: str = ""  # Why the level is not bubblewrap.

    @property
    def summary(self) -> str:
        """One sentence for a report."""
        claims = (
            (self.no_network, "no network", "the network"),
            (self.processes_hidden, "no sight of other processes", "other processes"),
            (self.files_hidden, "your files hidden", "your files"),
        )
        held = ["a scratch copy", "limits", "no secrets in the environment", *(text for ok, text, _ in claims if ok)]
        exposed = [text for ok, _, text in claims if not ok]
        rest = f" Tests could still reach {', '.join(exposed)}, because {self.why}." if exposed else ""
        return f"{self.level}: {', '.join(held)}.{rest}"


def find_isolation() -> Isolation:
    trial = try_bubblewrap()
    if trial.program:
        return Isolation(FenceLevel.BUBBLEWRAP, True, True, True)
    if _sockets_are_refused():
        return Isolation(FenceLevel.HOST, True, False, False, trial.why_not)
    return Isolation(FenceLevel.PROCESS, False, False, False, trial.why_not)


def _sockets_are_refused() -> bool:
    try:
        with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname(), 5):
            return False
    except OSError as error:
        return isinstance(error, PermissionError)
