"""The table of back ends, and connecting to one. Every connection masks secrets in all that it sends (R14)."""

import importlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from review_loop.core.errors import Failure
from review_loop.core.masking import mask
from review_loop.core.models.backend import Backend, Chat, Connection
from review_loop.core.models.interface import ChatSetup, ModelChoice, Reply, ToolResults

HOST = "host"  # The sub-agents of the agent that runs the skill. They call us, so there is nothing to connect to.
# Each name with its module in `backends/`. If the environment selects several, the later one is the default.
BACKENDS = {
    "anthropic": "anthropic_api",
    "openai": "openai_api",
    "claude": "claude_cli",
    "codex": "codex_cli",
    HOST: "host",
}
DRY_RUN_BACKEND = "anthropic"  # The default for a dry run when no model is set up.
CALLABLE_BACKENDS = tuple(name for name in BACKENDS if name != HOST)
SIZES = ("small", "standard", "large")
EFFORTS = ("low", "medium", "high", "xhigh", "max")
UNKNOWN_FAMILY = "unknown"
_FAMILIES = {
    "anthropic": r"claude|opus|sonnet|haiku",
    "deepseek": r"deepseek",
    "google": r"gemini|gemma",
    "meta": r"llama",
    "mistral": r"[a-z]+stral|mixtral",
    "moonshot": r"kimi",
    "openai": r"gpt|codex|o\d\b",
    "qwen": r"qwen|qwq",
    "xai": r"grok",
    "zhipu": r"glm",
}


def backend_named(name: str) -> Backend:
    return cast(Backend, importlib.import_module(f"{__package__}.backends.{BACKENDS[name]}").BACKEND)


def default_backend() -> str | None:
    return next((name for name in reversed(BACKENDS) if backend_named(name).is_default()), None)


def parse_model_option(option: str, value: str) -> ModelChoice:
    backend, _, model = value.partition(":")
    if backend.lower() not in CALLABLE_BACKENDS:
        fix = f"give BACKEND or BACKEND:MODEL, with {', '.join(CALLABLE_BACKENDS)}"
        raise Failure(f"{option} cannot be {value!r}.", fix)
    return ModelChoice(backend.lower(), model.strip() or None)


def resolve_model(backend: str, model: str, configured: Mapping[str, Mapping[str, str]]) -> str | None:
    """Turn a size into a model's name, and leave a name as it is. `configured` is the config's `review.models`."""
    return backend_named(backend).model_of_size(model, configured.get(backend, {})) if model in SIZES else model


def family_of(choice: ModelChoice, configured: Mapping[str, str]) -> str:
    """Return the model's family. Unrecognised models share one, so they never count as a second opinion (R9)."""
    if not choice.model:
        return backend_named(choice.backend).default_family() or UNKNOWN_FAMILY
    name = choice.model.lower().rpartition("/")[2]
    recognised = (family for family, pattern in _FAMILIES.items() if re.search(rf"(?<![a-z])(?:{pattern})", name))
    return configured.get(choice.model) or next(recognised, UNKNOWN_FAMILY)


def require_model(choice: ModelChoice, root: Path) -> None:
    """Raise Unfinished if the model cannot be called. Check this before anything is recorded or paid for."""
    backend_named(choice.backend).require(choice, root)


def connect(backend: str, timeout: float, root: Path) -> Connection:
    connection = backend_named(backend).connect(timeout, root)

    def masked_chat(setup: ChatSetup) -> Chat:
        masked = setup._replace(system=mask(setup.system), call=lambda name, given: mask(setup.call(name, given)))
        return _MaskedChat(connection.chat(masked))

    return Connection(masked_chat, connection.close)


class _MaskedChat(NamedTuple):
    inner: Chat

    def send(self, texts: Sequence[str], results: ToolResults, max_output: int) -> Reply:
        masked_results = [(call_id, mask(result)) for call_id, result in results]
        return self.inner.send(list(map(mask, texts)), masked_results, max_output)
