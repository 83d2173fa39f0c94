"""What the back ends that call an HTTP API share."""

import re

from review_loop.core.errors import Unfinished
from review_loop.core.models.interface import ModelChoice

# A proxy from the environment would otherwise get the key and the code that are meant for a server on this machine.
WITHOUT_PROXY: dict[str, None] = dict.fromkeys(f"all://{x}" for x in ("localhost", "127.0.0.1", "0.0.0.0", "[::1]"))
HOW_TO_SET_UP = (
    "set ANTHROPIC_API_KEY; or MODEL_BASE_URL, REVIEW_MODEL and any MODEL_API_KEY for an OpenAI-compatible endpoint; "
    "or pass --backend claude or --backend codex to use that program's sign-in; or ask your agent for the review-panel "
    "skill"
)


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
