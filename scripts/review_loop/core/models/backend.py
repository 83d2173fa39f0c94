"""What a back end must offer, and helpers for one that calls an HTTP API."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from review_loop.core.errors import Unfinished
from review_loop.core.models.interface import ChatSetup, ModelChoice, Reply, ToolResults

# A proxy from the environment would otherwise get the key and the code that are meant for a server on this machine.
WITHOUT_PROXY: dict[str, None] = dict.fromkeys(f"all://{x}" for x in ("localhost", "127.0.0.1", "0.0.0.0", "[::1]"))
HOW_TO_SET_UP = (
    "set ANTHROPIC_API_KEY; or MODEL_BASE_URL, REVIEW_MODEL and any MODEL_API_KEY for an OpenAI-compatible endpoint; "
    "or pass --backend claude or --backend codex to use that program's sign-in; or ask your agent for the review-panel "
    "skill"
)


class Chat(Protocol):
    def send(self, texts: Sequence[str], results: ToolResults, max_output: int) -> Reply:
        """Send the next message, or raise ModelError if the model was not reached.

        In the first message, all but the last text may be cached. Back ends that run a program ignore `max_output`.
        """


class Connection(NamedTuple):
    chat: Callable[[ChatSetup], Chat]
    close: Callable[[], None]  # Ends every client, server and process that the connection started.


class Backend:
    """One way to reach models. A subclass overrides `connect`, and whichever defaults do not suit it."""

    default_models: Mapping[str, str] = {}  # By size: small, standard and large.
    conversation_bytes = 240_000  # Limit on the patches given to one conversation.
    message_bytes = 48_000  # Limit on one message or tool result.

    def is_default(self) -> bool:
        return False

    def endpoint(self) -> str | None:
        """The URL that the user has set in place of the provider's own."""
        return None

    def model_of_size(self, size: str, configured: Mapping[str, str]) -> str | None:
        return configured.get(size) or self.default_models.get(size)

    def default_family(self) -> str | None:
        """The family of the model that is used when none is named, if known."""
        return None

    def require(self, choice: ModelChoice, root: Path) -> None:
        """Raise Unfinished if a key, a program or a setting is missing. `root` is the repository under review."""

    def connect(self, timeout: float, root: Path) -> Connection:
        raise NotImplementedError


def environment_value(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def require_api_settings(choice: ModelChoice, key: str | None, url: str | None, *, needs_key: bool) -> None:
    if needs_key and not key:
        raise Unfinished(f"the {choice.backend} back end has no key, so nothing was reviewed.", HOW_TO_SET_UP)
    if key and not (key.isascii() and key.isprintable()):
        raise Unfinished(f"the key for {choice.backend} holds a character that no key has.", "copy it again")
    if url and not re.match(r"(?i)https?://[^/\s]", url):
        fix = "write it like http://localhost:11434/v1"
        raise Unfinished(f"the base URL for {choice.backend} is not a URL.", fix)
    if not choice.model:
        raise Unfinished("the endpoint's model is not named.", "set REVIEW_MODEL, or pass --model")
