"""What the back ends that run a program share. Each turn is a new process, which is given the whole conversation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from review_loop.core.errors import Unfinished
from review_loop.core.models.interface import Backend, Chat, ChatSetup, Connection, ModelChoice, Reply, ToolResults
from review_loop.core.models.program import HostProgram, find_program

MCP_SERVER_NAME = "review"
TOKEN_VARIABLE = "REVIEW_LOOP_TOOL_TOKEN"


class HeadlessTurn(NamedTuple):
    choice: ModelChoice
    prompt: str
    folder: Path  # Private to this user, and empty but for `system_file`.
    system_file: Path
    tools_url: str
    tools_token: str


class HeadlessBackend(Backend, ABC):
    """It is never the default: that a program is installed does not mean that code may be sent to it."""

    program_name: str
    npm_package: str
    may_shorten_tool_results = True

    def require(self, choice: ModelChoice, root: Path) -> None:
        if not find_program(self.program_name, root):
            fault = f"`{self.program_name}` is not on PATH, outside the repository, so nothing was reviewed."
            raise Unfinished(fault, f"npm install -g {self.npm_package}, and sign in")

    def connect(self, timeout: float, root: Path) -> Connection:
        return _HeadlessConnection(self, HostProgram(self.program_name, timeout, root))

    @abstractmethod
    def run_turn(self, program: HostProgram, turn: HeadlessTurn) -> Reply: ...


class _HeadlessConnection:
    def __init__(self, backend: HeadlessBackend, program: HostProgram) -> None:
        from review_loop.core.models.tool_server import ToolServer  # It imports the MCP SDK.

        self._backend, self._program, self._tools = backend, program, ToolServer(MCP_SERVER_NAME)
        # It holds each turn's folder, so that closing also removes those of turns that were interrupted.
        self._scratch = TemporaryDirectory(prefix="review-loop-", ignore_cleanup_errors=True)

    def chat(self, setup: ChatSetup) -> Chat:
        return _HeadlessChat(self, setup)

    def ask(self, setup: ChatSetup, prompt: str) -> Reply:
        with (
            TemporaryDirectory(dir=self._scratch.name, ignore_cleanup_errors=True) as folder,
            self._tools.serving(setup) as token,
        ):
            system_file = Path(folder, "system.md")
            system_file.write_text(setup.system, encoding="utf-8")
            turn = HeadlessTurn(setup.choice, prompt, Path(folder), system_file, self._tools.url, token)
            reply = self._backend.run_turn(self._program, turn)
            return reply._replace(had_tools=not setup.tools or self._tools.was_listed(token))

    def close(self) -> None:
        self._program.close()
        self._scratch.cleanup()
        self._tools.close()


class _HeadlessChat:
    def __init__(self, connection: _HeadlessConnection, setup: ChatSetup) -> None:
        self._connection, self._setup = connection, setup
        self._transcript: list[str] = []

    def send(self, texts: Sequence[str], results: ToolResults, max_output: int) -> Reply:
        self._transcript += texts
        reply = self._connection.ask(self._setup, "\n\n".join(self._transcript))
        self._transcript.append(f"# You answered\n\n{reply.text}\n\n# The reply to that")
        return reply
