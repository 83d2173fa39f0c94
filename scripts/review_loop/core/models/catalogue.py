"""The back ends by name: what each needs, and which models it takes by default.

The door to every model: nothing is sent that has not been masked.
"""

import importlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from review_loop.core.errors import Unfinished
from review_loop.core.masking import mask
from review_loop.core.models.interface import Chat, ChatSetup, Connection, ModelChoice, Reply, ToolResults
from review_loop.core.models.program import find_program


class _MaskedConnection:
    def __init__(self, backend: Connection) -> None:
        self._backend = backend

    def chat(self, setting: ChatSetup) -> Chat:
        def call(name: str, arguments: object) -> str:
            return mask(setting.call(name, arguments))

        return _MaskedChat(self._backend.chat(setting._replace(system=mask(setting.system), call=call)))

    def close(self) -> None:
        self._backend.close()


class _MaskedChat:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def send(self, texts: Sequence[str], results: ToolResults, most_output: int) -> Reply:
        masked = [(call, mask(result)) for call, result in results]
        return self._chat.send(list(map(mask, texts)), masked, most_output)


HOST = "host"  # The sub-agents of the agent that runs the skill. Nothing here calls them.
APIS = ("anthropic", "openai")
PROGRAMS = ("claude", "codex")
BACKENDS = (*APIS, *PROGRAMS, HOST)
SIZES = ("small", "standard", "large")
EFFORTS = ("low", "medium", "high", "xhigh", "max")
UNKNOWN_FAMILY = "unknown"

# From each SDK's own list: the newest that have a published price.
_CLAUDE = dict(zip(SIZES, ("claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5"), strict=True))
_GPT = dict(zip(SIZES, ("gpt-6-luna", "gpt-6.1-terra", "gpt-6.1-sol"), strict=True))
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
_WAYS = (
    "set ANTHROPIC_API_KEY; or MODEL_BASE_URL, REVIEW_MODEL and any MODEL_API_KEY for an OpenAI-compatible endpoint; "
    "or pass --backend claude or --backend codex to use that program's sign-in; or ask your agent for the review-panel "
    "skill"
)


def _setting(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def default_backend() -> str | None:
    """A program is never chosen unasked: that it is installed does not say that code may be sent to it."""
    if _setting("MODEL_BASE_URL") or _setting("MODEL_API_KEY"):
        return "openai"
    return "anthropic" if _setting("ANTHROPIC_API_KEY") or _setting("ANTHROPIC_AUTH_TOKEN") else None


def no_backend() -> Unfinished:
    return Unfinished("no model is set up, so nothing was reviewed.", _WAYS)


def endpoint(backend: str) -> str | None:
    return _setting({"anthropic": "ANTHROPIC_BASE_URL", "openai": "MODEL_BASE_URL"}.get(backend, ""))


def key_for(backend: str) -> str | None:
    if backend == "anthropic":
        return _setting("ANTHROPIC_API_KEY")
    # OpenAI's own key goes nowhere but to OpenAI.
    return _setting("MODEL_API_KEY") or (None if endpoint(backend) else _setting("OPENAI_API_KEY"))


def model_of_size(backend: str, size: str, own: Mapping[str, str]) -> str | None:
    if backend == "openai":
        return _setting("REVIEW_MODEL") or own.get(size) or (None if endpoint(backend) else _GPT[size])
    return own.get(size) or (_CLAUDE[size] if backend in ("anthropic", "claude") else None)


def family_of(choice: ModelChoice, own: Mapping[str, str]) -> str:
    """Models that cannot be placed are all one family, so that they never pass for a second opinion (R9)."""
    if choice.model:
        name = choice.model.lower().rpartition("/")[2]
        known = (family for family, words in _FAMILIES.items() if re.search(rf"(?<![a-z])(?:{words})", name))
        return own.get(choice.model) or next(known, UNKNOWN_FAMILY)
    in_claude, in_codex = bool(_setting("CLAUDECODE")), bool(_setting("CODEX_THREAD_ID"))
    if choice.backend == HOST and in_claude != in_codex:
        return "anthropic" if in_claude else "openai"
    return "openai" if choice.backend == "codex" else UNKNOWN_FAMILY


def require_model(choice: ModelChoice, root: Path) -> None:
    """Raises what is missing, before anything is recorded or paid for."""
    backend, url, key = choice.backend, endpoint(choice.backend), key_for(choice.backend)
    if backend in PROGRAMS and not find_program(backend, root):
        package = "@anthropic-ai/claude-code" if backend == "claude" else "@openai/codex"
        fault = f"`{backend}` is not on PATH, outside the repository, so nothing was reviewed."
        raise Unfinished(fault, f"npm install -g {package}, and sign in")
    if backend not in APIS:
        return
    if not (key or (url if backend == "openai" else _setting("ANTHROPIC_AUTH_TOKEN"))):
        raise Unfinished(f"the {backend} back end has no key, so nothing was reviewed.", _WAYS)
    if key and not (key.isascii() and key.isprintable()):
        raise Unfinished(f"the key for {backend} holds a character that no key has.", "copy it again")
    if url and not re.match(r"(?i)https?://[^/\s]", url):
        raise Unfinished(f"the base URL for {backend} is not a URL.", "write it like http://localhost:11434/v1")
    if not choice.model:
        raise Unfinished("the endpoint's model is not named.", "set REVIEW_MODEL, or pass --model")


def connect(backend: str, timeout: float, root: Path) -> Connection:
    """Each SDK takes seconds to import, so only the one that is asked for is loaded."""
    module = importlib.import_module(
        f"review_loop.core.models.backends.{backend}_{'api' if backend in APIS else 'cli'}"
    )
    opened: Connection = module.Connection(timeout) if backend in APIS else module.Connection(timeout, root)
    return _MaskedConnection(opened)
