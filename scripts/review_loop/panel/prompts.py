"""The prompts: one file for each role in `agents/`, between the parts that the roles share."""

import hashlib
import re
from pathlib import Path

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.core.text import decode_prose, list_first
from review_loop.panel.review import TRIAGE, VALIDATOR, Prompt

ROLES = ("correctness", "general", "security", "performance", "tests", "guidelines", "style")
_SHARED = Path(__file__).with_name("prompts")
_LARGEST = 50_000  # Bytes.
_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\n.*?\n---[ \t]*(?:\n|\Z)")


def prompt_for(role: str, own: Path | None) -> Prompt:
    """A file in `own` stands in for ours of the same name."""
    if role == TRIAGE:
        return Prompt(_text("triage", own), _text("triage-answer", own))
    shared = "validator" if role == VALIDATOR else "reviewer"
    return Prompt(_text(f"{shared}-method", own), f"{_text(role, own)}\n\n{_text(f'{shared}-answer', own)}")


def version_of(prompt: Prompt) -> str:
    return hashlib.sha256("\0".join(prompt).encode()).hexdigest()[:12]


def check_prompts_folder(own: Path) -> list[str]:
    """Warnings about files that will not be used."""
    known = [f"{name}.md" for name in (*ROLES, VALIDATOR)] + sorted(file.name for file in _SHARED.glob("*.md"))
    found = sorted(file.name for file in own.glob("*.md"))
    if not set(found) & set(known):
        raise Failure(f"{own} holds no prompt.", f"name each file as one of: {', '.join(known)}")
    unused = [name for name in found if name not in known]
    return [f"no prompt goes by the name {list_first(unused)}, so it is not used."] * bool(unused)


def _text(name: str, own: Path | None) -> str:
    folders = (*filter(None, [own]), _SHARED, pack_folder("agents"))
    file = next(each / f"{name}.md" for each in folders if (each / f"{name}.md").exists())
    if file.stat().st_size > _LARGEST:
        raise Failure(f"{file} is over the limit of {_LARGEST:,} bytes.", "shorten it")
    lines = decode_prose(file.read_bytes(), str(file)).splitlines()
    text = _FRONT_MATTER.sub("", "\n".join(map(str.rstrip, lines)).strip()).strip()
    if not text:
        raise Failure(f"{file} is empty.", "write the prompt in it, or remove it")
    return text
