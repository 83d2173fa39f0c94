"""The base for back ends that run a program. Each turn is a new process, which is given the whole conversation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from review_loop.core.errors import Unfinished
from review_loop.core.models.backend import Backend, Connection
from review_loop.core.models.interface import ChatSetup, ModelChoice, Reply, ToolResults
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
    """Never the default back end: an installed program is not consent to send it code."""

    program_name: str
    npm_package: str
    conversation_bytes = message_bytes = 120_000  # Tool results may be truncated, so patches go in the prompt.

    def require(self, choice: ModelChoice, root: Path) -> None:
        if not find_program(self.program_name, root):
            fault = f"`{self.program_name}` is not on PATH, outside the repository, so nothing was reviewed."
            raise Unfinished(fault, f"npm install -g {self.npm_package}, and sign in")

    def connect(self, timeout: float, root: Path) -> Connection:
        from review_loop.core.models.tool_server import ToolServer  # It imports the MCP SDK.

        cleanup = ExitStack()
        tools = cleanup.enter_context(closing(ToolServer(MCP_SERVER_NAME)))
        # The parent of each turn's folder, so that closing also cleans up after interrupted turns.
        scratch = cleanup.enter_context(TemporaryDirectory(prefix="review-loop-", ignore_cleanup_errors=True))
        program = cleanup.enter_context(closing(HostProgram(self.program_name, timeout, root)))

        def ask(setup: ChatSetup, prompt: str) -> Reply:
            with TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder, tools.serving(setup) as token:
                system_file = Path(folder, "system.md")
                system_file.write_text(setup.system, encoding="utf-8")
                turn = HeadlessTurn(setup.choice, prompt, Path(folder), system_file, tools.url, token)
                return self.run_turn(program, turn)._replace(had_tools=not setup.tools or tools.was_listed(token))

        return Connection(lambda setup: _HeadlessChat(partial(ask, setup)), cleanup.close)

    @abstractmethod
    def run_turn(self, program: HostProgram, turn: HeadlessTurn) -> Reply: ...


class _HeadlessChat:
    def __init__(self, ask: Callable[[str], Reply]) -> None:
        self._ask, self._transcript = ask, list[str]()

    def send(self, texts: Sequence[str], results: ToolResults, max_output: int) -> Reply:
        self._transcript += texts
        reply = self._ask("\n\n".join(self._transcript))
        self._transcript.append(f"# You answered\n\n{reply.text}\n\n# The reply to that")
        return reply
