"""The `claude` program, with no settings, hooks, servers or instructions but ours."""

import json

from review_loop.core.models.backends.anthropic_api import CLAUDE_MODELS
from review_loop.core.models.headless import MCP_SERVER_NAME, TOKEN_VARIABLE, HeadlessBackend, HeadlessTurn
from review_loop.core.models.interface import Reply, StopReason, TokenUsage, model_error
from review_loop.core.models.program import HostProgram

_ISOLATION_FLAGS = (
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
_FAILED_STOPS = {
    "refusal": StopReason.REFUSAL,
    "max_tokens": StopReason.CUT_OFF,
    "model_context_window_exceeded": StopReason.OVERFLOW,
}
_USAGE_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeBackend(HeadlessBackend):
    program_name = "claude"
    npm_package = "@anthropic-ai/claude-code"
    default_models = CLAUDE_MODELS

    def run_turn(self, program: HostProgram, turn: HeadlessTurn) -> Reply:
        server = {"type": "http", "url": turn.tools_url, "headers": {"Authorization": f"Bearer ${{{TOKEN_VARIABLE}}}"}}
        options = {
            "mcp-config": json.dumps({"mcpServers": {MCP_SERVER_NAME: server}}),
            "allowedTools": f"mcp__{MCP_SERVER_NAME}",
            "system-prompt-file": turn.system_file,
            "model": turn.choice.model,
            "effort": turn.choice.effort,
        }
        arguments = [*_ISOLATION_FLAGS, *(f"--{name}={value}" for name, value in options.items() if value)]
        variables = _ENVIRONMENT | {TOKEN_VARIABLE: turn.tools_token}
        printed, exit_message = program.run(arguments, turn.prompt, turn.folder, variables)
        try:
            result = json.loads(printed)
            text, reason = str(result.get("result") or ""), str(result.get("stop_reason") or result["subtype"])
            counts = (sum(usage.get(name, 0) for usage in result["modelUsage"].values()) for name in _USAGE_KEYS)
            uncached, output, cached, written = counts
        except (ValueError, AttributeError, KeyError):
            raise model_error(None, exit_message) from None
        stop = _FAILED_STOPS.get(reason)
        if result.get("is_error") and not stop:
            error = model_error(result.get("api_error_status"), text or str(result.get("errors") or exit_message))
            if error.stop not in _FAILED_STOPS.values() or not output:
                raise error
            stop = error.stop
        usage = TokenUsage(input=uncached + cached + written, output=output, cached=cached, cache_written=written)
        return Reply(text, usage=usage, reason=reason, stop=stop)


BACKEND = ClaudeBackend()
