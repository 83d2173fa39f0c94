"""The `codex` program's config and its events.

The `codex` program, in an empty folder, with no tools but ours.
"""

import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from review_loop.core.errors import Unfinished
from review_loop.core.masking import register_api_key
from review_loop.core.models.headless import HeadlessConnection
from review_loop.core.models.interface import ChatSetup, Reply, TokenUsage, model_error
from review_loop.core.models.tool_server import NAME, TOKEN_VARIABLE

_WAY_TO_THE_MODEL = ("model", "model_provider", "openai_base_url", "cli_auth_credentials_store", "analytics")


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def last_events(printed: str, complaint: str) -> dict[str, Any]:
    """The last of each kind, from a turn that completed."""
    events: dict[str, Any] = {}
    for line in printed.split("\n"):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            event = json.loads(line)
            item = event.get("item", event)
            events[item["type"]] = item
            if item["type"] == "mcp_tool_call":  # What the model said before it was not its answer.
                events.pop("agent_message", None)
    if "turn.completed" not in events:
        raise model_error(None, str(events.get("turn.failed", {}).get("error", {}).get("message") or complaint))
    return events


def provider_settings() -> tuple[dict[str, Any], dict[str, str]]:
    """All that is kept of the user's config, and the variables that keep its secrets off the command line."""
    file = codex_home() / "config.toml"
    try:
        config = tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except ValueError as error:
        raise Unfinished(f"{file} is not valid TOML: {error}.", "correct it") from None
    kept, secrets = {name: config[name] for name in _WAY_TO_THE_MODEL if name in config}, {}
    if provider := config.get("model_providers", {}).get(config.get("model_provider")):
        if "experimental_bearer_token" in provider:
            provider["env_key"] = "REVIEW_LOOP_PROVIDER_KEY"
            secrets[provider["env_key"]] = provider.pop("experimental_bearer_token")
        for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
            secrets[provider.setdefault("env_http_headers", {}).setdefault(header, f"REVIEW_LOOP_HEADER_{number}")] = (
                value
            )
        for key in (*secrets.values(), os.environ.get(provider.get("env_key", ""), "")):
            register_api_key(key)
        kept["model_providers"] = {config["model_provider"]: provider}
    return kept, secrets


def to_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_toml(key)} = {to_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


_SEALED = (
    "exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check",
    "--sandbox", "read-only",
)  # fmt: skip
# Even read-only, a shell could read any file of the user's. As settings, since `--disable` refuses an unknown name.
_OFF = (
    "apps", "browser_use", "computer_use", "goals", "hooks", "image_generation", "multi_agent", "plugins",
    "shell_snapshot", "shell_tool", "sleep_tool", "tool_suggest", "unbounded_connection_retries", "unified_exec",
    "view_image",
)  # fmt: skip
_SETTINGS = {
    "agents": {"enabled": False},
    "approval_policy": "never",
    # Its newer models reach tools through scripts, and would have to search for ours.
    "features": {**dict.fromkeys(_OFF, False), "code_mode": {"direct_only_tool_namespaces": [f"mcp__{NAME}"]}},
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "shell_environment_policy": {"inherit": "core"},
    "skills": {"include_instructions": False},
    "web_search": "disabled",
}


class CodexConnection(HeadlessConnection):
    name = "codex"

    def __init__(self, timeout: float, root: Path) -> None:
        self._own, self._secrets = provider_settings()
        super().__init__(timeout, root)

    def turn(self, setting: ChatSetup, prompt: str, folder: Path, system: Path, token: str) -> Reply:
        server = {"url": self.tools.url, "bearer_token_env_var": TOKEN_VARIABLE, "required": True}
        asked = {"model": setting.choice.model, "model_reasoning_effort": setting.choice.effort}
        settings = self._own | _SETTINGS | {name: value for name, value in asked.items() if value}
        settings |= {"mcp_servers": {NAME: server}, "model_instructions_file": str(system)}
        arguments = [*_SEALED, *(f"--config={name}={to_toml(value)}" for name, value in settings.items()), "-"]
        printed, complaint = self.program.run(arguments, prompt, folder, self._secrets | {TOKEN_VARIABLE: token})
        events = last_events(printed, complaint)
        used = events["turn.completed"].get("usage", {})
        usage = TokenUsage(*(used.get(f"{name}_tokens", 0) for name in ("input", "output", "cached_input")))
        return Reply(events.get("agent_message", {}).get("text", ""), (), usage if usage.input else None, "completed")
