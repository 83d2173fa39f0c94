"""The `codex` program's config and its events."""

import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from review_loop.errors import Unfinished
from review_loop.masking import guard_key
from review_loop.models.model import fault_of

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
        raise fault_of(None, str(events.get("turn.failed", {}).get("error", {}).get("message") or complaint))
    return events


def way_to_the_model() -> tuple[dict[str, Any], dict[str, str]]:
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
            guard_key(key)
        kept["model_providers"] = {config["model_provider"]: provider}
    return kept, secrets


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
