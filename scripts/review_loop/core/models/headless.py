"""What the two headless hosts share. Each turn is a new process, which is told the whole conversation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from review_loop.core.models.interface import ChatSetup, Reply, ToolResults
from review_loop.core.models.program import HostProgram
from review_loop.core.models.tool_server import ToolServer


class HeadlessConnection(ABC):
    name: str

    def __init__(self, timeout: float, root: Path) -> None:
        self.program, self.tools = HostProgram(self.name, timeout, root), ToolServer()

    def chat(self, setting: ChatSetup) -> "_HeadlessChat":
        return _HeadlessChat(self, setting)

    def close(self) -> None:
        self.program.close()
        self.tools.close()

    @abstractmethod
    def turn(self, setting: ChatSetup, prompt: str, folder: Path, system: Path, token: str) -> Reply: ...


class _HeadlessChat:
    def __init__(self, host: HeadlessConnection, setting: ChatSetup) -> None:
        self._host, self._setting = host, setting
        self._said: list[str] = []

    def send(self, texts: Sequence[str], results: ToolResults, most_output: int) -> Reply:
        self._said += texts
        with self._host.program.folder() as folder, self._host.tools.lending(self._setting) as token:
            system = folder / "system.md"
            system.write_text(self._setting.system, encoding="utf-8")
            reply = self._host.turn(self._setting, "\n\n".join(self._said), folder, system, token)
            if self._setting.tools and not self._host.tools.was_listed(token):
                reply = reply._replace(had_tools=False)
        self._said.append(f"# You answered\n\n{reply.text}\n\n# The reply to that")
        return reply
