"""Which protections were in force during a run."""

from enum import StrEnum

from msgspec import Struct


class SandboxKind(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    LANDLOCK = "landlock"
    SEATBELT = "seatbelt"
    HOST = "host"  # No sandbox of ours, inside an agent's that refuses sockets.
    PROCESS = "process"  # No sandbox at all.


class SandboxSummary(Struct, frozen=True):
    level: SandboxKind
    summary: str


class Isolation(Struct, frozen=True):
    """Stored with a spec review. Every level has a scratch copy, limits, and an environment without secrets."""

    level: SandboxKind
    no_network: bool  # Except for the services that config names.
    processes_hidden: bool
    files_hidden: bool  # The home folder and the checkout cannot be read, and only the copy can be written.
    why: str = ""  # Why no stronger sandbox was used.

    @property
    def summary(self) -> str:
        claims = (
            (self.no_network, "no network", "the network"),
            (self.processes_hidden, "no sight of other processes", "other processes"),
            (self.files_hidden, "your files hidden", "your files"),
        )
        active = ["a scratch copy", "limits", "no secrets in the environment", *(text for ok, text, _ in claims if ok)]
        exposed = [text for ok, _, text in claims if not ok]
        because = f", because {self.why}" if self.why else ""
        if not self.files_hidden:
            caveat = f" NO SANDBOX: tests could still reach {', '.join(exposed)}{because}."
        elif not self.processes_hidden:
            caveat = f" Tests could still see which files exist and which commands are running{because}."
        else:
            caveat = ""
        return f"{self.level}: {', '.join(active)}.{caveat}"

    def summarized(self) -> SandboxSummary:
        return SandboxSummary(self.level, self.summary)
