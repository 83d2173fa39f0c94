"""The `claude` program, with no settings, hooks, servers or instructions but ours."""

import json
from pathlib import Path

from review_loop.core.models.headless import HeadlessConnection
from review_loop.core.models.interface import ChatSetup, Reply, StopReason, TokenUsage, model_error
from review_loop.core.models.tool_server import NAME, TOKEN_VARIABLE

_SEALED = (
    "-p", "--restricted", "--setting-sources", "", "--strict-mcp-config", "--permission-mode", "dontAsk",
    "--no-session-persistence", "--disable-slash-commands", "--tools", "", "--output-format", "json",
)  # fmt: skip
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an `@path` in a patch would bring that file in.
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "DISABLE_COMPACT": "1",  # A summary of the patches is not the patches (R10).
    "ENABLE_TOOL_SEARCH": "false",
}
_UNUSABLE = {
    "refusal": StopReason.REFUSAL,
    "max_tokens": StopReason.CUT_OFF,
    "model_context_window_exceeded": StopReason.OVERFLOW,
}
_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeConnection(HeadlessConnection):
    name = "claude"

    def turn(self, setting: ChatSetup, prompt: str, folder: Path, system: Path, token: str) -> Reply:
        server = {"type": "http", "url": self.tools.url, "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}}
        options = {
            "mcp-config": json.dumps({"mcpServers": {NAME: server}}),
            "allowedTools": f"mcp__{NAME}",
            "system-prompt-file": system,
            "model": setting.choice.model,
            "effort": setting.choice.effort,
        }
        arguments = [*_SEALED, *(f"--{name}={value}" for name, value in options.items() if value)]
        printed, complaint = self.program.run(arguments, prompt, folder, _ENVIRONMENT | {TOKEN_VARIABLE: token})
        try:
            result = json.loads(printed)
            text, reason = str(result.get("result") or ""), str(result.get("stop_reason") or result["subtype"])
            counts = [sum(each.get(name, 0) for each in result["modelUsage"].values()) for name in _COUNTS]
        except (ValueError, AttributeError, KeyError):
            raise model_error(None, complaint) from None
        plain, output, cached, written = counts
        stop = _UNUSABLE.get(reason)
        if result.get("is_error") and not stop:
            fault = model_error(result.get("api_error_status"), text or str(result.get("errors") or complaint))
            if fault.stop not in _UNUSABLE.values() or not output:
                raise fault
            stop = fault.stop
        return Reply(text, (), TokenUsage(plain + cached + written, output, cached, written), reason, stop)
