"""The `codex` program, in an empty folder, with no tools but ours."""

import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from review_loop.core.errors import Unfinished
from review_loop.core.masking import register_api_key
from review_loop.core.models.backend import Connection
from review_loop.core.models.headless import MCP_SERVER_NAME, TOKEN_VARIABLE, HeadlessBackend, HeadlessTurn
from review_loop.core.models.interface import Reply, TokenUsage, model_error
from review_loop.core.models.program import HostProgram

_ISOLATION_FLAGS = (
    "exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check",
    "--sandbox", "read-only",
)  # fmt: skip
# Even a read-only shell could read the user's files. Turned off by config, since `--disable` rejects unknown names.
_FEATURES_OFF = (
    "apps", "browser_use", "computer_use", "goals", "hooks", "image_generation", "multi_agent", "plugins",
    "shell_snapshot", "shell_tool", "sleep_tool", "tool_suggest", "unbounded_connection_retries", "unified_exec",
    "view_image",
)  # fmt: skip
# Codex's newer models call tools from scripts, and would have to search for ours unless they are exposed directly.
_CODE_MODE = {"direct_only_tool_namespaces": [f"mcp__{MCP_SERVER_NAME}"]}
_SETTINGS = {
    "agents": {"enabled": False},
    "approval_policy": "never",
    "features": {**dict.fromkeys(_FEATURES_OFF, False), "code_mode": _CODE_MODE},
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "shell_environment_policy": {"inherit": "core"},
    "skills": {"include_instructions": False},
    "web_search": "disabled",
}
_PROVIDER_SETTINGS = ("model", "model_provider", "openai_base_url", "cli_auth_credentials_store", "analytics")


class CodexBackend(HeadlessBackend):
    program_name = "codex"
    npm_package = "@openai/codex"

    def default_family(self) -> str:
        return "openai"

    def connect(self, timeout: float, root: Path) -> Connection:
        provider_settings()  # Fail early on a broken config, and register its keys for masking.
        return super().connect(timeout, root)

    def run_turn(self, program: HostProgram, turn: HeadlessTurn) -> Reply:
        server = {"url": turn.tools_url, "bearer_token_env_var": TOKEN_VARIABLE, "required": True}
        chosen = {"model": turn.choice.model, "model_reasoning_effort": turn.choice.effort}
        settings, secrets = provider_settings()
        settings |= _SETTINGS | {name: value for name, value in chosen.items() if value}
        settings |= {"mcp_servers": {MCP_SERVER_NAME: server}, "model_instructions_file": str(turn.system_file)}
        arguments = [*_ISOLATION_FLAGS, *(f"--config={name}={to_toml(value)}" for name, value in settings.items()), "-"]
        variables = secrets | {TOKEN_VARIABLE: turn.tools_token}
        events = last_events(*program.run(arguments, turn.prompt, turn.folder, variables))
        counts = events["turn.completed"].get("usage", {})
        usage = TokenUsage(*(counts.get(f"{name}_tokens", 0) for name in ("input", "output", "cached_input")))
        text = events.get("agent_message", {}).get("text", "")
        return Reply(text, usage=usage if usage.input else None, reason="completed")


BACKEND = CodexBackend()


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def last_events(printed: str, exit_message: str) -> dict[str, Any]:
    """Return the last event of each type in `codex exec --json` output, or raise if the turn did not complete."""
    events: dict[str, Any] = {}
    for line in printed.split("\n"):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            event = json.loads(line)
            item = event.get("item", event)
            events[item["type"]] = item
            if item["type"] == "mcp_tool_call":  # What the model said before a tool call was not its answer.
                events.pop("agent_message", None)
    if "turn.completed" not in events:
        raise model_error(None, str(events.get("turn.failed", {}).get("error", {}).get("message") or exit_message))
    return events


def provider_settings() -> tuple[dict[str, Any], dict[str, str]]:
    """Return the provider settings from the user's Codex config, and environment variables that hold their secrets.

    The settings go on the command line, where anyone could read them, so each secret is moved into a variable.
    """
    file = codex_home() / "config.toml"
    try:
        config = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except ValueError as error:
        raise Unfinished(f"{file} is not valid TOML: {error}.", "correct it") from None
    settings, secrets = {name: config[name] for name in _PROVIDER_SETTINGS if name in config}, {}
    if provider := config.get("model_providers", {}).get(config.get("model_provider")):
        if "experimental_bearer_token" in provider:
            provider["env_key"] = "REVIEW_LOOP_PROVIDER_KEY"
            secrets[provider["env_key"]] = provider.pop("experimental_bearer_token")
        for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
            variable = provider.setdefault("env_http_headers", {}).setdefault(header, f"REVIEW_LOOP_HEADER_{number}")
            secrets[variable] = value
        for key in (*secrets.values(), os.environ.get(provider.get("env_key", ""), "")):
            register_api_key(key)
        settings["model_providers"] = {config["model_provider"]: provider}
    return settings, secrets


def to_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_toml(key)} = {to_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
